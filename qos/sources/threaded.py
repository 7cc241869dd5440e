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

log = logging.getLogger(__name__)

Frames = Generator[Frame, None, None]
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
        self._stored = stored  # can be read again, and as fast as one likes
        self._warnings: set[str] = set()

    @abstractmethod
    def _read(self, halt: threading.Event) -> Frames: ...

    def frames(self, stop: threading.Event, loop: bool = False) -> Generator[Frame | None, None, None]:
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
        taps = self.taps  # those set later are for the next reading
        try:
            with closing(self._looped(halt) if loop and self._stored else self._once(halt)) as frames:
                for frame in paced(frames, halt) if self.live and self._stored else frames:
                    for tap in taps:
                        tap(frame)
                    handoff.put(frame)
                    if halt.is_set():
                        break
        except Exception as error:
            handoff.end(error)
        else:
            handoff.end()

    def _once(self, halt: threading.Event) -> Frames:
        with closing(self._read(halt)) as frames:
            has_frames = yield from within(frames, self._settings.start, self._settings.end)
        if not (has_frames or halt.is_set()) and (self._settings.start or self._settings.end):
            until = f"to {self._settings.end:g} s" if self._settings.end else "on"
            raise QosError(f"{self.name} has no frame from {self._settings.start:g} s {until}")

    def _looped(self, halt: threading.Event) -> Frames:
        number, start = 0, 0.0
        while not halt.is_set():
            latest = None
            with closing(self._once(halt)) as frames:
                for frame in frames:
                    latest = frame._replace(number=number + frame.number, time=start + frame.time)
                    yield latest
            if latest is None:
                return
            number, start = latest.number, latest.time + 1 / self._rate - self._settings.start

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
