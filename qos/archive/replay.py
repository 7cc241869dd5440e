"""A file that is decoded once, though it is read twice."""

import threading
from collections import deque
from collections.abc import Generator
from contextlib import closing
from copy import copy

from qos.sources.base import Deferred, Frame, Source
from qos.yuv import Pixels, YuvFrame


class Replayed(Source):
    """The first reading keeps its frames, and ends at `most_bytes`. The second gives them, and goes on.

    A deferred image is kept as the decoder gave it, which takes half the memory.
    """

    live, replayable = False, True

    def __init__(self, source: Source, most_bytes: int) -> None:
        self._source, self._most_bytes = source, most_bytes
        self.name, self.fps, self.files, self.counts = source.name, source.fps, source.files, source.counts
        self._kept: deque[Frame] = deque()
        self._reading: Generator[Frame | None] | None = None

    def frames(self, stop: threading.Event, loop: bool = False) -> Generator[Frame | None]:
        if self._reading is None:
            self._reading = self._source.frames(stop)
            yield from self._keeping(self._reading)
            return
        self.pixel_aspect = self._source.pixel_aspect
        with closing(self._reading):
            while self._kept:
                yield self._tapped(self._kept.popleft())
            for frame in self._reading:
                yield frame and self._tapped(frame)

    def _keeping(self, reading: Generator[Frame | None]) -> Generator[Frame | None]:
        nbytes = 0
        for frame in reading:
            if frame:
                self._kept.append(kept := frame._replace(pixels=_unconverted(frame.pixels)))
                nbytes += kept.pixels.nbytes
            yield frame
            if nbytes >= self._most_bytes:
                return

    def _tapped(self, frame: Frame) -> Frame:
        frame = frame._replace(pixels=frame.decoded)  # here, since the converter is for one thread
        for tap in self.taps:
            tap(frame)
        return frame


def _unconverted(pixels: Pixels | Deferred) -> Pixels | Deferred:
    """A twin, which does not hold on to the image that the first reading makes."""
    if isinstance(pixels, YuvFrame):
        return pixels.copy()
    return copy(pixels) if isinstance(pixels, Deferred) else pixels
