"""From cues to a verdict: a convolutional network of about 2,500 weights, run only in the active tiles.

Each pixel's cues are encoded. Means of the codes over 4×4 cells go through four dilated layers, which see 60
pixels around. That context, and the codes of a pixel's neighbours, give its score. `benchmarks/train.py`
makes the weights.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from subtractors.lanes.jit import step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import (
    absdiff,
    bits,
    f32,
    lane_numbers,
    maximum,
    minimum,
    rearranged,
    rotated,
    u8,
    where,
)
from subtractors.lanes.planes import MARGIN, blocks, inside, padded
from subtractors.lanes.team import Share, rows
from subtractors.lanes.vector import LANES, Lanes
from subtractors.steady.attention import TILE, new_tiles
from subtractors.steady.evidence import CUES, FULL

CODES, KEPT_CODES, CONTEXTS = 12, 8, 16  # channels: of a pixel, of those that its neighbours see, of a cell
DILATIONS = (1, 2, 4, 8)
LARGEST_CODE = 255 / 32  # kept codes are bytes
_CUES, _CELLS = len(CUES), LANES // TILE  # cells in a tile
_HALF_SURE = 2.0  # the score that gives a confidence of three quarters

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
def _mix(weights: np.ndarray, outputs: int, inputs: int, work: np.ndarray) -> None:
    """Multiply the vectors in `work[0]` into `work[1]`: four outputs at a time, which share the loads."""
    for first in range(0, outputs, 4):
        a, b = f32(weights[first, inputs]), f32(weights[first + 1, inputs])
        c, d = f32(weights[first + 2, inputs]), f32(weights[first + 3, inputs])
        for index in range(inputs):
            value = load(work, (0, index * LANES))
            a, b = a + value * weights[first, index], b + value * weights[first + 1, index]
            c, d = c + value * weights[first + 2, index], d + value * weights[first + 3, index]
        for offset, output in enumerate((a, b, c, d)):
            store(work, (1, (first + offset) * LANES), output)


@step
def _filtered(planes: np.ndarray, place: tuple[int, int, int], dilation: int, weights: np.ndarray) -> Lanes:
    y, channel, x = place
    total = f32(0)
    for dy in range(3):
        row = y + (dy - 1) * dilation
        if 0 <= row < len(planes):
            left, right = (
                f32(load(planes, (row, channel, x - dilation))),
                f32(load(planes, (row, channel, x + dilation))),
            )
            total += (
                left * weights[dy, 0]
                + f32(load(planes, (row, channel, x))) * weights[dy, 1]
                + right * weights[dy, 2]
            )
    return total


@step
def _encode_row(
    cues: np.ndarray, codes: np.ndarray, x: int, weights: np.ndarray, width: int, work: np.ndarray
) -> None:
    """Store a row's kept codes, and add all its codes to `work[2]`."""
    for cue in range(_CUES):
        store(work, (0, cue * LANES), f32(load(cues, (cue, x))) * (1 / FULL))
    _mix(weights, CODES, _CUES, work)
    for index in range(CODES):
        code = where(inside(x, width), minimum(maximum(load(work, (1, index * LANES)), 0), LARGEST_CODE), 0)
        store(work, (2, index * LANES), load(work, (2, index * LANES)) + code)
        if index < KEPT_CODES:
            store(codes, (index, x), u8(code * (255 / LARGEST_CODE) + 0.5))


@step
def _encode(
    share: Share, planes: tuple, active: np.ndarray, weights: np.ndarray, width: int, work: np.ndarray
) -> None:
    cues, codes, means, is_active, was_active = planes
    for row in rows(share):
        for x in blocks(width):
            first = MARGIN + (x - MARGIN) // TILE  # each store runs on over cells that later ones overwrite
            store(is_active, (row, first), where(lane_numbers() < _CELLS, active[row, x // LANES], 0))
            for index in range(CODES * active[row, x // LANES]):
                store(work, (2, index * LANES), 0)
            for y in range(row * TILE, min((row + 1) * TILE, len(cues))):
                if active[row, x // LANES]:
                    _encode_row(cues[y], codes[y], x, weights, width, work)
                elif was_active[row, x // LANES]:
                    for index in range(KEPT_CODES):
                        store(codes, (y, index, x), 0)
            was_active[row, x // LANES] = active[row, x // LANES]
            for index in range(CODES * active[row, x // LANES]):
                total = load(work, (2, index * LANES))
                total += _one_on(total)
                total += _two_on(total)
                store(means, (row, index, first), _every_fourth(total) * (1 / TILE**2))


@step
def _mix_cells(
    share: Share, planes: tuple, weights: np.ndarray, least: float, width: int, work: np.ndarray
) -> None:
    source, target, is_active = planes
    for y in rows(share):
        for x in blocks(width):
            counts = load(is_active, (y, x)) != 0
            if bits(counts):
                for index in range(source.shape[1]):
                    store(work, (0, index * LANES), load(source, (y, index, x)))
                _mix(weights, target.shape[1], source.shape[1], work)
            for index in range(target.shape[1]):
                store(target, (y, index, x), where(counts, maximum(load(work, (1, index * LANES)), least), 0))


@step
def _look_around(
    share: Share, planes: tuple, weights: tuple, dilation: int, width: int, work: np.ndarray
) -> None:
    (source, target, is_active), (filters, mix) = planes, weights
    for y in rows(share):
        for x in blocks(width):
            counts = load(is_active, (y, x)) != 0
            if bits(counts):
                for index in range(CONTEXTS):
                    store(
                        work, (0, index * LANES), _filtered(source, (y, index, x), dilation, filters[index])
                    )
                _mix(mix, CONTEXTS, CONTEXTS, work)
            for index in range(CONTEXTS):
                context = load(source, (y, index, x)) + maximum(load(work, (1, index * LANES)), 0)
                store(target, (y, index, x), where(counts, context, 0))


@step
def _between_cells(reports: np.ndarray, y: int, channel: int, x: int) -> Lanes:
    """Bilinear, from the cell before a tile's first."""
    upper, down = (y + TILE // 2) // TILE - 1, ((y + TILE // 2) % TILE + 0.5) / TILE
    place = MARGIN + (x - MARGIN) // TILE - 1
    cells = load(reports, (max(upper, 0), channel, place)) * ((1 - down) * (upper >= 0))
    cells += load(reports, (min(upper + 1, len(reports) - 1), channel, place)) * (
        down * (upper + 1 < len(reports))
    )
    across = (f32(lane_numbers() + TILE // 2 & TILE - 1) + 0.5) * (1 / TILE)
    return _left_cells(cells) * (1 - across) + _right_cells(cells) * across


@step
def _score(
    share: Share, planes: tuple, active: np.ndarray, weights: tuple, width: int, work: np.ndarray
) -> None:
    (codes, reports, confidence), (filters, mix, last) = planes, weights
    for y in rows(share):
        for x in blocks(width):
            sureness = u8(0)
            if active[y // TILE, x // LANES]:
                for index in range(KEPT_CODES):
                    nearby = _filtered(codes, (y, index, x), 1, filters[index]) * (LARGEST_CODE / 255)
                    store(work, (0, index * LANES), maximum(nearby + _between_cells(reports, y, index, x), 0))
                _mix(mix, KEPT_CODES, KEPT_CODES, work)
                score = f32(last[0, KEPT_CODES])
                for index in range(KEPT_CODES):
                    score += maximum(load(work, (1, index * LANES)), 0) * last[0, index]
                sureness = where(
                    inside(x, width), u8(128 + 127.9 * score / (absdiff(score, 0) + _HALF_SURE)), 0
                )
            store(confidence, (y, x), sureness)


@step
def run_stage(
    stage: int,
    share: Share,
    cues: np.ndarray,
    active: np.ndarray,
    layers: Layers,
    weights: Weights,
    width: int,
) -> None:
    work, across, last = scratch(np.float32), -(-width // LANES) * _CELLS, len(DILATIONS) + 2
    if stage == 0:
        planes = cues, layers.codes, layers.means, layers.is_active, layers.was_active
        _encode(share, planes, active, weights.encode, width, work)
    elif stage == 1 or stage == last:
        source, target = (
            (layers.means, layers.contexts[0]) if stage == 1 else (layers.contexts[stage % 2], layers.reports)
        )
        mix, least = (weights.pool, 0.0) if stage == 1 else (weights.report, -np.inf)
        _mix_cells(share, (source, target, layers.is_active), mix, least, across, work)
    elif stage < last:
        contexts, layer = (
            (layers.contexts[stage % 2], layers.contexts[1 - stage % 2], layers.is_active),
            stage - 2,
        )
        _look_around(
            share,
            contexts,
            (weights.context_filters[layer], weights.context_mixes[layer]),
            DILATIONS[layer],
            across,
            work,
        )
    else:
        last_layers = weights.filters, weights.mix, weights.score
        _score(share, (layers.codes, layers.reports, layers.confidence), active, last_layers, width, work)


def stage_heights(height: int) -> list[int]:
    return [-(-height // TILE)] * (len(DILATIONS) + 3) + [height]


def new_layers(height: int, width: int) -> Layers:
    down, across = -(-height // TILE), -(-width // LANES) * _CELLS
    return Layers(
        codes=padded(height, KEPT_CODES, width),
        confidence=padded(height, width),
        was_active=new_tiles(height, width),
        is_active=padded(down, across),
        means=padded(down, CODES, across, dtype=np.float32),
        contexts=padded(2, down, CONTEXTS, across, dtype=np.float32),
        reports=padded(down, KEPT_CODES, across, dtype=np.float32),
    )
