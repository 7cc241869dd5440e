"""A bounded set of whole frames, spread evenly over a stretch of any length."""

import math

import cv2
import numpy as np

from subtractors.base import Shape
from subtractors.state import Stateful

PAGES, _FEWEST_PAGES = 48, 24
_BUDGET = 200e6  # bytes; larger frames get fewer pages
_STUDY_PIXELS = 160 * 120


def study_size(shape: Shape) -> tuple[int, int]:
    """The (width, height) at which frames are compared: enough to see objects, whatever the frame's size."""
    shrink = max(1, round((shape.height * shape.width / _STUDY_PIXELS) ** 0.5 - 0.1))
    return max(1, shape.width // shrink), max(1, shape.height // shrink)


def _pages_for(shape: Shape) -> int:
    return min(max(int(_BUDGET / math.prod(shape)) // 2 * 2, _FEWEST_PAGES), PAGES)


class Album(Stateful):
    STATE = ("frames", "small", "motion", "numbers", "count", "seen", "waiting")

    def __init__(self, shape: Shape) -> None:
        self._size = study_size(shape)
        pages, channels = _pages_for(shape), (3,) if shape.channels == 3 else ()
        self.frames = np.zeros((pages, *shape[:2], *channels), np.uint8)
        self.small = np.zeros((pages, *self._size[::-1], *channels), np.uint8)
        self.motion = np.zeros_like(self.small)  # each small frame's difference from an adjacent one
        self.numbers = np.zeros(pages, np.int64)
        self.count = self.seen = 0
        self.waiting = -1  # the page whose motion the next frame gives

    @staticmethod
    def bytes_needed(shape: Shape) -> int:
        return _pages_for(shape) * math.prod(shape)

    def add(self, frame: np.ndarray) -> None:
        page = self._page_for(self.seen)
        if page >= 0 or self.waiting >= 0:
            small = _shrink(frame, self._size)
            if self.waiting >= 0:
                self.motion[self.waiting] = cv2.absdiff(small, self.small[self.waiting])
            if page >= 0:
                self.frames[page], self.small[page], self.numbers[page] = frame, small, self.seen
                self.count = max(self.count, page + 1)
        self.waiting = page
        self.seen += 1

    def pages(self) -> np.ndarray:
        """The complete pages, in the order of time."""
        pages = np.argsort(self.numbers[: self.count])
        return pages[pages != self.waiting] if self.count > 1 else pages

    def _page_for(self, number: int) -> int:
        """Once the album is full, every second frame of the old stride makes way; −1 skips the frame."""
        if number < len(self.numbers):
            return number
        stride = 2 ** (number // len(self.numbers)).bit_length()
        if number % stride:
            return -1
        return int(np.argmax(np.where(self.numbers % stride != 0, self.numbers, -1)))


def _shrink(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if frame.shape[1] > 4 * size[0]:  # sixteen points of a cell are enough, and far quicker than all
        frame = cv2.resize(frame, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
