"""Ctrl-C, SIGTERM and a closed terminal end the command promptly, whatever its threads are doing.

Python runs signal handlers on the main thread, between bytecodes, so one would wait for LLVM or a blocked
read. A thread that listens on the interpreter's wake-up socket does not.
"""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_STOPS = (signal.SIGINT, signal.SIGTERM)
_HANGUP = signal.Signals["SIGBREAK" if sys.platform == "win32" else "SIGHUP"]
_GRACE_SECONDS = 1.2
_INSISTING_AFTER_SECONDS = 2.0  # launchers often pass one signal on twice
_SHOW_CURSOR = "\x1b[?25h"


def exit_at_once(status: int) -> NoReturn:
    with suppress(OSError):
        if sys.__stderr__ and sys.__stderr__.isatty():
            sys.__stderr__.write(_SHOW_CURSOR)  # a progress bar may have hidden it
        sys.stderr.flush()
        sys.stdout.flush()
    os._exit(status)


class Interrupts:
    def __init__(self) -> None:
        self._handlers: tuple[Callable[[], None], Callable[[], int]] | None = None

    def handle(self, stop: Callable[[], None], wrap_up: Callable[[], int]) -> None:
        """From now on a signal calls `stop` instead of exiting.

        If the process is still there after a grace period, it exits with the status from `wrap_up`.
        """
        self._handlers = stop, wrap_up

    @contextmanager
    def watched(self) -> Iterator[None]:
        receiver, sender = socket.socketpair()
        sender.setblocking(False)
        earlier_socket = signal.set_wakeup_fd(sender.fileno())
        hangups = () if signal.getsignal(_HANGUP) == signal.SIG_IGN else (_HANGUP,)  # nohup ignores it
        earlier = {number: signal.signal(number, lambda *_: None) for number in (*_STOPS, *hangups)}
        listener = threading.Thread(target=self._listen, args=(receiver,), name="signals", daemon=True)
        listener.start()
        try:
            yield
        finally:
            signal.set_wakeup_fd(earlier_socket)
            sender.close()
            listener.join()
            receiver.close()
            self._handlers = None
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _listen(self, receiver: socket.socket) -> None:
        deadline, first = None, 0.0
        while numbers := receiver.recv(1):
            if numbers[0] not in (*_STOPS, _HANGUP):
                continue
            if self._handlers is None:
                exit_at_once(0)
            if deadline is None:
                stop, wrap_up = self._handlers
                stop()
                first = time.monotonic()
                deadline = threading.Timer(_GRACE_SECONDS, lambda end: exit_at_once(end()), [wrap_up])
                deadline.start()
            elif numbers[0] in _STOPS and time.monotonic() - first > _INSISTING_AFTER_SECONDS:
                exit_at_once(1)
        if deadline:
            deadline.cancel()


interrupts = Interrupts()
