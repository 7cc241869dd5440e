"""Writing a file so that readers, and a crash, see the old content or the new and never a part."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def atomic_writer(path: str | os.PathLike[str], *, sync: bool = False) -> Iterator[BinaryIO]:
    """Write under a hidden name and rename on success. A symlink is followed and permissions are kept.

    `sync` waits for the disk, so that a power cut cannot leave an empty file in place of the old one.
    """
    target = Path(path)
    if target.is_symlink():
        target = Path(os.path.realpath(target))
    hidden = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        with hidden.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, hidden)
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        hidden.replace(target)
    except BaseException:
        with suppress(OSError):
            hidden.unlink()
        raise


def write_atomically(path: str | os.PathLike[str], data: bytes, *, sync: bool = False) -> None:
    with atomic_writer(path, sync=sync) as file:
        file.write(data)
