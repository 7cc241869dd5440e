"""The cheap pass over every pixel: how much it moves, and which tiles have something to decide."""

from typing import Any

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, add_sat, bits, f32, maximum, minimum, sub_sat
from subtractors.lanes.planes import MARGIN, blocks, inside
from subtractors.lanes.team import Share, rows
from subtractors.lanes.vector import LANES, Lanes
from subtractors.steady.features import SPREAD

TILE = 4  # rows; a tile is one block wide
_HALO = 6  # pixels around a change that are decided with it
_LEAST_LEVELS, _SPREADS = 2.5, 3.0  # a change is beyond so many levels, plus so many times the pixel's spread
_WIDE_LEVELS, _WIDE_SPREADS = 8.0, 0.7  # or these, on water, where an object may lie within the spread
_CHROMA_NOISE = 3  # levels
_LARGEST_MOTION = 24  # levels; so that a passing object adds little
TINY = 1e-3  # keeps a decaying mean away from slow subnormal numbers


@step
def _change(features: np.ndarray, scene: np.ndarray, x: int) -> Lanes:
    change = absdiff(load(features, (0, x)), load(scene, (0, x)))
    if len(scene) == 3:
        blue, red = (
            absdiff(load(features, (1, x)), load(scene, (1, x))),
            absdiff(load(features, (2, x)), load(scene, (2, x))),
        )
        change = add_sat(change, sub_sat(maximum(blue, red), _CHROMA_NOISE))
    return change


@kernel
def follow_motion(
    share: Share, features: np.ndarray, previous: np.ndarray, activity: np.ndarray, rate: float, width: int
) -> None:
    """A running mean of the change from frame to frame, whatever the masks say."""
    for y in rows(share):
        for x in blocks(width):
            luma, mean = load(features, (y, 0, x)), load(activity, (y, x))
            motion = f32(minimum(absdiff(luma, load(previous, (y, x))), _LARGEST_MOTION))
            store(activity, (y, x), maximum(mean + (motion - mean) * rate, TINY))
            store(previous, (y, x), luma)


@step
def find_changes(share: Share, model: tuple, changes: np.ndarray, sensitivity: float, width: int) -> None:
    """A bit for each pixel that differs from the scene. `changes` has a blank block on each side."""
    features, scene, noise, valid = model
    for y in rows(share):
        for x in blocks(width):
            spread = load(noise, (y, SPREAD, x))
            limit = minimum(spread * _SPREADS + _LEAST_LEVELS, spread * _WIDE_SPREADS + _WIDE_LEVELS)
            differs = f32(_change(features[y], scene[y], x)) * sensitivity > limit
            changes[y, x // LANES] = bits(differs & inside(x, width) & (load(valid, (y, x)) != 0))


@step
def _squares(changes: np.ndarray, y: int, block: int) -> Any:
    """The bits that have changed along with the three beside and below them, as noise seldom does."""
    below = min(y + 1, len(changes) - 1)
    both, next_ones = (
        changes[y, block] & changes[below, block],
        changes[y, block + 1] & changes[below, block + 1],
    )
    return both & (both >> 1 | (next_ones & 1) << LANES - 1)


@step
def choose_tiles(changes: np.ndarray, active: np.ndarray) -> None:
    """Set `active[row, block]` near every changed square."""
    active[:] = 0
    for y in range(len(changes)):
        for block in range(MARGIN // LANES, changes.shape[1] - 1):
            found = _squares(changes, y, block)
            if found:
                first, last = block - (found & (1 << _HALO) - 1 != 0), block + (found >> LANES - _HALO != 0)
                for row in range(max(y - _HALO, 0) // TILE, min((y + _HALO) // TILE + 1, len(active))):
                    for column in range(max(first, 1), min(last + 1, changes.shape[1] - 1)):
                        active[row, column] = 1


def new_tiles(height: int, width: int) -> np.ndarray:
    """A byte for each tile, with a blank block on each side."""
    return np.zeros((-(-height // TILE), -(-width // LANES) + 2), np.uint8)
