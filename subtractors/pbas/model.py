"""PBAS (Hofmann, Tiefenbacher and Rigoll, 2012), in the paper's form.

Each channel is a model of its own, and their masks are united. A sample is a value and a gradient magnitude.
The mean of past minimal distances steers each pixel's threshold R and update period T.
"""

from typing import Any, NamedTuple

import numpy as np

from subtractors.base import Shape, Subtractor
from subtractors.common.chance import neighbour, pick, roll, square, uniform
from subtractors.common.gradients import blur_and_sobel
from subtractors.common.slots import count_matches, fetch_early, fetch_slot, write
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import (
    absdiff,
    add_sat,
    bits,
    ceil,
    f32,
    maximum,
    minimum,
    sqrt,
    total,
    u8,
    u16,
    where,
)
from subtractors.lanes.planes import as_pixels, blocks, inside, nearest_row, split
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.lanes.vector import LANES, Flags, Lanes

_NEIGHBOURS = square(1)
_GRADIENT_STEP = 4  # magnitudes are stored in these steps, to fit a byte
_MIN_MEAN_GRADIENT = 20
_FIRST_PERIOD = 18
_BLOCKS_AHEAD = 4  # that an update fetches early
_WEIGHT_SHIFT = 4  # the gradient's weight is fixed-point
_RADIUS, _PERIOD = range(2)


class _Control(NamedTuple):
    radius_min: float
    radius_scale: float
    radius_step: float
    period_min: float
    period_max: float
    period_up: float
    period_down: float


class _Rules(NamedTuple):
    matches: int
    learn: bool
    key: int
    width: int


class _Arrays(NamedTuple):
    """All are indexed [y, channel, …] and end in x."""

    features: np.ndarray  # value and gradient
    samples: np.ndarray  # slot, then value and gradient
    minima: np.ndarray  # slot: past minimal distances
    minima_sum: np.ndarray
    controls: np.ndarray  # R and T
    foreground: np.ndarray


@kernel
def _describe(share: Share, values: np.ndarray, features: np.ndarray, sums: np.ndarray, width: int) -> None:
    for y in rows(share):
        above, below = nearest_row(y - 1, len(values)), nearest_row(y + 1, len(values))
        for channel in range(values.shape[1]):
            window, row_sum = (values[above, channel], values[y, channel], values[below, channel]), u16(0)
            for x in blocks(width):
                _, across, down = blur_and_sobel(window, x)
                magnitude = sqrt(f32(across) * f32(across) + f32(down) * f32(down))
                steps = u8(magnitude * (1 / _GRADIENT_STEP) + 0.5)
                store(features, (y, 2 * channel, x), load(values, (y, channel, x)))
                store(features, (y, 2 * channel + 1, x), steps)
                row_sum += u16(where(inside(x, width), steps, 0))
            sums[y, channel] = total(row_sum)


@step
def _distance(row: np.ndarray, slot: np.ndarray, x: int, weight: int) -> Lanes:
    gradient = (u16(absdiff(load(row, (1, x)), load(slot, (1, x)))) * weight) >> _WEIGHT_SHIFT
    return add_sat(absdiff(load(row, (0, x)), load(slot, (0, x))), u8(minimum(gradient, 255)))


@step
def _unmatched(
    row: np.ndarray, slots: np.ndarray, x: int, radius: Lanes, weight: int, rules: _Rules
) -> Flags:
    searching, found = inside(x, rules.width), u8(0)
    for index in range(len(slots)):
        fetch_early(slots, index, x, index, 1)
        matched = searching & (_distance(row, slots[index], x, weight) < radius)
        found = count_matches(slots, index, x, matched, found, rules.learn)
        searching &= found < rules.matches
        if not bits(searching):
            break
    return searching


@step
def _steer(controls: np.ndarray, x: int, foreground: Flags, mean_minimum: Lanes, control: _Control) -> None:
    radius, period = load(controls, (_RADIUS, x)), load(controls, (_PERIOD, x))
    too_wide = radius > mean_minimum * control.radius_scale
    radius *= where(too_wide, f32(1 - control.radius_step), 1 + control.radius_step)
    period += where(foreground, f32(control.period_up), -control.period_down) / (mean_minimum + 1)
    store(controls, (_RADIUS, x), maximum(radius, control.radius_min))
    store(controls, (_PERIOD, x), minimum(maximum(period, control.period_min), control.period_max))


@kernel
def _classify(share: Share, arrays: _Arrays, weights: np.ndarray, mask: np.ndarray, rules: _Rules) -> None:
    for y in rows(share):
        for channel in range(len(weights)):
            row, slots = arrays.features[y, channel], arrays.samples[y, channel]
            for x in blocks(rules.width):
                radius = u8(minimum(ceil(load(arrays.controls, (y, channel, _RADIUS, x))), 255))
                label = where(_unmatched(row, slots, x, radius, weights[channel], rules), 255, 0)
                store(arrays.foreground, (y, channel, x), label)
                store(mask, (y, x), label | load(mask, (y, x)) if channel else label)


@step
def _is_due(arrays: _Arrays, y: int, channel: int, x: int, dice: int) -> Flags:
    """The background lanes that this roll updates: each once in T frames."""
    background = load(arrays.foreground, (y, channel, x)) == 0
    return background & (load(arrays.controls, (y, channel, _PERIOD, x)) * uniform(dice) < 1)


@step
def _learn_own(arrays: _Arrays, y: int, channel: int, weight: int, dice: int, width: int) -> None:
    row, slots = arrays.features[y, channel], arrays.samples[y, channel]
    target = pick(dice, len(slots))
    for x in blocks(width):
        due = _is_due(arrays, y, channel, x, dice)
        if bits(due):
            nearest = u8(255)
            for index in range(len(slots)):
                fetch_slot(slots, index, x + _BLOCKS_AHEAD * LANES)
                nearest = minimum(nearest, _distance(row, slots[index], x, weight))
            old = load(arrays.minima, (y, channel, target, x))
            new = where(due, nearest, old)
            store(arrays.minima, (y, channel, target, x), new)
            store(
                arrays.minima_sum,
                (y, channel, x),
                load(arrays.minima_sum, (y, channel, x)) + u16(new) - u16(old),
            )
            write(slots[target], x, row, x, due)


@kernel
def _learn(share: Share, arrays: _Arrays, weights: np.ndarray, rules: _Rules) -> None:
    """A pixel learns its own features: when it is due, and when a random neighbour is."""
    height, channels, count = arrays.samples.shape[:3]
    for y in rows(share):
        for channel in range(channels):
            dice = roll(rules.key, y * channels + channel)
            _learn_own(arrays, y, channel, weights[channel], dice, rules.width)
            dice = roll(dice, 0)
            dy, dx = neighbour(dice, _NEIGHBOURS)
            slot = arrays.samples[y, channel, pick(dice, count)]
            for x in blocks(rules.width):
                due = inside(x + dx, rules.width) & _is_due(
                    arrays, nearest_row(y + dy, height), channel, x + dx, dice
                )
                write(slot, x, arrays.features[y, channel], x, due)


@kernel
def _control(share: Share, arrays: _Arrays, control: _Control, width: int) -> None:
    _, channels, count = arrays.samples.shape[:3]
    for y in rows(share):
        for channel in range(channels):
            for x in blocks(width):
                mean_minimum = f32(load(arrays.minima_sum, (y, channel, x))) * (1 / count)
                foreground = load(arrays.foreground, (y, channel, x)) != 0
                _steer(arrays.controls[y, channel], x, foreground, mean_minimum, control)


@kernel
def _measure_seed(share: Share, arrays: _Arrays, held: np.ndarray, weights: np.ndarray, width: int) -> None:
    """Start each past minimum as its sample's distance to the nearest sample of another time."""
    _, channels, count = arrays.samples.shape[:3]
    for y in rows(share):
        for channel in range(channels):
            slots = arrays.samples[y, channel]
            for x in blocks(width):
                own, running_sum = load(held, (y, x)), u16(0)
                for index in range(count):
                    nearest = where(own > 1, 255, 0)
                    for other in range(count):
                        is_another_time = (own > other) & (index != other)
                        distance = _distance(slots[index], slots[other], x, weights[channel])
                        nearest = where(is_another_time, minimum(nearest, distance), nearest)
                    store(arrays.minima, (y, channel, index, x), nearest)
                    running_sum += u16(nearest)
                store(arrays.minima_sum, (y, channel, x), running_sum)


class Model(Subtractor):
    STATE = (*Subtractor.STATE, "minima", "controls", "gradient_total")
    STATE_BYTES = 52
    NEGLIGIBLE_LIGHT = 3.0
    FILL_OFFSETS = _NEIGHBOURS

    def __init__(self, settings: Any, shape: Shape, seed: int, thread_pool: ThreadPool) -> None:
        super().__init__(settings, shape, seed, thread_pool)
        channels, count = self.channels, settings.samples
        self.minima = self.plane(channels, count)
        self.minima_sum = self.plane(channels, dtype=np.uint16)
        self.controls = self.plane(channels, 2, dtype=np.float32)
        self.gradient_total = np.zeros(channels, np.int64)  # over the latest frame
        self._row_totals = np.zeros((self.height, channels), np.int64)
        self._values = self.plane(channels)
        self._arrays = _Arrays(
            self.features.reshape(self.height, channels, 2, -1),
            self.samples.reshape(self.height, count, channels, 2, -1).swapaxes(1, 2),
            self.minima,
            self.minima_sum,
            self.controls,
            self.plane(channels),
        )

    @staticmethod
    def planes(channels: int) -> int:
        return 2 * channels

    def describe(self, frame: np.ndarray) -> None:
        self.run(split, as_pixels(frame), self._values)
        self.run(_describe, self._values, self.features, self._row_totals, self.width)
        self._row_totals.sum(axis=0, out=self.gradient_total)

    def settle(self, held: np.ndarray, as_published: bool) -> None:
        settings = self.settings
        self.run(_measure_seed, self._arrays, held, self._weights(), self.width)
        aim = 0 if as_published else self.minima_sum * np.float32(settings.radius_scale / settings.samples)
        self.controls[:, :, _RADIUS] = np.maximum(aim, settings.radius_min)
        self.controls[:, :, _PERIOD] = _FIRST_PERIOD

    def restored(self) -> None:
        self.minima.sum(axis=2, out=self.minima_sum)

    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        settings, weights = self.settings, self._weights()  # from the frame before
        self.describe(frame)
        rules = _Rules(settings.matches, learn, self.key, self.width)
        self.run(_classify, self._arrays, weights, self.raw, rules)
        if learn:
            self.run(_learn, self._arrays, weights, rules)
            control = _Control(*(float(getattr(settings, name)) for name in _Control._fields))
            self.run(_control, self._arrays, control, self.width)
        return self.filtered_mask()

    def value_planes(self) -> slice:
        return slice(0, None, 2)

    def _weights(self) -> np.ndarray:
        """α over the mean gradient magnitude, for each channel."""
        mean = self.gradient_total * (_GRADIENT_STEP / (self.height * self.width))
        weight = self.settings.gradient_weight * _GRADIENT_STEP / np.maximum(mean, _MIN_MEAN_GRADIENT)
        return np.rint(weight * (1 << _WEIGHT_SHIFT)).astype(np.int64)
