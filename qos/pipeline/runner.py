"""The loop that owns the segmenter: a frame in, a result out, and commands in between."""

import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from qos.commands import Action, Command, Notice, Seek
from qos.errors import QosError
from qos.pipeline.controls import IDLE_SECONDS, Controls
from qos.pipeline.lineup import Lineup, Variants
from qos.pipeline.playback import Playback
from qos.pipeline.run import Run
from qos.pipeline.sinks import Sinks
from qos.pipeline.summary import Summary
from qos.pipeline.tuning import without_secrets
from qos.protected import Protected
from qos.result import Event, Result
from qos.segmenter.lookahead import look_ahead
from qos.settings.schema import Settings
from qos.sink import Pane, Sink, Status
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
        variants: Variants | None = None,
    ) -> None:
        """Raises for whatever can be known to be wrong before the first frame."""
        self.source = source or open_source(settings.source, settings.input)
        self._max_frames = max_frames
        self._lineup = Lineup(without_secrets(settings), variants)
        self._segmenter = self._lineup.first
        self._run = Run(settings, self.source, self._segmenter, Protected(self.source, settings_file))
        self._summary = Summary(self.source.name, self._segmenter.settings.method)
        self._sinks = Sinks(self._run)
        self._sinks.append(self._summary)
        self._controls = Controls(self._run, self._lineup, self)
        self._playback = Playback(self.source, settings.input, self._controls, self.idle)
        self._events = EventFinder()
        self._looking_ahead = self._restarts = False
        self._backgrounds: list[np.ndarray | None] = []
        self._background_due = 0.0

    def send(self, command: Command) -> None:
        """Queue a command, from any thread."""
        self._controls.send(command)

    def results(self, *sinks: Sink) -> Generator[Result]:
        """Do the run, with these sinks beside those of the settings. However it ends, all are finished."""
        self._sinks += sinks
        try:
            self._prepare()
            yield from self._play()
        except GeneratorExit, KeyboardInterrupt:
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
        counts = counts_up_to(self._playback.latest, self.source.counts)
        outputs = [path for sink in self._sinks for path in sink.outputs()]
        return "\n".join([self._summary.text(counts, outputs), *self.written()])

    def written(self) -> list[str]:
        """A line for each output."""
        return [line for sink in self._sinks for line in sink.summary()]

    @property
    def frames_done(self) -> int:
        return self._summary.frames

    def idle(self, preview: Result | None = None) -> None:
        status = self._status(preview)
        for sink in self._sinks:
            sink.idle(status, preview)

    def redraw(self) -> None:
        shown = self._lineup.latest
        if shown and shown[0].settings is not self._segmenter.settings:
            with self._run.between_frames:
                result = self._lineup.review()
            self.idle(result)

    def move(self, command: Seek | Action) -> None:
        refusals = [sink.why_not_seek() for sink in self._sinks]
        if not self.source.can_look_ahead:
            refusals = ["Only a file can be sought."]
        if refusal := next(filter(None, refusals), None):
            self._run.board.post(Notice(refusal))
        else:
            self._playback.move(command)
            self._restarts = command is Action.RESTART and not self._segmenter.settings.model.load

    def pass_on(self, action: Action) -> None:
        for sink in self._sinks:
            sink.obey(action, self._unfinished_events())

    def _prepare(self) -> None:
        if uncompiled := [each for each in self._lineup if not each.compiled]:
            compiling = self._controls.tuner.compile(uncompiled)
            while not self._controls.stop.is_set():
                self.idle()
                with suppress(TimeoutError):
                    compiling.result(IDLE_SECONDS)
                    break
            self._run.board.withdraw()
        for segmenter in self._lineup:
            if self.source.live and segmenter not in uncompiled:  # a file can wait for each kernel to load
                segmenter.prepare()
        self._summary.began = time.monotonic()

    def _play(self) -> Iterator[Result]:
        """One reading, and another after each seek."""
        self._look_ahead()
        while True:
            yield from self._read()
            is_over = self._controls.stop.is_set() or self.frames_done == self._max_frames
            if is_over or self._playback.target is None:
                return
            self._events.jump()
            for segmenter in self._lineup:
                segmenter.jump()
            if self._restarts:
                self._restart()

    def _restart(self) -> None:
        with self._run.between_frames:
            self._lineup.clear()
        if not self._controls.paused:  # so that the warm-up is shown at its own speed
            self._playback.target = None
        self._look_ahead()

    def _look_ahead(self) -> None:
        source, lineup = self.source, self._lineup
        if source.can_look_ahead and lineup.looking_ahead:
            self._looking_ahead = True
            with closing(self._frames()) as frames:
                for result in look_ahead(lineup, (frame for frame, _ in frames), source.skim):
                    source.converts_ahead = not lineup.takes_planes(result.mask.shape)
                    self.idle(result)
            if not self._controls.stop.is_set():
                lineup.rewind()
        self._looking_ahead = self._restarts = False

    def _read(self) -> Iterator[Result]:
        self.source.taps = [sink.tap for sink in self._sinks if sink.tap]
        with closing(self._frames()) as frames:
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
            result = self._lineup.process(frame.decoded, frame.time, frame.number)
        self.source.converts_ahead = not self._lineup.takes_planes(result.mask.shape)
        lag = time.monotonic() - frame.captured if self.source.live else None
        events = self._events.update(result, frame.gap_since, self._segmenter.settings.motion, lag)
        result.events += (*events, *(self._events.finish() if is_last else ()))
        return result

    def _frames(self) -> Generator[tuple[Frame, bool]]:
        is_real = not self._looking_ahead
        return self._playback.frames(
            is_real and self._segmenter.settings.input.loop,
            self._is_paced,
            lambda: self._events.may_be_open(self._segmenter.settings.motion),
            may_move=is_real,
        )

    def _is_paced(self) -> bool:
        """A watched file plays at its own speed, but not through look-ahead that has no progress to show."""
        shown = self._lineup.latest
        skimming = self._looking_ahead and shown and all(result.progress >= 1 for result in shown)
        return any(sink.plays_in_real_time for sink in self._sinks) and not skimming

    def _status(self, result: Result | None) -> Status:
        source, board, playback, lineup = self.source, self._run.board, self._playback, self._lineup
        problems = (source.problem, *board.errors.values(), *(sink.problem for sink in self._sinks))
        frame, backgrounds = playback.latest, self._wanted_backgrounds()
        panes = map(Pane, lineup.labels, lineup.latest, backgrounds, strict=False)  # none before a frame
        return Status(
            settings=self._segmenter.settings,
            source=source.name,
            live=source.live,
            counts=counts_up_to(frame, source.counts) if result else source.counts,
            declared_frames=source.declared_frames,
            pixel_aspect=float(source.pixel_aspect),
            fps=playback.meter.fps,
            captured=frame.captured if frame else 0.0,
            looking_ahead=self._looking_ahead,
            paused=self._controls.paused,
            connected=frame is not None and source.problem is None,
            recording=board.recording,
            notice=board.notice,
            error="\n".join(filter(None, problems)) or None,
            background=backgrounds[0],
            position=playback.position,
            span=playback.span,
            awaited_method=self._controls.tuner.awaited_method,
            compared_key=lineup.key,
            panes=tuple(panes) if lineup.key else (),
        )

    def _wanted_backgrounds(self) -> list[np.ndarray | None]:
        if not (self._playback.latest and any(sink.wants_background for sink in self._sinks)):
            self._backgrounds, self._background_due = [None] * len(self._lineup.labels), 0.0
        elif time.monotonic() >= self._background_due:
            self._backgrounds = [each.background() for each in self._lineup]
            self._background_due = time.monotonic() + _BACKGROUND_SECONDS
        return self._backgrounds

    def _unfinished_events(self) -> list[Event]:
        events, frame = self._events.unfinished, self._playback.latest
        if frame and self.source.live and self.source.problem:
            events.append(Event("gap", frame.time, frame.time + time.monotonic() - frame.captured))
        return events
