"""The sinks of a run: opened from its settings, and finished once. A new output is an entry in `_opened`."""

import threading
from collections.abc import Iterator, Sequence

from qos.pipeline.models import ModelSaver
from qos.pipeline.recording_sink import RecordingSink
from qos.pipeline.run import Run
from qos.result import Event
from qos.sink import Sink
lazy from qos.clips.sink import Clips
lazy from qos.notify.mqtt import Mqtt
lazy from qos.notify.webhook import Webhook


def _opened(run: Run) -> Iterator[Sink]:
    """In the order in which they finish. Each checks its settings now, and starts work with the run."""
    saver = ModelSaver(run)  # first, so that the recording keeps off the model's files
    yield RecordingSink(run)
    yield saver
    # Each is imported only by a run that uses it.
    if run.settings.clips.path:  # ahead of the notifiers, which may keep the end of a run waiting
        yield Clips(run.settings, run.source, run.protected)
    if run.settings.notify.webhook:
        yield Webhook(run.settings)
    if run.settings.notify.mqtt:
        yield Mqtt(run.settings)


class Sinks(list[Sink]):
    def __init__(self, run: Run) -> None:
        with run.claims:
            super().__init__(_opened(run))
            self._claims = run.claims.pop_all()
        self._finishing = threading.Lock()
        self._finished = False
        self._failure: Exception | None = None

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> bool:
        """False if it was already done. Every caller gets a failure, since any may be the one to exit."""
        with self._finishing:
            is_first, self._finished = not self._finished, True
            with self._claims:
                for sink in self if is_first else ():
                    try:
                        sink.finish("error" if self._failure else ended_by, unfinished)
                    except Exception as error:
                        self._failure = self._failure or error
            if self._failure:
                raise self._failure
        return is_first
