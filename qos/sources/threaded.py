"""What all sources share: reading ahead on a thread, looping, pacing, and reporting damage."""

import atexit
import logging
import threading
import time
from abc import abstractmethod
from collections.abc import Generator, Iterable
from contextlib import closing

from qos.errors import QosError, SettingsError
from qos.rates import ASSUMED_FPS
from qos.settings.input import InputSettings
from qos.sources.base import Frame, Source, SourceCounts
from qos.sources.handoff import Handoff
from qos.sources.span import within
from qos.yuv import image_of

log = logging.getLogger(__name__)

Frames = Generator[Frame]
_IDLE_TICK = 0.1
_RELEASE_TIMEOUT = 1.0
_MAX_WARNINGS = 5


class ThreadedSource(Source):
    """A subclass supplies `_read`: one pass over its input, which ends soon after `halt` is set."""

    def __init__(self, name: str, settings: InputSettings, live: bool, stored: bool) -> None:
        if live and not stored and (settings.start or settings.end):
            raise SettingsError(
                f"{name} is live, and --from and --to (input.start, input.end) are for files."
            )
        self.name = name
        self.live = live
        self.replayable = stored and not live
        self.fps = settings.fps
        self.counts = SourceCounts()
        self._settings = settings
        self._start = settings.start  # of the pass under way; `_read` may leave out what comes before
        self._stored = stored  # can be read again, and as fast as one likes
        self._warnings: set[str] = set()

    @abstractmethod
    def _read(self, halt: threading.Event) -> Frames: ...

    def frames(self, stop: threading.Event, loop: bool = False) -> Generator[Frame | None]:
        self.counts = SourceCounts()
        handoff, halt = Handoff(self.counts, newest_only=self.live), threading.Event()
        reader = threading.Thread(target=self._feed, args=(handoff, halt, loop), name="source", daemon=True)

        def release() -> None:
            halt.set()
            handoff.close()
            reader.join(_RELEASE_TIMEOUT)

        reader.start()
        # A thread that is still inside a decoder when Python shuts down aborts the process.
        atexit.register(release)
        try:
            while not stop.is_set():
                yield handoff.take(_IDLE_TICK)
        except EOFError:
            return
        finally:
            atexit.unregister(release)
            release()
            self.is_skimmed = False

    def _feed(self, handoff: Handoff, halt: threading.Event, loop: bool) -> None:
        try:
            with closing(self._played(halt, loop)) as frames:
                for frame in frames:
                    if self.converts_ahead and not self.is_skimmed:
                        image_of(frame.decoded)
                    handoff.put(frame)
        except Exception as error:
            handoff.end(error)
        else:
            handoff.end()

    def _played(self, halt: threading.Event, loop: bool) -> Frames:
        taps = self.taps  # those set later are for the next reading
        with closing(self._looped(halt) if loop and self._stored else self._once(halt)) as frames:
            for frame in paced(frames, halt) if self.live and self._stored else frames:
                for tap in taps:
                    tap(frame)
                yield frame
                if halt.is_set():
                    return

    def _once(self, halt: threading.Event) -> Frames:
        start, end = self._settings.start, self._settings.end
        self._start, self.sought = max(self.sought, start), 0.0
        is_whole = self._start == start
        with closing(self._read(halt)) as frames:
            has_frames = yield from within(frames, self._start, end)
        if is_whole and not (has_frames or halt.is_set()) and (start or end):
            raise QosError(f"{self.name} has no frame from {start:g} s {f'to {end:g} s' if end else 'on'}")

    def _looped(self, halt: threading.Event) -> Frames:
        number, start = 0, 0.0
        while not halt.is_set():
            latest = None
            with closing(self._once(halt)) as frames:
                for frame in frames:
                    latest = frame._replace(number=number + frame.number, time=start + frame.time, lap=start)
                    yield latest
            if latest:
                number, start = latest.number, latest.time + 1 / self._rate - self._settings.start
            elif self._start == self._settings.start:  # else a seek went past the end
                return

    @property
    def _rate(self) -> float:
        return self.fps or ASSUMED_FPS

    def _report_damage(self, message: str) -> None:
        self.counts.damaged += 1
        self._warn(message)

    def _warn(self, message: str) -> None:
        """Log each message once, though a file is read twice, and only the first few."""
        if message not in self._warnings and len(self._warnings) < _MAX_WARNINGS:
            self._warnings.add(message)
            last = len(self._warnings) == _MAX_WARNINGS
            log.warning("%s%s", message, " (further warnings about the source are left out)" if last else "")


def paced(frames: Iterable[Frame], halt: threading.Event) -> Frames:
    """The frames, each no sooner than its time."""
    origin = None
    for frame in frames:
        if origin is None:
            origin = time.monotonic() - frame.time
        if halt.wait(origin + frame.time - time.monotonic()):
            return
        yield frame._replace(captured=time.monotonic())
