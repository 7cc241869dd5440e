"""What the warm-up modes have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from qos.result import WarmupReport
from qos.settings.segmenting import WarmupSettings
from qos.warmup.convergence import STATE_BYTES, Convergence
from subtractors.base import Shape, Subtractor

# A long job in steps, which a live run can spread over frames. Each step yields the bytes it went through.
Work = Iterator[int]


class Warmup(ABC):
    """Takes frames until `ended_by` is set, or until the input ends; then `seed` starts the model."""

    # Whether it takes frames lined up and in one light, can seed before its end, and can `hold` visitors out.
    IS_PROVISIONAL: ClassVar[bool] = False

    def __init__(self, settings: WarmupSettings, model: Subtractor, modelled: np.ndarray) -> None:
        self.settings, self.model = settings, model
        self.frames = self.looked_ahead = 0  # taken up to its end, and after it
        self.ended_by: str | None = None

    @classmethod
    def bytes_needed(cls, settings: WarmupSettings, shape: Shape) -> int:
        return 0

    @abstractmethod
    def feed(self, frame: np.ndarray) -> None: ...

    def hold(self, scene: np.ndarray, held: np.ndarray) -> None:  # noqa: B027
        """Before any frame: `scene` is what lies behind the objects that `held` marks."""

    def wants_more(self, looking_ahead: bool) -> bool:
        return self.ended_by is None

    def skips(self) -> bool:
        """Whether the next frame of a file is not wanted."""
        return False

    def pass_frame(self) -> None:
        """Count a frame that has gone by."""
        self.looked_ahead += 1

    @abstractmethod
    def seed(self, latest: np.ndarray, is_final: bool = True) -> Work: ...

    @abstractmethod
    def report(self, final: bool = False) -> WarmupReport: ...

    def levels(self) -> np.ndarray | None:
        """How near each pixel is to convergence, from 0 to 255."""
        return None

    def convergent_frames(self) -> np.ndarray:
        return np.full(self.model.shape[:2], self.frames, np.int32)


class ConvergingWarmup(Warmup):
    """A warm-up that is over when enough pixels have converged."""

    def __init__(self, settings: WarmupSettings, model: Subtractor, modelled: np.ndarray) -> None:
        super().__init__(settings, model, modelled)
        self.convergence = Convergence(settings, modelled, model.thread_pool)

    @classmethod
    def bytes_needed(cls, settings: WarmupSettings, shape: Shape) -> int:
        return shape.height * shape.width * (STATE_BYTES + settings.window)

    def feed(self, frame: np.ndarray) -> None:
        self.frames += 1
        self.convergence.feed(frame)
        self.model.observe(frame, first=self.frames == 1)
        if self.convergence.converged >= self.settings.quorum:
            self.ended_by = "quorum"
        elif self.frames >= self.settings.max_frames:
            self.ended_by = "max_frames"

    def report(self, final: bool = False) -> WarmupReport:
        settings, convergence = self.settings, self.convergence
        return WarmupReport(
            mode=settings.mode,
            frames=self.frames,
            looked_ahead=self.looked_ahead,
            progress=min(
                1.0, max(self.frames / settings.max_frames, convergence.converged / settings.quorum)
            ),
            converged=convergence.converged,
            removed=convergence.removed,
            convergent_frame=convergence.median_convergent_frame() if final else None,
        )

    def levels(self) -> np.ndarray:
        return self.convergence.levels()

    def convergent_frames(self) -> np.ndarray:
        return self.convergence.convergent_frames()
