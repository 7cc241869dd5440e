"""A scene change is what remains once motion and light are undone."""

from enum import Enum

import numpy as np

from qos.frontend.cells import INTACT, TINY, UNSEEN, likeness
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
_STRONG_HUE, _DARK = 0.08, 16  # the most that one cell adds; and levels that steady the hue of a dark one
_COLOURFUL, _COLOUR_RATIO = 0.015, 4.0  # an infrared filter changes how colourful the view is by more


class Fit(Enum):
    """How the view suits the model."""

    GOOD = "good"
    STRAINED = "strained"  # for a while now it has taken much undoing: another model would do better
    CHANGED = "changed"  # another view, or colours that cannot be undone


@step
def _hue(cell: np.ndarray, first: int) -> complex:
    """Blue and red against green, whatever the brightness."""
    blue, green, red = cell[first], cell[first + 1], cell[first + 2]
    return complex(blue - green, red - green) / ((blue + green + red) / 3 + _DARK * cell[COUNT])


@step
def _colourfulness(cells: np.ndarray, kinds: np.ndarray, first: int) -> float:
    """The spread of the intact cells' hues. A tint of the whole view leaves it, as does one object."""
    middle, spread = 0j, 0.0
    for limit in (np.inf, _STRONG_HUE, _STRONG_HUE):
        count, pull, spread = TINY, 0j, 0.0
        for index in range(len(cells)):
            if kinds[index] == INTACT:
                offset = _hue(cells[index], first) - middle
                size = abs(offset) + TINY
                count, spread = count + 1, spread + min(size, limit)
                pull += offset * min(limit / size, 1.0)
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


def _recognised(sums: np.ndarray, kinds: np.ndarray, landmarks: np.ndarray) -> float | None:
    """The share of the landmarks that are there; None for a view that has too few."""
    seen, recognised = _count_landmarks(sums.reshape(kinds.size, -1), kinds.ravel(), landmarks.ravel())
    return recognised / seen if seen >= _FEWEST_LANDMARKS else None


def is_same_view(sums: np.ndarray, kinds: np.ndarray, landmarks: np.ndarray) -> bool:
    """For a frame whose colours a palette explains, from its sums against the recoloured reference."""
    recognised = _recognised(sums, kinds, landmarks)
    return recognised is None or recognised >= _LEAST_INTACT


def _is_lost(sums: np.ndarray, kinds: np.ndarray, landmarks: np.ndarray, light: Light) -> bool:
    recognised = _recognised(sums, kinds, landmarks)
    if recognised is not None and recognised >= _LEAST_RECOGNISED:
        return False
    change, share = (_OTHER_LEVEL, _MOST_OTHER_LEVELS) if recognised is None else (_ALTERED, _LEAST_ALTERED)
    is_altered, is_intact = light.off_colour | (abs(light.log_gains) > change), kinds == INTACT
    # Smooth textures match here and there by chance, but not in their levels as well.
    unchanged = landmarks[is_intact & ~is_altered].sum()
    if recognised is not None and unchanged >= _LEAST_INTACT * landmarks[kinds != UNSEEN].sum():
        return False
    seen, altered = np.count_nonzero(kinds != UNSEEN), np.count_nonzero(is_altered & ~is_intact)
    return bool(seen >= max(_LEAST_WATCHED * kinds.size, _FEWEST_LANDMARKS) and altered > share * seen)


def has_changed(sums: np.ndarray, kinds: np.ndarray, landmarks: np.ndarray, light: Light) -> bool:
    """From the cells of one frame."""
    return _is_lost(sums, kinds, landmarks, light) or _is_recoloured(
        sums.reshape(kinds.size, -1), kinds.ravel(), light.off_colour.ravel()
    )
