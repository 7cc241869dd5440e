"""Input that the worker decodes and that has an end: pipes, and files behind a URL."""

import math
import re
import subprocess
import threading
from contextlib import closing
from pathlib import Path

from qos.errors import QosError
from qos.settings.input import InputSettings
from qos.sources.decoded import DecodedSource
from qos.sources.job import Job
from qos.sources.reports import Properties, ReadError, Reports
from qos.sources.secrets import redact_source, with_password
from qos.sources.threaded import Frames
from qos.sources.worker_process import run_worker
from qos.tls import tls_context


class WorkerSource(DecodedSource):
    """One reading is one worker."""

    _advice = "Check the address, port and path, and that the server is up"  # where the cause is not known
    _is_webcam = False
    _stdin = subprocess.DEVNULL

    def __init__(
        self, name: str, target: str | int, settings: InputSettings, live: bool, stored: bool
    ) -> None:
        super().__init__(name, settings, live, stored)
        wishes = settings.model_dump(include=set(Job._fields) - {"live"})
        self._job = Job(target, self._is_webcam, live, **wishes)
        self._timeout = settings.timeout

    def _reports(self, halt: threading.Event) -> Reports:
        job = self._job._replace(keeps_packets=bool(self.taps))
        return run_worker(job, halt, self._timeout, self._stdin)

    def _cannot_open(self, error: ReadError | None) -> str:
        return f"cannot open {self.name}: {error}" if error else f"cannot open {self.name}. {self._advice}"


class FiniteSource(WorkerSource):
    def _read(self, halt: threading.Event) -> Frames:
        frame = None
        try:
            with closing(super()._read(halt)) as frames:
                for frame in frames:
                    yield frame
        except ReadError as error:
            lost = frame and f"lost {self.name} after frame {frame.number}: {error}"
            raise QosError(lost or self._cannot_open(error)) from None
        if frame is None and not halt.is_set():
            raise QosError(self._cannot_open(ReadError("it holds no frame that can be decoded")))

    def _opened(self, declared: Properties) -> None:
        super()._opened(declared)
        self.declared_frames = declared.frames


class RemoteFile(FiniteSource):
    """A URL that is not live. Only HTTP serves the same frames a second time."""

    def __init__(self, url: str, settings: InputSettings) -> None:
        stored = url.lower().startswith("http")
        super().__init__(redact_source(url), usable_url(url, settings), settings, live=False, stored=stored)


class Pipe(FiniteSource):
    """Standard input or a named pipe. It is read once, and may be silent for as long as it likes."""

    def __init__(self, path: str, settings: InputSettings) -> None:
        name = path
        self.files = [Path(path)]
        if inherited := re.fullmatch(r"-|/dev/stdin|(?:/dev|/proc/self)/fd/(\d+)", path):
            self._stdin, path = int(inherited[1] or 0), "pipe:0"
            self.files = [self._stdin]
            name = name if self._stdin else "standard input"
        super().__init__(name, path, settings, live=bool(settings.live), stored=False)
        self._timeout = math.inf

    def _cannot_open(self, error: ReadError | None) -> str:
        advice = "It must carry video in a format that needs no seeking, such as Matroska, MPEG-TS or Y4M"
        return f"{super()._cannot_open(error)}. {advice}"


def usable_url(url: str, settings: InputSettings) -> str:
    """The URL as FFmpeg needs it. Raises if the settings that go with it cannot be used."""
    if settings.ca_file:
        tls_context(settings.ca_file, "input.ca_file")
    scheme, rest = url.split("://", 1)
    return with_password(f"{scheme.lower()}://{rest}", settings.password_env)
