"""Writing a file so that readers, and a crash, see the old content or the new and never a part."""

import errno
import io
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
    A file that is mounted into a container cannot be replaced, so it is overwritten at the end.
    """
    target = Path(path)
    if target.is_symlink():
        target = Path(os.path.realpath(target))
    if target.exists() and not target.is_file():  # or root would replace /dev/null
        raise OSError(errno.EINVAL, "it is not a regular file", str(target))
    hidden = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    if target.exists() and not os.access(target.parent, os.W_OK):
        yield (content := io.BytesIO())
        overwrite(target, content)
        return
    try:
        with hidden.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, hidden)
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        try:
            hidden.replace(target)
            return
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
        with hidden.open("rb") as whole:
            overwrite(target, whole)
        hidden.unlink()
    except BaseException:
        with suppress(OSError):
            hidden.unlink()
        raise


def write_atomically(path: str | os.PathLike[str], data: bytes, *, sync: bool = False) -> None:
    with atomic_writer(path, sync=sync) as file:
        file.write(data)


def overwrite(path: Path, content: BinaryIO) -> None:
    """Write into the file itself. It grows first, so that a full disk leaves it as it was."""
    size = path.stat().st_size if path.exists() else 0
    content.seek(size)
    try:
        with path.open("ab") as file:
            shutil.copyfileobj(content, file)
    except OSError:
        os.truncate(path, size)
        raise
    content.seek(0)
    with path.open("r+b") as file:
        shutil.copyfileobj(content, file)
        file.truncate()
        os.fsync(file.fileno())
