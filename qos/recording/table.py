"""Objects as CSV, a row for each object and frame."""

from typing import Any

from qos.recording.layout import Layout
from qos.recording.lines import Lines
from qos.result import Result
from qos.sink import Status

_HEADER = "frame,time,id,x,y,width,height,cx,cy,area\n"


class ObjectTable:
    held = 0  # a frame's rows are on disk when `write` returns

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._lines: Lines | None = None
        self.frames = 0

    @property
    def bytes_written(self) -> int:
        return self._lines.size if self._lines else 0

    def begin(self) -> None:
        """A run in which nothing moves leaves the header."""
        self._lines = Lines(self._layout.path)
        self._lines.waiting.append(_HEADER)
        self._lines.flush()

    def write(self, result: Result, status: Status) -> dict[str, Any]:
        assert self._lines
        frame = f"{result.number},{round(result.time, 6)}"
        rows = (
            f"{frame},{id},{x},{y},{width},{height},{cx:.2f},{cy:.2f},{area}\n"
            for id, (x, y, width, height), (cx, cy), area, *_ in result.objects
        )
        self._lines.waiting.append("".join(rows))
        self._lines.flush()
        self.frames += 1
        return {}

    def close(self) -> None:
        if self._lines:
            self._lines.close()
