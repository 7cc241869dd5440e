"""The events that span frames: motion, and gaps in a live source."""

from datetime import UTC, datetime, timedelta

from qos.result import Event, Result
from qos.settings.output import MotionSettings


class EventFinder:
    """Motion is a run of at least `min_frames` frames with a box. Runs close together are one event."""

    def __init__(self) -> None:
        self.streak = 0  # frames in a row with a box, up to the latest
        self._streak_began = 0.0
        self._open: Event | None = None

    def update(
        self, result: Result, gap_since: float | None, settings: MotionSettings, lag: float | None = None
    ) -> list[Event]:
        """The events that this frame ends. It also sets `result.ongoing`.

        `lag` is for a live source: the seconds since the frame was captured.
        """

        def begun(kind, start) -> Event:  # type: ignore[no-untyped-def]  # noqa: ANN001
            ago = 0.0 if lag is None else lag + result.time - start
            return Event(kind, start, result.time, utc=datetime.now(UTC) - timedelta(seconds=ago))

        ended = [] if gap_since is None else [*self.finish(), begun("gap", gap_since)]
        has_box = bool(result.boxes)
        self.streak = self.streak + 1 if has_box else 0
        if self.streak == 1:
            self._streak_began = result.time
        quiet_until = self._streak_began if has_box else result.time
        if self._open and quiet_until - self._open.end > settings.quiet_seconds:
            ended.append(self._open)
            self._open = None
        if self.streak >= settings.min_frames:
            event = (self._open or begun("motion", self._streak_began))._replace(end=result.time)
            area = round(result.foreground * result.mask.size)
            if area > event.peak_area:
                event = event._replace(peak_area=area, best_frame=result.number)
            self._open = event
        result.ongoing = self._open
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
