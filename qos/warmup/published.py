"""Mode `none`: the method starts from its first frame, or from one frame for each slot."""

import numpy as np

from qos.result import WarmupReport
from qos.warmup.base import Warmup, Work


class PublishedStart(Warmup):
    def feed(self, frame: np.ndarray) -> None:
        self.model.observe(frame, first=self.frames == 0)
        self.model.collect(frame, np.full((1, 1), self.frames, np.uint8))
        self.frames += 1
        if self.frames == self._needed:
            self.ended_by = "slots_filled"

    def seed(self, latest: np.ndarray, is_final: bool = True) -> Work:
        self.model.seed(np.full((1, 1), self.frames, np.uint8), latest, as_published=True)
        yield 0

    def report(self, final: bool = False) -> WarmupReport:
        return WarmupReport(self.settings.mode, self.frames, progress=self.frames / self._needed)

    @property
    def _needed(self) -> int:
        return 1 if self.model.STARTS_FROM_ONE_FRAME else self.model.settings.samples
