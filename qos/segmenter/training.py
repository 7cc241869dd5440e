"""The time before a model is ready: which frames the warm-up gets, and when it starts over."""

from dataclasses import replace

import cv2
import numpy as np

from qos.errors import FrameError
from qos.result import WarmupReport
from qos.scene.watch import Verdict
from qos.segmenter.detector import Detector
from qos.segmenter.regions import region_mask
from qos.settings.schema import Settings
from qos.warmup.base import Warmup
from qos.warmup.paper import PaperWarmup
from qos.warmup.published import PublishedStart
from qos.warmup.robust import RobustWarmup
from subtractors import model_class
from subtractors.base import Shape
from subtractors.lanes.team import Team

_MODES: dict[str, type[Warmup]] = {"none": PublishedStart, "paper": PaperWarmup, "robust": RobustWarmup}
_SETTLING_FRAMES, _SETTLED_GAIN = 10, 0.05  # the exposure has settled once it holds this well for this long
# A scene that is dark or flickers by nature must still be learned in the end.
_MAX_BLACK, _MAX_SETTLING, _MAX_RESTARTS = 50, 150, 5


class Training:
    """Warms up a new detector for frames like the given one."""

    def __init__(self, settings: Settings, frame: np.ndarray, team: Team) -> None:
        height, width = frame.shape[:2]
        shape = Detector.shape_for(settings, frame.shape)
        check_memory(settings, shape)
        self.detector = Detector(settings, shape, team)
        self._settings = settings.warmup
        modelled = region_mask(settings.regions, height, width)
        self._modelled = cv2.resize(modelled, (shape.width, shape.height), interpolation=cv2.INTER_NEAREST)
        self._is_robust = settings.warmup.mode == "robust"
        self.warmup = self._new_warmup()
        self.seen = self.rejected = self._restarts = 0
        self._rejected_because: str | None = None
        self._interrupted = False
        self.latest = np.empty(0, np.uint8)  # the last picture that the warm-up took; overwritten by the next

    @property
    def taken(self) -> int:
        """The frames that the warm-up has had since it last started."""
        return self.warmup.frames + self.warmup.looked_ahead

    def is_over(self, looking_ahead: bool) -> bool:
        wanted = self._settings.lookahead_frames if looking_ahead and self._is_robust else 0
        return self._interrupted or (self.warmup.ended_by is not None and self.taken >= wanted)

    def interrupt(self) -> None:
        """Stop looking ahead: what follows is another scene."""
        self._interrupted = True

    def feed(self, frame: np.ndarray, looking_ahead: bool) -> None:
        self.seen += 1
        detector = self.detector
        picture = detector.intake(frame)
        verdict = detector.watch.look(picture)
        if self._is_robust:
            reason = self._reason_to_restart(verdict)
            if reason == "scene change" and looking_ahead:
                self.interrupt()
                return
            if reason:
                self._restart(reason)
                picture = detector.intake(frame)
                detector.watch.look(picture)
            elif verdict is Verdict.UNSETTLED:
                return
            picture = detector.compensated(picture, lambda: self.latest)
        elif verdict is Verdict.CHANGED:
            detector.watch.restart()
        self.warmup.feed(picture)
        if self.latest.shape != picture.shape:
            self.latest = np.empty_like(picture)
        self.latest[:] = picture

    def report(self, final: bool = False) -> WarmupReport:
        return replace(
            self.warmup.report(final), rejected=self.rejected, rejected_because=self._rejected_because
        )

    def finish(self) -> Detector:
        """Seed the model with what there is."""
        ended_by = self.warmup.ended_by or ("scene_change" if self._interrupted else "end_of_input")
        self.detector.report = replace(self.report(final=True), progress=1.0, ended_by=ended_by)
        self.detector.convergent_frames = self.warmup.convergent_frames()
        self.detector.levels = self.warmup.levels()
        self.warmup.seed(self.latest)
        self.detector.compensator.forget_scene()
        return self.detector

    def _reason_to_restart(self, verdict: Verdict) -> str | None:
        """Why the frames learned so far are worthless, if they are."""
        watch, learned = self.detector.watch, self.taken
        if learned == 0:
            return None
        if learned == 1 and self._began_black and self.seen <= _MAX_BLACK:
            return "black frames"
        changed = verdict in (Verdict.RELIT, Verdict.CHANGED)
        if learned < _SETTLING_FRAMES and self.seen <= _MAX_SETTLING:
            return "exposure settling" if changed or abs(watch.log_gain) > _SETTLED_GAIN else None
        return "scene change" if changed and self._restarts < _MAX_RESTARTS else None

    @property
    def _began_black(self) -> bool:
        return self.latest.max() < 32

    def _restart(self, reason: str) -> None:
        self._restarts += reason == "scene change"
        self.rejected = self.seen - 1
        if reason not in (self._rejected_because or ""):
            self._rejected_because = ", ".join(filter(None, (self._rejected_because, reason)))
        del self.warmup  # first, so that two never take memory at once
        self.warmup = self._new_warmup()
        self.detector.watch.restart()
        self.detector.intake.forget_range()

    def _new_warmup(self) -> Warmup:
        return _MODES[self._settings.mode](self._settings, self.detector.model, self._modelled)


def check_memory(settings: Settings, shape: Shape) -> None:
    needed = model_class(settings.method).bytes_needed(settings.method_settings, shape)
    needed += _MODES[settings.warmup.mode].bytes_needed(settings.warmup, shape)
    if needed < 2**27:
        return
    import psutil

    free = psutil.virtual_memory().available
    if needed > free:
        scale = max(0.01, int(settings.scale * (0.7 * free / needed) ** 0.5 * 100) / 100)
        raise FrameError(
            f"{settings.method} at {shape.width}×{shape.height} needs {needed / 1e9:.1f} GB of memory and "
            f"{free / 1e9:.1f} GB is free. Set scale={scale}; masks keep the source's size"
        )
