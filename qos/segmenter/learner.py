"""Warming up a model: at the start, on request, and after a scene change."""

import math
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from qos.frontend.fit import Fit
from qos.frontend.prepared import PreparedFrame
from qos.result import WarmupReport
from qos.segmenter.detector import Detector, check_memory, shape_of
from qos.segmenter.visitors import Visitors
from qos.settings.schema import Settings
from qos.warmup.base import Warmup, Work
from qos.warmup.modes import MODES
from qos.yuv import Pixels
from subtractors.common.outline import difference
from subtractors.lanes.thread_pool import ThreadPool

BLACK, SETTLING, CHANGE = "black frames", "exposure settling", "scene change"
_BLACK_LEVEL, _BLACK_SECONDS = 32, 2.0  # a scene that is dark by nature must still be learned in the end
_SETTLED_GAIN, _SETTLING_SECONDS = math.log(1.25), 4.0
_PANNING = 0.08  # of the half diagonal, before the first masks
_MISFIT_SECONDS, _MISFIT_SECONDS_AHEAD = 0.2, 2.0  # that frames which do not fit are passed over
_ENOUGH_SECONDS = 1.0  # of a file, to seed from when its scene changes
_MOST_RESTARTED = 600  # frames of a file that looking ahead spends on finding a steady stretch
_FIRST_MASKS, _RESEEDING_GROWTH = 0.36, 1.5  # seconds; each seeding comes this many times later
_SEEDING_BYTES_A_SECOND = 200e6  # of video time: about a third of a core


class Learner:
    """Takes frames until `is_done`; then `detector` is settled. In mode `robust` it `has_masks` sooner."""

    def __init__(
        self,
        settings: Settings,
        frame: Pixels,
        thread_pool: ThreadPool,
        mode: str = "",
        visitors: Visitors | None = None,
    ) -> None:
        check_memory(settings, shape_of(frame))
        self.detector = Detector(settings, shape_of(frame), thread_pool)
        self._settings = settings.warmup.model_copy(update={"mode": mode or settings.warmup.mode})
        self._visitors = visitors
        self.warmup = self._new_warmup()
        self.latest = np.empty(0, np.uint8)  # the last picture that the warm-up took
        self.taken: np.ndarray | None = None  # that picture, if the latest frame counted towards convergence
        self.has_masks = self.is_done = False
        self.restarted_for: str | None = None  # why the latest frame started the warm-up over
        self._seen = self._rejected = 0
        self._reasons: dict[str, None] = {}
        self._clock = self._learned = self._misfit = 0.0  # seconds: in all, since it started over, of misfit
        self._seeding: Work | None = None
        self._seeding_due = _FIRST_MASKS
        self._final: WarmupReport | None = None  # once the last seeding has begun
        self._is_cut_short = False

    def feed(self, frame: Pixels, seconds: float, looking_ahead: bool = False) -> PreparedFrame | None:
        """The frame as prepared, unless it was passed over."""
        self._tick(seconds)
        front = self.detector.front
        prepared = (
            self._steady_frame(frame, seconds, looking_ahead)
            if self.warmup.IS_PROVISIONAL
            else front.plain(frame)
        )
        if prepared is None:
            return None
        if self._final is None:
            self._learned += seconds
            self.latest = prepared.picture.copy()
            self.taken = None if self.warmup.ended_by else self.latest
            self.warmup.feed(prepared.picture)
        if not looking_ahead:
            self._seed_when_due(seconds)
        if not self.has_masks:
            front.learn(prepared, None, seconds)
        return prepared

    def skip(self, seconds: float) -> None:
        """Let a frame that the warm-up `skips` go by unseen."""
        self._tick(seconds)
        self.warmup.pass_frame()

    @property
    def wants_preview(self) -> bool:
        is_hopeless = self._rejected > _MOST_RESTARTED
        return not (self._is_cut_short or is_hopeless) and self.warmup.wants_more(looking_ahead=True)

    def cut_short(self) -> None:
        """Stop looking ahead: what follows is another scene."""
        self._is_cut_short = True

    def finish(self) -> None:
        """Seed the model now, with what there is."""
        if self._final is None:
            self._begin_last_seeding()
        self._work(math.inf)

    def __getstate__(self) -> dict[str, Any]:
        self._work(math.inf)  # a seeding that is under way cannot be pickled
        return vars(self)

    def report(self) -> WarmupReport:
        return self._final or self._with_rejections(self.warmup.report())

    def levels(self) -> np.ndarray | None:
        return self.detector.levels if self._final else self.warmup.levels()

    def convergent_frames(self) -> np.ndarray:
        return self.detector.convergent_frames if self._final else self.warmup.convergent_frames()

    def _tick(self, seconds: float) -> None:
        self._seen, self._clock = self._seen + 1, self._clock + seconds
        self.restarted_for = self.taken = None

    def _steady_frame(self, frame: Pixels, seconds: float, looking_ahead: bool) -> PreparedFrame | None:
        """The prepared frame, after starting over if what was learned so far is worthless."""
        front = self.detector.front
        if self.warmup.frames:
            prepared = front(frame, seconds)
            self._misfit = self._misfit + seconds if prepared.fit is Fit.CHANGED else 0.0
            if not (reason := self._reason_to_restart(prepared, looking_ahead)):
                return None if prepared.fit is Fit.CHANGED else prepared
            if looking_ahead and reason == CHANGE and self._learned >= _ENOUGH_SECONDS:
                self.cut_short()
                return None
            self._restart(reason)
        prepared = front.plain(frame)
        front.start(prepared.picture)
        if self._visitors and (behind := self._visitors.behind(prepared.picture)) is not None:
            self.warmup.hold(behind, self._visitors.mask)
            front.start(behind)
        return front(frame, seconds)

    def _reason_to_restart(self, prepared: PreparedFrame, looking_ahead: bool) -> str | None:
        front = self.detector.front
        if self.warmup.frames == 1 and self._clock <= _BLACK_SECONDS and self._is_black():
            return BLACK
        if prepared.fit is Fit.CHANGED:
            patience = _MISFIT_SECONDS_AHEAD if looking_ahead else _MISFIT_SECONDS
            return CHANGE if self._misfit > min(patience, self._learned) else None
        if self._learned < _FIRST_MASKS and front.departure(prepared.motion) > _PANNING:
            return CHANGE
        is_settling = self._clock < _SETTLING_SECONDS and abs(front.trends.brightness) > _SETTLED_GAIN
        return SETTLING if is_settling and not prepared.is_recoloured else None

    def _is_black(self) -> bool:
        brightest = difference(self.latest, np.zeros_like(self.latest))
        return cv2.minMaxLoc(brightest, self.detector.front.watched)[1] < _BLACK_LEVEL

    def _restart(self, reason: str) -> None:
        self._rejected, self.restarted_for, self._reasons[reason] = self._seen - 1, reason, None
        self._seeding = self._final = None
        del self.warmup  # first, so that two never take memory at once
        self.warmup = self._new_warmup()
        self.has_masks, self._learned, self._misfit, self._seeding_due = False, 0.0, 0.0, _FIRST_MASKS
        self.detector.front.intake.range[:] = 0

    def _new_warmup(self) -> Warmup:
        front = self.detector.front
        modelled = np.full(front.geometry.grid, 255, np.uint8) if front.watched is None else front.watched
        return MODES[self._settings.mode](self._settings, self.detector.model, modelled)

    def _seed_when_due(self, seconds: float) -> None:
        if self._final is None and not self.warmup.wants_more(looking_ahead=False):
            self._begin_last_seeding()
        elif self._seeding is None and self._learned >= self._seeding_due and self.warmup.IS_PROVISIONAL:
            self._seeding = self.warmup.seed(self.latest, is_final=False)
            self._seeding_due = self._learned * _RESEEDING_GROWTH
        self._work(_SEEDING_BYTES_A_SECOND * seconds)

    def _begin_last_seeding(self) -> None:
        warmup, detector = self.warmup, self.detector
        ended_by = warmup.ended_by or ("scene_change" if self._is_cut_short else "end_of_input")
        self._final = self._with_rejections(
            replace(warmup.report(final=True), progress=1.0, ended_by=ended_by)
        )
        detector.report, detector.levels = self._final, warmup.levels()
        detector.convergent_frames = warmup.convergent_frames()
        self._seeding = warmup.seed(self.latest)

    def _work(self, budget: float) -> None:
        if self._seeding is None:
            return
        for done in self._seeding:
            if (budget := budget - done) < 0:
                return
        self._seeding, self.has_masks, self.is_done = None, True, self._final is not None
        self.detector.front.reference.set_scene(self.detector.model.background())
        if self.is_done:
            self.detector.model.observations = None

    def _with_rejections(self, report: WarmupReport) -> WarmupReport:
        return replace(report, rejected=self._rejected, rejected_because=", ".join(self._reasons) or None)
