"""The text files of a recording. They are valid at every moment, and never ahead of the masks."""

import json
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qos.files import write_atomically
from qos.recording.layout import EVENTS, FRAMES, RUN, Layout
from qos.result import Event, Result

_DIGITS = 6


class _Lines:
    """A JSON Lines file that grows by whole lines."""

    def __init__(self, path: Path) -> None:
        # Exclusive, so that two runs cannot share a recording.
        self._file = path.open("xb", buffering=0)
        self.size = 0

    def append(self, record: Mapping[str, Any]) -> None:
        line = json.dumps(record).encode() + b"\n"
        try:
            written = 0
            while written < len(line):  # a full disk takes a part, and says why at the next attempt
                written += self._file.write(line[written:])
        except OSError:
            self._file.truncate(self.size)
            self._file.seek(self.size)
            raise
        self.size += len(line)

    def close(self) -> None:
        self._file.close()


class Index:
    def __init__(self, layout: Layout) -> None:
        self._run = layout.index(RUN)
        self._frames = _Lines(layout.index(FRAMES))
        self._events = _Lines(layout.index(EVENTS))
        self._waiting: deque[dict[str, Any]] = deque()
        self.frames = 0

    @property
    def bytes_written(self) -> int:
        return self._frames.size + self._events.size

    def add_frame(self, result: Result, file: str) -> None:
        """The line waits for `flush`."""
        self._waiting.append(
            {
                "frame": result.number,
                "time": round(result.time, _DIGITS),
                "state": result.state,
                "foreground": round(result.foreground, 9),
                "boxes": result.boxes,
                "file": file,
            }
        )

    def flush(self, held: int) -> None:
        """Write the waiting lines, except those of the last `held` masks, which are not on disk yet."""
        while len(self._waiting) > held:
            self._frames.append(self._waiting.popleft())
            self.frames += 1

    def add_event(self, event: Event) -> None:
        start, end = round(event.start, _DIGITS), round(event.end, _DIGITS)
        self._events.append({"kind": event.kind, "start": start, "end": end})

    def describe_run(self, run: Mapping[str, Any]) -> None:
        write_atomically(self._run, json.dumps(run, indent=2).encode() + b"\n")

    def close(self) -> None:
        self._frames.close()
        self._events.close()
