"""From a frame to the confidence, as one kernel with a stage for each pass."""

import numpy as np

from subtractors.lanes.jit import kernel
from subtractors.lanes.team import is_finished, rows
from subtractors.steady import network
from subtractors.steady.attention import choose_tiles, find_changes
from subtractors.steady.evidence import Evidence, Options, weigh
from subtractors.steady.features import convert, describe

_CONVERT, _DESCRIBE, _CHANGES, _TILES, _CUES, _NETWORK = range(6)


def stage_heights(height: int) -> list[int]:
    return [height, height, height, 1, height, *network.stage_heights(height)]


@kernel
def judge(
    shares: np.ndarray,
    pictures: tuple[np.ndarray, np.ndarray],
    model: tuple[np.ndarray, ...],
    attention: tuple[np.ndarray, np.ndarray],
    evidence: Evidence,
    layers: network.Layers,
    weights: network.Weights,
    options: Options,
) -> bool:
    features, noise, scene, valid = model[0], model[2], model[3], model[5]
    (pixels, picture), (changes, active) = pictures, attention
    for stage in range(len(shares)):
        share = shares[stage]
        if stage == _CONVERT:
            convert(share, pixels, picture, options.width)
        elif stage == _DESCRIBE:
            describe(share, picture, features, options.width)
        elif stage == _CHANGES:
            find_changes(share, (features, scene, noise, valid), changes, options.sensitivity, options.width)
        elif stage == _TILES:
            for _ in rows(share):
                choose_tiles(changes, active)
        elif stage == _CUES:
            weigh(share, model, active, evidence, options)
        else:
            network.run_stage(stage - _NETWORK, share, evidence.cues, active, layers, weights, options.width)
        if not is_finished(share):
            return False
    return True
