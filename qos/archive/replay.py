"""A file that is decoded once, though it is read twice."""

import threading
from collections import deque
from collections.abc import Generator
from contextlib import closing

from qos.sources.base import Frame, Source

MOST_BYTES = 512 << 20


class Replayed(Source):
    """The first reading keeps its frames, and ends at `MOST_BYTES`. The second gives them, and goes on."""

    live, replayable = False, True

    def __init__(self, source: Source) -> None:
        self._source = source
        self.name, self.fps, self.files, self.counts = source.name, source.fps, source.files, source.counts
        self._kept: deque[Frame] = deque()
        self._reading: Generator[Frame | None, None, None] | None = None

    def frames(self, stop: threading.Event, loop: bool = False) -> Generator[Frame | None, None, None]:
        if self._reading is None:
            self._reading, nbytes = self._source.frames(stop), 0
            for frame in self._reading:
                if frame:
                    self._kept.append(frame)
                    nbytes += frame.pixels.nbytes
                yield frame
                if nbytes >= MOST_BYTES:
                    return
        else:
            with closing(self._reading):
                while self._kept:
                    yield self._kept.popleft()
                yield from self._reading
