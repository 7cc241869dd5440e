"""Telling a change of the whole view from things moving in it."""

import math
from enum import Enum

import numpy as np

from qos.scene import diagnosis
from qos.scene.probes import Probes, Reading
from subtractors.state import Stateful

_HISTORY = 5  # frames; a change within so many is abrupt
_ABRUPT_GAIN = math.log(1.15)
_MAX_GAIN = math.log(3)  # beyond this too little of the picture is left to compensate
_JUMP, _EXCESS = 0.06, 0.3  # rises in the changed share, abrupt and at any pace, that raise suspicion
_HOLD_STILL, _WARY_HOLD_STILL, _GIVE_UP = 5, 15, 40  # frames
_STILL = 0.25  # the share of the view that may move while it counts as holding still
_MIN_SHIFT = 0.7  # thumbnail pixels, beyond three times the camera's own shake
_USUAL_FRAMES, _WARY_FRAMES = 100, 500
_SNAPSHOT_EVERY = 25


class Verdict(Enum):
    CALM = "calm"
    DOUBTFUL = "doubtful"  # perhaps a change, but such alarms have been false
    UNSETTLED = "unsettled"  # probably a change, not yet confirmed
    RELIT = "relit"  # an abrupt change that the gain undoes
    CHANGED = "changed"  # the model no longer fits


class SceneWatch(Stateful):
    """A change is confirmed once the new view holds still, which passing objects and a shaking camera do not.

    After a false alarm the watch is *wary*: it waits longer, and lets the masks run meanwhile.
    """

    STATE = ("frames", "usual", "history", "snapshot", "suspected", "still", "alarmed", "wary", "shake")

    def __init__(self, channels: int) -> None:
        self.probes = Probes(channels)
        self.usual = np.zeros(len(Reading._fields))  # the running mean of calm readings
        self.history = np.zeros((_HISTORY, 2))  # the latest changed shares and log gains
        self.snapshot = np.zeros(diagnosis.SIZE[::-1], np.uint8)
        self.reading = Reading(0, 1, 0, 0)
        self.wary = 0  # frames left
        self.shake = 0.0  # the largest recent shift between snapshots
        self.restart()

    @property
    def log_gain(self) -> float:
        return self.probes.log_gain

    def restart(self) -> None:
        """Take the next frame as the usual view."""
        self.frames = 0
        self.suspected = self.still = 0  # frames since suspicion arose, and since the view last moved
        self.alarmed = False

    def look(self, frame: np.ndarray, learn: bool = True) -> Verdict:
        if self.frames == 0:
            self.probes.start(frame)
        reading = self.reading = self.probes.read(frame)
        if self.frames == 0:
            self.usual[:], self.history[:] = reading, 0
        slot = self.frames % _HISTORY
        changed_before, log_gain_before = self.history[slot].tolist()
        self.history[slot] = reading.changed, self.log_gain
        self.frames += 1
        self.wary = max(self.wary - 1, 0)
        usual = Reading(*self.usual.tolist())
        risen = reading.changed > min(changed_before + _JUMP, usual.changed + _EXCESS)
        verdict = Verdict.CALM
        if self.suspected or (self.frames > _HISTORY and (risen or self._is_another_view(usual))):
            verdict = self._investigate(frame, usual, reading.changed - changed_before)
            if verdict not in (Verdict.CALM, Verdict.DOUBTFUL):
                return verdict
        is_due = self.frames % (_SNAPSHOT_EVERY if self.frames > _SNAPSHOT_EVERY else _HISTORY) == 1
        if not self.suspected and (is_due or abs(self.log_gain - log_gain_before) > 0.05):
            self._take_snapshot(frame)
        rate = 1 / min(self.frames, _USUAL_FRAMES)
        self.usual[:] = [mean + rate * (now - mean) for now, mean in zip(reading, usual, strict=True)]
        if learn:
            self.probes.learn()
        return Verdict.RELIT if abs(self.log_gain - log_gain_before) > _ABRUPT_GAIN else verdict

    def rewind(self) -> None:
        """The input starts over: what comes next does not follow from the latest frames."""
        self.probes.gain[:], self.history[:] = 1, (1, 0)
        self.suspected, self.alarmed = 0, False
        self.frames += -self.frames % _SNAPSHOT_EVERY

    def _take_snapshot(self, frame: np.ndarray) -> None:
        now = diagnosis.thumbnail(frame)
        may_shake = self.frames > 1 and self.reading.changed > 0.15
        self.shake = max(0.97 * self.shake, diagnosis.camera_shift(self.snapshot, now) if may_shake else 0.0)
        self.snapshot[:] = now

    def _investigate(self, frame: np.ndarray, usual: Reading, rise: float) -> Verdict:
        probes = self.probes
        self.suspected += 1
        self.still += 1
        if self.suspected == 1 or probes.moved_since_anchor() > _STILL:
            probes.anchor[:], self.still = probes.values, 0
            if self.alarmed and self.suspected > _HISTORY:
                self.alarmed, self.wary = False, _WARY_FRAMES
        if self.still >= (_WARY_HOLD_STILL if self.wary or not self.alarmed else _HOLD_STILL):
            return self._conclude(self._shows_change(frame, usual))
        is_another_view = self._is_another_view(usual)
        if self.suspected > _GIVE_UP or not (
            is_another_view or self.reading.changed > usual.changed + _JUMP / 2
        ):
            return self._conclude(False)
        is_abrupt = rise > _EXCESS or (self.suspected <= 3 and self.reading.moving > 2 * usual.moving)
        if is_abrupt and not self.alarmed:
            self.alarmed = self._shows_change(frame, usual)
        if not self.alarmed:
            return Verdict.CALM
        return Verdict.DOUBTFUL if self.wary else Verdict.UNSETTLED

    def _conclude(self, confirmed: bool) -> Verdict:
        if self.alarmed and not confirmed:
            self.wary = _WARY_FRAMES
        self.suspected, self.alarmed = 0, False
        return Verdict.CHANGED if confirmed else Verdict.CALM

    def _is_another_view(self, usual: Reading) -> bool:
        reading = self.reading
        covered = reading.intact < 0.15 * usual.intact and reading.changed > 0.5
        lost_colour = usual.colourful > 0.2 and reading.colourful < 0.01
        gained_colour = usual.colourful < 0.01 and reading.colourful > 0.75
        return covered or lost_colour or gained_colour or abs(self.log_gain) > _MAX_GAIN

    def _shows_change(self, frame: np.ndarray, usual: Reading) -> bool:
        if self._is_another_view(usual):
            return True
        if self.frames <= _SNAPSHOT_EVERY:
            return False  # too soon to know how much the camera shakes
        now = diagnosis.thumbnail(frame)
        if diagnosis.camera_shift(self.snapshot, now) > _MIN_SHIFT + 3 * self.shake:
            return True
        return self.reading.changed > usual.changed + 0.15 and diagnosis.is_relit(self.snapshot, now)
