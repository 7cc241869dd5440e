"""The loop that owns the segmenter: a frame in, a result out, and commands in between."""

import logging
import queue
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from qos.commands import Action, Change, Command, Notice
from qos.errors import QosError
from qos.pipeline.events import marking_last
from qos.pipeline.models import starting_segmenter
from qos.pipeline.notices import NoticeBoard
from qos.pipeline.products import Products
from qos.pipeline.summary import Summary
from qos.pipeline.timing import Pacer, RateMeter
from qos.pipeline.tuning import Tuner, without_secrets
from qos.result import Event, Result
from qos.segmenter.lookahead import look_ahead, wants_look_ahead
from qos.settings.schema import Settings
from qos.sink import Status, View
from qos.sources.base import Frame, Source
from qos.sources.opening import open_source
from qos.sources.tally import counts_up_to
from qos.tracking.finder import EventFinder

log = logging.getLogger(__name__)
_IDLE_SECONDS = 0.1
_BACKGROUND_SECONDS = 0.3


class Runner:
    """One run. The source decodes and the recorder writes on their own threads, over bounded queues."""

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
        self._summary = Summary(self.source.name, settings.method)
        self._products = Products(self._segmenter, self.source, settings_file, self._summary)
        self._outputs, self._saver = self._products.outputs, self._products.saver
        self._board = NoticeBoard()
        self._tuner = Tuner(self._segmenter, settings, self._board, self._outputs.note)
        self._events, self._pacer, self._meter = EventFinder(), Pacer(), RateMeter()
        self._commands: queue.SimpleQueue[Command] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._view = View()
        self._frame: Frame | None = None
        self._looking_ahead = self._paused = False
        self._steps = 0
        self._background: np.ndarray | None = None
        self._background_due = 0.0

    def send(self, command: Command) -> None:
        """Queue a command, from any thread."""
        if command is Action.QUIT:
            self._stop.set()
        self._commands.put(command)

    def results(self, view: View | None = None) -> Generator[Result, None, None]:
        """Do the run. However it ends, the recording is closed and the model saved."""
        self._view = view or self._view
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
        if self._stop.is_set():
            self.finish("stopped")
        else:
            self.finish("max_frames" if self._summary.frames == self._max_frames else "end_of_input")

    def finish(self, ended_by: str) -> bool:
        """Close the recording and save the model; False if that was already done.

        Another thread may call it while the loop is stuck.
        """
        self._stop.set()
        return self._products.finish(ended_by, self._unfinished_events())

    def abandon(self) -> None:
        """Finish, if need be, after a failure. That one is the one to tell, so this raises no other."""
        with suppress(QosError):
            self.finish("error")

    def summary(self) -> str:
        return self._summary.text(counts_up_to(self._frame, self.source.counts))

    @property
    def frames_done(self) -> int:
        return self._summary.frames

    def _prepare(self) -> None:
        if self._segmenter.compiled:
            if self.source.live:  # a file can wait for each kernel to load when it is first needed
                self._segmenter.prepare()
        else:
            compiling = self._tuner.compile(self._segmenter)
            while not self._stop.is_set():
                self._show(None)
                with suppress(TimeoutError):
                    compiling.result(_IDLE_SECONDS)
                    break
            self._board.withdraw()
        self._summary.began = time.monotonic()
        if self._outputs.name:
            log.info("Recording to %s", self._outputs.name)

    def _look_ahead(self) -> None:
        source, segmenter = self.source, self._segmenter
        if not (source.can_look_ahead and wants_look_ahead(segmenter)):
            return
        self._looking_ahead = True
        with closing(self._frames(loop=False)) as frames:
            for result in look_ahead(segmenter, (frame for frame, _ in frames), source.skim):
                self._summary.warmup = result.warmup
                self._show(result)
        if not self._stop.is_set():
            segmenter.rewind()
        self._looking_ahead = False

    def _read(self) -> Iterator[Result]:
        with closing(self._frames(loop=self._segmenter.settings.input.loop)) as frames:
            for frame, is_last in frames:
                with self._saver.held_off:
                    result = self._segmenter.process(frame.image, frame.time, frame.number)
                result.image = frame.image
                is_last = is_last or self.frames_done + 1 == self._max_frames
                lag = time.monotonic() - frame.captured if self.source.live else None
                events = self._events.update(result, frame.gap_since, self._segmenter.settings.motion, lag)
                result.events += (*events, *(self._events.finish() if is_last else ()))
                self._outputs.add(result, self._show(result))
                self._summary.add(result)
                yield result
                if self.frames_done == self._max_frames:
                    return
                self._saver.save_if_due()

    def _frames(self, loop: bool) -> Generator[tuple[Frame, bool], None, None]:
        """Each frame when it is due, and whether it is the last."""
        if self._stop.is_set():
            return
        with closing(self.source.frames(self._stop, loop=loop)) as frames:
            marked = marking_last(frames, lambda: self._events.may_be_open(self._segmenter.settings.motion))
            for frame, is_last in ((f, False) for f in frames) if self.source.live else marked:
                if frame is None:
                    self._show(None)
                elif not self.source.live:
                    self._obey(until=self._pacer.due(frame.time) if self._is_paced else 0.0, holding=True)
                if self._stop.is_set():
                    return
                if frame is not None:
                    self._frame, self._steps = frame, max(self._steps - 1, 0)
                    self._meter.tick()
                    yield frame, is_last
                # A live source waits here, with no frame in hand that would go stale.
                self._obey(holding=self.source.live)

    @property
    def _is_paced(self) -> bool:
        """A watched file plays at its own speed, but not through look-ahead that has no progress to show."""
        warmup = self._summary.warmup
        skimming = self._looking_ahead and warmup is not None and warmup.progress >= 1
        return self._view.plays_in_real_time and not skimming

    def _obey(self, until: float = 0.0, holding: bool = False) -> None:
        """Carry out commands until a time.monotonic() and, if `holding`, for as long as the run is paused."""
        self._tuner.switch_if_compiled()
        while not self._stop.is_set():
            held = holding and self._paused and not self._steps
            wait = _IDLE_SECONDS if held else min(until - time.monotonic(), _IDLE_SECONDS)
            if wait <= 0 and self._commands.empty():
                return
            try:
                self._carry_out(self._commands.get(timeout=max(wait, 0)))
            except queue.Empty:
                if wait == _IDLE_SECONDS:
                    self._tuner.switch_if_compiled()
                    self._show(None)
            else:
                if held:
                    self._show(None)

    def _carry_out(self, command: Command) -> None:
        match command:
            case Change(values):
                self._tuner.change(values)
            case Notice():
                self._board.post(command)
            case Action.PAUSE:
                self._paused, self._steps = not self._paused, 0
            case Action.STEP:
                self._paused, self._steps = True, self._steps + 1
            case Action.RELEARN:
                self._segmenter.relearn()
                self._board.post(Notice("Learning the scene again"))
            case Action.FREEZE:
                self._tuner.change({"freeze": not self._segmenter.settings.freeze})
            case Action.NEXT_METHOD:
                self._tuner.next_method()
            case Action.RECORD:
                self._toggle_recording()

    def _toggle_recording(self) -> None:
        if name := self._outputs.name:
            self._outputs.stop("stopped", self._unfinished_events())
            self._board.post(Notice(f"Stopped recording to {name}"))
            return
        try:
            self._outputs.start(self._segmenter.settings.output)
            self._board.post(Notice(f"Recording to {self._outputs.name}"))
        except QosError as error:
            self._board.post(Notice(str(error), is_error=True))

    def _show(self, result: Result | None) -> Status:
        if result is None:  # else adding it checks
            self._outputs.check()
        if not self._view.wants_background:
            self._background, self._background_due = None, 0.0
        elif self._frame and time.monotonic() >= self._background_due:
            self._background = self._segmenter.background()
            self._background_due = time.monotonic() + _BACKGROUND_SECONDS
        status = Status(
            settings=self._segmenter.settings,
            source=self.source.name,
            live=self.source.live,
            counts=counts_up_to(self._frame, self.source.counts) if result else self.source.counts,
            declared_frames=self.source.declared_frames,
            pixel_aspect=float(self.source.pixel_aspect),
            fps=self._meter.fps,
            captured=self._frame.captured if self._frame else 0.0,
            looking_ahead=self._looking_ahead,
            paused=self._paused,
            recording=self._outputs.name,
            notice=self._board.notice,
            error=self._board.error or self.source.problem,
            background=self._background,
        )
        self._view.show(result, status)
        return status

    def _unfinished_events(self) -> list[Event]:
        events, frame = self._events.unfinished, self._frame
        if frame and self.source.live and self.source.problem:
            events.append(Event("gap", frame.time, frame.time + time.monotonic() - frame.captured))
        return events
