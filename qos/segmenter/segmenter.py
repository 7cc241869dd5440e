"""The public object: frames in, masks out."""

import copy
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import cv2
import numpy as np

from qos.errors import FrameError, ModelError, QosError, SettingsError
from qos.frontend.intake import checked
from qos.result import Event, Result, WarmupReport
from qos.segmenter.detector import Detection, check_memory, shape_of
from qos.segmenter.drop_in import equivalent_of
from qos.segmenter.engine import Engine, Outcome
from qos.segmenter.lifecycle import Phase
from qos.segmenter.model_file import SavedModel, read_model, write_model
from qos.segmenter.precompile import is_compiled, precompile
from qos.settings.input import ASSUMED_FPS
from qos.settings.keys import KEYS, differences
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.tracking.tracker import Tracker, precompile_tracking
from qos.yuv import Pixels
from subtractors import METHODS
from subtractors.lanes.jit import is_cached
from subtractors.lanes.thread_pool import ThreadPool

_RECOVERY = (Phase.CHANGING, Phase.RECOVERING)


class Segmenter:
    """Separates foreground from background in the frames of one camera.

    `settings` come from `qos.load_config`, and keywords, which are the YAML keys, go on top. It warms up on
    the first frames, whose masks are provisional. Use each segmenter from one thread at a time.

        segmenter = qos.Segmenter(method="vibe", warmup={"mode": "paper"})
        mask = segmenter.apply(frame)
    """

    def __init__(self, settings: Settings | None = None, **keys: Any) -> None:
        if advice := list(filter(None, map(equivalent_of, keys))):
            raise SettingsError("\n".join(advice))
        self._settings = with_changes(settings, keys)
        self._thread_pool = ThreadPool(self._settings.threads)
        self._engine = Engine(self._thread_pool)
        self._tracker = Tracker()
        self._size: tuple[int, ...] | None = None
        self._loaded_from: Path | None = None  # until the first frame has proved to fit
        self._number = 0
        self._time: float | None = None
        self._saved_time: float | None = None  # of a loaded model's last frame

    def apply(
        self,
        frame: np.ndarray | None = None,
        fgmask: np.ndarray | None = None,
        learningRate: float | None = -1,
        *,
        image: np.ndarray | None = None,
    ) -> np.ndarray:
        """The frame's mask, as `cv2.BackgroundSubtractor.apply` gives it: (H, W) uint8, 0 or 255.

        `frame`, or `image` as OpenCV calls it, is uint8 or uint16: gray, BGR or BGRA. `fgmask` is filled and
        returned, if it fits. A negative `learningRate` leaves the pace to the settings, 0 freezes a ready
        model for this frame, and 1 makes this frame the whole background. Between those, what lies still
        becomes background after about 0.1 / learningRate frames, as in MOG2.
        """
        pixels = checked(image if frame is None else frame)
        rate = -1 if learningRate is None else learningRate
        if rate >= 1:
            self.clear()
            self._fit(pixels)
            self._engine.preview(self._settings, pixels, self._interval)
            self._engine.rewind()
        outcome = self._step(pixels, None, None, -1 if rate >= 1 else rate)
        return _into(fgmask, outcome.detection.mask)

    def process(self, frame: Pixels, time: float | None = None, number: int | None = None) -> Result:
        """Like `apply`, but gives a `Result`: the mask with its objects, events and state.

        `time` is in seconds, and by default follows from `input.fps`. `number` is by default the next one.
        """
        frame = checked(frame)
        result = self._result(self._step(frame, time, number))
        result.pixels, (height, width) = frame, result.mask.shape
        result.objects = self._tracker.update(
            result.blobs, (width, height), result.time, self._settings.motion
        )
        return result

    def review(self, frame: Pixels) -> Result:
        """The latest frame's result under the settings as they are now, but without objects.

        Nothing is learned, and later masks are as they would have been. It is for tuning on a paused frame.
        """
        if (frame := checked(frame)).shape[:2] != self._size:
            raise FrameError("only a frame of the latest one's size can be reviewed")
        result = self._result(self._engine.review(frame))
        result.pixels = frame
        return result

    @property
    def looking_ahead(self) -> bool:
        """Whether `preview` wants more frames."""
        learner = self._engine.learner
        return not self.ready and (learner is None or learner.wants_preview)

    def preview(self, frame: Pixels, time: float | None = None) -> Result:
        """Warm up on a frame of a file that will be read again after `rewind`. The mask is empty."""
        frame, learned = checked(frame), None
        if not self.skip(time):
            seconds = self._tick(time, None)
            if self._size not in (None, frame.shape[:2]) and self._engine.learner:
                self._engine.learner.cut_short()
            elif self.looking_ahead:
                self._fit(frame)
                learned = self._engine.preview(self._settings, frame, seconds)
        result = self.unexamined(frame)
        result.learned = learned
        return result

    def unexamined(self, frame: Pixels) -> Result:
        """The state of the warm-up, as the result of a frame that is not looked at."""
        result = self._result(Outcome(Detection.blind(frame), Phase.WARMING_UP, None, None))
        result.pixels = frame
        return result

    def skip(self, time: float | None = None) -> bool:
        """Let the next frame go by if `preview` would not look at it, and say whether it did.

        That saves decoding or converting the frame, and changes no mask.
        """
        learner = self._engine.learner
        if not (learner and self.looking_ahead and learner.warmup.skips()):
            return False
        learner.skip(self._tick(time, None))
        return True

    def rewind(self) -> None:
        """End the warm-up with what `preview` has seen. The next frame is the file's first again."""
        self._engine.rewind()
        self._number, self._time, self._saved_time = 0, None, None

    def jump(self) -> None:
        """The next frame does not follow from the latest, as after seeking. The model stays."""
        self._time = self._saved_time = None
        self._tracker.lose_all()
        if detector := self._engine.detector:
            detector.front.rewind()

    def clear(self) -> None:
        """Forget the scene. The next frame begins a first warm-up."""
        self._engine, self._size, self._loaded_from = Engine(self._thread_pool), None, None
        self._tracker.lose_all()

    @property
    def settings(self) -> Settings:
        return self._settings

    def configure(self, settings: Settings | None = None, **keys: Any) -> None:
        """Change settings between frames. If that takes relearning, the old model gives masks meanwhile."""
        old, self._settings = self._settings, with_changes(settings or self._settings, keys)
        engine = self._engine
        self._thread_pool.resize(self._settings.threads)
        if _takes_relearning(old, self._settings):
            engine.relearn()
        elif old.regions != self._settings.regions:
            engine.restart_learner()  # the quorum counts other pixels
        for detector in filter(None, (engine.settled, engine.learner.detector if engine.learner else None)):
            is_outdated = _takes_relearning(detector.settings, self._settings)
            regions = {"regions": self._settings.regions}
            detector.retune(detector.settings.model_copy(update=regions) if is_outdated else self._settings)

    def relearn(self) -> None:
        """Warm up again, while the present model keeps giving masks."""
        self._engine.relearn()

    @property
    def ready(self) -> bool:
        """Whether the first warm-up is over."""
        return self._engine.settled is not None

    @property
    def report(self) -> WarmupReport:
        """The warm-up under way, or else the one that seeded the model. A recovery does not count."""
        engine = self._engine
        if engine.learner and engine.phase not in _RECOVERY:
            return engine.learner.report()
        return engine.settled.report if engine.settled else WarmupReport(self._settings.warmup.mode)

    @property
    def convergent_frames(self) -> np.ndarray:
        """(H, W) integers: the retained samples that each pixel needed, or has so far."""
        engine = self._engine
        if engine.settled:
            return self._at_source_size(engine.settled.convergent_frames, cv2.INTER_NEAREST)
        if engine.learner:
            return self._at_source_size(engine.learner.convergent_frames(), cv2.INTER_NEAREST)
        raise QosError("there are no convergent frames before the first frame")

    def background(self) -> np.ndarray | None:
        """The learned scene at source size, or None during the first warm-up."""
        detector = self._engine.detector
        return self._at_source_size(detector.model.background(), cv2.INTER_LINEAR) if detector else None

    def getBackgroundImage(self, backgroundImage: np.ndarray | None = None) -> np.ndarray | None:
        """As OpenCV's: `background()`, with a first guess during the warm-up. None before the first frame."""
        picture, learner = self.background(), self._engine.learner
        if picture is None and learner and learner.latest.size:
            guess = learner.detector.model.background() if learner.has_masks else learner.latest
            picture = self._at_source_size(guess, cv2.INTER_LINEAR)
        return picture if picture is None else _into(backgroundImage, picture)

    if not TYPE_CHECKING:  # which would take any name for an attribute

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(equivalent_of(name) or f"'Segmenter' object has no attribute {name!r}")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, so that `load` goes on where this left off."""
        settled, detector = self._engine.settled, self._engine.detector
        if settled is None or detector is None:
            raise ModelError("the model cannot be saved before the warm-up has ended")
        write_model(Path(path), SavedModel(detector, settled.report, self._number, self._time))

    @classmethod
    def load(cls, path: str | os.PathLike[str], settings: Settings | None = None, **keys: Any) -> Self:
        """A ready segmenter, under the saved settings unless others are given."""
        thread_pool = ThreadPool()
        detector, _, number, time = read_model(Path(path), settings, keys, thread_pool)
        segmenter = cls(detector.settings)
        thread_pool.resize(segmenter.settings.threads)
        segmenter._thread_pool, segmenter._engine = thread_pool, Engine(thread_pool, detector)
        segmenter._number = number
        segmenter._size, segmenter._loaded_from, segmenter._saved_time = detector.shape[:2], Path(path), time
        return segmenter

    def __copy__(self) -> Self:
        return copy.deepcopy(self)  # two segmenters that shared one model would spoil each other

    @property
    def compiled(self) -> bool:
        """Whether these settings' kernels are in numba's cache. If not, compiling them takes some seconds."""
        return is_compiled(self._settings) and is_cached("qos.tracking")

    def prepare(self) -> None:
        """Compile or load the kernels now, on a toy scene, so that no live frame has to wait for them."""
        precompile(self._settings)
        precompile_tracking()

    def _step(self, frame: Pixels, time: float | None, number: int | None, rate: float = -1) -> Outcome:
        is_resized = frame.shape[:2] != self._size and self._fit(frame)
        seconds = self._tick(time, number)
        outcome = self._engine.step(self._settings, frame, seconds, 0 if self._settings.freeze else rate)
        return outcome._replace(change_began=0.0) if is_resized else outcome

    @property
    def _interval(self) -> float:
        return 1 / (self._settings.input.fps or ASSUMED_FPS)

    def _tick(self, time: float | None, number: int | None) -> float:
        """Move on to the next frame, and give the seconds since the last."""
        interval = self._interval
        self._number = self._number + 1 if number is None else number
        before = self._saved_time if self._time is None and time is not None else self._time
        self._time = (self._number - 1) * interval if time is None else float(time)
        # Rounded, so that a resumed run adds up exactly the same.
        return (
            round(self._time - before if before is not None and self._time > before else interval, 6) or 1e-6
        )

    def _fit(self, frame: Pixels) -> bool:
        """Start over if the frame has a new size; whether that discards a model."""
        if self._size == frame.shape[:2]:
            return False
        if self._loaded_from and self._size and self._time is None:
            raise ModelError(
                f"{self._loaded_from} was learned on frames of {self._size[1]}×{self._size[0]}, "
                f"and these are {frame.shape[1]}×{frame.shape[0]}"
            )
        check_memory(self._settings, shape_of(frame))  # before the model goes
        had_model, self._size = self.ready, frame.shape[:2]
        self._engine.resize()
        return had_model

    def _at_source_size(self, picture: np.ndarray, interpolation: int) -> np.ndarray:
        assert self._size is not None
        return cv2.resize(picture, self._size[::-1], interpolation=interpolation)

    def _result(self, outcome: Outcome) -> Result:
        (mask, examined, evidence), phase, detector, change_began, learned = outcome
        learner, settled, time = self._engine.learner, self._engine.settled, self._time or 0.0
        is_recovering = phase in _RECOVERY
        return Result(
            mask=mask,
            state="warming_up" if phase is Phase.WARMING_UP else "ready",
            number=self._number,
            time=time,
            method=(detector.settings if detector else self._settings).method,
            warmup=self.report,
            examined=examined,
            evidence=evidence,
            convergence_levels=learner.levels() if learner else settled.levels if settled else None,
            learned=learned,
            min_area=self._settings.boxes.min_area,
            settings=self._settings,
            frozen=self._settings.freeze,
            relearning=settled is not None and learner is not None and not is_recovering,
            recovering=is_recovering,
            recovery=learner.report() if learner and is_recovering else None,
            unsettled=phase is Phase.CHANGING,
            events=()
            if change_began is None
            else (Event("scene_change", max(time - change_began, 0.0), time),),
        )


def _into(array: np.ndarray | None, picture: np.ndarray) -> np.ndarray:
    """OpenCV's way with an output argument: it is filled if it fits."""
    if array is None or array.shape != picture.shape or array.dtype != picture.dtype:
        return picture
    array[:] = picture
    return array


def _takes_relearning(old: Settings, new: Settings) -> bool:
    idle = tuple(f"{method}." for method in METHODS if method != new.method)
    return any(KEYS[key].effect == "relearn" and not key.startswith(idle) for key in differences(old, new))
