"""The child process that decodes whatever can block: cameras, streams and pipes.

OpenCV cannot be interrupted inside an open or a read, and says why one failed only on stderr. A process can
be killed at any moment, and its stderr can be read and kept from the user's log.

It writes lines of JSON to stdout: null once it runs, the `Properties` once the source is open, and then a
`Header` for each frame, followed by the pixels.
"""

import json
import os
import signal
import sys
import threading
import time
from typing import BinaryIO, Literal, NamedTuple

import cv2
import psutil

from qos.sources.capture import decode, open_video, properties

JOB_VARIABLE = "QOS_WORKER_JOB"  # other users can read a command line, but not an environment
_NO_TIMEOUTS = {cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: 0, cv2.CAP_PROP_READ_TIMEOUT_MSEC: 0}  # the parent keeps time


class Job(NamedTuple):
    kind: Literal["video", "camera", "check"]  # `check` goes through a file's packets without decoding
    target: str | int
    parameters: tuple[tuple[int, int | float], ...] = ()  # OpenCV properties, set in this order


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: str
    stamp: float
    captured: float
    after_failure: bool


def _open(job: Job) -> cv2.VideoCapture | None:
    if job.kind != "camera":
        parameters = _NO_TIMEOUTS | {key: int(value) for key, value in job.parameters}
        return open_video(os.fsencode(str(job.target)), parameters)
    camera = cv2.VideoCapture(job.target, cv2.CAP_V4L2 if sys.platform == "linux" else cv2.CAP_ANY)
    for key, value in job.parameters:
        camera.set(key, value)
    return camera if camera.isOpened() else None


def _work(job: Job, output: BinaryIO) -> None:
    def send(message: tuple | None, pixels: bytes | memoryview = b"") -> None:
        output.write(json.dumps(message).encode() + b"\n")
        output.write(pixels)
        output.flush()

    send(None)
    capture = _open(job)
    if capture is None:
        return
    send(properties(capture))
    if job.kind == "check":
        capture.set(cv2.CAP_PROP_FORMAT, -1)
        while capture.grab():
            pass
        return
    for image, stamp, after_failure in decode(capture):
        send(Header(image.shape, image.dtype.name, stamp, time.monotonic(), after_failure), image.data)


def _end_with(parent: psutil.Process | None) -> None:
    """A parent that is killed outright cannot end this process, which may be blocked for good."""
    while parent and parent.is_running() and parent.pid == os.getppid():
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    threading.Thread(target=_end_with, args=(psutil.Process().parent(),), daemon=True).start()
    # A service manager signals every process. The parent ends this one, and must not see an outage first.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # OpenCV prints FFmpeg's messages to stdout
        _work(Job(*json.loads(os.environ[JOB_VARIABLE])), output)


if __name__ == "__main__":
    main()
