"""The latest frame's thumbnail, moved back by a motion and held against another."""

import cv2
import numpy as np

from qos.frontend.alignment import STILL, Motion, moved_back, still_valid
from qos.frontend.prepared import Geometry
from qos.frontend.thumbnail import REACH, Thumbnail
from subtractors.lanes.planes import inner, padded

_REACH_OF_DETAIL = np.ones((2 * REACH + 1,) * 2, np.uint8)


class Comparison:
    def __init__(self, geometry: Geometry, channels: int) -> None:
        self._centre, (self._height, self._width) = geometry.centre, geometry.thumbnail
        self.small = np.empty(0, np.uint8)  # as the camera gave it
        self.now = Thumbnail(*geometry.thumbnail, channels)  # that, moved back by `motion`
        self.motion: Motion | None = None  # None until this frame has been compared
        self.watched = self.valid = padded(*geometry.thumbnail)  # masks of those two

    def watch(self, region: np.ndarray | None) -> None:
        """Look only at the pixels that a mask of any size marks; None for all."""
        self.watched = padded(self._height, self._width)
        watched = inner(self.watched, self._width)
        watched[:] = 255
        if region is not None:
            inside = cv2.inRange(
                cv2.resize(region, watched.shape[::-1], interpolation=cv2.INTER_AREA), 255, 255
            )
            core = cv2.erode(inside, _REACH_OF_DETAIL)  # so that none leaks in from outside
            watched[:] = core if core.any() else inside

    def take(self, small: np.ndarray) -> None:
        self.small, self.motion = small, None

    def sums(self, target: Thumbnail, motion: Motion) -> np.ndarray:
        if motion != self.motion:
            aligned, self.valid, self.motion = self.small, self.watched, motion
            if motion != STILL:
                matrix, self.valid = motion.matrix(self._centre), np.zeros_like(self.watched)
                aligned = moved_back(self.small, matrix)
                inner(self.valid, self._width)[:] = still_valid(inner(self.watched, self._width), matrix)
            self.now.take(aligned)
        return self.now.compare(target, self.valid)

    def details(self, target: Thumbnail) -> tuple[np.ndarray, np.ndarray]:
        """Of the target, and of the frame where the camera shows it."""
        self.sums(target, STILL)
        usual, now = (inner(each.detail * (self.watched != 0), self._width) for each in (target, self.now))
        return usual, now
