"""The sink that makes a clip and a snapshot of each motion event."""

import queue
import threading
from collections.abc import Sequence

from qos.clips.cutter import Cutter
from qos.clips.encoder import Encoder
from qos.clips.folder import ClipFolder
from qos.clips.writer import ClipWriter
from qos.event_sink import EventSink, Phase
from qos.protected import Protected
from qos.result import Event, Result
from qos.settings.schema import Settings
from qos.sink import Status
from qos.sources.base import Frame, Source

_FRAMES_TO_ENCODE = 8  # that may wait


class Clips(EventSink):
    """It taps the source, so a clip also has the frames that the segmenter drops."""

    def __init__(self, settings: Settings, source: Source, protected: Protected) -> None:
        self._settings, self._source = settings, source
        self._writer = ClipWriter(settings, ClipFolder(settings.clips, protected), self.report)
        self._cutter = Cutter(self._writer, settings.clips.before)
        self._unencoded: queue.Queue[Frame | None] = queue.Queue(_FRAMES_TO_ENCODE)
        self._encoding = threading.Thread(target=self._encode, name="clip encoder", daemon=True)
        self._events = 0
        self._is_finished = False
        self.tap = self._take

    def add(self, result: Result, status: Status) -> None:
        self._cutter.now = result.time
        super().add(result, status)
        if self.ongoing:
            self._cutter.extend(self.ongoing.id, self.ongoing.end + self._settings.clips.after)

    def announce(self, phase: Phase, event: Event, best: Result | None) -> None:
        if best is None:
            return
        self._writer.add_snapshot(event.id, best)  # at the start too, in case of a crash
        if phase == "start":
            self._events += 1
            self._cutter.begin(event.id, event.start)
        else:
            self._cutter.extend(event.id, event.end + self._settings.clips.after, is_final=True)

    def keeps(self, result: Result) -> bool:
        return self._encoding.is_alive() or super().keeps(result)

    def why_not_seek(self) -> str:
        return "Clips are being written, so the file must play in order. Run without clips.path to seek."

    def idle(self, status: Status, preview: Result | None) -> None:
        super().idle(status, preview)
        if self._source.problem and not status.connected:
            self._cutter.cut()

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        self._is_finished = True
        if self._encoding.is_alive():
            self._unencoded.put(None)
            self._encoding.join()
        super().finish(ended_by, unfinished)
        self._cutter.cut()
        self._writer.finish()

    def outputs(self) -> list[str]:
        return [str(self._settings.clips.path)] * bool(self._writer.whole)

    def summary(self) -> list[str]:
        writer = self._writer
        lost = self._events - writer.whole
        return [
            f"Clips written to {self._settings.clips.path}: {writer.whole}"
            + f"; {lost} lost or cut short" * bool(lost)
            + f"; {writer.deleted} deleted to make room" * bool(writer.deleted)
        ]

    def _take(self, frame: Frame) -> None:
        if frame.gap_since is not None:
            self._cutter.cut()
        if frame.batch:
            self._cutter.feed(frame.batch, frame.time)
        elif not self._is_finished:
            if self._encoding.ident is None:
                self._encoding.start()
            # A file waits for the encoder, which never waits for the disk. A camera cannot wait.
            if not (self._source.live and self._unencoded.full()):
                self._unencoded.put(frame)

    def _encode(self) -> None:
        encoder = None
        while frame := self._unencoded.get():
            try:
                if encoder is None or frame.gap_since is not None or frame.image.shape != encoder.shape:
                    encoder = Encoder(frame, self._source, self._settings)
                self._cutter.feed(encoder.encode(frame), frame.time)
            except Exception as error:
                encoder = None
                self.report(f"Cannot encode clips: {error}")
