"""What each cell of the thumbnail shows of the reference's texture, whatever the light."""

from typing import Any

import numpy as np

from qos.frontend.thumbnail import CELL, COUNT, DD, ED, EE, NOW, REFERENCE
from subtractors.lanes.jit import kernel, step

UNSEEN, BROKEN, PLAIN, INTACT = range(4)  # PLAIN has no texture that could tell: a wall, the sky, water
FEWEST_PIXELS = CELL * CELL // 4
FAINTEST_DETAIL = 0.3  # mean square, in levels
_INTACT_CORRELATION = 0.75
_PLAIN_DETAIL = 1.5  # mean square that a plain cell may gain or lose
_USUAL_DETAIL_RATIO = 4.0
_MOSTLY_INTACT = 0.5
_DARK = 8  # levels added to both sides of a ratio, to steady it
TINY = 1e-6  # keeps a divisor from 0


@step
def likeness(sums: np.ndarray) -> Any:
    """The share of a cell's detail that the reference's explains; 0 where that has none."""
    if sums[COUNT] < FEWEST_PIXELS or sums[DD] < FAINTEST_DETAIL * sums[COUNT] or sums[ED] <= 0:
        return np.float32(0)
    return sums[ED] * sums[ED] / (sums[EE] * sums[DD])


@step
def level(sums: np.ndarray, first: int) -> Any:
    """The mean of the three channels from `first` on."""
    return (sums[first] + sums[first + 1] + sums[first + 2]) / (3 * sums[COUNT])


@step
def detail_in_usual_light(sums: np.ndarray) -> Any:
    return sums[EE] / sums[COUNT] * ((level(sums, REFERENCE) + _DARK) / (level(sums, NOW) + _DARK)) ** 2


@kernel
def classify(sums: np.ndarray, usual: np.ndarray, kinds: np.ndarray) -> None:
    """`usual` is [row, column, 2]: how often a cell has been intact, and how much detail it has had."""
    for row in range(len(kinds)):
        for column in range(kinds.shape[1]):
            cell, (steadiness, usual_detail) = sums[row, column], usual[row, column]
            if cell[COUNT] < FEWEST_PIXELS:
                kinds[row, column] = UNSEEN
            elif likeness(cell) > _INTACT_CORRELATION**2:
                kinds[row, column] = INTACT
            else:
                detail = detail_in_usual_light(cell)
                gained = detail > _USUAL_DETAIL_RATIO * usual_detail + _PLAIN_DETAIL
                lost = usual_detail > _USUAL_DETAIL_RATIO * detail + _PLAIN_DETAIL
                replaced = steadiness > _MOSTLY_INTACT and cell[DD] > _PLAIN_DETAIL * cell[COUNT]
                kinds[row, column] = BROKEN if gained or lost or replaced else PLAIN


@kernel
def learn_usual(
    sums: np.ndarray, kinds: np.ndarray, covered: np.ndarray, usual: np.ndarray, rate: float
) -> None:
    for row in range(len(kinds)):
        for column in range(kinds.shape[1]):
            if kinds[row, column] != UNSEEN and not covered[row, column]:
                cell = usual[row, column]
                cell[0] += rate * ((kinds[row, column] == INTACT) - cell[0])
                cell[1] += rate * (detail_in_usual_light(sums[row, column]) - cell[1])
