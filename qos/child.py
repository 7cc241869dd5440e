"""A child process for whatever can block or crash. It pickles messages to its parent, who can kill it."""

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NoReturn

import psutil

from qos.errors import QosError


class ChildError(QosError):
    """It crashed or stalled. The message is the cause alone."""

    def __init__(self, status: int, has_stalled: bool) -> None:
        super().__init__("it does not answer" if has_stalled else f"the decoder crashed (status {status})")
        self.has_stalled = has_stalled


class Child:
    def __init__(self, module: str, halt: threading.Event, stdin: int, environment: dict[str, str]) -> None:
        """Run a module, until `close` or until soon after `halt` is set."""
        own = {
            # Python's imports ignore any other entry too.
            "PYTHONPATH": os.pathsep.join(entry for entry in sys.path if isinstance(entry, str)),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # the libraries' messages may hold a password
            env=environment | own,
            start_new_session=True,  # out of the terminal's reach
            pipesize=1 << 20,
        )
        self._halt, self._done = halt, threading.Event()
        self._deadline, self._has_stalled = math.inf, False
        self._watchdog = threading.Thread(target=self._watch, name="watchdog", daemon=True)
        self._watchdog.start()

    def send(self, message: Any) -> None:
        """To a child whose standard input is a pipe. If it is gone, `messages` tells why."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def expect(self, seconds: float) -> None:
        """Kill it unless its next message comes so soon. Without this call it has all the time it needs."""
        self._deadline = time.monotonic() + seconds

    def messages(self) -> Iterator[Any]:
        assert self._process.stdout
        while True:
            try:
                message = pickle.load(self._process.stdout)
            except EOFError, pickle.UnpicklingError:
                break
            self._deadline = math.inf
            yield message
        if (status := self._process.wait()) and not self._halt.is_set():
            raise ChildError(status, self._has_stalled)

    def close(self) -> None:
        self._done.set()
        self._watchdog.join()
        self._process.communicate()

    def _watch(self) -> None:
        while not (self._done.wait(0.05) or self._halt.is_set() or self._has_stalled):
            self._has_stalled = time.monotonic() > self._deadline
        self._process.kill()


def serve(messages: Iterable[Any]) -> NoReturn:
    """In the child: send each message that is not None, and exit."""
    threading.Thread(target=_end_with, args=(psutil.Process().parent(),), daemon=True).start()
    # A service manager or a Windows console signals every process. The parent must not see a crash first.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # libraries print to stdout too
        for message in messages:
            if message is not None:
                pickle.dump(message, output, pickle.HIGHEST_PROTOCOL)  # which does not copy the pixels
                output.flush()
    os._exit(0)


def _end_with(parent: psutil.Process | None) -> None:
    """A parent that is killed outright cannot end this process, which may be blocked for good."""
    while parent and parent.is_running() and parent.pid == os.getppid():
        time.sleep(0.5)
    os._exit(1)
