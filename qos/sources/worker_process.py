"""The parent's end of the worker: starts it, reads its frames and messages, and kills it when it stalls."""

import io
import json
import math
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, Self, cast

import numpy as np

from qos.sources.capture import Properties
from qos.sources.worker import JOB_VARIABLE, Header, Job

_EXTRA_TIME_TO_OPEN = 5.0
# The worker's messages may hold the password, so they are only matched, and never passed on.
_CAUSES = {
    rb"Unauthorized|Forbidden|HTTP error 40[13]": "the user name or password was refused",
    rb"Not Found|HTTP error 404": "the server has no such path",
    rb"Connection refused": "the connection was refused",
    rb"resolve hostname": "the host name is unknown",
    rb"No route to host|unreachable": "the host cannot be reached",
}
_DAMAGE = re.compile(
    rb"error while decoding|corrupt|RTP: missed|Invalid NAL|partial file|premature|EBML|exceeds containing"
    rb"|Could not find ref|overread",
    re.IGNORECASE,
)


class WorkerProcess:
    """A context manager. Once `halt` is set or `timeout` passes in silence, reads return as at the end."""

    def __init__(
        self, job: Job, halt: threading.Event, timeout: float = math.inf, stdin: int = subprocess.DEVNULL
    ) -> None:
        self.cause: str | None = None  # why it failed, if it said; final once the context is left
        self.timed_out = False
        self._halt = halt
        self._timeout = timeout
        self._deadline = math.inf
        self._saw_damage = False
        self._done = threading.Event()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "qos.sources.worker"],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_environment(job),
            start_new_session=True,  # out of Ctrl-C's reach
            pipesize=1 << 20,
        )
        self._output = cast(io.BufferedReader, self._process.stdout)
        self._threads = [threading.Thread(target=task, daemon=True) for task in (self._watch, self._listen)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        for thread in self._threads:
            thread.join()
        self._process.communicate()

    def opened(self) -> Properties | None:
        """Wait until the source is open. None if that failed."""
        self._message(math.inf)  # Python's start does not count against the camera
        message = self._message(self._timeout + _EXTRA_TIME_TO_OPEN)
        return message and Properties(*message)

    def pictures(self) -> Iterator[tuple[np.ndarray, Header]]:
        while message := self._message(self._timeout):
            header = Header(*message)
            image = np.empty(header.shape, header.dtype)
            if self._output.readinto(image.data) < image.nbytes:
                return
            self._saw_damage |= header.after_failure
            yield image, header

    def finish(self) -> None:
        """Wait for the worker to end by itself."""
        self._process.wait()

    def take_damage(self) -> bool:
        """Whether the decoder has met damage since the last call."""
        seen, self._saw_damage = self._saw_damage, False
        return seen

    def _message(self, timeout: float) -> Any:
        self._deadline = time.monotonic() + timeout
        line = self._output.readline()
        self._deadline = math.inf
        return json.loads(line) if line.endswith(b"\n") else None

    def _watch(self) -> None:
        while not (self._done.wait(0.05) or self._halt.is_set() or self.timed_out):
            self.timed_out = time.monotonic() > self._deadline
        self._process.kill()

    def _listen(self) -> None:
        for line in self._process.stderr or ():
            if _DAMAGE.search(line):
                self._saw_damage = True
            for pattern, cause in _CAUSES.items():
                if self.cause is None and re.search(pattern, line):
                    self.cause = cause


def _environment(job: Job) -> dict[str, str]:
    environment = os.environ | {
        JOB_VARIABLE: json.dumps(job),
        "PYTHONPATH": os.pathsep.join(sys.path),
        "PYTHONUNBUFFERED": "1",  # C's stdout too, where FFmpeg's messages go
        "OPENBLAS_NUM_THREADS": "1",
        "OPENCV_FFMPEG_LOGLEVEL": "24",  # warnings
    }
    options = environment.get("OPENCV_FFMPEG_CAPTURE_OPTIONS")
    if options and "rtsp_transport" not in options:
        # Any option at all makes OpenCV forget its preference for TCP.
        environment["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = f"{options}|rtsp_flags;prefer_tcp"
    return environment
