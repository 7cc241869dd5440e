"""`qos-bgs scan`."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import click
lazy from rich import progress as bars
lazy from rich.console import Console

from qos.cli.interrupts import interrupts
from qos.cli.options import chosen_settings, settings_options
lazy from qos.archive.page import PAGE
lazy from qos.archive.rows import UNFINISHED, ScannedFile
lazy from qos.archive.scan import scan
lazy from qos.archive.schedule import Progress

log = logging.getLogger(__name__)
_LINE_SECONDS = 10.0  # between lines of progress, without a terminal
_LISTED_ERRORS = 5
_REPORT_SECONDS = 120.0  # that a stopped scan may take to write its report


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("-o", "--output", "folder", metavar="DIR", required=True, help="The report's folder.")
@settings_options
@click.option("--clips", is_flag=True, help="Also write a video of each event.")
@click.option("--objects", is_flag=True, help="Also write each file's objects as a table.")
@click.option("--masks", is_flag=True, help="Also write each file's masks as lossless video.")
@click.option("--jobs", type=int, metavar="N", help="Worker processes. Default: one for each core.")
@click.option(
    "--cluster", metavar="ADDRESS", help="Use this Dask scheduler's workers, such as tcp://host:8786."
)
def command(
    paths: tuple[str, ...],
    folder: str,
    config_path: Path | None,
    methods: tuple[str, ...],
    assignments: tuple[str, ...],
    jobs: int | None,
    cluster: str | None,
    **flags: bool,
) -> None:
    """Find the motion in many videos, and write files.csv, events.csv and index.html.

    PATH is a video, a folder with its subfolders, or a glob. After a stop, the same command carries on.
    """
    settings, stop = chosen_settings(config_path, methods, assignments), threading.Event()
    outputs: list[Any] = [name for name, is_wanted in flags.items() if is_wanted]

    def wrap_up() -> int:
        time.sleep(_REPORT_SECONDS)
        return 1

    interrupts.handle(stop.set, wrap_up)
    with _progress_shown() as show:
        files = scan(
            paths, folder, settings, outputs=outputs, jobs=jobs, cluster=cluster, on_progress=show, stop=stop
        )
    with suppress(OSError):  # the work is done, whether or not anyone still reads this
        click.echo("\n".join(_summary(files, folder)))


@contextmanager
def _progress_shown() -> Iterator[Callable[[Progress], None]]:
    console, began = Console(stderr=True), time.monotonic()
    bar = bars.Progress(
        bars.BarColumn(),
        "{task.description}",
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task, due = bar.add_task("Looking for videos", total=None), 0.0

    def show(progress: Progress) -> None:
        nonlocal due
        spent = time.monotonic() - began
        text = f"{progress.done} of {progress.files} files, {progress.share:.0%}"
        if progress.share:
            text += f", {timedelta(seconds=round(spent / progress.share - spent))} left"
        bar.update(task, total=1, completed=progress.share, description=text)
        if not console.is_terminal and progress.share and (spent >= due or progress.done == progress.files):
            log.info("%s", text)
            due = spent + _LINE_SECONDS

    with bar:
        yield show


def _summary(files: Sequence[ScannedFile], folder: str) -> Iterator[str]:
    findings, failed = Counter(file.finding for file in files), [file for file in files if file.error]
    damaged = [file for file in failed if file.error != UNFINISHED]
    yield (
        f"Files with motion: {findings['motion']} of {len(files)}. Empty: {findings['empty']}. "
        f"Events: {sum(len(file.events) for file in files)}."
    )
    if findings["unknown"]:
        yield f"Not fully examined, with nothing found: {findings['unknown']}."
    yield from (f"  {file.file!r}: {file.error}" for file in damaged[:_LISTED_ERRORS])
    if len(damaged) > _LISTED_ERRORS:
        yield f"  and {len(damaged) - _LISTED_ERRORS} more with an error"
    if len(failed) > len(damaged):
        yield f"Not finished: {len(failed) - len(damaged)}. The same command carries on."
    yield f"Report: {Path(folder, PAGE)}"
