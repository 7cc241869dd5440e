"""libjpeg and libpng write a line to stderr for every file they dislike, and cannot be told not to."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

_CHATTER = re.compile(rb"libpng |Corrupt JPEG|Premature end of JPEG|Invalid SOS|Warning: unknown JFIF")
_LINES_SHOWN = 3


@contextmanager
def limited_chatter() -> Iterator[None]:
    """Let only their first few lines through. This takes over the process's stderr, so it is for commands."""
    original = sys.__stderr__
    if original is None or sys.stderr is not original:
        yield
        return
    real = os.dup(2)
    outlet, inlet = os.pipe()
    os.dup2(inlet, 2)
    os.close(inlet)
    relay = threading.Thread(target=_relay, args=(outlet, os.dup(real)), name="stderr", daemon=True)
    relay.start()
    # Python's own output goes around the pipe, so that a progress bar still finds its terminal.
    with os.fdopen(real, "w", 1, original.encoding, original.errors) as direct, redirect_stderr(direct):
        try:
            yield
        finally:
            os.dup2(real, 2)
            relay.join(0.2)  # a child process may still hold the pipe open


def _relay(outlet: int, real: int) -> None:
    seen = 0
    with os.fdopen(outlet, "rb") as lines, os.fdopen(real, "wb", 0) as stderr:
        for line in lines:
            is_chatter = bool(_CHATTER.match(line))
            seen += is_chatter
            if not is_chatter or seen <= _LINES_SHOWN:
                stderr.write(line)
