"""The recordings of a run, which a viewer can stop and start."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from qos.protected import Protected
from qos.recording.layout import START
from qos.recording.recorder import Recorder
from qos.result import Event, Result
from qos.settings.output import OutputSettings
from qos.settings.schema import Settings
from qos.sink import Status
from qos.sources.base import Source, SourceCounts

DEFAULT_NAME = f"recording-{START}"


class Outputs:
    def __init__(self, settings: Settings, source: Source, protected: Protected) -> None:
        self._source, self._protected = source, protected
        output = settings.output
        self._names = {"path": output.path, "annotated": output.annotated}
        self._recorder: Recorder | None = None
        self._counts = SourceCounts()  # up to the latest result
        self._lock = threading.RLock()  # a signal's thread may stop the recording
        self.finished: list[str] = []  # a line for each, for the summary
        if output.path or output.annotated:
            self.start(output)
        else:
            self._names["path"] = DEFAULT_NAME

    @property
    def name(self) -> str | None:
        recorder = self._recorder
        return recorder.name if recorder else None

    def start(self, output: OutputSettings) -> None:
        recorder = Recorder(
            output.model_copy(update=self._names), self._source, self._protected, self._counts
        )
        # A later recording must not replace this one.
        for key, layout in (("path", recorder.masks), ("annotated", recorder.annotated)):
            if layout and START not in str(self._names[key]):
                self._names[key] = layout.stamped_name()
        self._recorder = recorder

    def add(self, result: Result, status: Status) -> None:
        with self._lock:
            self._counts = status.counts
            if self._recorder:
                self._recorder.add(result, status)

    def note(self, changes: Mapping[str, Any]) -> None:
        with self._lock:
            if self._recorder:
                self._recorder.note(changes)

    def check(self) -> None:
        if recorder := self._recorder:
            recorder.check()

    def stop(self, ended_by: str, last_events: Sequence[Event]) -> None:
        with self._lock:
            recorder, self._recorder = self._recorder, None
            if recorder is None:
                return
            try:
                recorder.close(ended_by, last_events)
            finally:
                self.finished += (f"Frames recorded to {path}: {n}" for path, n in recorder.frames.items())
