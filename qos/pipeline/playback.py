"""Handing on a source's frames, each when it is due, and moving about in a file."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing

from qos.commands import Action, Seek
from qos.errors import QosError
from qos.pipeline.controls import Controls
from qos.pipeline.timing import Pacer, RateMeter
from qos.rates import ASSUMED_FPS
from qos.settings.input import InputSettings
from qos.sources.base import Frame, Source


class Playback:
    def __init__(
        self, source: Source, settings: InputSettings, controls: Controls, on_idle: Callable[[], None]
    ) -> None:
        self._source, self._settings, self._controls, self._on_idle = source, settings, controls, on_idle
        self._pacer = Pacer()
        self.meter = RateMeter()
        self.latest: Frame | None = None
        self.target: float | None = None  # the time in the file at which the next reading is to begin
        self._cursor: float | None = None  # where the viewer has asked to be, until it plays on from there

    @property
    def position(self) -> float:
        """Seconds into the file."""
        return self.latest.time - self.latest.lap if self.latest else self._settings.start

    @property
    def span(self) -> tuple[float, float] | None:
        """The times between which one can seek, if one can and the end is known."""
        source, (start, end) = self._source, (self._settings.start, self._settings.end)
        declared = source.declared_frames and (source.declared_frames - 1) * self._interval
        last = min(filter(None, (declared, end and end - self._interval)), default=0.0)
        return (start, last) if source.can_look_ahead and last > start else None

    def move(self, command: Seek | Action) -> None:
        """End the reading under way, and set the `target` of the next."""
        here = self.position if self._cursor is None else self._cursor
        first, last = self.span or (self._settings.start, float("inf"))
        if isinstance(command, Seek):
            place = command.seconds + here * command.is_relative
        else:
            place = here - self._interval if command is Action.BACK else first
        self._cursor = min(max(place, first), last)
        self.target = max(self._cursor - self._interval / 2, first)  # the nearest frame, not the next
        if command is Action.BACK:
            self._controls.paused = True

    def frames(
        self, loop: bool, is_paced: Callable[[], bool], must_know_last: Callable[[], bool], may_move: bool
    ) -> Generator[tuple[Frame, bool]]:
        """One reading: each frame, and whether it is the last. A file that `is_paced` keeps its own speed.

        A reading that may not move runs flat out to its end once there is a target.
        """
        controls, live = self._controls, self._source.live
        if controls.stop.is_set():
            return
        is_sought = may_move and self.target is not None
        if may_move and self.target is not None:
            self._source.sought, self.target, controls.steps, self._pacer = self.target, None, 1, Pacer()
        with closing(self._source.frames(controls.stop, loop=loop)) as frames:
            marked = ((frame, False) for frame in frames) if live else _marking_last(frames, must_know_last)
            for frame, is_last in marked:
                if frame is None:
                    self._on_idle()
                elif not live:
                    self._wait_for(self._pacer.due(frame.time) if is_paced() else 0.0)
                if controls.stop.is_set() or (may_move and self._is_moving()):
                    return
                if frame is not None:
                    self._note(frame, keeps_cursor=is_sought or self._is_moving())
                    is_sought = False
                    yield frame, is_last
                controls.obey_until()
                if live:  # it waits with no frame in hand that would go stale
                    controls.wait_while_paused(self._is_moving)
        if may_move and not live:  # from the last frame one can still go back
            controls.steps = 0
            controls.wait_while_paused(self._is_moving)

    @property
    def _interval(self) -> float:
        return 1 / (self._source.fps or ASSUMED_FPS)

    def _is_moving(self) -> bool:
        return self.target is not None

    def _wait_for(self, due: float) -> None:
        self._controls.obey_until(lambda: 0.0 if self._is_moving() else due)
        self._controls.wait_while_paused(self._is_moving)

    def _note(self, frame: Frame, keeps_cursor: bool) -> None:
        self.latest, self._cursor = frame, self._cursor if keeps_cursor else None
        self._controls.steps = max(self._controls.steps - 1, 0)
        self.meter.tick()


def _marking_last(
    frames: Iterator[Frame | None], must_know: Callable[[], bool]
) -> Iterator[tuple[Frame | None, bool]]:
    """Run one frame behind, so that motion still going on at the end can come with the last result.

    When the source is idle, the frame in hand goes ahead unless the caller `must_know` if it is the last.
    """
    held = None
    try:
        for frame in frames:
            if frame is None and must_know():
                yield None, False
            else:
                yield held, False
                held = frame
    except QosError:
        yield held, True
        raise
    yield held, True
