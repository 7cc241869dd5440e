"""Recording on a thread of its own, behind a bounded queue."""

import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from qos.errors import QosError
from qos.lock import InUseError, locked
from qos.protected import Protected
from qos.recording.disk import require_room
from qos.recording.layout import START, Layout
from qos.recording.recording import Recording
from qos.result import Event, Result
from qos.settings.output import OutputSettings
from qos.sink import Status
from qos.sources.base import Source, SourceCounts

# Short, so that little is in memory and Ctrl-C has little to flush. When it is full the runner waits:
# a file slows down, and a live source drops frames.
_QUEUE_LENGTH = 2


class Recorder:
    def __init__(
        self, output: OutputSettings, source: Source, protected: Protected, before: SourceCounts
    ) -> None:
        """Raises at once if the recording could not be made. Its counts start from `before`."""
        start = datetime.now(UTC)
        with ExitStack() as locks:
            self.layouts = {
                key: _claim(name, start, output, protected, locks) for key, name in output.names.items()
            }
            self._recording = Recording(self.layouts, source, before)
            self._locks = locks.pop_all()
        self.name = " and ".join(str(layout.path) for layout in self.layouts.values())
        self._jobs: queue.Queue[Callable[[], None] | None] = queue.Queue(_QUEUE_LENGTH)
        self._error: Exception | None = None
        self._thread = threading.Thread(target=self._work, name="recorder", daemon=True)

    @property
    def frames(self) -> dict[Path, int]:
        """How many are on disk, for each output."""
        return self._recording.frames

    def add(self, result: Result, status: Status) -> None:
        self._put(partial(self._add, result, status))
        self.check()

    def note(self, changes: Mapping[str, Any]) -> None:
        self._put(partial(self._recording.note, changes))

    def check(self) -> None:
        """Raise what stopped the writing, if anything did."""
        if isinstance(self._error, OSError):
            raise _explained(self.name, self._error) from self._error
        if self._error:
            raise self._error

    def close(self, ended_by: str, last_events: Sequence[Event] = ()) -> None:
        with self._locks:
            if self._thread.is_alive():
                self._jobs.put(None)
                self._thread.join()
            self._recording.add_events(last_events)
            self._attempt(partial(self._recording.close, "error" if self._error else ended_by))
        self.check()

    def _add(self, result: Result, status: Status) -> None:
        self._recording.add_events(result.events)  # there is room for these even after a failure
        if self._error is None:
            self._recording.add(result, status)

    def _put(self, job: Callable[[], None]) -> None:
        if self._thread.ident is None:
            self._thread.start()
        self._jobs.put(job)

    def _work(self) -> None:
        while job := self._jobs.get():
            self._attempt(job)

    def _attempt(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self._error = self._error or error


def _claim(
    name: str, start: datetime, output: OutputSettings, protected: Protected, locks: ExitStack
) -> Layout:
    """Check the place that a name stands for, and keep other runs out of it until `locks` is closed."""
    try:
        for layout in Layout.candidates(name, start):
            layout.check_place(protected)
            layout.folder.mkdir(parents=True, exist_ok=True)
            try:
                locks.enter_context(locked(layout.lock_name, layout.path))
                break
            except InUseError:
                if START not in name:
                    raise
        if not output.overwrite:
            layout.check_empty()
        if not layout.files():  # else room is about to be made
            require_room(layout.folder, output.min_free_mb)
    except OSError as error:
        raise _explained(name, error) from error
    return layout


def _explained(name: str, error: OSError) -> QosError:
    return QosError(f"Cannot record to {name}: {error.strerror or error}.")
