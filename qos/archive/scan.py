"""A scan from start to end: its settings, its folder and its report."""

import hashlib
import logging
import os
import sqlite3
import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from qos.archive import journal
from qos.archive.discovery import find_videos
from qos.archive.page import PAGE, write_page
from qos.archive.pools import ClusterPool, LocalPool
from qos.archive.rows import ScannedFile, scanned
from qos.archive.schedule import Progress, Schedule, Video
from qos.archive.tables import EVENTS, FILES, write_tables
from qos.archive.tasks import OUTPUTS, Output
from qos.errors import QosError, SettingsError
from qos.lock import locked
from qos.settings.keys import differences
from qos.settings.load import with_changes
from qos.settings.schema import Settings

log = logging.getLogger(__name__)
Name = str | os.PathLike[str]
MAX_JOBS = 256
_USED = (
    *("method", "freeze", "scale", "seed", "warmup.", "scene.", "regions.", "boxes.", "motion."),
    *("input.fps", "input.range", "input.timeout", "clips.before", "clips.after"),
    *("output.only_motion", "output.min_free_mb"),
)
# Of the others, these are worth a word if they are set.
_FOR_RUN = ("output.", "clips.", "notify.", "model.", "input.start", "input.end")


def scan(
    paths: Name | Iterable[Name],
    folder: Name,
    settings: Settings | None = None,
    *,
    outputs: Iterable[Output] = (),
    jobs: int | None = None,
    cluster: str | None = None,
    on_progress: Callable[[Progress], object] = lambda progress: None,
    stop: threading.Event | None = None,
    **yaml_keys: Any,
) -> list[ScannedFile]:
    """Find the motion in files, folders and globs of videos, write a report to `folder`, and give its rows.

    What an earlier scan into that folder has finished is not done again. `outputs` are any of "clips",
    "objects" and "masks". The work is done by `jobs` processes, by default one a core, or on the Dask
    scheduler whose address is `cluster`. Keywords are the YAML keys, and outrank `settings`.
    However the scan ends, also once `stop` is set, the report has what was done.
    """
    settings, wanted = _for_scanning(with_changes(settings, yaml_keys)), _checked(outputs, jobs, cluster)
    folder = Path(os.path.expanduser(folder))  # noqa: PTH111 - Path's raises for an unknown user
    names = find_videos([paths] if isinstance(paths, str | os.PathLike) else paths, folder / journal.FOUND)
    try:
        with ExitStack() as held:
            _claim(folder, held)
            done = held.enter_context(closing(journal.Journal(folder)))
            videos = _stamped(names, settings)
            schedule = Schedule(videos, done, settings, wanted)
            if finished := len(videos) - schedule.progress.files:
                log.info("%d of %d files were finished before.", finished, len(videos))
            pool = ClusterPool(cluster) if cluster else LocalPool(jobs)
            try:
                with closing(pool):
                    schedule.run(pool, stop or threading.Event(), on_progress)
            finally:
                files = _report(videos, done, folder, settings)
    except sqlite3.Error as error:
        raise QosError(f"Cannot use {folder / journal.NAME}: {error}.") from error
    except OSError as error:
        raise QosError(f"Cannot write to {folder}: {error.strerror or error}.") from error
    return files


def _for_scanning(settings: Settings) -> Settings:
    """Only what bears on the findings, so that no secret travels and no other change means scanning again."""
    changes, used = differences(Settings(), settings), (*_USED, f"{settings.method}.")
    if unused := [key for key in changes if key.startswith(_FOR_RUN) and not key.startswith(used)]:
        log.info("A scan does not use %s.", ", ".join(unused))
    return with_changes(
        None, {key: each for key, each in changes.items() if key.startswith(used)} | {"threads": 1}
    )


def _checked(outputs: Iterable[Output], jobs: int | None, cluster: str | None) -> frozenset[Output]:
    wanted: frozenset[Any] = frozenset([outputs] if isinstance(outputs, str) else outputs)
    if not wanted <= set(OUTPUTS):
        raise SettingsError(f"outputs must be among {', '.join(OUTPUTS)}.")
    if jobs is not None and cluster:
        raise SettingsError("A cluster has its own workers, so give either jobs or a cluster.")
    if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= MAX_JOBS):
        raise SettingsError(f"jobs must be a number from 1 to {MAX_JOBS}.")
    return wanted


def _claim(folder: Path, held: ExitStack) -> None:
    if folder.exists() and not folder.is_dir():
        raise SettingsError(f"{folder} is a file, but a scan's output must be a folder.")
    if not (folder / journal.NAME).exists():
        for name in (FILES, EVENTS, PAGE, journal.FOUND):
            if os.path.lexists(folder / name):
                raise SettingsError(
                    f"{folder / name} is there, and is not from a scan. Choose another folder."
                )
    folder.mkdir(parents=True, exist_ok=True)
    held.enter_context(locked(folder / journal.NAME, folder))


def _stamped(names: list[str], settings: Settings) -> list[Video]:
    timeless = with_changes(settings, {"input.timeout": 1}).model_dump_json()
    rules, videos = hashlib.sha256(f"{version('qos-bgs')} {timeless}".encode()).hexdigest()[:16], []
    for name in names:
        path = os.path.realpath(name)
        try:
            status = os.stat(path)  # noqa: PTH116
            videos.append(Video(name, path, status.st_size, f"{rules} {status.st_size} {status.st_mtime_ns}"))
        except OSError:  # its worker will say why
            videos.append(Video(name, path, 0, rules))
    return videos


def _report(
    videos: list[Video], done: journal.Journal, folder: Path, settings: Settings
) -> list[ScannedFile]:
    files = [
        scanned(name, done.read(path, stamp), journal.folder_of(path), settings.motion.quiet_seconds)
        for name, path, _, stamp in videos
    ]
    write_tables(folder, files)
    write_page(folder, files)
    return files
