"""A sparse grid of probes on the frame: a few thousand reads tell how the view differs from the usual one."""

import math
from typing import Any, NamedTuple

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.planes import as_pixels
from subtractors.state import Stateful

_ROWS, _COLUMNS, _TILE = 24, 32, 4
_TOLERANCE, _RELATIVE_TOLERANCE = 8.0, 0.06
_DARK, _CLIPPED = 12.0, 248.0  # values beyond these say nothing about the gain
_LEARNING_RATE = 0.01
NEGLIGIBLE_GAIN = 0.03  # log gain that is not compensated: models follow so much by themselves
_ADOPT_AFTER = 150  # frames that a probe differs before its new value is the usual one
_WORTH_A_STEP = 0.2  # the changed share from which an abrupt gain is looked for
_COLOURFUL = 6.0


class Reading(NamedTuple):
    """Shares of the probes."""

    changed: float  # differ from the reference, even allowing for the gain
    intact: float  # are unchanged, as are all their neighbours: what a large object leaves in view
    moving: float  # differ from the frame before
    colourful: float


@kernel
def _sample(pixels: np.ndarray, values: np.ndarray) -> None:
    height, width, channels = pixels.shape
    for row in range(_ROWS):
        top = (2 * row + 1) * height // (2 * _ROWS)
        bottom = min(top + 1, height - 1)
        for column in range(_COLUMNS):
            left = (2 * column + 1) * width // (2 * _COLUMNS)
            right = min(left + 1, width - 1)
            for channel in range(channels):
                upper = np.int32(pixels[top, left, channel]) + pixels[top, right, channel]
                lower = np.int32(pixels[bottom, left, channel]) + pixels[bottom, right, channel]
                values[channel, row * _COLUMNS + column] = np.float32(upper + lower) * np.float32(0.25)


@step
def _differs(value: float, expected: float) -> Any:
    return abs(value - expected) > np.float32(_TOLERANCE) + np.float32(_RELATIVE_TOLERANCE) * expected


@kernel
def _compare(values: np.ndarray, reference: np.ndarray, gain: np.ndarray, changed: np.ndarray) -> float:
    changed[:] = 0
    for channel in range(len(values)):
        for probe in range(len(changed)):
            expected = min(reference[channel, probe] * gain[channel], np.float32(255))
            changed[probe] |= _differs(values[channel, probe], expected)
    count = 0
    for probe in range(len(changed)):
        count += changed[probe]
    return count / len(changed)


@kernel
def _compare_tiles(values: np.ndarray, earlier: np.ndarray) -> float:
    count = 0
    for top in range(0, _ROWS, _TILE):
        for left in range(0, _COLUMNS, _TILE):
            differs = False
            for channel in range(len(values)):
                now = before = 0.0
                for index in range(_TILE**2):
                    probe = (top + index // _TILE) * _COLUMNS + left + index % _TILE
                    now, before = now + values[channel, probe], before + earlier[channel, probe]
                differs |= _differs(now / _TILE**2, before / _TILE**2)
            count += differs
    return count * _TILE**2 / (_ROWS * _COLUMNS)


@step
def _refine_gain(values: np.ndarray, reference: np.ndarray, gain: np.ndarray, changed: np.ndarray) -> None:
    """Follow a gradual change of light, by the probes that still show the background."""
    for channel in range(len(values)):
        now = before = count = np.int32(0)
        for probe in range(len(changed)):
            value, usual = values[channel, probe], reference[channel, probe]
            tells = (changed[probe] == 0) & (usual > _DARK) & (max(value, usual) < _CLIPPED)
            now += tells * np.int32(value * np.float32(16))
            before += tells * np.int32(usual * np.float32(16))
            count += tells
        if count > len(changed) // 3 and now > 0:
            gain[channel] = now / before


@step
def _survey(values: np.ndarray, changed: np.ndarray) -> tuple[float, float]:
    intact = colourful = 0
    for row in range(_ROWS):
        above, here, below = max(row - 1, 0) * _COLUMNS, row * _COLUMNS, min(row + 1, _ROWS - 1) * _COLUMNS
        disturbed = 0
        for column in range(_COLUMNS):
            disturbed |= (
                changed[above + column] | changed[here + column] | changed[below + column]
            ) << column
        disturbed |= disturbed << 1 | disturbed >> 1
        for column in range(_COLUMNS):
            intact += 1 - (disturbed >> column & 1)
    first, middle, last = values[0], values[len(values) // 2], values[-1]
    for probe in range(len(changed)):
        colourful += abs(first[probe] - middle[probe]) + abs(last[probe] - middle[probe]) > _COLOURFUL
    return intact / len(changed), colourful / len(changed)


@kernel
def _conclude(
    values: np.ndarray, reference: np.ndarray, gain: np.ndarray, changed: np.ndarray
) -> tuple[float, ...]:
    """Refine the gain. Gives the shares intact and colourful, and the log gain that is furthest from 0."""
    _refine_gain(values, reference, gain, changed)
    furthest = 0.0
    for factor in gain:
        if abs(math.log(factor)) > abs(furthest):
            furthest = math.log(factor)
    return (*_survey(values, changed), furthest)


@kernel
def _learn(
    values: np.ndarray, reference: np.ndarray, gain: np.ndarray, changed: np.ndarray, age: np.ndarray
) -> None:
    for probe in range(len(changed)):
        age[probe] = (age[probe] + 1) * changed[probe]
    for channel in range(len(values)):
        # The reference moves toward the negligible part of the gain, so compensation slowly fades out.
        accepted = min(max(gain[channel], 1 - NEGLIGIBLE_GAIN), 1 + NEGLIGIBLE_GAIN)
        undo = np.float32(accepted / gain[channel])
        for probe in range(len(changed)):
            value = values[channel, probe]
            follows = (changed[probe] == 0) & (value < _CLIPPED)
            rate = np.float32(1 if age[probe] > _ADOPT_AFTER else _LEARNING_RATE * follows)
            reference[channel, probe] += rate * (value * undo - reference[channel, probe])


class Probes(Stateful):
    STATE = ("values", "reference", "anchor", "gain", "age")

    def __init__(self, channels: int) -> None:
        self.values, self.reference, self.anchor, self._before = np.zeros(
            (4, channels, _ROWS * _COLUMNS), np.float32
        )
        self.gain, self._no_gain = np.ones((2, channels), np.float32)  # the light, against the reference's
        self.log_gain = 0.0  # of the channel that is furthest from 1
        self.age = np.zeros(_ROWS * _COLUMNS, np.int32)
        self._changed, self._unused = np.zeros((2, _ROWS * _COLUMNS), np.uint8)

    def start(self, frame: np.ndarray) -> None:
        """Take this frame as the usual view."""
        _sample(as_pixels(frame), self.values)
        self.reference[:], self.gain[:], self.age[:] = self.values, 1, 0

    def read(self, frame: np.ndarray) -> Reading:
        """Measure the frame and its gain."""
        self.values, self._before = self._before, self.values
        _sample(as_pixels(frame), self.values)
        changed = _compare(self.values, self.reference, self.gain, self._changed)
        if changed > _WORTH_A_STEP:
            changed = self._try_a_step(changed)
        intact, colourful, self.log_gain = _conclude(self.values, self.reference, self.gain, self._changed)
        moving = _compare(self.values, self._before, self._no_gain, self._unused)
        return Reading(changed, intact, moving, colourful)

    def learn(self) -> None:
        _learn(self.values, self.reference, self.gain, self._changed, self.age)

    def moved_since_anchor(self) -> float:
        """The share of the view that differs from `anchor`, by means over tiles, in which ripples cancel."""
        return _compare_tiles(self.values, self.anchor)

    def _try_a_step(self, changed: float) -> float:
        """Adopt the typical ratio as the gain, if that explains most of the view and far more than now."""
        ratios = (self.values + 0.5) / (self.reference + 0.5)
        usable = ((self.reference > _DARK) & (self.values < _CLIPPED)).all(axis=0)
        count = np.count_nonzero(usable)
        if count < _ROWS * _COLUMNS // 8:
            return changed
        gain = np.partition(ratios[:, usable], count // 2)[:, count // 2].copy()
        if _compare(self.values, self.reference, gain, self._unused) > min(0.3, changed / 2):
            return changed
        self.gain[:] = gain
        return _compare(self.values, self.reference, self.gain, self._changed)
