"""The loop that owns the segmenter: a frame in, a result out, and commands in between."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from qos.commands import Action, Command
from qos.errors import QosError
from qos.pipeline.controls import IDLE_SECONDS, Controls
from qos.pipeline.models import starting_segmenter
from qos.pipeline.playback import Playback
from qos.pipeline.run import Run
from qos.pipeline.sinks import Sinks
from qos.pipeline.summary import Summary
from qos.pipeline.tuning import without_secrets
from qos.protected import Protected
from qos.result import Event, Result
from qos.segmenter.lookahead import look_ahead, wants_look_ahead
from qos.settings.schema import Settings
from qos.sink import Sink, Status
from qos.sources.base import Frame, Source
from qos.sources.opening import open_source
from qos.sources.tally import counts_up_to
from qos.tracking.finder import EventFinder

_BACKGROUND_SECONDS = 0.3


class Runner:
    """One run. The source decodes and the sinks write on their own threads, over bounded queues."""

    def __init__(
        self,
        settings: Settings,
        source: Source | None = None,
        max_frames: int | None = None,
        settings_file: Path | None = None,
    ) -> None:
        """Raises for whatever can be known to be wrong before the first frame."""
        self.source = source or open_source(settings.source, settings.input)
        self._max_frames = max_frames
        self._segmenter = starting_segmenter(without_secrets(settings))
        self._run = Run(settings, self.source, self._segmenter, Protected(self.source, settings_file))
        self._summary = Summary(self.source.name, settings.method)
        self._sinks = Sinks(self._run)
        self._sinks.append(self._summary)
        self._controls = Controls(self._run, self._idle, self._pass_on)
        self._playback = Playback(self.source, self._controls, self._idle)
        self._events = EventFinder()
        self._looking_ahead = False
        self._background: np.ndarray | None = None
        self._background_due = 0.0

    def send(self, command: Command) -> None:
        """Queue a command, from any thread."""
        self._controls.send(command)

    def results(self, *sinks: Sink) -> Generator[Result, None, None]:
        """Do the run, with these sinks beside those of the settings. However it ends, all are finished."""
        self._sinks += sinks
        try:
            self._prepare()
            self._look_ahead()
            yield from self._read()
        except (GeneratorExit, KeyboardInterrupt):
            self.finish("stopped")
            raise
        except Exception:
            self.abandon()
            raise
        if self._controls.stop.is_set():
            self.finish("stopped")
        else:
            self.finish("max_frames" if self.frames_done == self._max_frames else "end_of_input")

    def finish(self, ended_by: str) -> bool:
        """Finish the sinks; False if that was already done. Another thread may, while the loop is stuck."""
        self._controls.stop.set()
        return self._sinks.finish(ended_by, self._unfinished_events())

    def abandon(self) -> None:
        """Finish, if need be, after a failure. That one is the one to tell, so this raises no other."""
        with suppress(QosError):
            self.finish("error")

    def keeps(self, result: Result) -> bool:
        """Whether any sink will read this result's pictures later."""
        return any(sink.keeps(result) for sink in self._sinks)

    def summary(self) -> str:
        text = self._summary.text(counts_up_to(self._playback.latest, self.source.counts))
        return "\n".join([text, *(line for sink in self._sinks for line in sink.summary())])

    @property
    def frames_done(self) -> int:
        return self._summary.frames

    def _prepare(self) -> None:
        if self._segmenter.compiled:
            if self.source.live:  # a file can wait for each kernel to load when it is first needed
                self._segmenter.prepare()
        else:
            compiling = self._controls.tuner.compile(self._segmenter)
            while not self._controls.stop.is_set():
                self._idle()
                with suppress(TimeoutError):
                    compiling.result(IDLE_SECONDS)
                    break
            self._run.board.withdraw()
        self._summary.began = time.monotonic()

    def _look_ahead(self) -> None:
        source, segmenter = self.source, self._segmenter
        if not (source.can_look_ahead and wants_look_ahead(segmenter)):
            return
        self._looking_ahead = True
        with closing(self._frames(loop=False)) as frames:
            for result in look_ahead(segmenter, (frame for frame, _ in frames), source.skim):
                self._idle(result)
        if not self._controls.stop.is_set():
            segmenter.rewind()
        self._looking_ahead = False

    def _read(self) -> Iterator[Result]:
        self.source.taps = [sink.tap for sink in self._sinks if sink.tap]
        with closing(self._frames(loop=self._segmenter.settings.input.loop)) as frames:
            for frame, is_last in frames:
                result = self._result(frame, is_last or self.frames_done + 1 == self._max_frames)
                status = self._status(result)
                for sink in self._sinks:
                    sink.add(result, status)
                yield result
                if self.frames_done == self._max_frames:
                    return

    def _result(self, frame: Frame, is_last: bool) -> Result:
        with self._run.between_frames:
            result = self._segmenter.process(frame.image, frame.time, frame.number)
        result.image = frame.image
        lag = time.monotonic() - frame.captured if self.source.live else None
        events = self._events.update(result, frame.gap_since, self._segmenter.settings.motion, lag)
        result.events += (*events, *(self._events.finish() if is_last else ()))
        return result

    def _frames(self, loop: bool) -> Generator[tuple[Frame, bool], None, None]:
        return self._playback.frames(
            loop, self._is_paced, lambda: self._events.may_be_open(self._segmenter.settings.motion)
        )

    def _is_paced(self) -> bool:
        """A watched file plays at its own speed, but not through look-ahead that has no progress to show."""
        warmup = self._summary.warmup
        skimming = self._looking_ahead and warmup is not None and warmup.progress >= 1
        return any(sink.plays_in_real_time for sink in self._sinks) and not skimming

    def _idle(self, preview: Result | None = None) -> None:
        status = self._status(preview)
        for sink in self._sinks:
            sink.idle(status, preview)

    def _pass_on(self, action: Action) -> None:
        for sink in self._sinks:
            sink.obey(action, self._unfinished_events())

    def _status(self, result: Result | None) -> Status:
        source, board, frame = self.source, self._run.board, self._playback.latest
        problems = (board.error, source.problem, *(sink.problem for sink in self._sinks))
        return Status(
            settings=self._segmenter.settings,
            source=source.name,
            live=source.live,
            counts=counts_up_to(frame, source.counts) if result else source.counts,
            declared_frames=source.declared_frames,
            pixel_aspect=float(source.pixel_aspect),
            fps=self._playback.meter.fps,
            captured=frame.captured if frame else 0.0,
            looking_ahead=self._looking_ahead,
            paused=self._controls.paused,
            connected=frame is not None and source.problem is None,
            recording=board.recording,
            notice=board.notice,
            error="\n".join(filter(None, problems)) or None,
            background=self._wanted_background(),
        )

    def _wanted_background(self) -> np.ndarray | None:
        if not any(sink.wants_background for sink in self._sinks):
            self._background, self._background_due = None, 0.0
        elif self._playback.latest and time.monotonic() >= self._background_due:
            self._background = self._segmenter.background()
            self._background_due = time.monotonic() + _BACKGROUND_SECONDS
        return self._background

    def _unfinished_events(self) -> list[Event]:
        events, frame = self._events.unfinished, self._playback.latest
        if frame and self.source.live and self.source.problem:
            events.append(Event("gap", frame.time, frame.time + time.monotonic() - frame.captured))
        return events
