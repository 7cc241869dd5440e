"""Mode `robust`: convergence says when the scene is ready, and only views of the empty scene seed it."""

import cv2
import numpy as np

from qos.settings.segmenting import WarmupSettings
from qos.warmup.base import ConvergingWarmup, Work
from qos.warmup.empty_scene import Hints, find_objects
from qos.warmup.frame_buffer import FrameBuffer, Kept
from subtractors.base import Shape, Subtractor
from subtractors.common.slots import NO_SLOT

_PROBES_PER_DOUBLING, _DOUBLINGS = 8, 3  # beyond `lookahead_frames`
_CONTRADICTION, _AT_REST = 25, 4  # levels from the purified value, and from the frame before
_FEWEST_CONTRADICTED = 12  # pixels
_WITNESS_STRIDE, _WITNESSES, _FEWEST_WITNESSES = 8, 4, 2
_ROUNDING = 1e-3  # views, so that a whole number of them is not rounded down


class RobustWarmup(ConvergingWarmup):
    IS_PROVISIONAL = True

    def __init__(self, settings: WarmupSettings, model: Subtractor, modelled: np.ndarray) -> None:
        super().__init__(settings, model, modelled)
        self.buffer = FrameBuffer(model.shape, model.thread_pool)
        self._modelled = modelled
        self._prior: list[Kept] = []
        self._held: np.ndarray | None = None
        self._probes: list[Kept] = []
        self._horizon = settings.lookahead_frames  # the frames of a file that it means to look through
        self._span = 0  # and those that have gone by

    @classmethod
    def bytes_needed(cls, settings: WarmupSettings, shape: Shape) -> int:
        return super().bytes_needed(settings, shape) + FrameBuffer.bytes_needed(shape)

    def hold(self, scene: np.ndarray, held: np.ndarray) -> None:
        self._prior, self._held = [self.buffer.study(scene, -1)], held

    def skips(self) -> bool:
        """Beyond the first stretch of a file it wants only a few pairs of frames."""
        gap = 2 * max(self._horizon // (4 * _PROBES_PER_DOUBLING), 1)  # pairs start on even frames
        return self._is_probing and self._span % gap > 1

    def wants_more(self, looking_ahead: bool) -> bool:
        return self.ended_by is None or (looking_ahead and self._span < self._horizon)

    def feed(self, frame: np.ndarray) -> None:
        if not self._is_probing:
            self.buffer.add(frame)
        else:
            probe = self.buffer.study(frame, self._span)
            if self._span % 2:
                self._probes.append(probe)
        if self.ended_by is None:
            super().feed(frame)
        self.pass_frame()

    def seed(self, latest: np.ndarray, is_final: bool = True) -> Work:
        """Give each pixel its clear views as samples, spread evenly over time if slots are too few."""
        model, early = self.model, [*self._prior, *self.buffer.kept]
        frames, hints = early + self._probes, Hints(self.convergence.purified(), self._held, len(early))
        if is_final:
            del self.convergence  # before the model's memory is touched, to keep the peak down
        objects: list[np.ndarray] = []
        yield from find_objects(frames, hints, objects)
        if self._held is not None:  # the prior is a guess, and only stands in where nothing was seen
            objects[0] |= ~np.bitwise_and.reduce(objects[1:])
        views = np.maximum(len(frames) - np.sum(np.stack(objects) >> 7, axis=0, dtype=np.uint8), 1)
        held = np.minimum(views, model.settings.samples)
        share, seen = held / views.astype(np.float32), np.full(views.shape, _ROUNDING, np.float32)
        for frame, mask in zip(frames, objects, strict=True):
            model.collect(frame.frame, (seen * share).astype(np.uint8) | (mask & NO_SLOT))
            seen += mask == 0
            yield frame.frame.size
        model.seed(held, latest)

    @property
    def _is_probing(self) -> bool:
        return self.ended_by is not None and self._span >= max(self.settings.lookahead_frames, self.frames)

    def pass_frame(self) -> None:
        self._span += 1
        self.looked_ahead = self._span - self.frames
        may_double = self._horizon < self.settings.lookahead_frames << _DOUBLINGS
        if self._span == self._horizon and may_double and self._is_unsettled():
            self._horizon *= 2

    def _is_unsettled(self) -> bool:
        """Whether convergence failed, or something at rest has since contradicted its purified values."""
        if self.ended_by != "quorum" and not self._probes:
            return True
        lately = (self.buffer.kept[::_WITNESS_STRIDE] + self._probes[::2])[-_WITNESSES:]
        size = lately[0].fine.motion.shape[::-1]
        purified, modelled = (
            cv2.resize(each, size, interpolation=cv2.INTER_NEAREST_EXACT)
            for each in (self.convergence.purified(), self._modelled)
        )
        votes = sum(
            (cv2.absdiff(picture[:, 0], purified) > _CONTRADICTION) & (motion < _AT_REST)
            for picture, motion in (frame.fine for frame in lately)
        )
        contradicted = (votes >= _FEWEST_WITNESSES) & (purified != 0) & (modelled != 0)
        return cv2.countNonZero(cv2.medianBlur(contradicted.view(np.uint8), 3)) >= _FEWEST_CONTRADICTED
