"""What a run leaves on disk, its recordings and its model: claimed at the start, and finished once."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from qos.pipeline.models import ModelSaver
from qos.pipeline.outputs import Outputs
from qos.pipeline.summary import Summary
from qos.protected import Protected
from qos.result import Event
from qos.segmenter.segmenter import Segmenter
from qos.sources.base import Source


class Products:
    def __init__(
        self, segmenter: Segmenter, source: Source, settings_file: Path | None, summary: Summary
    ) -> None:
        protected = Protected(source, settings_file)
        with ExitStack() as locks:
            self.saver = ModelSaver(segmenter, protected, locks)
            self.outputs = Outputs(segmenter.settings, source, protected)
            self._locks = locks.pop_all()
        self._summary = summary
        self._finishing = threading.Lock()
        self._finished = False
        self._failure: Exception | None = None

    def finish(self, ended_by: str, last_events: Sequence[Event]) -> bool:
        """False if it was already done. Every caller gets a failure, since any may be the one to exit."""
        with self._finishing:
            is_first, self._finished = not self._finished, True
            if is_first:
                try:
                    with self._locks:
                        self._write(ended_by, last_events)
                except Exception as error:
                    self._failure = error
            if self._failure:
                raise self._failure
        return is_first

    def _write(self, ended_by: str, last_events: Sequence[Event]) -> None:
        summary = self._summary
        summary.add_events(last_events)
        try:
            self.outputs.stop(ended_by, last_events)
        except Exception:
            ended_by = "error"
            raise
        finally:
            summary.written += self.outputs.finished
            if path := self.saver.save_at_end(ended_by, summary.frames):
                summary.written.append(f"Model saved to {path}")
