"""The report as two CSV files, for a spreadsheet."""

import codecs
import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from qos.archive.rows import ScannedFile
from qos.files import atomic_writer

FILES, EVENTS = "files.csv", "events.csv"
_FILE_COLUMNS = "file status seconds examined events motion_seconds peak_area error finding recorded"
_EVENT_COLUMNS = "file start end seconds clock peak_area strength thumbnail clips"


def write_tables(folder: Path, files: Sequence[ScannedFile]) -> None:
    _write(folder / FILES, _FILE_COLUMNS, map(_file_row, files))
    _write(folder / EVENTS, _EVENT_COLUMNS, (row for file in files for row in _event_rows(file)))


def _write(path: Path, columns: str, rows: Iterable[Sequence[Any]]) -> None:
    with atomic_writer(path) as file:
        # Excel needs the byte order mark to take it for UTF-8.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(file, "backslashreplace"))
        writer.writerow(columns.split())
        writer.writerows(rows)


def _file_row(file: ScannedFile) -> Sequence[Any]:
    peak_area = max((event.peak_area for event in file.events), default=0)
    found = len(file.events), round(file.motion_seconds, 3), peak_area
    return (
        _as_text(file.file),
        file.status,
        round(file.seconds, 3),
        round(file.examined, 3),
        *(found if file.events or not file.error else [None] * len(found)),  # a 0 would say that it is empty
        file.error,
        file.finding,
        _clock(file.recorded),
    )


def _event_rows(file: ScannedFile) -> Iterator[Sequence[Any]]:
    for start, end, clock, peak_area, strength, thumbnail, clips in file.events:
        times = (round(each, 3) for each in (start, end, end - start))
        yield (
            _as_text(file.file),
            *times,
            _clock(clock),
            peak_area,
            round(strength, 3),
            thumbnail,
            " ".join(clips),
        )


def _as_text(name: str) -> str:
    """The same path, in a form that no spreadsheet takes for a formula, a number or a date."""
    is_safe = name[0] in "/\\." or (name[0].isalnum() and Path(name).suffix[1:2].isalpha())
    return name if is_safe else f"./{name}"


def _clock(clock: datetime | None) -> str | None:
    return clock.isoformat(" ", "seconds") if clock else None
