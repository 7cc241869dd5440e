"""A quick look that spares most frames of a quiet scene the search for motion and light."""

import numpy as np

from qos.frontend.relighting import corrected
from qos.frontend.thumbnail import CELL
from subtractors.lanes.jit import kernel
from subtractors.lanes.memory import load
from subtractors.lanes.ops import sub_sat, total
from subtractors.lanes.planes import MARGIN
from subtractors.lanes.vector import LANES

_CHANGED_LEVELS, _TILTED_LEVELS = 3.0, 1.5  # on average in a stretch of a row
_FEW = np.array([0.2, 0.3])  # the shares of such stretches that a quiet frame may always have
_FEW_MORE, _MOST = 0.06, 0.6  # in a noisy scene: than a frame that was searched in vain, and in all


@kernel
def unusual_shares(
    now: np.ndarray, usual: np.ndarray, correction: tuple, valid: np.ndarray, covered: np.ndarray
) -> tuple[float, float]:
    """Of the stretches in which two (H, W, C) thumbnails differ, and in which one is brighter throughout.

    Only those count that are `valid` and outside the `covered` cells. `now` first gets the `correction`.
    """
    (height, width, channels), (factors, offsets) = now.shape, correction
    seen = changed = tilted = 0
    for y in range(0, height, 2):
        for x in range(0, width * channels - LANES + 1, LANES):
            column = (x + LANES // 2) // channels
            if valid[y, MARGIN + column] and not covered[y // CELL, column // CELL]:
                value = corrected(load(now, (y, 0, x)), load(factors, (x,)), load(offsets, (x,)))
                expected = load(usual, (y, 0, x))
                brighter, darker = total(sub_sat(value, expected)), total(sub_sat(expected, value))
                seen += 1
                changed += brighter + darker > _CHANGED_LEVELS * LANES
                tilted += abs(brighter - darker) > _TILTED_LEVELS * LANES
    return (changed / seen, tilted / seen) if seen else (1.0, 1.0)


def quiet_limits(shares: tuple[float, float]) -> np.ndarray:
    """For later frames, from the shares of one that needed no more than its exposure undone."""
    return np.clip(np.add(shares, _FEW_MORE), _FEW, _MOST)
