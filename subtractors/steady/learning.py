"""What `steady` learns away from detections, and how long each detection has lasted. No step is random."""

from typing import NamedTuple

import numpy as np

from subtractors.common.slots import write
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, add_sat, bits, f32, maximum, minimum, u8, u16, where
from subtractors.lanes.planes import blocks
from subtractors.lanes.team import Share, rows
from subtractors.lanes.vector import Flags
from subtractors.steady.evidence import LUMA, Findings

_STILL_LEVELS, _STILL_NOISE = 10, 4  # a pixel lies still within so many levels, plus so many times its noise
# One frame says nothing of how water or leaves vary, so an absorbed pixel learns all it sees for a while.
_PROBATION, _PROBATION_RATE = 1.0, 0.25  # seconds, and the noise's rate meanwhile
_FIRST_SIGHT = 1e-3  # seconds
_LEAST_NOISE = 1e-3  # keeps a decaying mean away from slow subnormal numbers


class Memory(NamedTuple):
    features: np.ndarray  # of this frame
    samples: np.ndarray
    noise: np.ndarray
    scene: np.ndarray  # a running median of the background's channels
    covered: np.ndarray  # seconds of unbroken foreground; negative on probation
    lately: np.ndarray  # a running mean of the foreground's channels
    anchor: np.ndarray  # the luma at which a foreground pixel came to rest
    rest: np.ndarray  # updates since then


class Lesson(NamedTuple):
    slot: int
    noise_rate: float
    novelty: int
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
def _learn_background(
    memory: Memory, findings: Findings, y: int, x: int, clear: Flags, lesson: Lesson
) -> None:
    on_probation = load(memory.covered, (y, x)) < 0
    rate = where(on_probation, _PROBATION_RATE, where(clear, f32(lesson.noise_rate), 0))
    clear |= on_probation
    for cue in range(3):
        noise = load(memory.noise, (y, cue, x))
        noise += (f32(load(findings.cues, (y, cue, x))) - noise) * rate
        store(memory.noise, (y, cue, x), maximum(noise, _LEAST_NOISE))
    for channel in range(memory.scene.shape[1]):
        value, usual = load(memory.features, (y, channel, x)), load(memory.scene, (y, channel, x))
        store(
            memory.scene, (y, channel, x), usual + u8(clear & (value > usual)) - u8(clear & (value < usual))
        )
    # Only what is new takes a slot, so the slots of a swaying branch come to cover its whole swing.
    is_new = clear & (load(findings.evidence, (y, x)) >= lesson.novelty)
    write(memory.samples[y, lesson.slot], x, memory.features[y], x, is_new)


@step
def _time_foreground(memory: Memory, y: int, x: int, foreground: Flags, lesson: Lesson) -> Flags:
    """Absorb what has outstayed the hold time, and give the foreground that lies still."""
    before = load(memory.covered, (y, x))
    for channel in range(memory.lately.shape[1]):
        value, mean = load(memory.features, (y, channel, x)), u16(load(memory.lately, (y, channel, x)))
        store(memory.lately, (y, channel, x), where(before > 0, u8((3 * mean + u16(value) + 2) >> 2), value))
    # The clock starts at the first sight, or an outage before it would count as time stood still.
    covered = where(before == 0, _FIRST_SIGHT, before + lesson.seconds)
    covered = where(foreground, covered, minimum(covered, 0))
    store(memory.covered, (y, x), covered)
    _absorb_lanes(memory, y, x, covered > lesson.hold)
    luma, anchor = load(memory.features, (y, 0, x)), load(memory.anchor, (y, x))
    tolerance = load(memory.noise, (y, LUMA, x)) * _STILL_NOISE + _STILL_LEVELS
    rests = foreground & (f32(absdiff(luma, anchor)) < tolerance)
    rest = where(rests, add_sat(load(memory.rest, (y, x)), 1), 0)
    store(memory.anchor, (y, x), where(rests, anchor, luma))
    store(memory.rest, (y, x), rest)
    return (rest >= lesson.rested) | (covered > lesson.lingered)


@kernel
def update(
    share: Share, memory: Memory, findings: Findings, masks: tuple[np.ndarray, ...], lesson: Lesson
) -> None:
    mask, nearby, restless, still = masks
    for y in rows(share):
        for x in blocks(lesson.width):
            # An object's undetected fringe is not learned, but false alarms must not shield foliage.
            guarded = load(mask, (y, x)) | (load(nearby, (y, x)) & ~load(restless, (y, x)))
            _learn_background(memory, findings, y, x, guarded == 0, lesson)
            store(
                still, (y, x), where(_time_foreground(memory, y, x, load(mask, (y, x)) != 0, lesson), 255, 0)
            )


@kernel
def absorb(share: Share, memory: Memory, chosen: np.ndarray, width: int) -> None:
    """Make this frame the whole background of the chosen pixels."""
    for y in rows(share):
        for x in blocks(width):
            _absorb_lanes(memory, y, x, load(chosen, (y, x)) != 0)
