"""What `steady` learns, and how long each detection has lasted. No step is random."""

from typing import NamedTuple

import numpy as np

from subtractors.common.slots import write
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, opaque, store
from subtractors.lanes.ops import absdiff, add_sat, bits, f32, maximum, minimum, u8, u16, where
from subtractors.lanes.planes import blocks, nearest_row, prefetch_planes
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import LANES, Flags, Lanes
from subtractors.steady.attention import TILE, TINY
from subtractors.steady.features import LUMA, NOISES, SPREAD, differences, nearer, nearest, read

_STILL_LEVELS, _STILL_NOISE = 10, 4  # a pixel lies still within so many levels, plus so many times its noise
# One frame says nothing of how water or leaves vary, so an absorbed pixel learns all it sees for a while.
_PROBATION = 1.0  # seconds
_ANOTHER_THING = 40  # levels from the mean of the foreground, as when a bus uncovers someone
_FIRST_SIGHT = 1e-3  # seconds
_NEW_LEVELS, _NEW_NOISES = 3.0, 0.75  # the distance below which a value adds nothing to the samples
_OUTLIER_LEVELS, _OUTLIER_NOISES = 3.0, 4.0  # what a missed object can add to the noise
_PLAUSIBLE_LEVELS = 16.0
_QUIET_TURN = 5  # the samples of a tile in which nothing has changed are looked at once in so many updates
_MEASURED_SLOTS = 6  # that the first noise is taken from


class Memory(NamedTuple):
    features: np.ndarray  # of this frame
    samples: np.ndarray
    noise: np.ndarray
    scene: np.ndarray  # a running median of the background's channels
    covered: np.ndarray  # seconds of unbroken foreground; negative on probation
    lately: np.ndarray  # a running mean of the foreground's channels
    anchor: np.ndarray  # the luma at which a foreground pixel came to rest
    rest: np.ndarray  # updates since then


class Update(NamedTuple):
    number: int
    slot: int
    noise_rate: float
    quick_noise_rate: float  # on probation, and in dynamic background
    seconds: float  # since the last update
    hold: float
    rested: int  # updates after which a pixel counts as still
    lingered: float  # seconds after which it counts as still anyway, as a ghost on water must
    width: int


@step
def _absorb_lanes(memory: Memory, y: int, x: int, chosen: Flags) -> None:
    if bits(chosen):
        for index in range(memory.samples.shape[1]):
            write(memory.samples[y, index], x, memory.features[y], x, chosen)
        write(memory.scene[y], x, memory.features[y], x, chosen)
        store(memory.covered, (y, x), where(chosen, -_PROBATION, load(memory.covered, (y, x))))


@step
def _follow_noise(noise: np.ndarray, cue: int, x: int, difference: Lanes, rate: Lanes) -> Lanes:
    """Gives the noise as it was."""
    usual = load(noise, (cue, x))
    believed = minimum(difference, usual * _OUTLIER_NOISES + _OUTLIER_LEVELS)
    store(noise, (cue, x), maximum(usual + (believed - usual) * rate, TINY))
    return usual


@step
def _learn_scene(memory: Memory, y: int, x: int, rate: Lanes) -> Flags:
    """Learn the lanes that have a rate. Gives those that are in keeping with their spread."""
    departure = f32(absdiff(load(memory.features, (y, 0, x)), load(memory.scene, (y, 0, x))))
    spread = _follow_noise(memory.noise[y], SPREAD, x, departure, rate)
    for channel in range(memory.scene.shape[1]):
        value, usual = load(memory.features, (y, channel, x)), load(memory.scene, (y, channel, x))
        store(
            memory.scene,
            (y, channel, x),
            where(rate > 0, usual + u8(value > usual) - u8(value < usual), usual),
        )
    return departure < spread * _OUTLIER_NOISES + _PLAUSIBLE_LEVELS


@step
def _learn_samples(memory: Memory, y: int, x: int, rate: Lanes, may_enter: Flags, slot: int) -> None:
    """Only what is new takes a slot, so the slots of a swaying branch come to cover its whole swing."""
    pixel, noise = read(memory.features[y], x), f32(0)
    sample, distance = nearest(pixel, memory.samples[y], x)
    for cue, difference in enumerate(differences(pixel, sample)):
        noise += _follow_noise(memory.noise[y], cue, x, difference, rate)
    is_new = f32(distance) >= noise * _NEW_NOISES + _NEW_LEVELS
    write(memory.samples[y, slot], x, memory.features[y], x, is_new & may_enter & (rate > 0))


@step
def _follow_foreground(memory: Memory, y: int, x: int) -> None:
    was_covered = load(memory.covered, (y, x)) > 0
    for channel in range(memory.lately.shape[1]):
        value, mean = load(memory.features, (y, channel, x)), u16(load(memory.lately, (y, channel, x)))
        goes_on = was_covered & (absdiff(value, u8(mean)) < _ANOTHER_THING)
        store(memory.lately, (y, channel, x), where(goes_on, u8((3 * mean + u16(value) + 2) >> 2), value))


@step
def _time_foreground(memory: Memory, y: int, x: int, foreground: Flags, update: Update) -> Flags:
    """Absorb what has outstayed the hold time, and give the foreground that lies still."""
    before = load(memory.covered, (y, x))
    if not bits(foreground | (before != 0)):
        return foreground
    # The clock starts at the first sight, or an outage before it would count as time stood still.
    covered = where(before == 0, _FIRST_SIGHT, before + update.seconds)
    covered = where(foreground, covered, minimum(covered, 0))
    store(memory.covered, (y, x), covered)
    _absorb_lanes(memory, y, x, covered > update.hold)
    luma, anchor = load(memory.features, (y, 0, x)), load(memory.anchor, (y, x))
    tolerance = load(memory.noise, (y, LUMA, x)) * _STILL_NOISE + _STILL_LEVELS
    rests = foreground & (before > 0) & (f32(absdiff(luma, anchor)) < tolerance)
    rest = where(rests, add_sat(load(memory.rest, (y, x)), 1), 0)
    store(memory.anchor, (y, x), where(rests, anchor, luma))
    store(memory.rest, (y, x), rest)
    return (rest >= update.rested) | (covered > update.lingered)


@step
def _fetch_early(memory: Memory, y: int, x: int) -> None:
    """The block below is mostly in the same tile, and so will need its samples too."""
    below = nearest_row(y + 1, len(memory.samples))
    prefetch_planes(memory.samples[below], x)
    prefetch_planes(memory.features[below], x)
    for half in (x, x + LANES // 2):
        prefetch_planes(memory.noise[below], half)


@kernel
def learn(share: Share, memory: Memory, masks: tuple[np.ndarray, ...], update: Update) -> None:
    mask, guarded, dynamic, active, still = masks
    for y in rows(share):
        is_turn = (y // TILE + update.number) % _QUIET_TURN == 0
        for x in blocks(update.width):
            is_active, is_guarded = active[y // TILE, x // LANES], load(guarded, (y, x)) != 0
            is_eager = (load(dynamic, (y, x)) != 0) | (load(memory.covered, (y, x)) < 0)
            rate = where(is_eager, update.quick_noise_rate, where(is_guarded, 0, f32(update.noise_rate)))
            # What is far beyond a pixel's spread takes no slot, or one missed car would hide the next.
            may_enter = _learn_scene(memory, y, x, rate) | is_eager
            if is_active or is_turn:
                _fetch_early(memory, y, x)
                rate = rate if is_active else minimum(rate * _QUIET_TURN, 1)
                _learn_samples(memory, y, opaque(x), rate, may_enter, update.slot)
            if bits(is_guarded):
                _follow_foreground(memory, y, opaque(x))
            is_still = _time_foreground(memory, y, opaque(x), load(mask, (y, x)) != 0, update)
            store(still, (y, x), where(is_still, 255, 0))


@kernel
def absorb(share: Share, memory: Memory, chosen: np.ndarray, width: int) -> None:
    """Make this frame the whole background of the chosen pixels."""
    for y in rows(share):
        for x in blocks(width):
            _absorb_lanes(memory, y, x, load(chosen, (y, x)) != 0)


@kernel
def measure_noise(share: Share, memory: Memory, held: np.ndarray, width: int) -> None:
    """Start each noise as the mean difference of some seeded samples from their nearest other one."""
    samples, noise = memory.samples, memory.noise
    for y in rows(share):
        for x in blocks(width):
            own, measured = load(held, (y, x)), f32(0)
            for cue in range(NOISES):
                store(noise, (y, cue, x), 0)
            for index in range(0, samples.shape[1], max(samples.shape[1] // _MEASURED_SLOTS, 1)):
                pixel = read(samples[y, index], x)
                sample, least = pixel, u8(255)
                for other in range(samples.shape[1]):
                    sample, least = nearer(
                        pixel, sample, least, read(samples[y, other], x), (own > other) & (other != index)
                    )
                departure, counts = f32(absdiff(pixel.luma, load(memory.scene, (y, 0, x)))), f32(own > index)
                measured += counts
                for cue, difference in enumerate((*differences(pixel, sample), departure)):
                    mean = load(noise, (y, cue, x))
                    store(noise, (y, cue, x), mean + (difference - mean) * counts / maximum(measured, 1))
