"""The child process that does tasks, one after another. It loads the kernels once.

Each task is read from stdin. While the work goes on it keeps sending True, and at last the answer.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import cv2

from qos.archive.examining import Examination
from qos.archive.planning import plan
from qos.archive.tasks import Answer, Task, Trouble, failed
from qos.child import serve
from qos.errors import QosError
from qos.segmenter.segmenter import Segmenter

_BEAT_SECONDS = 0.5


def _work(task: Task) -> Iterator[bool | Answer]:
    if task.piece and not (segmenter := Segmenter(task.settings)).compiled:
        segmenter.prepare()  # before the first message, so that it does not count as hanging
    yield True
    os.close(os.open(task.path, os.O_RDONLY))  # FFmpeg would blame the contents
    if task.piece is None:
        yield Answer(plan(task.path))
        return
    examination, steps = Examination(task, task.piece), 0
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(examination.run)
        while wait([running], _BEAT_SECONDS).not_done:
            if steps < (steps := examination.sink.steps):
                yield True
    yield running.result()


def _messages() -> Iterator[bool | Answer]:
    with suppress(EOFError):
        while task := pickle.load(sys.stdin.buffer):
            try:
                yield from _work(task)
            except QosError as error:
                yield failed(task, Trouble(str(error), may_pass=False))
            except Exception as error:
                cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
                yield failed(task, Trouble(cause, may_pass=True))


if __name__ == "__main__":
    cv2.setNumThreads(0)  # there is a worker for each core
    serve(_messages())
