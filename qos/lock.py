"""One run owns an output at a time."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import filelock  # slow to import, and only a run that writes needs it

from qos.errors import SettingsError


class InUseError(SettingsError):
    """Another run is writing there."""


@contextmanager
def locked(name: Path, output: Path) -> Iterator[None]:
    """Lock a hidden file beside `name`. The system drops the lock when the process dies, however it does."""
    path = name.absolute().with_name(f".{name.name}.lock")
    lock = filelock.FileLock(path, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InUseError(f"Another run is writing to {output}. Stop it, or choose another name.") from None
    try:
        yield
    finally:
        # While it is held, so that nobody else has locked it. Windows refuses, and there release removes it.
        with suppress(OSError):
            path.unlink()
        lock.release()
