"""The cheap pass over every pixel: how much it moves, and which tiles have something to decide."""

from typing import Any

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, add_sat, bits, f32, i16, maximum, minimum, sub_sat
from subtractors.lanes.planes import MARGIN, blocks, inside
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import LANES, Lanes
from subtractors.steady.features import SPREAD

TILE = 4  # rows; a tile is one block wide
_HALO = 6  # pixels around a change that are decided with it
_LEAST_LEVELS, _SPREADS = 2.5, 3.0  # a change is beyond so many levels, plus so many times the pixel's spread
_WIDE_LEVELS, _WIDE_SPREADS = 8.0, 0.7  # or these, on water, where an object may lie within the spread
_CHROMA_NOISE = 3  # levels
_LARGEST_MOTION = 24  # levels; so that a passing object adds little
RECENT_LEVEL = 64  # what one level is in the recent mean
_RECENT_SHIFT = 2  # a frame has the weight 1 / 2**2 in it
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


@step
def follow_luma(features: np.ndarray, recent: np.ndarray, y: int, width: int) -> None:
    """A mean over the last few frames, in which noise and ripples cancel and an object does not."""
    for x in blocks(width):
        luma, mean = i16(load(features, (y, 0, x))) * RECENT_LEVEL, load(recent, (y, x))
        store(recent, (y, x), mean + (luma - mean >> _RECENT_SHIFT))


@step
def recent_luma(recent: np.ndarray, y: int, x: int) -> Lanes:
    return f32(load(recent, (y, x))) * (1 / RECENT_LEVEL)


@kernel
def observe(share: Share, features: np.ndarray, recent: np.ndarray, width: int) -> None:
    for y in rows(share):
        follow_luma(features, recent, y, width)


@kernel
def follow_activity(
    share: Share, features: np.ndarray, recent: np.ndarray, activity: np.ndarray, rate: float, width: int
) -> None:
    """A running mean of how far the luma is from its recent mean, whatever the masks say."""
    for y in rows(share):
        for x in blocks(width):
            motion = absdiff(f32(load(features, (y, 0, x))), recent_luma(recent, y, x))
            mean = load(activity, (y, x))
            store(activity, (y, x), maximum(mean + (minimum(motion, _LARGEST_MOTION) - mean) * rate, TINY))


@step
def find_changes(model: Any, changes: np.ndarray, y: int, sensitivity: float, width: int) -> None:
    """A bit for each pixel that differs from the scene. `changes` has a blank block on each side."""
    for x in blocks(width):
        spread = load(model.noise, (y, SPREAD, x))
        limit = minimum(spread * _SPREADS + _LEAST_LEVELS, spread * _WIDE_SPREADS + _WIDE_LEVELS)
        differs = f32(_change(model.features[y], model.scene[y], x)) * sensitivity > limit
        changes[y, x // LANES] = bits(differs & inside(x, width) & (load(model.valid, (y, x)) != 0))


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


@step
def tile_rows(row: int, height: int) -> Any:
    return range(row * TILE, min((row + 1) * TILE, height))


@step
def next_active(tiles: np.ndarray, x: int) -> int:
    """The first column of the next active tile after x in a row of them; 0 if there is none."""
    for block in range(x // LANES + 1, len(tiles)):
        if tiles[block]:
            return block * LANES
    return 0


def new_tiles(height: int, width: int) -> np.ndarray:
    """A byte for each tile, with a blank block on each side."""
    return np.zeros((-(-height // TILE), -(-width // LANES) + 2), np.uint8)
