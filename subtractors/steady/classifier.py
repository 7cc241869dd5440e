"""From a frame to the confidence and a first mask, as one kernel with a stage for each pass."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import bits, u8, where
from subtractors.lanes.planes import blocks, nearest_row
from subtractors.lanes.thread_pool import is_finished, rows
from subtractors.steady import network
from subtractors.steady.attention import TILE, choose_tiles, find_changes, follow_luma
from subtractors.steady.evidence import IS_GLARING, STANDS_OUT, Evidence, Options, Planes, weigh
from subtractors.steady.features import convert, describe_row

_SURE = 127  # a confidence above it is foreground
_HALF_OF_NINE = 4
_CONVERT, _CHANGES, _TILES, _CUES, _CONTEXT = range(5)
_SCORE = _CONTEXT + len(network.DILATIONS)


def stage_heights(height: int) -> list[int]:
    return [height, height, 1, *[-(-height // TILE)] * (_SCORE - _CUES), height]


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
                for y in range(row * TILE, min((row + 1) * TILE, len(picture))):
                    weigh(model, active, y, evidence, options)
                network.encode(evidence.cues, active, layers, weights, row, width, work)
            elif stage < _SCORE:
                network.look_around(layers, weights, stage - _CONTEXT, row, width, work)
            else:
                network.score(active, layers, weights, row, width, work)
                _decide(layers.confidence, evidence.marks, row, mask, options)
        if not is_finished(shares[stage]):
            return False
    return True
