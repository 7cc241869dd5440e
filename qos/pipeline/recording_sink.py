"""The recordings of a run, which a viewer can stop and start."""

import logging
import os
import threading
from collections.abc import Sequence

from qos.commands import Action, Notice
from qos.errors import QosError
from qos.pipeline.run import Run
from qos.recording.layout import START
from qos.recording.recorder import Recorder
from qos.result import Event, Result
from qos.settings.keys import differences
from qos.sink import Sink, Status
from qos.sources.base import SourceCounts

log = logging.getLogger(__name__)
DEFAULT_NAME = f"recording-{START}"
_READING_SECONDS = 15.0  # for a notice with a long path


class RecordingSink(Sink):
    def __init__(self, run: Run) -> None:
        self._run = run
        self._settings = run.segmenter.settings  # those of the latest result
        output = self._settings.output
        self._names = output.names
        self._recorder: Recorder | None = None
        self._counts = SourceCounts()  # up to the latest result
        self._lock = threading.RLock()  # a signal's thread may stop the recording
        self._finished: list[tuple[str, int]] = []  # each path, with its frames
        if self._names:
            self._start()
            log.info("Recording to %s", run.board.recording)
        else:
            self._names["path"] = DEFAULT_NAME

    def add(self, result: Result, status: Status) -> None:
        with self._lock:
            before, self._settings, self._counts = self._settings, status.settings, status.counts
            if self._recorder:
                if status.settings is not before:
                    self._recorder.note(differences(before, status.settings))
                self._recorder.add(result, status)

    def keeps(self, result: Result) -> bool:
        return self._recorder is not None

    def why_not_seek(self) -> str | None:
        return "Stop the recording first: its frames must stay in order." if self._recorder else None

    def idle(self, status: Status, preview: Result | None) -> None:
        if recorder := self._recorder:
            recorder.check()

    def obey(self, action: Action, unfinished: Sequence[Event]) -> None:
        board = self._run.board
        if action is not Action.RECORD:
            return
        if recorder := self._recorder:
            self.finish("stopped", unfinished)
            board.post(Notice(f"Stopped recording. {_written(recorder)}"), _READING_SECONDS)
            return
        try:
            self._start()
            board.errors.pop("viewer", None)
            board.post(Notice(f"Recording to {board.recording}"))
        except QosError as error:
            board.post(Notice(str(error), is_error=True))

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        with self._lock:
            recorder, self._recorder, self._run.board.recording = self._recorder, None, None
            if recorder is None:
                return
            try:
                recorder.close(ended_by, unfinished)
            finally:
                self._finished += ((str(path), count) for path, count in recorder.frames.items())

    def outputs(self) -> list[str]:
        return [path for path, count in self._finished if count]

    def summary(self) -> list[str]:
        return [f"Frames recorded to {path}: {count}" for path, count in self._finished]

    def _start(self) -> None:
        run = self._run
        output = run.segmenter.settings.output.model_copy(update=self._names)
        recorder = Recorder(output, run.source, run.protected, self._counts)
        # A later recording must not replace this one.
        for key, layout in recorder.layouts.items():
            if START not in self._names[key]:
                self._names[key] = layout.stamped_name()
        self._recorder, run.board.recording = recorder, recorder.name


def _written(recorder: Recorder) -> str:
    counts = {os.path.abspath(path): count for path, count in recorder.frames.items()}  # noqa: PTH100
    if not any(counts.values()):
        return f"No frame came meanwhile, so 0 frames were written to {' and '.join(counts)}"
    return "; ".join(f"{count} frame{'s' * (count != 1)} written to {path}" for path, count in counts.items())
