"""The report as a page that needs no server."""

import heapq
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import jinja2

from qos.archive.rows import ScannedFile
from qos.files import atomic_writer
from qos.result import NEARLY_ALL

PAGE = "index.html"
_MOST_CARDS = 1000


def write_page(folder: Path, files: Sequence[ScannedFile]) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    pages.filters |= {"timecode": _timecode, "uri": lambda name: Path(name).absolute().as_uri()}
    events = ((number, file, event) for number, file in enumerate(files, 1) for event in file.events)
    parts = pages.get_template("page.html").generate(
        files=files,
        findings=Counter(file.finding for file in files),
        event_count=sum(len(file.events) for file in files),
        strongest=heapq.nlargest(_MOST_CARDS, events, key=lambda each: each[2].strength),
        fully=NEARLY_ALL,
    )
    with atomic_writer(folder / PAGE) as file:
        file.writelines(part.encode(errors="backslashreplace") for part in parts)


def _timecode(seconds: float) -> str:
    return str(timedelta(seconds=int(seconds))).removeprefix("0:")
