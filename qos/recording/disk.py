"""Keeping a long recording from filling its disk."""

import logging
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from qos.errors import QosError

log = logging.getLogger(__name__)
# Early, for whoever watches the start; and again when real masks have set the rate.
_FORECAST_AFTER_SECONDS = (2.0, 600.0)
_RESERVE_BYTES = 1 << 16


def require_room(folder: Path, floor_mb: int) -> None:
    if shutil.disk_usage(folder).free / 1e6 < floor_mb:
        # Without the present figure, or each change of it would be logged as a new problem.
        raise QosError(
            f"The disk of {folder} is too full to record on: its free space is "
            f"below output.min_free_mb, which is {floor_mb}."
        )


def reserve_room(folder: Path) -> IO[bytes]:
    """A file that holds on to a little of the disk until it is closed, or the process dies."""
    file = tempfile.TemporaryFile(buffering=0, prefix=".", dir=folder)  # noqa: SIM115
    with suppress(OSError):  # the recording's own writes will tell
        file.write(os.urandom(_RESERVE_BYTES))  # zeros take no room on a disk that compresses
    return file


class Forecast:
    """Logs how fast a live recording uses its disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._due = list(_FORECAST_AFTER_SECONDS)

    def update(self, seconds: float, written: int) -> None:
        if self._due and seconds >= self._due[0] and written:
            del self._due[0]
            daily, free = written / seconds * 86_400, shutil.disk_usage(self._folder).free
            log.info(
                "Disk use so far comes to %.2f GB a day; the %.1f GB free would last %.1f days.",
                daily / 1e9,
                free / 1e9,
                free / daily,
            )
