"""Each pixel's running statistics, the sample updates that they pace, and the three controllers."""

from typing import NamedTuple

import numpy as np

from subtractors.common.chance import neighbour, pick, roll, square, uniform
from subtractors.common.slots import write
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, ceil, f32, floor, maximum, minimum, u8, u16, where
from subtractors.lanes.planes import blocks, nearest_row
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import Flags, Lanes
from subtractors.subsense.lbsp import hamming, stored_pattern
from subtractors.subsense.matching import Scene, modelled, normalised

# The planes of `means`. The first three each have a long-term mean, then a short-term one.
_DISTANCE, _RAW, _FINAL, _CHANGE, MEANS = 0, 2, 4, 6, 7
PERIOD, MODULATOR = range(2)  # the planes of `controls`: T and v
# The planes of `labels`, as the previous frame left them.
LAST_RAW, LAST_FINAL, LAST_NEAR_FINAL, LAST_FLIP, BLINKING, LABELS = range(6)
_NARROW, _WIDE = square(1), square(2)
_FLOOR = 1e-9  # keeps divisions finite, and decaying means away from slow subnormal numbers


class Memory(NamedTuple):
    previous: np.ndarray  # the features of the frame before
    means: np.ndarray
    controls: np.ndarray
    labels: np.ndarray
    # What the classification pass hands to the spreading pass.
    offers: np.ndarray  # 0 for none; else a pixel's period, negative if it spreads wide
    ghostly: np.ndarray


class Pace(NamedTuple):
    long_rate: float
    short_rate: float
    period_min: float
    period_max: float
    forced: bool  # the period is 1, as at the start of the authors' benchmark runs
    cooling: bool  # after a reset, foreground is learned too
    wide: bool
    key: int
    width: int


@step
def _blend(means: np.ndarray, plane: int, x: int, value: Lanes, rate: float) -> Lanes:
    mean = load(means, (plane, x))
    mean = maximum(mean + (value - mean) * rate, _FLOOR)
    store(means, (plane, x), mean)
    return mean


@step
def _change(row: np.ndarray, previous: np.ndarray, x: int) -> Lanes:
    colour, texture, channels = u16(0), u8(0), len(row) // 3
    for channel in range(channels):
        colour += u16(absdiff(load(row, (channel, x)), load(previous, (channel, x))))
        texture += hamming(stored_pattern(row, channel, x), stored_pattern(previous, channel, x))
    return normalised(colour, texture, channels)


@step
def _is_unstable(means: np.ndarray, x: int, was_final: Flags, factor: Lanes, pace: Pace) -> Flags:
    """U. The previous final mask enters its means here, which saves a pass over them."""
    long_gap = load(means, (_RAW, x)) - _blend(means, _FINAL, x, f32(was_final), pace.long_rate)
    short_gap = load(means, (_RAW + 1, x)) - _blend(means, _FINAL + 1, x, f32(was_final), pace.short_rate)
    return (factor > 3) | (maximum(long_gap, short_gap) > 0.1)


@step
def _steer_period(controls: np.ndarray, x: int, slows: Flags, greater: Lanes, pace: Pace) -> None:
    modulator = load(controls, (MODULATOR, x))
    change = where(slows, f32(0.5), -0.25 * modulator * modulator) / (modulator * greater)
    period = load(controls, (PERIOD, x)) + change
    store(controls, (PERIOD, x), minimum(maximum(period, pace.period_min), pace.period_max))


@step
def _steer_modulator(controls: np.ndarray, x: int, rises: Flags, was_final: Flags, unstable: Flags) -> Lanes:
    modulator = load(controls, (MODULATOR, x))
    decay = where(was_final, 0.025, where(unstable, f32(0.05), 0.1))
    modulator = where(rises, modulator + 1, maximum(modulator - decay, 0.1))
    store(controls, (MODULATOR, x), modulator)
    return modulator


@step
def _steered_factor(factor: Lanes, modulator: Lanes, lesser: Lanes) -> Lanes:
    aim = (1 + 2 * lesser) * (1 + 2 * lesser)
    return where(factor < aim, factor + 0.01 * (modulator - 0.1), maximum(factor - 0.01 / modulator, 1))


@step
def _learn_own(
    scene: Scene, memory: Memory, y: int, x: int, foreground: Flags, unstable: Flags, pace: Pace
) -> None:
    """Update the pixel's own samples, and note what it offers to its neighbours."""
    period = f32(1) if pace.forced else ceil(load(memory.controls, (y, PERIOD, x)))
    dice = roll(pace.key, y)
    odds = where(foreground, f32(2 if pace.cooling else np.inf), period)
    slots = scene.samples[y]
    write(slots[pick(dice, len(slots))], x, scene.features[y], x, odds * uniform(roll(dice, x)) < 1)
    offer = where(unstable | pace.wide, -1 - floor(period * 0.5), period)
    gives = ~foreground & modelled(y, x, len(scene.samples), pace.width)
    store(memory.offers, (y, x), where(gives, offer, 0))


@kernel
def feed_back(
    share: Share, scene: Scene, memory: Memory, mask: np.ndarray, distance: np.ndarray, pace: Pace
) -> None:
    for y in rows(share):
        means, controls = memory.means[y], memory.controls[y]
        for x in blocks(pace.width):
            foreground, was_final = load(mask, (y, x)) != 0, load(memory.labels, (LAST_FINAL, y, x)) != 0
            factor = load(scene.factor, (y, x))
            unstable = _is_unstable(means, x, was_final, factor, pace)
            store(scene.unstable, (y, x), u8(unstable))

            long = _blend(means, _DISTANCE, x, load(distance, (y, x)), pace.long_rate)
            short = _blend(means, _DISTANCE + 1, x, load(distance, (y, x)), pace.short_rate)
            _blend(means, _RAW, x, f32(foreground), pace.long_rate)
            stuck = _blend(means, _RAW + 1, x, f32(foreground), pace.short_rate) > 0.995
            change = _blend(
                means, _CHANGE, x, _change(scene.features[y], memory.previous[y], x), pace.short_rate
            )
            store(memory.ghostly, (y, x), u8(stuck & (change < 0.01)))
            _learn_own(scene, memory, y, x, foreground, unstable, pace)

            greater, lesser = maximum(long, short), minimum(long, short)
            _steer_period(controls, x, was_final | (foreground & (lesser < 0.1)), greater, pace)
            rises = (greater > 0.1) & (load(memory.labels, (BLINKING, y, x)) != 0)
            modulator = _steer_modulator(controls, x, rises, was_final, unstable)
            store(scene.factor, (y, x), _steered_factor(factor, modulator, lesser))


@kernel
def spread(share: Share, scene: Scene, memory: Memory, pace: Pace) -> None:
    """Let each pixel take the offer of one neighbour in the 3×3 ring, and of one in the 5×5 window."""
    height, count = scene.samples.shape[:2]
    for y in rows(share):
        for wide in range(int(pace.wide), 2):
            dice = roll(roll(pace.key, y), -1 - wide)
            dy, dx = neighbour(dice, _WIDE if wide else _NARROW)
            source_y, slot = nearest_row(y + dy, height), scene.samples[y, pick(dice, count)]
            for x in blocks(pace.width):
                period = load(memory.offers, (source_y, x + dx)) * (-1 if wide else 1)
                hastened = where(load(memory.ghostly, (y, x)) != 0, minimum(period, pace.period_min), period)
                write(
                    slot,
                    x,
                    scene.features[source_y],
                    x + dx,
                    (period > 0) & (hastened * uniform(roll(dice, x)) < 1),
                )


@kernel
def note_labels(
    share: Share, labels: np.ndarray, raw: np.ndarray, final: np.ndarray, near_final: np.ndarray, width: int
) -> None:
    """Remember the masks, and mark as blinking what flipped lately away from any detection."""
    for y in rows(share):
        for x in blocks(width):
            flip, near = load(raw, (y, x)) ^ load(labels, (LAST_RAW, y, x)), load(near_final, (y, x))
            flipped, was_near = flip | load(labels, (LAST_FLIP, y, x)), load(labels, (LAST_NEAR_FINAL, y, x))
            store(labels, (BLINKING, y, x), flipped & ~(near | was_near))
            store(labels, (LAST_FLIP, y, x), flip)
            store(labels, (LAST_RAW, y, x), load(raw, (y, x)))
            store(labels, (LAST_FINAL, y, x), load(final, (y, x)))
            store(labels, (LAST_NEAR_FINAL, y, x), near)
