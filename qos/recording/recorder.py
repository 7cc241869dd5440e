"""Recording on a thread of its own, behind a bounded queue."""

import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from qos.errors import QosError
from qos.pipeline.sink import Status
from qos.recording.disk import require_room
from qos.recording.layout import Layout
from qos.recording.recording import Recording
from qos.result import Event, Result
from qos.settings.output import OutputSettings
from qos.sources.base import Source, SourceCounts

# Short, so that little is in memory and Ctrl-C has little to flush. When it is full the runner waits:
# a file slows down, and a live source drops frames.
_QUEUE_LENGTH = 4


class Recorder:
    def __init__(
        self, output: OutputSettings, source: Source, source_path: str, before: SourceCounts
    ) -> None:
        """Raises at once if the recording could not be made. Its counts start from `before`."""
        start = datetime.now(UTC)
        self.masks = Layout.named(output.path, start) if output.path else None
        self.annotated = Layout.named(output.annotated, start) if output.annotated else None
        layouts = [layout for layout in (self.masks, self.annotated) if layout]
        self.name = " and ".join(str(layout.path) for layout in layouts)
        self._recording = Recording(self.masks, self.annotated, source, before)
        try:
            for layout in layouts:
                layout.check(output.overwrite, source_path)
                layout.folder.mkdir(parents=True, exist_ok=True)
                if not (output.overwrite and layout.files()):  # else room is about to be made
                    require_room(layout.folder, output.min_free_mb)
        except OSError as error:
            raise self._explained(error) from error
        self._jobs: queue.Queue[Callable[[], None] | None] = queue.Queue(_QUEUE_LENGTH)
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._work, name="recorder", daemon=True)

    @property
    def frames(self) -> int:
        return self._recording.frames

    def add(self, result: Result, status: Status, streak: int) -> None:
        self.check()
        self._put(partial(self._recording.add, result, status, streak))

    def note(self, changes: Mapping[str, Any]) -> None:
        self._put(partial(self._recording.note, changes))

    def check(self) -> None:
        """Raise what stopped the writing, if anything did."""
        if isinstance(self._error, OSError):
            raise self._explained(self._error) from self._error
        if self._error:
            raise self._error

    def close(self, ended_by: str, last_events: Sequence[Event] = ()) -> None:
        self._put(partial(self._recording.add_events, last_events))
        self._put(None)
        self._thread.join()
        self._attempt(partial(self._recording.close, "error" if self._error else ended_by))
        self.check()

    def _put(self, job: Callable[[], None] | None) -> None:
        if self._thread.ident is None:
            self._thread.start()
        self._jobs.put(job)

    def _work(self) -> None:
        while job := self._jobs.get():
            if self._error is None:  # after a failure, only keep the queue from blocking
                self._attempt(job)

    def _attempt(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._error = self._error or error

    def _explained(self, error: OSError) -> QosError:
        return QosError(f"Cannot record to {self.name}: {error.strerror or error}.")
