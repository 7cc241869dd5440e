"""How frames cross from the thread that decodes to the one that segments."""

import threading
from collections import deque

from qos.sources.base import Frame, SourceCounts

MAX_FRAMES = 16
MAX_BYTES = 16 << 20


class Handoff:
    """A bounded queue. When it is full the writer waits or, with `newest_only`, replaces what is there."""

    def __init__(self, counts: SourceCounts, newest_only: bool) -> None:
        self._counts = counts
        self._newest_only = newest_only
        self._frames: deque[Frame] = deque()
        self._changed = threading.Condition()
        self._closed = False
        self._ended = False
        self._error: Exception | None = None

    def put(self, frame: Frame) -> None:
        with self._changed:
            if self._closed:
                return
            if self._newest_only:
                self._counts.received += 1
                if self._frames:
                    self._counts.dropped += 1
                    if (gap_since := self._frames.pop().gap_since) is not None:
                        frame = frame._replace(gap_since=gap_since)
            self._frames.append(frame)
            self._changed.notify()
            while not self._newest_only and self._is_full():
                self._changed.wait()

    def end(self, error: Exception | None = None) -> None:
        """No more will be put. The reader gets the error after the frames that came before it."""
        with self._changed:
            self._ended, self._error = True, error
            self._changed.notify()

    def take(self, timeout: float) -> Frame | None:
        """The next frame, or None if none came in time. Raises EOFError after the last."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._frames or self._ended, timeout):
                return None
            if not self._frames:
                raise self._error or EOFError
            if not self._newest_only:
                self._counts.received += 1
            self._changed.notify()
            return self._frames.popleft()._replace(
                received=self._counts.received, dropped=self._counts.dropped
            )

    def close(self) -> None:
        """No more will be taken."""
        with self._changed:
            self._closed = True
            if self._newest_only:
                self._counts.dropped += len(self._frames)
            self._frames.clear()
            self._changed.notify()

    def _is_full(self) -> bool:
        return len(self._frames) >= MAX_FRAMES or sum(f.pixels.nbytes for f in self._frames) >= MAX_BYTES
