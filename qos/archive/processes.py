"""Having tasks done by child processes, so that a decoder which crashes or hangs costs only its task."""

import os
import subprocess
import tempfile
import threading
from collections import deque
from pathlib import Path

from qos.archive.tasks import Answer, Task, Trouble, failed
from qos.child import Child, ChildError

_PATIENCE = 6  # times `input.timeout`, without a frame


class WorkerProcesses:
    """As many children as there are threads that call `do` at once."""

    def __init__(self) -> None:
        self._idle: deque[Child] = deque()
        self.halt = threading.Event()  # set it to kill them all

    def do(self, task: Task) -> Answer:
        if not task.outputs:
            return self._hand_over(task)
        with tempfile.TemporaryDirectory(prefix="qos-bgs-") as scratch:  # here, since the child may be killed
            return self._hand_over(task._replace(scratch=Path(scratch)))

    def _hand_over(self, task: Task) -> Answer:
        try:
            child = self._idle.pop()
        except IndexError:
            child = Child("qos.archive.worker", self.halt, subprocess.PIPE, dict(os.environ))
        child.send(task)
        cause = "the scan was stopped"
        try:
            for message in child.messages():
                if isinstance(message, Answer):
                    self._idle.append(child)
                    return message
                child.expect(_PATIENCE * task.settings.input.timeout)
        except ChildError as error:
            cause = "the decoder hung" if error.has_stalled else str(error)
        child.close()
        return failed(task, Trouble(cause, may_pass=True))

    def dismiss_idle(self) -> None:
        idle, self._idle = self._idle, deque()
        for child in idle:
            child.close()
