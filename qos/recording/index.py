"""The text files of a recording. They are valid at every moment, and never ahead of the masks."""

import io
import json
import logging
from collections.abc import Iterable, Mapping
from typing import Any

from qos.files import overwrite, write_atomically
from qos.recording.disk import reserve_room
from qos.recording.layout import EVENTS, FRAMES, RUN, Layout
from qos.recording.lines import Lines
from qos.result import Event, Result

log = logging.getLogger(__name__)
_DIGITS = 6


class Index:
    def __init__(self, layout: Layout) -> None:
        self._run = layout.index(RUN)
        self._frames = Lines(layout.index(FRAMES))
        self._events = Lines(layout.index(EVENTS))
        self._reserve = reserve_room(layout.folder)

    @property
    def frames(self) -> int:
        return self._frames.count

    @property
    def bytes_written(self) -> int:
        return self._frames.size + self._events.size

    def add_frame(self, result: Result, stored: Mapping[str, Any]) -> None:
        """`stored` is what the store of masks says about this one. The line waits for `flush_frames`."""
        line = {
            "frame": result.number,
            "time": round(result.time, _DIGITS),
            "state": result.state,
            "examined": round(result.examined, _DIGITS),
            "foreground": round(result.foreground, 9),
            "boxes": result.boxes,
            **stored,
        }
        self._frames.waiting.append(json.dumps(line) + "\n")

    def flush_frames(self, held: int) -> None:
        """Write the waiting lines, except those of the last `held` masks, which are not on disk yet."""
        self._frames.flush(held)

    def add_events(self, events: Iterable[Event]) -> None:
        self._events.waiting += (json.dumps(event.as_dict()) + "\n" for event in events)
        self._events.flush()

    def describe_run(self, run: Mapping[str, Any]) -> None:
        data = json.dumps(run, indent=2).encode() + b"\n"
        # Windows refuses to replace a file that anything has open. While the run lasts, the next try will do.
        try:
            write_atomically(self._run, data)
        except OSError as error:
            if run["ended_by"]:
                self._describe_in_place(data)
            elif not isinstance(error, PermissionError):
                raise

    def _describe_in_place(self, data: bytes) -> None:
        """This needs no new room on a full disk either."""
        try:
            overwrite(self._run, io.BytesIO(data))
        except PermissionError:
            log.warning("%s is held by another program, and so lacks the final counts.", self._run)

    def release_reserve(self) -> None:
        """Make room for the last lines, should the disk be full."""
        self._reserve.close()

    def close(self) -> None:
        self._frames.close()
        self._events.close()
