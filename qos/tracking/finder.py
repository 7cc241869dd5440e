"""The events that span frames: motion, and gaps in a live source."""

from datetime import UTC, datetime, timedelta

from qos.events import Event, Kind
from qos.objects import TrackedObject
from qos.result import Result
from qos.settings.output import MotionSettings
from qos.tracking.tracker import GAP_SECONDS

_CUT_OFF = 0.3  # what an object at the border of the view is worth to a picture, against one that is whole


class EventFinder:
    """A motion event lasts while any object moves, and through pauses of up to `quiet_seconds`."""

    def __init__(self) -> None:
        self._open: Event | None = None
        self._best = 0.0  # how well the open event's best frame shows it
        self._quiet_since = -float("inf")  # no event is dated back into the one before, or into a gap
        self._sightings = 0  # frames with objects, since the view was last empty for long enough to lose them
        self._sighted = 0.0
        self._has_jumped = False

    def update(
        self, result: Result, gap_since: float | None, settings: MotionSettings, lag: float | None = None
    ) -> list[Event]:
        """The events that this frame ends. It also sets `result.ongoing`.

        `lag` is for a live source: the seconds since the frame was captured.
        """
        ended = []
        if self._has_jumped:
            ended, self._has_jumped = self.finish(), False
            self._quiet_since = self._sighted = result.time
        if gap_since is not None:
            ended = [*self.finish(), _begun("gap", gap_since, result.time, lag)]
            self._quiet_since = result.time
        moving = [each for each in result.objects if each.moving_since is not None]
        start = min((each.moving_since or 0.0 for each in moving), default=result.time)
        if self._open and start - self._open.end > settings.quiet_seconds + 1e-6:
            ended += self.finish()
            self._quiet_since = start
        if moving:
            event = self._open or _begun("motion", max(start, self._quiet_since), result.time, lag)
            self._open = self._extended(event, result, moving)
        if result.objects:
            self._sightings, self._sighted = self._sightings + 1, result.time
        elif result.time - self._sighted > GAP_SECONDS:
            self._sightings = 0
        result.ongoing = self._open
        return ended

    def jump(self) -> None:
        """The next frame does not follow from the latest, and so ends the motion."""
        self._has_jumped = True

    def may_be_open(self, settings: MotionSettings) -> bool:
        """Whether motion could be going on after the next frame."""
        return self._open is not None or self._sightings + 1 >= settings.min_frames

    @property
    def unfinished(self) -> list[Event]:
        """The motion that is still going on, as far as it has come."""
        return [self._open] if self._open else []

    def finish(self) -> list[Event]:
        ended, self._open, self._best = self.unfinished, None, 0.0
        return ended

    def _extended(self, event: Event, result: Result, moving: list[TrackedObject]) -> Event:
        height, width = result.mask.shape
        area = shown = 0.0
        for _, (x, y, box_width, box_height), _, pixels, *_ in moving:
            is_whole = x > 0 and y > 0 and x + box_width < width and y + box_height < height
            area, shown = area + pixels, shown + pixels * (1.0 if is_whole else _CUT_OFF)
        best_frame = result.number if shown > self._best else event.best_frame
        self._best = max(self._best, shown)
        return event._replace(
            end=result.time, peak_area=max(event.peak_area, int(area)), best_frame=best_frame
        )


def _begun(kind: Kind, start: float, now: float, lag: float | None) -> Event:
    """A file's times say nothing about the clock, so its events are stamped when they are found."""
    ago = 0.0 if lag is None else lag + now - start
    return Event(kind, start, now, utc=datetime.now(UTC) - timedelta(seconds=ago))
