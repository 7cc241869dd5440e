"""Webcams and network streams, which reconnect for as long as the run lasts."""

import logging
import threading
import time
from contextlib import closing

import cv2

from qos.errors import QosError
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.capture import Properties
from qos.sources.remote import WorkerSource, url_job
from qos.sources.secrets import redact
from qos.sources.threaded import Frames, paced
from qos.sources.worker import Job

log = logging.getLogger(__name__)

_FIRST_DELAY, _LONGEST_DELAY = 0.25, 5.0
_STABLE_AFTER = 5.0  # a connection that lasted this long resets the back-off


class LiveSource(WorkerSource):
    """Frames carry this machine's clock, because a stream's own starts anew with each connection."""

    def __init__(self, name: str, job: Job, settings: InputSettings) -> None:
        super().__init__(name, job, settings, live=True, stored=False, timeout=settings.timeout)

    def _read(self, halt: threading.Event) -> Frames:
        latest: Frame | None = None
        origin, delay = 0.0, _FIRST_DELAY
        self.problem = "connecting"
        while True:
            connected_at = None
            with closing(self._connection(halt)) as frames:
                for frame in frames:
                    if latest is None:
                        origin = frame.captured
                        latest = Frame(frame.image, 1, 0.0, frame.captured)
                    else:
                        # A coarse clock can give two frames of a burst the same time.
                        seconds = max(frame.captured - origin, latest.time + 1e-3)
                        gap_since = latest.time if connected_at is None else None
                        latest = Frame(frame.image, latest.number + 1, seconds, frame.captured, gap_since)
                        if gap_since is not None:
                            log.info("%s is back after %.1f s", self.name, seconds - gap_since)
                    connected_at = connected_at or time.monotonic()
                    self.problem = None
                    yield latest
            if halt.is_set():
                return
            if latest is None and not self._settings.wait:
                raise QosError(f"{self._cannot_open()}. To keep trying, set input.wait=true")
            if connected_at is not None:
                self.counts.outages += 1
                if time.monotonic() - connected_at > _STABLE_AFTER:
                    delay = _FIRST_DELAY
            self._announce(self._cause or ("the stream ended" if connected_at else "it does not open"))
            if halt.wait(delay):
                return
            delay = min(2 * delay, _LONGEST_DELAY)

    def _connection(self, halt: threading.Event) -> Frames:
        return super()._read(halt)

    def _announce(self, cause: str) -> None:
        """Log a cause once, however long it lasts."""
        problem = f"no picture: {cause}; trying again"
        if problem != self.problem:
            log.warning("%s: %s", self.name, problem)
        self.problem = problem


class Stream(LiveSource):
    def __init__(self, url: str, settings: InputSettings) -> None:
        super().__init__(redact(url), url_job(url, settings, live=True), settings)
        self._is_http = url.lower().startswith("http")
        self._comes_in_bursts = ".m3u8" in url.lower()

    def _opened(self, declared: Properties) -> None:
        super()._opened(declared)
        if self._is_http and declared.frames and not self._comes_in_bursts:
            self._comes_in_bursts = True
            if self._settings.live is None:
                self._warn(f"{self.name} looks like a file: set input.live=false to get every frame, once")

    def _connection(self, halt: threading.Event) -> Frames:
        with closing(super()._connection(halt)) as frames:
            for first in frames:  # only now is it known what the server sends
                yield first
                yield from paced(frames, halt) if self._comes_in_bursts else frames


class Webcam(LiveSource):
    _advice = "Check that it is plugged in, that no other program is using it, and that you may use it"

    def __init__(self, device: int | str, settings: InputSettings) -> None:
        name = f"camera {device}" if isinstance(device, int) else device
        super().__init__(name, Job("camera", device, webcam_parameters(settings)), settings)

    def _opened(self, declared: Properties) -> None:
        super()._opened(declared)
        self.fps = declared.fps or self.fps
        for key in ("width", "height", "fps"):
            asked, given = getattr(self._settings, key), getattr(declared, key)
            if asked and given and abs(asked - given) > 0.5:
                self._warn(f"{self.name} does not offer input.{key} {asked:g}, and uses {given:g}")


def webcam_parameters(settings: InputSettings) -> tuple[tuple[int, float], ...]:
    """The format comes first, because it decides which sizes and rates there are."""
    code = (settings.format or "").upper().ljust(4)
    wishes = {
        cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*code) if settings.format else None,
        cv2.CAP_PROP_FRAME_WIDTH: settings.width,
        cv2.CAP_PROP_FRAME_HEIGHT: settings.height,
        cv2.CAP_PROP_FPS: settings.fps,
        cv2.CAP_PROP_CONVERT_RGB: 0 if code == "Y16 " else None,
    }
    return tuple((key, value) for key, value in wishes.items() if value is not None)
