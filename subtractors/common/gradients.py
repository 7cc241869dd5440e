"""3×3 filters of a plane whose rows have their edges extended."""

import numpy as np

from subtractors.lanes.jit import step
from subtractors.lanes.memory import load
from subtractors.lanes.ops import i16
from subtractors.lanes.vector import Lanes

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # above, here and below


@step
def _column(rows: Rows, x: int) -> tuple[Lanes, Lanes]:
    """The smoothed value, times four, and the difference down one column."""
    above, here, below = i16(load(rows[0], (x,))), i16(load(rows[1], (x,))), i16(load(rows[2], (x,)))
    return above + here + here + below, below - above


@step
def blur_and_sobel(rows: Rows, x: int) -> tuple[Lanes, Lanes, Lanes]:
    """The binomial blur times 16, and the unnormalised Sobel derivatives in x and y."""
    (left, down_left), (middle, down), (right, down_right) = (
        _column(rows, x - 1),
        _column(rows, x),
        _column(rows, x + 1),
    )
    return left + middle + middle + right, right - left, down_left + down + down + down_right
