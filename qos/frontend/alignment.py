"""The camera's motion against the reference: shift, roll and zoom, by Lucas and Kanade's method on cells."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from qos.frontend.cells import TINY, likeness
from qos.frontend.thumbnail import CELL, COUNT, DD, DX, DY, ED, EX, EY, XX, XY, YY
from subtractors.lanes.jit import kernel, step

_PRECISION, _NEGLIGIBLE = 0.15, 0.3  # pixels of the grid: of a step, and of a whole motion
_MOST_STEPS = 6
_UNEXPLAINED_FLOOR = 0.02  # share of a cell's detail; so that no few cells outvote the rest
_FAINTEST_MATCH, _FAIR_MATCH, _GOOD_MATCH = 0.05, 0.5, 0.7
_DAMPING = 0.0025
_STRONG_DETAIL = 2.0  # levels; more counts little in the search for a jump
_CLEARLY_BETTER = 0.8
_FEWEST_VOTES, _MAJORITY = 8, 3
_TEXTURED, _TURNOUT = 2.0, 0.25  # mean square detail; and the share of such cells that must match better
_LEAST_SPREAD = 0.6  # of the watched width: an object moves a part of the view, and a camera all of it
_SEARCH_BELOW, _WORTH_A_JUMP = 0.75, 0.1  # of the usual match


class Motion(NamedTuple):
    """Where the model's pixel z is in the frame: turn × z + shift, as complex numbers about the centre."""

    turn: complex = 1
    shift: complex = 0

    def after(self, first: Motion) -> Motion:
        return Motion(self.turn * first.turn, self.turn * first.shift + self.shift)

    def distance(self, other: Motion, radius: float) -> float:
        """How far apart the two put a pixel within `radius` of the centre, at most."""
        return abs(self.shift - other.shift) + abs(self.turn - other.turn) * radius

    def matrix(self, centre: complex, zoom: float = 1) -> np.ndarray:
        """For OpenCV, in a picture whose pixels are `zoom` times finer."""
        turn, offset = complex(self.turn), self.shift * zoom + centre - self.turn * centre
        return np.array([[turn.real, -turn.imag, offset.real], [turn.imag, turn.real, offset.imag]])


STILL = Motion()
Compare = Callable[[Motion], np.ndarray]  # gives the cells' sums for the frame moved back by a motion


def moved_back(picture: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def still_valid(mask: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """The mask moved back, and 0 where that is out of view."""
    return cv2.warpAffine(mask, matrix, mask.shape[::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP)


@step
def _add_cell(cell: np.ndarray, x: float, y: float, system: np.ndarray) -> None:
    """Add a cell's two equations, with its gain eliminated, to the normal equations of (shift, turn)."""
    explained = likeness(cell)
    xx, yy = cell[XX] - cell[DX] * cell[DX] / cell[DD], cell[YY] - cell[DY] * cell[DY] / cell[DD]
    xy, gain = cell[XY] - cell[DX] * cell[DY] / cell[DD], cell[ED] / cell[DD]
    across, down = cell[DX] - cell[EX] / gain, cell[DY] - cell[EY] / gain
    weight = explained / ((1 - explained + 2 * _UNEXPLAINED_FLOOR) * (cell[XX] + cell[YY] + TINY))
    u, v = (1.0, 0.0, x, -y), (0.0, 1.0, y, x)  # the flow that each parameter gives here
    for i in range(4):
        for j in range(4):
            system[i, j] += weight * (u[i] * (xx * u[j] + xy * v[j]) + v[i] * (xy * u[j] + yy * v[j]))
        system[i, 4] += weight * (u[i] * across + v[i] * down)


@kernel
def _solve(sums: np.ndarray, centre: complex, system: np.ndarray) -> tuple[float, complex, complex]:
    """How many cells match, and the further shift and turn, both in pixels at the corner."""
    system[:], matched, radius = 0, 0.0, abs(centre) + 1
    for row in range(len(sums)):
        for column in range(sums.shape[1]):
            explained = likeness(sums[row, column])
            if explained > _FAINTEST_MATCH:
                x, y = (column + 0.5) * CELL - 0.5 - centre.real, (row + 0.5) * CELL - 0.5 - centre.imag
                _add_cell(sums[row, column], x / radius, y / radius, system)
                matched += explained
    damping = _DAMPING * (system[0, 0] + system[1, 1]) + TINY
    for i in range(4):
        system[i, i] += damping
    for pivot in range(4):
        for i in range(4):
            factor = system[i, pivot] / system[pivot, pivot] if i != pivot else 0.0
            for j in range(5):
                system[i, j] -= factor * system[pivot, j]
    shift = complex(system[0, 4] / system[0, 0], system[1, 4] / system[1, 1])
    return matched, shift, complex(system[2, 4] / system[2, 2], system[3, 4] / system[3, 3])


@kernel
def _is_better(new: np.ndarray, old: np.ndarray) -> Any:
    """Whether cells all across the view match better, and few worse."""
    better = worse = voting_columns = watched_columns = textured = 0
    for column in range(new.shape[1]):
        before, is_watched = better, False
        for row in range(len(new)):
            now, then = likeness(new[row, column]), likeness(old[row, column])
            if max(now, then) > _FAIR_MATCH:
                ratio = (1 - now + _UNEXPLAINED_FLOOR) / (1 - then + _UNEXPLAINED_FLOOR)
                better += ratio < _CLEARLY_BETTER and now > _GOOD_MATCH
                worse += ratio > 1 / _CLEARLY_BETTER and now > 0
            is_watched |= old[row, column, COUNT] > 0
            textured += old[row, column, DD] > _TEXTURED * old[row, column, COUNT]
        voting_columns += better > before
        watched_columns += is_watched
    is_majority = better >= max(_FEWEST_VOTES, _MAJORITY * worse, _TURNOUT * textured)
    return is_majority and voting_columns >= _LEAST_SPREAD * watched_columns


class _Trial(NamedTuple):
    motion: Motion
    sums: np.ndarray
    matched: float
    step: Motion  # that would improve it


class Aligner:
    """Works in thumbnail pixels."""

    def __init__(self, centre: complex, shrink: int) -> None:
        self._centre, self.radius = centre, abs(centre) + 1
        self._precision, self._negligible = _PRECISION / shrink, _NEGLIGIBLE / shrink
        self._system = np.zeros((4, 5))

    def follow(
        self,
        last: Motion,
        usual_match: float,
        compare: Compare,
        details: Callable[[], tuple[np.ndarray, np.ndarray]],
    ) -> tuple[Motion, np.ndarray]:
        """The motion and its sums. It stays `last` unless another is clearly better."""
        held = self._try(last, compare)
        best = self._refine(held, compare)
        if best.matched < _SEARCH_BELOW * usual_match:
            shift = _peak_of_correlation(*details())
            for start in {Motion(last.turn, shift), Motion(1, shift), STILL} - {last}:
                trial = self._refine(self._try(start, compare), compare)
                best = trial if trial.matched > best.matched else best
        # To go on needs less proof than to start, and to come back needs none.
        is_gain = best.matched > min(_SEARCH_BELOW * usual_match, held.matched + _WORTH_A_JUMP * usual_match)
        is_moving = last != STILL and (best.motion == STILL or is_gain)
        if not (best is held or is_moving or _is_better(best.sums, held.sums)):
            best = held
        if best.motion != STILL and best.motion.distance(STILL, self.radius) < self._negligible:
            best = self._try(STILL, compare)
        return best.motion, best.sums

    def _try(self, motion: Motion, compare: Compare) -> _Trial:
        sums = compare(motion)
        matched, shift, turn = _solve(sums, self._centre, self._system)
        return _Trial(motion, sums, matched, Motion(1 + turn / self.radius, shift))

    def _refine(self, trial: _Trial, compare: Compare) -> _Trial:
        for _ in range(_MOST_STEPS):
            enough = self._negligible if trial.motion == STILL else self._precision
            if trial.step.distance(STILL, self.radius) < enough:
                break
            further = self._try(trial.motion.after(trial.step), compare)
            if further.matched <= trial.matched:
                break
            trial = further
        return trial


def _peak_of_correlation(reference: np.ndarray, now: np.ndarray) -> complex:
    """The whole-pixel shift that lines up two pictures of detail, however far apart they are."""
    limited = [np.tanh(each / _STRONG_DETAIL) for each in (now, reference)]  # so that no one object decides
    now_spectrum, usual_spectrum = (cv2.dft(picture) for picture in limited)
    correlation = cv2.idft(cv2.mulSpectrums(now_spectrum, usual_spectrum, 0, conjB=True))
    (x, y), (height, width) = cv2.minMaxLoc(correlation)[3], now.shape
    return complex((x + width // 2) % width - width // 2, (y + height // 2) % height - height // 2)
