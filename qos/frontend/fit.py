"""A scene change is what remains once motion and light are undone."""

from enum import Enum

import numpy as np

from qos.frontend.cells import INTACT, UNSEEN
from qos.frontend.thumbnail import COUNT, NOW, REFERENCE
from subtractors.lanes.jit import kernel, step

_LANDMARK, _FEWEST_LANDMARKS = 0.7, 10  # a landmark is a cell that is intact this often
_LEAST_LANDMARKS_LEFT = 0.12  # an object leaves more in view
_OTHER_LEVEL, _MOST_OTHER_LEVELS = 0.1, 0.75  # where there are no landmarks
_LEAST_WATCHED = 0.15  # of the view; a smaller region is often filled by one visitor
_MOST_OFF_COLOUR = 0.45  # of the intact cells
_COLOURFUL, _COLOUR_RATIO = 0.015, 4.0  # an infrared filter changes how colourful the view is by more


class Fit(Enum):
    """How the view suits the model."""

    GOOD = "good"
    STRAINED = "strained"  # for a while now it has taken much undoing: another model would do better
    RECOLOURED = "recoloured"  # the same things in other colours
    LOST = "lost"

    @property
    def is_change(self) -> bool:
        return self not in (Fit.GOOD, Fit.STRAINED)


@step
def _hue(cell: np.ndarray, first: int) -> complex:
    """Blue and red against green, whatever the brightness."""
    blue, green, red = cell[first], cell[first + 1], cell[first + 2]
    return complex(blue - green, red - green) / ((blue + green + red) / 3 + 16 * cell[COUNT])


@step
def _colourfulness(cells: np.ndarray, kinds: np.ndarray, first: int) -> float:
    """The spread of the intact cells' hues, which a tint of the whole view does not change."""
    count, mean, squares = 1e-6, 0j, 0.0
    for index in range(len(cells)):
        if kinds[index] == INTACT:
            hue = _hue(cells[index], first)
            count, mean, squares = count + 1, mean + hue, squares + hue.real**2 + hue.imag**2
    return max(squares / count - abs(mean / count) ** 2, 0.0) ** 0.5


@kernel
def _count(cells: np.ndarray, kinds: np.ndarray, steadiness: np.ndarray, left: tuple) -> tuple[float, ...]:
    log_gains, off_colour = left
    seen = landmarks = landmarks_left = other_levels = intact = recoloured = 0.0
    for index in range(len(cells)):
        if kinds[index] != UNSEEN:
            is_intact, is_landmark = kinds[index] == INTACT, steadiness[index] > _LANDMARK
            seen, intact, landmarks = seen + 1, intact + is_intact, landmarks + is_landmark
            landmarks_left += is_landmark and is_intact
            recoloured += is_intact and off_colour[index]
            other_levels += not is_intact and (off_colour[index] or abs(log_gains[index]) > _OTHER_LEVEL)
    now, usual = _colourfulness(cells, kinds, NOW), _colourfulness(cells, kinds, REFERENCE)
    return seen, landmarks, landmarks_left, other_levels, intact, recoloured, min(now, usual), max(now, usual)


def judge(
    sums: np.ndarray, kinds: np.ndarray, steadiness: np.ndarray, log_gains: np.ndarray, off_colour: np.ndarray
) -> Fit:
    """GOOD, RECOLOURED or LOST, from the cells of one frame."""
    seen, landmarks, landmarks_left, other_levels, intact, recoloured, duller, richer = _count(
        sums.reshape(kinds.size, -1),
        kinds.ravel(),
        steadiness.ravel(),
        (log_gains.ravel(), off_colour.ravel()),
    )
    if seen >= max(_LEAST_WATCHED * kinds.size, _FEWEST_LANDMARKS):
        if landmarks >= _FEWEST_LANDMARKS:
            if landmarks_left < _LEAST_LANDMARKS_LEFT * landmarks:
                return Fit.LOST
        elif other_levels > _MOST_OTHER_LEVELS * seen:
            return Fit.LOST
    switched = richer > max(_COLOURFUL, _COLOUR_RATIO * duller)
    if intact >= _FEWEST_LANDMARKS and (switched or recoloured > _MOST_OFF_COLOUR * intact):
        return Fit.RECOLOURED
    return Fit.GOOD
