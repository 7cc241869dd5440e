"""The change of light that the whole view shares: a gain and an offset for each channel."""

from typing import Any

import numpy as np

from qos.frontend.cells import TINY, level
from qos.frontend.thumbnail import COUNT, DD, ED, NOW, REFERENCE
from subtractors.lanes.jit import kernel, routine, step
from subtractors.lanes.memory import scratch

GAIN, OFFSET = range(2)  # the rows of an exposure: frame = gain × reference + offset
LEAST_GAIN, MOST_GAIN = 0.15, 5.0
_TOLERANCE, _RELATIVE_TOLERANCE = 3.0, 0.04  # within which a cell agrees with an exposure
_BETTER = 1.15  # times the agreement of a simpler or earlier guess
_CONSENSUS = 0.5  # of the trust; with less, a slope would describe where the light falls
_STIFFNESS = 8.0  # levels of contrast below which the cells say little about a slope
_STIFF_CELLS = 10
_BRIGHT_ENOUGH = 30  # levels; a darker cell says less about a ratio
_BISECTIONS, _REFITS = 10, 2
_RATIO, _SAME, _DIFFERENCE, _LAST, _CONTRAST = range(5)  # guesses


@routine
def weighted_quantile(values: np.ndarray, weights: np.ndarray, count: int, share: float) -> Any:
    """By bisection, to a thousandth of the values' range."""
    low, high, wanted = np.float32(np.inf), np.float32(-np.inf), np.float32(0)
    for index in range(count):
        low, high, wanted = min(low, values[index]), max(high, values[index]), wanted + weights[index]
    for _ in range(_BISECTIONS):
        middle, below = (low + high) * np.float32(0.5), np.float32(0)
        for index in range(count):
            below += weights[index] * (values[index] <= middle)
        low, high = (middle, high) if below < share * wanted else (low, middle)
    return (low + high) / 2


@step
def _agreement(cell: np.ndarray, exposure: np.ndarray) -> Any:
    """Tukey's weight, by the channel that is furthest off."""
    worst = 0.0
    for channel in range(3):
        now, usual = cell[NOW + channel] / cell[COUNT], cell[REFERENCE + channel] / cell[COUNT]
        error = now - exposure[GAIN, channel] * usual - exposure[OFFSET, channel]
        worst = max(worst, abs(error) / (_TOLERANCE + _RELATIVE_TOLERANCE * now))
    return max(1 - worst * worst, 0.0) ** 2


@routine
def _support(cells: np.ndarray, trust: np.ndarray, exposure: np.ndarray) -> Any:
    support = 0.0
    for index in range(len(cells)):
        if trust[index]:
            support += trust[index] * _agreement(cells[index], exposure)
    return support


@routine
def _median(cells: np.ndarray, trust: np.ndarray, guess: int, channel: int, gain: float) -> Any:
    """Of the cells' ratios, of their textures' ratios, or of what they have beyond `gain`."""
    work, count = scratch(np.float32), 0
    for index in range(len(cells)):
        cell = cells[index]
        if trust[index] and count < work.shape[1]:
            now, usual = cell[NOW + channel] / cell[COUNT], cell[REFERENCE + channel] / cell[COUNT]
            if guess == _DIFFERENCE:
                work[0, count] = now - gain * usual
            else:
                ratio = cell[ED] / (cell[DD] + TINY) if guess == _CONTRAST else (now + 0.5) / (usual + 0.5)
                work[0, count] = min(max(ratio, LEAST_GAIN), MOST_GAIN)
            work[1, count] = trust[index] * (
                trust[index] if guess == _CONTRAST else min(level(cell, REFERENCE), _BRIGHT_ENOUGH)
            )
            count += 1
    return weighted_quantile(work[0], work[1], count, 0.5)


@routine
def _guess(cells: np.ndarray, trust: np.ndarray, guess: int, exposure: np.ndarray) -> None:
    for channel in range(3):
        exposure[GAIN, channel], exposure[OFFSET, channel] = 1, 0
        for term in range(2):
            if guess == _CONTRAST or guess == (_RATIO if term == GAIN else _DIFFERENCE):
                kind = guess if term == GAIN else _DIFFERENCE
                exposure[term, channel] = _median(cells, trust, kind, channel, exposure[GAIN, channel])


@routine
def _refit(cells: np.ndarray, trust: np.ndarray, exposure: np.ndarray, fitted: np.ndarray) -> None:
    """A round of weighted least squares. It takes some cells with an intact texture to change the slope."""
    for channel in range(3):
        total = now_sum = usual_sum = usual_squares = products = TINY
        for index in range(len(cells)):
            if trust[index]:
                cell = cells[index]
                weight = trust[index] ** 2 * _agreement(cell, exposure)
                now, usual = cell[NOW + channel] / cell[COUNT], cell[REFERENCE + channel] / cell[COUNT]
                total, now_sum, usual_sum = total + weight, now_sum + weight * now, usual_sum + weight * usual
                usual_squares += weight * usual * usual
                products += weight * usual * now
        stiffness = (total + _STIFF_CELLS) * _STIFFNESS**2
        covariance = products - now_sum * usual_sum / total + stiffness * exposure[GAIN, channel]
        gain = covariance / (usual_squares - usual_sum * usual_sum / total + stiffness)
        fitted[GAIN, channel] = gain = min(max(gain, LEAST_GAIN), MOST_GAIN)
        fitted[OFFSET, channel] = (now_sum - gain * usual_sum) / total


@step
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for channel in range(3):
        target[GAIN, channel], target[OFFSET, channel] = source[GAIN, channel], source[OFFSET, channel]


@kernel
def fit(
    cells: np.ndarray, trust: np.ndarray, last: np.ndarray, exposure: np.ndarray, trial: np.ndarray
) -> None:
    """Update `exposure`, a copy of the `last` one, from a flat list of cells, if any are trusted."""
    total = intact = 0.0
    for each in trust:
        total, intact = total + each, intact + (each == 1)
    if total < 1:
        return
    support = 0.0
    for guess in range(_CONTRAST + 1 if intact > _STIFF_CELLS else _LAST):  # the simplest first
        if support * _BETTER < total:
            if guess == _LAST:
                _copy(last, trial)
            else:
                _guess(cells, trust, guess, trial)
            rival = _support(cells, trust, trial)
            if rival > support * _BETTER or guess == 0:
                _copy(trial, exposure)
                support = rival
    for _ in range(_REFITS if support >= _CONSENSUS * total else 0):
        _refit(cells, trust, exposure, trial)
        _copy(trial, exposure)
