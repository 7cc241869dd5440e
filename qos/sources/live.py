"""Webcams and network streams, which reconnect for as long as the run lasts."""

import logging
import sys
import threading
import time
from contextlib import closing

from qos.errors import QosError
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.remote import WorkerSource, usable_url
from qos.sources.reports import LoginError, Properties, ReadError
from qos.sources.secrets import redact_source
from qos.sources.threaded import Frames, paced

log = logging.getLogger(__name__)

_FIRST_DELAY, _LONGEST_DELAY = 0.25, 5.0
_STABLE_AFTER = 5.0  # a connection that lasted this long resets the back-off
# After each refusal in a row. Cameras lock an account after about five wrong logins in a few minutes.
LOGIN_DELAYS = (2.0, 10.0, 300.0, 600.0, 1800.0)
_CAMERA_PERMISSION = {
    "darwin": "that macOS allows the terminal to use it (System Settings > Privacy & Security > Camera; "
    "if macOS has just asked, allow it and start again)",
    "win32": "that Windows allows desktop apps to use it (Settings > Privacy & security > Camera)",
}


class LiveSource(WorkerSource):
    """Frames carry this machine's clock, because a stream's own starts anew with each connection."""

    def __init__(self, name: str, target: str | int, settings: InputSettings) -> None:
        super().__init__(name, target, settings, live=True, stored=False)

    def _read(self, halt: threading.Event) -> Frames:
        latest: Frame | None = None
        origin, delay, refusals = 0.0, _FIRST_DELAY, 0
        self.problem = "connecting"
        while True:
            connected_at, failure = None, None
            try:
                with closing(self._connection(halt)) as frames:
                    for frame in frames:
                        origin = origin if latest else frame.captured
                        latest = self._next_frame(latest, frame, origin, is_back=connected_at is None)
                        connected_at = connected_at or time.monotonic()
                        self.problem, refusals = None, 0
                        yield latest
            except ReadError as error:
                failure = error
            if halt.is_set():
                return
            if latest is None and not self._settings.wait:
                hint = "" if isinstance(failure, LoginError) else ". To keep trying, set input.wait=true"
                raise QosError(self._cannot_open(failure) + hint)
            if connected_at is not None:
                self.counts.outages += 1
                if time.monotonic() - connected_at > _STABLE_AFTER:
                    delay = _FIRST_DELAY
            pause, delay = delay, min(2 * delay, _LONGEST_DELAY)
            if isinstance(failure, LoginError):
                pause, refusals = LOGIN_DELAYS[refusals], min(refusals + 1, len(LOGIN_DELAYS) - 1)
            ending = "the stream ended" if connected_at else f"it does not open. {self._advice}"
            self._announce(str(failure or ending), pause)
            if halt.wait(pause):
                return

    def _connection(self, halt: threading.Event) -> Frames:
        return super()._read(halt)

    def _next_frame(self, latest: Frame | None, frame: Frame, origin: float, is_back: bool) -> Frame:
        if latest is None:
            return frame._replace(number=1, time=0.0)
        # A coarse clock can give two frames of a burst the same time.
        seconds = max(frame.captured - origin, latest.time + 1e-3)
        if is_back:
            log.info("%s is back after %.1f s", self.name, seconds - latest.time)
        return frame._replace(
            number=latest.number + 1, time=seconds, gap_since=latest.time if is_back else None
        )

    def _damaged(self, frames_read: int, at_end: bool) -> None:
        # Joining a stream between key frames always draws complaints, and its end is an outage.
        if frames_read and not at_end:
            self._report_damage(f"{self.name} has damaged frames")

    def _announce(self, cause: str, pause: float) -> None:
        """Log a cause once, however long it lasts."""
        when = f" in {pause / 60:.0f} minutes, so that the account is not locked" if pause >= 60 else ""
        problem = f"no picture: {cause}; trying again{when}"
        if problem != self.problem:
            log.warning("%s: %s", self.name, problem)
        self.problem = problem


class Stream(LiveSource):
    def __init__(self, url: str, settings: InputSettings) -> None:
        super().__init__(redact_source(url), usable_url(url, settings), settings)
        self._is_http = url.lower().startswith("http")
        self._comes_in_bursts = False

    def _opened(self, declared: Properties) -> None:
        super()._opened(declared)
        is_playlist = declared.format == "hls"
        self._comes_in_bursts = is_playlist or (self._is_http and bool(declared.frames))
        if self._comes_in_bursts and not is_playlist and self._settings.live is None:
            self._warn(f"{self.name} looks like a file: set input.live=false to get every frame, once")

    def _connection(self, halt: threading.Event) -> Frames:
        with closing(super()._connection(halt)) as frames:
            for first in frames:  # only now is it known what the server sends
                yield first
                yield from paced(frames, halt) if self._comes_in_bursts else frames


class Webcam(LiveSource):
    _is_webcam = True

    def __init__(self, device: int | str, settings: InputSettings) -> None:
        super().__init__(f"camera {device}" if isinstance(device, int) else device, device, settings)
        permission = _CAMERA_PERMISSION.get(sys.platform, "that you may use it (often the group `video`)")
        self._advice = f"Check that it is plugged in, that no other program is using it, and {permission}"

    def _opened(self, declared: Properties) -> None:
        super()._opened(declared)
        self.fps = declared.fps or self.fps
        for key in ("width", "height", "fps"):
            asked, given = getattr(self._settings, key), getattr(declared, key)
            if asked and given and abs(asked - given) > 0.5:
                self._warn(f"{self.name} does not offer input.{key} {asked:g}, and uses {given:g}")
        asked = (self._settings.format or "").upper().strip()
        if asked and declared.format and asked != declared.format.upper():
            self._warn(f"{self.name} does not offer input.format {asked}, and uses {declared.format}")
