"""The public object: frames in, masks out."""

import os
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from qos.errors import ModelError, QosError
from qos.result import Event, Result, WarmupReport
from qos.segmenter.detector import Detector
from qos.segmenter.intake import checked
from qos.segmenter.model_file import SavedModel, read_model, write_model
from qos.segmenter.regions import region_mask
from qos.segmenter.rehearsal import is_compiled, rehearse
from qos.segmenter.training import Training, check_memory
from qos.settings.input import ASSUMED_FPS
from qos.settings.keys import KEYS, differences
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from subtractors import METHODS
from subtractors.lanes.team import Team


class Segmenter:
    """Separates foreground from background in the frames of one camera. Keywords are the YAML keys.

    It warms up on the first frames, which get an empty mask. Use each segmenter from one thread at a time.
    """

    def __init__(self, settings: Settings | None = None, **keys: Any) -> None:
        self._settings = with_changes(settings, keys)
        self._team = Team(self._settings.threads)
        self._detector: Detector | None = None
        self._training: Training | None = None
        self._must_train = True
        self._size: tuple[int, ...] | None = None
        self._loaded_from: Path | None = None  # until the first frame has proved to fit
        self._region: np.ndarray | None = None
        self._number, self._rejected = 0, 0
        self._time: float | None = None
        self._calm_time = 0.0

    def apply(
        self, frame: np.ndarray, fgmask: np.ndarray | None = None, learningRate: float = -1
    ) -> np.ndarray:
        """The frame's mask, as `cv2.BackgroundSubtractor.apply` gives it: uint8, 0 or 255.

        A `learningRate` of 0 freezes a ready model for this frame; any other leaves the pace to the settings.
        """
        mask = self._step(frame, None, None, learningRate != 0)[0]
        if fgmask is None or fgmask.shape != mask.shape or fgmask.dtype != mask.dtype:
            return mask
        fgmask[:] = mask
        return fgmask

    def process(self, frame: np.ndarray, time: float | None = None, number: int | None = None) -> Result:
        """All about the frame. It is numbered in turn and timed by `input.fps`, unless told otherwise."""
        return self._result(*self._step(frame, time, number, True))

    @property
    def looking_ahead(self) -> bool:
        """Whether `preview` wants more frames."""
        return self._detector is None and not (self._training and self._training.is_over(looking_ahead=True))

    def preview(self, frame: np.ndarray, time: float | None = None) -> Result:
        """Warm up on a frame of a file that will be read again after `rewind`."""
        frame = checked(frame)
        self._tick(time, None)
        if self._size not in (None, frame.shape[:2]) and self._training:
            self._training.interrupt()
        elif self.looking_ahead:
            self._fit(frame)
            self._train(frame).feed(frame, looking_ahead=True)
        return self._result(np.zeros(frame.shape[:2], np.uint8), False, False)

    def rewind(self) -> None:
        """End the warm-up with what `preview` has seen. The next frame is the file's first again."""
        if self._training is not None and self._detector is None:
            self._rejected = self._training.rejected
            self._finish(self._training).watch.rewind()
        self._number, self._time = 0, None

    @property
    def settings(self) -> Settings:
        return self._settings

    def configure(self, settings: Settings | None = None, **keys: Any) -> None:
        """Change settings between frames. If that takes relearning, the old model gives masks meanwhile."""
        old, self._settings = self._settings, with_changes(settings or self._settings, keys)
        self._team.resize(self._settings.threads)
        self._region = None
        if _takes_relearning(old, self._settings):
            self.relearn()
        for detector in (self._detector, self._training and self._training.detector):
            if detector and not _takes_relearning(detector.settings, self._settings):
                detector.retune(self._settings)
        if self._training and old.regions != self._settings.regions:
            self.relearn()  # the quorum counts other pixels

    def relearn(self) -> None:
        """Warm up again, while the present model keeps giving masks."""
        self._training, self._must_train = None, True

    @property
    def ready(self) -> bool:
        return self._detector is not None

    @property
    def report(self) -> WarmupReport:
        """The warm-up under way, or else the one that seeded the model."""
        if self._training:
            return self._training.report()
        return self._detector.report if self._detector else WarmupReport(self._settings.warmup.mode)

    @property
    def convergent_frames(self) -> np.ndarray:
        """(H, W) integers: the retained samples that each pixel needed, or has so far."""
        if self._detector:
            return self._at_source_size(self._detector.convergent_frames, cv2.INTER_NEAREST)
        if self._training:
            return self._at_source_size(self._training.warmup.convergent_frames(), cv2.INTER_NEAREST)
        raise QosError("there are no convergent frames before the first frame")

    def background(self) -> np.ndarray | None:
        """The learned scene at source size, or None during the first warm-up."""
        return (
            self._at_source_size(self._detector.model.background(), cv2.INTER_LINEAR)
            if self._detector
            else None
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, so that `load` goes on exactly where this left off."""
        if self._detector is None or self._size is None:
            raise ModelError("the model cannot be saved before the warm-up has ended")
        write_model(Path(path), SavedModel(self._detector, (self._size[0], self._size[1]), self._number))

    @classmethod
    def load(cls, path: str | os.PathLike[str], settings: Settings | None = None, **keys: Any) -> Self:
        """A ready segmenter, under the saved settings unless others are given."""
        team = Team()
        saved = read_model(Path(path), settings, keys, team)
        segmenter = cls(saved.detector.settings)
        team.resize(segmenter.settings.threads)
        segmenter._team, segmenter._must_train, segmenter._loaded_from = team, False, Path(path)
        segmenter._detector, segmenter._size, segmenter._number = saved
        return segmenter

    @property
    def compiled(self) -> bool:
        """Whether these settings' kernels are in numba's cache. If not, compiling them takes some seconds."""
        return is_compiled(self._settings)

    def prepare(self) -> None:
        """Compile or load the kernels now, on a toy scene, so that no live frame has to wait for them."""
        rehearse(self._settings)

    def _step(
        self, frame: np.ndarray, time: float | None, number: int | None, learn: bool
    ) -> tuple[np.ndarray, bool, bool]:
        """The mask, whether a model gave it, and whether the scene changed."""
        frame = checked(frame)
        changed = frame.shape[:2] != self._size and self._fit(frame)
        seconds = self._tick(time, number)
        detector = self._detector
        if self._rejected:
            self._rejected -= 1
            return np.zeros(frame.shape[:2], np.uint8), False, False
        if self._must_train:
            training = self._train(frame)
            training.feed(frame, looking_ahead=False)
            if training.is_over(looking_ahead=False):
                self._finish(training)
        if detector is None:
            return np.zeros(frame.shape[:2], np.uint8), False, changed
        mask = detector.detect(frame, learn and not self._settings.freeze, seconds)
        return self._within_regions(mask), True, detector.scene_changed

    def _tick(self, time: float | None, number: int | None) -> float:
        """Move on to the next frame, and give the seconds since the last."""
        interval = 1 / (self._settings.input.fps or ASSUMED_FPS)
        self._number = self._number + 1 if number is None else number
        before, self._time = self._time, (self._number - 1) * interval if time is None else float(time)
        if not (self._detector and self._detector.unsettled):
            self._calm_time = self._time
        return self._time - before if before is not None and self._time > before else interval

    def _fit(self, frame: np.ndarray) -> bool:
        """Start over if the frame has a new size; whether that discards a model."""
        if self._size == frame.shape[:2]:
            return False
        if self._loaded_from and self._size and self._time is None:
            raise ModelError(
                f"{self._loaded_from} was learned on frames of {self._size[1]}×{self._size[0]}, "
                f"and these are {frame.shape[1]}×{frame.shape[0]}"
            )
        check_memory(self._settings, Detector.shape_for(self._settings, frame.shape))  # before the model goes
        had_model = self._detector is not None
        self._size, self._detector, self._region, self._rejected = frame.shape[:2], None, None, 0
        self.relearn()
        return had_model

    def _train(self, frame: np.ndarray) -> Training:
        self._training = self._training or Training(self._settings, frame, self._team)
        return self._training

    def _finish(self, training: Training) -> Detector:
        self._detector = training.finish()
        self._training, self._must_train = None, False
        return self._detector

    def _at_source_size(self, picture: np.ndarray, interpolation: int) -> np.ndarray:
        assert self._size is not None
        if picture.shape[:2] == self._size:
            return picture
        return cv2.resize(picture, self._size[::-1], interpolation=interpolation)

    def _within_regions(self, mask: np.ndarray) -> np.ndarray:
        if mask.shape != self._size:
            mask = cv2.threshold(self._at_source_size(mask, cv2.INTER_LINEAR), 127, 255, cv2.THRESH_BINARY)[1]
        regions = self._settings.regions
        if regions.include or regions.exclude:
            if self._region is None:
                self._region = region_mask(regions, *mask.shape)
            mask &= self._region
        return mask

    def _result(self, mask: np.ndarray, ready: bool, changed: bool) -> Result:
        detector, training, time = self._detector, self._training, self._time or 0.0
        final_levels = detector.levels if detector else None
        return Result(
            mask=mask,
            state="ready" if ready else "warming_up",
            number=self._number,
            time=time,
            method=(detector.settings if detector else self._settings).method,
            warmup=self.report,
            convergence_levels=training.warmup.levels() if training else final_levels,
            min_area=self._settings.boxes.min_area,
            frozen=self._settings.freeze,
            relearning=ready and training is not None,
            unsettled=ready and detector is not None and detector.unsettled,
            events=(Event("scene_change", self._calm_time, time),) if changed else (),
        )


def _takes_relearning(old: Settings, new: Settings) -> bool:
    idle = tuple(f"{method}." for method in METHODS if method != new.method)
    return any(KEYS[key].effect == "relearn" and not key.startswith(idle) for key in differences(old, new))
