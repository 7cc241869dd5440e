"""Running the lifecycle: which model gives each frame's mask, and when a new one is learned."""

import math
from typing import NamedTuple

import numpy as np

from qos.frontend.fit import Fit
from qos.frontend.prepared import PreparedFrame
from qos.frontend.trends import CONFIRMED
from qos.segmenter.detector import Detection, Detector
from qos.segmenter.learner import CHANGE, Learner
from qos.segmenter.lifecycle import Phase, Signal, next_phase
from qos.segmenter.visitors import Visitors
from qos.settings.schema import Settings
from qos.yuv import Pixels
from subtractors.lanes.thread_pool import ThreadPool

_LOST_WARMING_UP = 1.0  # seconds in all
_ONE_CHANGE = 2.0  # seconds; changes nearer to each other than this are one event


class Outcome(NamedTuple):
    detection: Detection
    phase: Phase  # in which the mask was made
    detector: Detector | None  # that made it
    change_began: float | None  # seconds ago, if this frame confirms a scene change
    learned: np.ndarray | None = None  # the picture that a warm-up took from this frame


class Engine:
    def __init__(self, thread_pool: ThreadPool, settled: Detector | None = None) -> None:
        self._thread_pool, self.settled = thread_pool, settled
        self.phase = Phase.READY if settled else Phase.WARMING_UP
        self.learner: Learner | None = None
        self._is_asked = False  # to relearn
        self._visitors: Visitors | None = None
        self._lost_warming_up = 0.0
        self._changing, self._calm = 0.0, math.inf  # seconds of misfit in a row; since the last scene change

    @property
    def detector(self) -> Detector | None:
        """The one that stands for the scene as it is now, once the first warm-up is over."""
        return self.learner.detector if self.learner and self.phase is Phase.RECOVERING else self.settled

    def relearn(self) -> None:
        self._visitors, self._is_asked = None, True
        self.restart_learner()

    def restart_learner(self) -> None:
        self.learner = None
        self._signal(Signal.UNSEEDED)

    def resize(self) -> None:
        self.settled = self.learner = self._visitors = None
        self._signal(Signal.RESIZED)

    def preview(self, settings: Settings, frame: Pixels, seconds: float) -> np.ndarray | None:
        self.learner = self.learner or Learner(settings, frame, self._thread_pool)
        self.learner.feed(frame, seconds, looking_ahead=True)
        return self.learner.taken

    def rewind(self) -> None:
        if self.learner and self.phase is Phase.WARMING_UP:
            self.learner.finish()
            self.learner.detector.front.rewind()
            self._adopt(self.learner)

    def review(self, frame: Pixels) -> Outcome:
        """Like `step`, but nothing changes."""
        detector = self.detector
        if not detector and self.learner and self.learner.has_masks:
            detector = self.learner.detector
        detection = (
            detector.review(frame, detector is not self.settled) if detector else Detection.blind(frame)
        )
        return Outcome(detection, self.phase, detector, None)

    def step(self, settings: Settings, frame: Pixels, seconds: float, rate: float = -1) -> Outcome:
        """`rate` is OpenCV's: 0 freezes, and a negative one leaves the pace to the settings."""
        detector, prepared, learn = self.settled, None, rate != 0
        if detector:
            prepared = detector.front(frame, seconds, may_recentre=learn and self.phase is Phase.READY)
            self._follow(detector, prepared, learn)
        # Freezing stops what the segmenter starts by itself, and not what the user has asked for.
        teaches = self.phase is not Phase.READY and (learn or self._is_asked or not detector)
        own = self._teach(settings, frame, seconds) if teaches else None
        learner = self.learner
        if learner and self.phase in (Phase.WARMING_UP, Phase.RECOVERING):
            detector, learn = learner.detector, teaches
            prepared = own if teaches else detector.front(frame, seconds)
        if detector and prepared:
            detection = detector.detect(prepared, learn, seconds, is_provisional=detector is not self.settled)
            if learn and rate > 0 and prepared.examined:
                detector.forget(prepared, rate)
        else:
            detection = Detection.blind(frame)
        learned = learner.taken if learner and teaches else None
        outcome = Outcome(detection, self.phase, detector, self._note_change(prepared, seconds), learned)
        if learner and learner.is_done:
            self._adopt(learner)
        return outcome

    def _teach(self, settings: Settings, frame: Pixels, seconds: float) -> PreparedFrame | None:
        """Feed the learner. Gives its prepared frame if it can make a mask of that."""
        mode = "robust" if self.settled and not self._is_asked else settings.warmup.mode
        learner = self.learner or Learner(settings, frame, self._thread_pool, mode, self._visitors)
        self.learner = learner
        had_masks, prepared = learner.has_masks, learner.feed(frame, seconds)
        has_masks = had_masks and learner.has_masks
        self._signal(Signal.SEEDED if has_masks else Signal.UNSEEDED)
        return prepared if has_masks else None

    def _follow(self, settled: Detector, prepared: PreparedFrame, learn: bool) -> None:
        before = self.phase
        self._signal(Signal.MISFITS if prepared.fit is Fit.CHANGED else Signal.FITS)
        if self.phase is Phase.READY and (self._is_asked or (prepared.fit is Fit.STRAINED and learn)):
            self._signal(Signal.RELEARN)
        if self.phase is not before:
            keeps_visitors = self.phase is not Phase.READY and not self._is_asked
            self.learner, self._visitors = None, Visitors.of(settled) if keeps_visitors else None

    def _adopt(self, learner: Learner) -> None:
        if self.settled and not self._is_asked:  # the report stays that of the warm-up that the user chose
            learner.detector.report = self.settled.report
        self.settled, self.learner, self._visitors, self._is_asked = learner.detector, None, None, False
        self._signal(Signal.CONVERGED)

    def _note_change(self, prepared: PreparedFrame | None, seconds: float) -> float | None:
        """How long ago the scene change began that this frame confirms, if it does."""
        learner, is_changing = self.learner, self.phase is Phase.CHANGING
        if learner and not learner.has_masks:
            is_changing |= learner.restarted_for == CHANGE or self._changing > 0
        is_abrupt = bool(
            prepared and prepared.is_abrupt and prepared.examined and self.phase is not Phase.WARMING_UP
        )
        self._changing = self._changing + seconds if is_changing else 0.0
        is_change, is_new = is_abrupt or self._changing > CONFIRMED, self._calm > _ONE_CHANGE
        if self.phase is Phase.WARMING_UP:  # to start over once is no event
            self._lost_warming_up += seconds * is_changing
            is_change &= self._lost_warming_up > _LOST_WARMING_UP
        self._calm = 0.0 if is_change else self._calm + seconds
        return max(self._changing - seconds, 0.0) if is_change and is_new else None

    def _signal(self, signal: Signal) -> None:
        self.phase = next_phase(self.phase, signal)
