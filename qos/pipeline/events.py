"""The events that span frames: motion, and gaps in a live source."""

from collections.abc import Callable, Iterator

from qos.errors import QosError
from qos.result import Event, Result
from qos.settings.output import MotionSettings
from qos.sources.base import Frame


class EventFinder:
    """Motion is a run of at least `min_frames` frames with a box. Runs close together are one event."""

    def __init__(self) -> None:
        self.streak = 0  # frames in a row with a box, up to the latest
        self._streak_began = 0.0
        self._open: Event | None = None

    def update(self, result: Result, gap_since: float | None, settings: MotionSettings) -> list[Event]:
        """The events that this frame ends."""
        ended = [] if gap_since is None else [*self.finish(), Event("gap", gap_since, result.time)]
        has_box = bool(result.boxes)
        self.streak = self.streak + 1 if has_box else 0
        if self.streak == 1:
            self._streak_began = result.time
        quiet_until = self._streak_began if has_box else result.time
        if self._open and quiet_until - self._open.end > settings.quiet_seconds:
            ended.append(self._open)
            self._open = None
        if self.streak >= settings.min_frames:
            self._open = Event("motion", self._open.start if self._open else self._streak_began, result.time)
        return ended

    def may_be_open(self, settings: MotionSettings) -> bool:
        """Whether motion could be going on after the next frame."""
        return self._open is not None or self.streak + 1 >= settings.min_frames

    @property
    def unfinished(self) -> list[Event]:
        """The motion that is still going on, as far as it has come."""
        return [self._open] if self._open else []

    def finish(self) -> list[Event]:
        ended, self._open, self.streak = self.unfinished, None, 0
        return ended


def marking_last(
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
