"""From cues to a verdict: a small convolutional network, run only in the active tiles.

Each pixel's cues are encoded. Means of the codes over 4×4 cells go through four dilated layers, which see 60
pixels around. That context, and the codes of a pixel's neighbours, give its score. `benchmarks/train.py`
makes the weights.

All is in 16-bit fixed point, which is twice as quick as reals and gives the same result on every processor.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from subtractors.lanes.jit import step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import (
    absdiff,
    bits,
    f32,
    i16,
    lane_numbers,
    maximum,
    minimum,
    mul_high,
    rearranged,
    rotated,
    u8,
    where,
)
from subtractors.lanes.planes import MARGIN, blocks, inside, nearest_row, padded, prefetch_planes
from subtractors.lanes.vector import LANES, Lanes
from subtractors.steady.attention import TILE, new_tiles, tile_rows
from subtractors.steady.evidence import CUES

CODES, KEPT_CODES, CONTEXTS = 12, 8, 16  # channels: of a pixel, of those that its neighbours see, of a cell
DILATIONS = (1, 2, 4, 8)
ONE, _SUM_ONE = 4096, 256  # 1 as a value or a weight, and as a sum of their products
LARGEST_VALUE = 8  # in size, between two layers
HEAVIEST_ROW = 14  # the sizes of an output's weights add up to less, so that no sum overflows
CUE_ONE = 128
_TO_VALUE, _LARGEST_SUM = 4, LARGEST_VALUE * _SUM_ONE - 1  # the shift from a sum to a value, and its limit
_CUES = len(CUES)  # even, like the channels
_CELLS = LANES // TILE  # in a tile
_HALF_SURE = 2.0 * _SUM_ONE  # the score that gives a confidence of three quarters
_INPUTS, _OUTPUTS, _TOTALS = range(3)  # the rows of `work`, which holds a vector for each channel

_one_on, _two_on = rotated(1), rotated(2)
_every_fourth = rearranged([TILE * lane % LANES for lane in range(LANES)])
_left_cells = rearranged([(lane + TILE // 2) // TILE for lane in range(LANES)])
_right_cells = rearranged([(lane + TILE // 2) // TILE + 1 for lane in range(LANES)])


class Layers(NamedTuple):
    """What passes between the stages. The first two have a row for each pixel, the others for each cell."""

    codes: np.ndarray
    confidence: np.ndarray  # bytes, from 128 up for foreground
    was_active: np.ndarray  # the tiles whose codes are not 0
    is_active: np.ndarray  # the cells
    means: np.ndarray
    contexts: np.ndarray  # two, used in turn
    reports: np.ndarray


class Weights(NamedTuple):
    """A matrix is [output, input], with the bias as its last column. A filter is [channel, 3, 3]."""

    encode: np.ndarray
    pool: np.ndarray
    context_filters: np.ndarray  # for each dilation
    context_mixes: np.ndarray
    report: np.ndarray
    filters: np.ndarray
    mix: np.ndarray
    score: np.ndarray


@cache
def shipped_weights() -> Weights:
    with np.load(Path(__file__).with_name("weights.npz")) as arrays:
        return Weights(**arrays)


@step
def _bias(weights: np.ndarray, output: int, inputs: int) -> Lanes:
    """As a sum."""
    return i16(weights[output, inputs] + (1 << _TO_VALUE - 1) >> _TO_VALUE)


@step
def _two_products(first: Lanes, second: Lanes, weights: np.ndarray, index: int) -> Lanes:
    """One is rounded down and the other up, so that the errors of a long sum cancel."""
    return mul_high(first, weights[index]) - mul_high(0 - second, weights[index + 1])


@step
def _mix(weights: np.ndarray, outputs: int, inputs: int, work: np.ndarray) -> None:
    """From values in `work` to sums there: four outputs at a time, which share the loads."""
    for first in range(0, outputs, 4):
        a, b = _bias(weights, first, inputs), _bias(weights, first + 1, inputs)
        c, d = _bias(weights, first + 2, inputs), _bias(weights, first + 3, inputs)
        for index in range(0, inputs, 2):
            one, other = load(work, (_INPUTS, index * LANES)), load(work, (_INPUTS, (index + 1) * LANES))
            a += _two_products(one, other, weights[first], index)
            b += _two_products(one, other, weights[first + 1], index)
            c += _two_products(one, other, weights[first + 2], index)
            d += _two_products(one, other, weights[first + 3], index)
        for offset, output in enumerate((a, b, c, d)):
            store(work, (_OUTPUTS, (first + offset) * LANES), output)


@step
def _output(work: np.ndarray, index: int) -> Lanes:
    return load(work, (_OUTPUTS, index * LANES))


@step
def _limited(total: Lanes, least: int) -> Lanes:
    return minimum(maximum(total, least), _LARGEST_SUM)


@step
def _filtered(planes: np.ndarray, place: tuple[int, int, int], dilation: int, weights: np.ndarray) -> Lanes:
    y, channel, x = place
    total = i16(0)
    for dy in range(3):
        row = y + (dy - 1) * dilation
        if 0 <= row < len(planes):
            for dx in range(3):
                value, weight = load(planes, (row, channel, x + (dx - 1) * dilation)), weights[dy, dx]
                total += 0 - mul_high(0 - value, weight) if (dy + dx) % 2 else mul_high(value, weight)
    return total


@step
def encode_row(
    cues: np.ndarray, layers: Layers, weights: Weights, y: int, x: int, width: int, work: np.ndarray
) -> None:
    """Store a block's kept codes, and add all its codes to its tile's totals."""
    for cue in range(_CUES):
        store(work, (_INPUTS, cue * LANES), load(cues, (cue * LANES,)) * (ONE // CUE_ONE))
    _mix(weights.encode, CODES, _CUES, work)
    for index in range(CODES):
        code = where(inside(x, width), _limited(_output(work, index), 0), 0)
        total = load(work, (_TOTALS, index * LANES)) + code if y % TILE else code
        store(work, (_TOTALS, index * LANES), total)
        if index < KEPT_CODES:
            store(layers.codes, (y, index, x), code << _TO_VALUE)


@step
def end_tile(layers: Layers, row: int, x: int, work: np.ndarray) -> None:
    for index in range(CODES):
        total = load(work, (_TOTALS, index * LANES))
        total += _one_on(total)
        # The total of a cell's 16 sums is their mean as a value.
        store(layers.means, (row, index, _first_cell(x)), _every_fourth(total + _two_on(total)))


@step
def _first_cell(x: int) -> int:
    """Of a tile. A store there runs on over cells that later ones overwrite."""
    return MARGIN + (x - MARGIN) // TILE


@step
def pool(
    active: np.ndarray, layers: Layers, weights: Weights, row: int, width: int, work: np.ndarray
) -> None:
    """From a row of encoded tiles to their first contexts."""
    for x in blocks(width):
        is_active = active[row, x // LANES]
        in_picture = min(_CELLS, -((x - MARGIN - width) // TILE))
        store(layers.is_active, (row, _first_cell(x)), where(lane_numbers() < in_picture, is_active, 0))
        if layers.was_active[row, x // LANES] and not is_active:
            for y in tile_rows(row, len(layers.codes)):
                for index in range(KEPT_CODES):
                    store(layers.codes, (y, index, x), 0)
        layers.was_active[row, x // LANES] = is_active
    for x in blocks(_cells_across(width)):
        counts = load(layers.is_active, (row, x)) != 0
        if bits(counts):
            for index in range(CODES):
                store(work, (_INPUTS, index * LANES), load(layers.means, (row, index, x)))
            _mix(weights.pool, CONTEXTS, CODES, work)
        for index in range(CONTEXTS):
            context = where(counts, _limited(_output(work, index), 0) << _TO_VALUE, 0)
            store(layers.contexts, (0, row, index, x), context)


@step
def look_around(layers: Layers, weights: Weights, layer: int, row: int, width: int, work: np.ndarray) -> None:
    """One dilated layer for a row of cells. The last gives their reports."""
    source, target = layers.contexts[layer % 2], layers.contexts[1 - layer % 2]
    for x in blocks(_cells_across(width)):
        counts = load(layers.is_active, (row, x)) != 0
        if bits(counts):
            for index in range(CONTEXTS):
                around = _filtered(
                    source, (row, index, x), DILATIONS[layer], weights.context_filters[layer, index]
                )
                store(work, (_INPUTS, index * LANES), _limited(around, -_LARGEST_SUM) << _TO_VALUE)
            _mix(weights.context_mixes[layer], CONTEXTS, CONTEXTS, work)
            for index in range(CONTEXTS):
                context = (load(source, (row, index, x)) >> _TO_VALUE) + maximum(_output(work, index), 0)
                store(work, (_INPUTS, index * LANES), _limited(context, 0) << _TO_VALUE)
        if layer < len(DILATIONS) - 1:
            for index in range(CONTEXTS):
                store(target, (row, index, x), where(counts, load(work, (_INPUTS, index * LANES)), 0))
        else:
            if bits(counts):
                _mix(weights.report, KEPT_CODES, CONTEXTS, work)
            for index in range(KEPT_CODES):
                report = _limited(_output(work, index), -_LARGEST_SUM)
                store(layers.reports, (row, index, x), where(counts, report, 0))


@step
def _between_cells(reports: np.ndarray, y: int, channel: int, x: int) -> Lanes:
    """Bilinear, in eighths of a cell, from the cell before a tile's first."""
    upper, down = (y + TILE // 2) // TILE - 1, (y + TILE // 2) % TILE * 2 + 1
    above = load(reports, (max(upper, 0), channel, _first_cell(x) - 1)) * ((8 - down) * (upper >= 0))
    below = load(reports, (min(upper + 1, len(reports) - 1), channel, _first_cell(x) - 1))
    cells = above + below * (down * (upper + 1 < len(reports))) + 4 >> 3
    across = i16(lane_numbers() + TILE // 2 & TILE - 1) * 2 + 1
    return _left_cells(cells) * (8 - across) + _right_cells(cells) * across + 4 >> 3


@step
def score(active: np.ndarray, layers: Layers, weights: Weights, y: int, width: int, work: np.ndarray) -> None:
    """A row of the confidence."""
    for x in blocks(width):
        sureness = u8(0)
        if active[y // TILE, x // LANES]:
            for column in (x - LANES, x, x + LANES):
                prefetch_planes(layers.codes[nearest_row(y + 2, len(layers.codes))], column)
            for index in range(KEPT_CODES):
                total = _filtered(layers.codes, (y, index, x), 1, weights.filters[index])
                total += _between_cells(layers.reports, y, index, x)
                store(work, (_INPUTS, index * LANES), _limited(total, 0) << _TO_VALUE)
            _mix(weights.mix, KEPT_CODES, KEPT_CODES, work)
            total = _bias(weights.score, 0, KEPT_CODES)
            for index in range(0, KEPT_CODES, 2):
                one, other = _limited(_output(work, index), 0), _limited(_output(work, index + 1), 0)
                total += _two_products(one << _TO_VALUE, other << _TO_VALUE, weights.score[0], index)
            share = f32(total) / (absdiff(f32(total), 0) + _HALF_SURE)
            sureness = where(inside(x, width), u8(128 + 127.9 * share), 0)
        store(layers.confidence, (y, x), sureness)


@step
def _cells_across(width: int) -> int:
    return -(-width // LANES) * _CELLS


def new_layers(height: int, width: int) -> Layers:
    down, across = -(-height // TILE), _cells_across.py_func(width)
    return Layers(
        codes=padded(height, KEPT_CODES, width, dtype=np.int16),
        confidence=padded(height, width),
        was_active=new_tiles(height, width),
        is_active=padded(down, across),
        means=padded(down, CODES, across, dtype=np.int16),
        contexts=padded(2, down, CONTEXTS, across, dtype=np.int16),
        reports=padded(down, KEPT_CODES, across, dtype=np.int16),
    )
