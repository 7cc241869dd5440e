"""A scene change is what remains once motion and light are undone."""

from enum import Enum

import numpy as np

from qos.frontend.cells import INTACT, UNSEEN, likeness
from qos.frontend.light import Light
from qos.frontend.thumbnail import COUNT, NOW, REFERENCE
from subtractors.lanes.jit import kernel, step

_FEWEST_LANDMARKS = 10  # a cell counts as a landmark by how often it is intact
_LEAST_INTACT = 0.12  # share of the landmarks; an object leaves more in view
_RECOGNISED, _LEAST_RECOGNISED = 0.45, 0.4  # the likeness that a jolt's blur leaves, and that share
_ALTERED, _LEAST_ALTERED = 0.05, 0.35  # a cell's log gain, and the share of such cells; waves alter fewer
_OTHER_LEVEL, _MOST_OTHER_LEVELS = 0.1, 0.75  # the same where there are no landmarks
_LEAST_WATCHED = 0.15  # of the view; a smaller region is often filled by one visitor
_MOST_OFF_COLOUR = 0.45  # of the intact cells
_STRONG_HUE = 0.08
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
    """The spread of the intact cells' hues. A tint of the whole view leaves it, as does one object."""
    middle, spread = 0j, 0.0
    for limit in (np.inf, _STRONG_HUE, _STRONG_HUE):
        count, pull, spread = 1e-6, 0j, 0.0
        for index in range(len(cells)):
            if kinds[index] == INTACT:
                offset = _hue(cells[index], first) - middle
                size = (offset.real**2 + offset.imag**2) ** 0.5 + 1e-9
                count, pull, spread = (
                    count + 1,
                    pull + offset * min(limit / size, 1.0),
                    spread + min(size, limit),
                )
        middle, spread = middle + pull / count, spread / count
    return spread


@kernel
def _count_landmarks(cells: np.ndarray, kinds: np.ndarray, steadiness: np.ndarray) -> tuple[float, ...]:
    """Those in view, and those of them that are recognised."""
    landmarks = recognised = 0.0
    for index in range(len(cells)):
        weight = steadiness[index] * (kinds[index] != UNSEEN)
        landmarks += weight
        recognised += weight * (likeness(cells[index]) > _RECOGNISED)
    return landmarks, recognised


@kernel
def _is_recoloured(cells: np.ndarray, kinds: np.ndarray, off_colour: np.ndarray) -> bool:
    intact = recoloured = 0
    for index in range(len(cells)):
        intact += kinds[index] == INTACT
        recoloured += kinds[index] == INTACT and off_colour[index]
    now, usual = _colourfulness(cells, kinds, NOW), _colourfulness(cells, kinds, REFERENCE)
    is_switched = max(now, usual) > max(_COLOURFUL, _COLOUR_RATIO * min(now, usual))
    return intact >= _FEWEST_LANDMARKS and (is_switched or recoloured > _MOST_OFF_COLOUR * intact)


def _is_lost(cells: np.ndarray, kinds: np.ndarray, steadiness: np.ndarray, light: Light) -> bool:
    landmarks, recognised = _count_landmarks(cells, kinds, steadiness)
    if landmarks >= _FEWEST_LANDMARKS and recognised >= _LEAST_RECOGNISED * landmarks:
        return False
    change, share = (
        (_ALTERED, _LEAST_ALTERED) if landmarks >= _FEWEST_LANDMARKS else (_OTHER_LEVEL, _MOST_OTHER_LEVELS)
    )
    is_altered, is_intact = (light.off_colour | (abs(light.log_gains) > change)).ravel(), kinds == INTACT
    # Smooth textures match here and there by chance, but not in their levels as well.
    if (
        landmarks >= _FEWEST_LANDMARKS
        and steadiness[is_intact & ~is_altered].sum() >= _LEAST_INTACT * landmarks
    ):
        return False
    seen, altered = np.count_nonzero(kinds != UNSEEN), np.count_nonzero(is_altered & ~is_intact)
    return bool(seen >= max(_LEAST_WATCHED * kinds.size, _FEWEST_LANDMARKS) and altered > share * seen)


def judge(sums: np.ndarray, kinds: np.ndarray, steadiness: np.ndarray, light: Light) -> Fit:
    """GOOD, RECOLOURED or LOST, from the cells of one frame."""
    cells, kinds = sums.reshape(kinds.size, -1), kinds.ravel()
    if _is_lost(cells, kinds, steadiness.ravel(), light):
        return Fit.LOST
    return Fit.RECOLOURED if _is_recoloured(cells, kinds, light.off_colour.ravel()) else Fit.GOOD
