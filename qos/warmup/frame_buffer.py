"""A bounded set of whole frames, spread evenly over a stretch of any length."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from qos.frontend.binning import binned, side_for
from subtractors.base import Shape
from subtractors.common.outline import as_planes
from subtractors.lanes.thread_pool import ThreadPool

CAPACITY, _LEAST_CAPACITY = 48, 24
_BUDGET = 160e6  # bytes; of larger frames fewer are kept
_COARSE_PIXELS, _FINE_PIXELS = 34_000, 640 * 480


class Study(NamedTuple):
    """A frame at the size at which frames are compared."""

    picture: np.ndarray  # [y, channel, x]
    motion: np.ndarray  # its difference from the frame before


class Kept(NamedTuple):
    number: int
    frame: np.ndarray
    coarse: Study  # in colour; enough to see objects, whatever the frame's size
    fine: Study  # luma alone, for the small ones


def _capacity_for(shape: Shape) -> int:
    return min(max(int(_BUDGET / math.prod(shape)) // 2 * 2, _LEAST_CAPACITY), CAPACITY)


def distance(picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between two [y, channel, x] pictures, in the channel that differs most."""
    height, channels, width = picture.shape
    difference = cv2.absdiff(picture.reshape(-1, width), other.reshape(-1, width))
    return difference if channels == 1 else difference.reshape(height, channels, width).max(axis=1)


class FrameBuffer:
    def __init__(self, shape: Shape, thread_pool: ThreadPool) -> None:
        self._capacity, self._thread_pool = _capacity_for(shape), thread_pool
        self._sides = side_for(*shape[:2], _COARSE_PIXELS), side_for(*shape[:2], _FINE_PIXELS)
        self._previous: list[np.ndarray] | None = None
        self.kept: list[Kept] = []
        self.seen = 0

    @staticmethod
    def bytes_needed(shape: Shape) -> int:
        return _capacity_for(shape) * (math.prod(shape) + 2 * min(shape.height * shape.width, _FINE_PIXELS))

    def add(self, frame: np.ndarray) -> None:
        """Once the buffer is full, every second frame of the old stride makes way."""
        number, self.seen = self.seen, self.seen + 1
        if number % self._stride(number) == 0:
            if len(self.kept) == self._capacity:
                stride = self._stride(number)
                del self.kept[max(index for index, each in enumerate(self.kept) if each.number % stride)]
            self.kept.append(self.study(frame, number))
            if number == 1:  # the first frame had none before it
                first, second = self.kept
                self.kept[0] = first._replace(
                    coarse=Study(first.coarse.picture, second.coarse.motion),
                    fine=Study(first.fine.picture, second.fine.motion),
                )
        elif self.seen % self._stride(self.seen) == 0:
            self.study(frame, number)

    def study(self, frame: np.ndarray, number: int) -> Kept:
        """A copy of the frame, with its motion since the one that was studied before."""
        coarse, fine = (binned(frame, side, self._thread_pool) for side in self._sides)
        luma = cv2.cvtColor(fine, cv2.COLOR_BGR2GRAY) if fine.ndim == 3 else fine
        pictures = [as_planes(each) for each in (coarse, luma)]
        before, self._previous = self._previous or pictures, pictures
        studies = (Study(now, distance(now, then)) for now, then in zip(pictures, before, strict=True))
        return Kept(number, frame.copy(), *studies)

    def _stride(self, number: int) -> int:
        return 2 ** (number // self._capacity).bit_length()
