"""What the command writes to stderr: the log, and one message for a failure. Never a password."""

import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress

import click

from qos.errors import QosError
from qos.extras import opencv_conflict, opencv_cure
lazy from qos.sources.secrets import redact

log = logging.getLogger("qos")
_DESKTOP_LIBRARIES = ("libGL", "libglib", "libgthread", "libxcb")


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = f"{record.levelname.capitalize()}: " if record.levelno >= logging.WARNING else ""
        # sys.stderr is looked up each time, because a progress bar replaces it. A closed one ends no run.
        with suppress(OSError):
            print(label + redact(record.getMessage()), file=sys.stderr, flush=True)


@contextmanager
def log_to_stderr() -> Iterator[None]:
    handler = _StderrHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with _native_libraries_muted():
            yield
    finally:
        log.removeHandler(handler)


@contextmanager
def _native_libraries_muted() -> Iterator[None]:
    """libjpeg, libpng and OpenCV write a line to descriptor 2 for every file they dislike."""
    original = sys.__stderr__
    if original is None or sys.stderr is not original or os.environ.get("QOS_DEBUG"):
        yield
        return
    real = os.fdopen(os.dup(2), "w", 1, original.encoding, original.errors)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    os.close(nowhere)
    try:
        with redirect_stderr(real):
            yield
    finally:
        os.dup2(real.fileno(), 2)
        with suppress(OSError):  # its reader may have gone
            real.close()


def report(error: Exception, with_traceback: bool = False) -> int:
    """Log a failure and return the exit status that it calls for."""
    if with_traceback:
        log.info("%s", "".join(traceback.format_exception(error)))
    log.error("%s", _explain(error))
    if isinstance(error, QosError):
        return error.exit_status
    return error.exit_code if isinstance(error, click.ClickException) else 1


def _explain(error: Exception) -> str:
    match error:
        case click.UsageError(ctx=click.Context(command_path=command)):
            return f"{error.format_message()} See `{command} --help`."
        case click.ClickException():
            return error.format_message()
        case QosError() | OSError():
            return str(error)
        case MemoryError():
            return "Out of memory. A smaller `scale` needs less, such as --set scale=0.5."
        case ImportError() if any(library in str(error) for library in _DESKTOP_LIBRARIES):
            return (
                f"OpenCV cannot be loaded ({error}). Install its libraries: "
                "sudo apt-get install libgl1 libglib2.0-0\n"
                "Or, to do without the window: "
                "pip uninstall -y opencv-python && pip install opencv-python-headless"
            )
        case ImportError() | AttributeError() if "cv2" in str(error):
            # Uninstalling either of two wheels takes the files of both.
            cure = opencv_conflict() or f"Install it again: {opencv_cure()}"
            return f"OpenCV is incomplete or too old ({error}). {cure}"
    return f"Unexpected {type(error).__name__}: {error} (QOS_DEBUG=1 shows where)"
