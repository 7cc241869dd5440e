"""What OpenCV's subtractors need to be methods here.

They show nobody their state. So samples of the background are kept beside them, and they are started from
those after a warm-up, a load, a copy or a move of the camera.
"""

from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

import cv2
import numpy as np

from subtractors.base import Subtractor
from subtractors.common.slots import NO_SLOT
from subtractors.lanes.planes import inner

_SHADOW = 127


class OpenCvSubtractor(Subtractor):
    STARTS_FROM_ONE_FRAME = True
    FROZEN_RATE: ClassVar[float] = 0.0
    _opencv: Any = None
    _frames = 0  # that it has learned from

    @abstractmethod
    def create(self) -> cv2.BackgroundSubtractor: ...

    @abstractmethod
    def set_threshold(self, opencv: Any) -> None: ...

    def settle(self, held: np.ndarray, as_published: bool) -> None:
        self._start_from(1 if as_published else self.settings.samples)

    def restored(self) -> None:
        self._opencv = None

    def trial(self) -> AbstractContextManager[None]:
        return nullcontext()  # what little a frozen frame changes in it cannot be undone

    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        if self._opencv is None:
            self._start_from(self.settings.samples)
        mask = cv2.compare(self._apply(frame, learn), _SHADOW, cv2.CMP_GT)  # type: ignore[call-overload]
        turn, wait = divmod(self.age, max(self.settings.history // self.settings.samples, 1))
        if learn and not wait:
            self.collect(frame, np.where(mask, np.uint8(NO_SLOT), np.uint8(turn % self.settings.samples)))
        if not self.settings.median:
            return mask
        inner(self.raw, self.width)[:] = mask
        return self.filtered_mask()

    def adopt(self, frame: np.ndarray, where: np.ndarray) -> None:
        super().adopt(frame, where)
        self.restored()

    def _start_from(self, slots: int) -> None:
        self._opencv, self._frames = self.create(), 0
        for slot in range(slots):
            self._apply(self.as_frame(inner(self.samples[:, slot], self.width)), learn=True)

    def _apply(self, frame: np.ndarray, learn: bool) -> np.ndarray:
        """At OpenCV's automatic rate, which would count frozen frames too."""
        self._frames += learn
        self._opencv.setDetectShadows(self.settings.shadows)
        self.set_threshold(self._opencv)
        rate = 1 / min(2 * self._frames, self.settings.history) if learn else self.FROZEN_RATE
        return self._opencv.apply(frame, learningRate=rate)
