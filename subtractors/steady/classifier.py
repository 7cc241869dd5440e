"""From a frame to the confidence and a first mask, as one kernel with a stage for each pass."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import bits, i8, u8, where
from subtractors.lanes.planes import blocks, nearest_row, prefetch_planes
from subtractors.lanes.thread_pool import Share, is_finished, rows
from subtractors.lanes.vector import LANES
from subtractors.steady import network
from subtractors.steady.attention import TILE, choose_tiles, find_changes, follow_luma, next_active, tile_rows
from subtractors.steady.evidence import (
    IS_GLARING,
    STANDS_OUT,
    Evidence,
    Options,
    Planes,
    clear_quiet_marks,
    fetch_early,
    weigh,
)
from subtractors.steady.features import convert, describe_row

_SURE = 127  # a confidence above it is foreground
_HALF_OF_NINE = 4
_CONVERT, _CHANGES, _TILES, _CUES, _CONTEXT = range(5)
_SCORE = _CONTEXT + len(network.DILATIONS)


def stage_heights(height: int) -> list[int]:
    return [height, height, 1, *[-(-height // TILE)] * (_SCORE - _CUES), height]


@step
def _encode_tiles(
    model: Planes,
    tiles: np.ndarray,
    row: int,
    evidence: Evidence,
    net: tuple,
    options: Options,
    work: np.ndarray,
) -> None:
    (layers, weights), height, cues = net, len(model.features), scratch(np.int16)
    x = next_active(tiles, 0)
    for y in tile_rows(row, height if x else 0):
        fetch_early(model, y, x, evidence)
    while x:
        following = next_active(tiles, x)
        for y in tile_rows(row, height):
            if following:
                fetch_early(model, y, following, evidence)
                prefetch_planes(layers.codes[y], following)
            weigh(model, y, x, evidence, options, cues)
            for cue in range(evidence.cues.shape[1]):
                store(evidence.cues, (y, cue, x), i8(load(cues, (cue * LANES,))))
            network.encode_row(cues, layers, weights, y, x, options.width, work)
        network.end_tile(layers, row, x, work)
        x = following


@step
def _decide(confidence: np.ndarray, marks: np.ndarray, y: int, mask: np.ndarray, options: Options) -> None:
    """What the network says, and whatever it says, the middle of what is glaring."""
    for x in blocks(options.width):
        sureness = load(confidence, (y, x))
        is_set = sureness > _SURE
        if options.takes_all_that_stands_out:
            is_set |= load(marks, (y, x)) & STANDS_OUT != 0
        elif bits(sureness != 0):
            glaring = u8(0)
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    glaring += load(marks, (nearest_row(y + dy, len(marks)), x + dx)) & IS_GLARING
            is_set |= glaring > _HALF_OF_NINE * IS_GLARING
        store(mask, (y, x), where(is_set, 255, 0))


@kernel
def classify(
    shares: np.ndarray,
    pictures: tuple[np.ndarray, np.ndarray],
    model: Planes,
    attention: tuple[np.ndarray, np.ndarray],
    evidence: Evidence,
    layers: network.Layers,
    weights: network.Weights,
    options: Options,
    mask: np.ndarray,
) -> bool:
    (pixels, picture), (changes, active) = pictures, attention
    width, work = options.width, scratch(np.int16)
    for stage in range(len(shares)):
        if stage == _CONVERT:
            convert(shares[stage], pixels, picture, width)
        for row in rows(shares[stage]):
            if stage == _CHANGES:
                describe_row(picture, model.features, row, width)
                follow_luma(model.features, model.recent, row, width)
                find_changes(model, changes, row, options.sensitivity, width)
            elif stage == _TILES:
                choose_tiles(changes, active)
            elif stage == _CUES:
                _encode_tiles(model, active[row], row, evidence, (layers, weights), options, work)
                for y in tile_rows(row, len(picture)):
                    clear_quiet_marks(active, y, evidence, options)
                network.pool(active, layers, weights, row, width, work)
            elif stage < _SCORE:
                network.look_around(layers, weights, stage - _CONTEXT, row, width, work)
            else:
                network.score(active, layers, weights, row, width, work)
                _decide(layers.confidence, evidence.marks, row, mask, options)
        if not is_finished(shares[stage]):
            return False
    return True


@kernel
def hide_dynamic(
    share: Share, mask: np.ndarray, dynamic: np.ndarray, marks: np.ndarray, out: np.ndarray, width: int
) -> None:
    """In dynamic background, only what is glaring is foreground."""
    for y in rows(share):
        for x in blocks(width):
            shown = load(mask, (y, x))
            if bits(shown != 0):
                shown = where((load(dynamic, (y, x)) == 0) | (load(marks, (y, x)) >= IS_GLARING), shown, 0)
            store(out, (y, x), shown)
