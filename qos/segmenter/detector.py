"""A model and its front end: a prepared frame in, a mask out."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from qos.errors import FrameError
from qos.frontend.front_end import FrontEnd, geometry_for
from qos.frontend.prepared import PreparedFrame
from qos.memory import available_memory
from qos.result import WarmupReport
from qos.segmenter.drop_in import Forgetting
from qos.segmenter.remnants import Remnants
from qos.settings.schema import Settings
from qos.warmup.modes import MODES
from qos.yuv import Pixels
from subtractors import model_class
from subtractors.base import Shape
from subtractors.common.blobs import Blobs
from subtractors.common.outline import as_planes, measure_outlines
from subtractors.lanes.thread_pool import ThreadPool
from subtractors.state import Stateful

_GHOST_REACH, _GHOST_RATIO = 3, 1.5  # a ghost's outline is this much stronger in the scene than in the frame
_SPARE = 0.7  # of the free memory, that a suggested scale would take
_ALWAYS_AFFORDABLE = 2**27  # bytes
_INSTANT = 1e-6  # seconds


class Detection(NamedTuple):
    mask: np.ndarray  # at the source's size
    examined: float
    evidence: Callable[[], np.ndarray] | None = None

    @classmethod
    def blind(cls, frame: Pixels) -> Detection:
        return cls(np.zeros(frame.shape[:2], np.uint8), 0.0)


class Detector(Stateful):
    STATE = ("model", "front", "mask", "convergent_frames")

    def __init__(self, settings: Settings, shape: Shape, thread_pool: ThreadPool) -> None:
        """`shape` is that of the caller's frames."""
        self.settings, self.shape, self._thread_pool = settings, shape, thread_pool
        self.front = FrontEnd(settings, shape, thread_pool)
        grid = Shape(*self.front.geometry.grid, shape.channels)
        self.model = model_class(settings.method)(settings.method_settings, grid, settings.seed, thread_pool)
        self.model.is_guarded = self.front.follows
        self.mask = np.zeros(grid[:2], np.uint8)  # the latest, on the grid
        self.to_frame: Callable[[np.ndarray], np.ndarray] = np.asarray  # where the camera last showed it
        self._remnants: Remnants | None = None
        self._forgetting: Forgetting | None = None
        # What the warm-up leaves behind.
        self.report = WarmupReport(settings.warmup.mode)
        self.convergent_frames = np.zeros(grid[:2], np.int32)
        self.levels: np.ndarray | None = None

    def retune(self, settings: Settings) -> None:
        """Take settings that differ only in keys that need no relearning."""
        self.settings, self.model.settings = settings, settings.method_settings
        self.front.configure(settings)

    def detect(
        self, prepared: PreparedFrame, learn: bool, seconds: float, is_provisional: bool = False
    ) -> Detection:
        if prepared.recentred:
            self.model.move(*prepared.recentred, prepared.picture)
        if not prepared.examined:
            return Detection(np.zeros(self.shape[:2], np.uint8), 0.0)
        mask = self.model.apply(prepared.picture, learn, seconds, prepared.valid)
        if learn:
            self.front.learn(prepared, mask, seconds)
            mask = self._without_remnants(prepared, mask, seconds)
        self.mask = mask
        if is_provisional:
            mask = _without_ghosts(mask, self.front.reference.scene, prepared.picture)
        evidence, self.to_frame = self.model.confidence(), prepared.mover()
        return Detection(
            prepared.source_mask(mask, self._thread_pool),
            prepared.examined,
            None if evidence is None else partial(self.to_frame, evidence),
        )

    def review(self, frame: Pixels, is_provisional: bool) -> Detection:
        """The detection of a frame that leaves no trace."""
        mask, to_frame = self.mask, self.to_frame
        with self.front.trial(), self.model.trial():
            detection = self.detect(self.front(frame, _INSTANT), False, _INSTANT, is_provisional)
        self.mask, self.to_frame = mask, to_frame
        return detection

    def forget(self, prepared: PreparedFrame, rate: float) -> None:
        """After `detect`: learn what is foreground too, at a rate such as OpenCV's."""
        self._forgetting = self._forgetting or Forgetting(prepared.picture)
        if (found := self._forgetting.due(prepared.picture, self.mask, rate)) is not None:
            self._adopt(prepared, found)

    def _adopt(self, prepared: PreparedFrame, where: np.ndarray) -> None:
        self.model.adopt(prepared.picture, where)
        self.front.reference.adopt(prepared.picture, where)

    def _without_remnants(self, prepared: PreparedFrame, mask: np.ndarray, seconds: float) -> np.ndarray:
        if prepared.is_lamp_switched:
            self._remnants = self._remnants or Remnants(self.mask, prepared.aligned)
            self._remnants.switched()
        if not self._remnants:
            return mask
        shown = self._remnants.withhold(prepared.aligned, mask)
        if (found := self._remnants.find(prepared.picture, mask, seconds)) is not None:
            self._adopt(prepared, found)
            self._remnants = None
        return shown


def _without_ghosts(mask: np.ndarray, scene: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """A young model still holds whatever stood in its first frames."""
    if not cv2.countNonZero(mask):
        return mask
    mask, blobs = mask.copy(), Blobs(mask)
    outlines = measure_outlines(blobs, mask, (as_planes(scene), as_planes(picture)), _GHOST_REACH)
    blobs.paint(outlines.first_step > _GHOST_RATIO * outlines.second_step, mask, 0)
    return mask


def shape_of(frame: Pixels) -> Shape:
    return Shape(frame.shape[0], frame.shape[1], 3 if frame.ndim == 3 else 1)


def check_memory(settings: Settings, shape: Shape) -> None:
    grid = Shape(*geometry_for(settings, *shape[:2]).grid, shape.channels)
    needed = model_class(settings.method).bytes_needed(settings.method_settings, grid)
    needed += MODES[settings.warmup.mode].bytes_needed(settings.warmup, grid)
    if needed > _ALWAYS_AFFORDABLE and needed > (free := available_memory()):
        scale = max(0.01, int(settings.scale * (_SPARE * free / needed) ** 0.5 * 100) / 100)
        raise FrameError(
            f"{settings.method} at {grid.width}×{grid.height} needs {needed / 1e9:.1f} GB of memory and "
            f"{free / 1e9:.1f} GB is free. Set scale={scale}; masks keep the source's size"
        )
