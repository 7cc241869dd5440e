"""Input that the worker decodes and that has an end: pipes, and files behind a URL."""

import math
import re
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import cv2

from qos.errors import QosError
from qos.limits import check_size
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.capture import Properties
from qos.sources.secrets import redact, with_password
from qos.sources.threaded import Frames, ThreadedSource
from qos.sources.timeline import Timeline
from qos.sources.worker import Job
from qos.sources.worker_process import WorkerProcess


class WorkerSource(ThreadedSource):
    """One reading is one worker. Why it ended, if that is known, is left in `_cause`."""

    _advice = "Check the address, port and path, the user name and password, and that the server is up"
    _stdin = subprocess.DEVNULL

    def __init__(
        self, name: str, job: Job, settings: InputSettings, live: bool, stored: bool, timeout: float
    ) -> None:
        super().__init__(name, settings, live, stored)
        self._job = job
        self._timeout = timeout
        self._cause: str | None = None

    def _read(self, halt: threading.Event) -> Frames:
        with WorkerProcess(self._job, halt, self._timeout, self._stdin) as worker:
            if declared := worker.opened():
                self._opened(declared)
                timeline = Timeline(self._rate)
                for number, (image, header) in enumerate(worker.pictures(), 1):
                    # Joining a stream between key frames always draws complaints.
                    if worker.take_damage() and number > 1:
                        self._report_damage(f"{self.name} has damaged frames")
                    yield Frame(image, number, timeline.place(header.stamp), header.captured)
        if declared and worker.take_damage() and not self.live:
            self._report_damage(f"{self.name} is damaged or cut short")
        self._cause = "it does not answer" if worker.timed_out else worker.cause

    def _opened(self, declared: Properties) -> None:
        check_size(self.name, declared.width, declared.height)
        self.fps = self._settings.fps or declared.fps

    def _cannot_open(self) -> str:
        return f"cannot open {self.name}{f': {self._cause}' if self._cause else ''}. {self._advice}"


class FiniteSource(WorkerSource):
    def _read(self, halt: threading.Event) -> Frames:
        frame = None
        with closing(super()._read(halt)) as frames:
            for frame in frames:
                yield frame
        if halt.is_set():
            return
        if frame is None:
            raise QosError(self._cannot_open())
        if self._cause:
            raise QosError(f"lost {self.name} after frame {frame.number}: {self._cause}")

    def _opened(self, declared: Properties) -> None:
        super()._opened(declared)
        self.declared_frames = declared.frames


class RemoteFile(FiniteSource):
    """A URL or device that is not live. Only HTTP serves the same frames a second time."""

    def __init__(self, url: str, settings: InputSettings) -> None:
        job, stored = url_job(url, settings, live=False), url.lower().startswith("http")
        super().__init__(redact(url), job, settings, live=False, stored=stored, timeout=settings.timeout)


class Pipe(FiniteSource):
    """Standard input or a named pipe. It is read once, and may be silent for as long as it likes."""

    _advice = "It must carry video in a format that needs no seeking, such as Matroska, MPEG-TS or Y4M"

    def __init__(self, path: str, settings: InputSettings) -> None:
        name = path
        self.files = [Path(path)]
        if inherited := re.fullmatch(r"-|/dev/stdin|(?:/dev|/proc/self)/fd/(\d+)", path):
            self._stdin, path = int(inherited[1] or 0), "pipe:0"
            self.files = [self._stdin]
            name = name if self._stdin else "standard input"
        job = Job("video", path)
        super().__init__(name, job, settings, live=bool(settings.live), stored=False, timeout=math.inf)


def url_job(url: str, settings: InputSettings, live: bool) -> Job:
    scheme, rest = url.split("://", 1)
    parameters = ((cv2.CAP_PROP_N_THREADS, 2),) if live else ()  # each further thread holds a frame back
    return Job("video", with_password(f"{scheme.lower()}://{rest}", settings.password_env), parameters)
