"""The sink that notes what a piece holds."""

from collections import defaultdict

from qos.archive.tasks import Motion, Piece
from qos.event_sink import EventSink, Phase, snapshot
from qos.result import Event, Result
from qos.sink import Status
from qos.sources.span import is_before

_THUMBNAIL_SIDE = 480


class FindingsSink(EventSink):
    """Of the frames beyond the piece's end it notes only the events, since the next piece has them too."""

    def __init__(self, piece: Piece, shrink: int, interval: float) -> None:
        """Results are `shrink` times smaller than the source, and about `interval` seconds apart."""
        self._piece, self._shrink, self._interval = piece, shrink, interval
        self._strengths = defaultdict[str, float](float)
        self._latest: float | None = None
        self.steps = 0  # rises for as long as the work goes on
        self.reached, self.examined_seconds = piece.start, 0.0
        self.motions: dict[str, Motion] = {}  # by the event's id
        self.thumbnails: dict[str, bytes] = {}

    def add(self, result: Result, status: Status) -> None:
        self.steps += 1
        if self._latest is not None:
            self._interval = result.time - self._latest
        self._latest = result.time
        if self._piece.end is None or is_before(result.time, self._piece.end):
            before, self.reached = self.reached, max(result.time + self._interval, self.reached)
            self.examined_seconds += result.examined * (self.reached - before)
            if result.ongoing:
                moving = sum(each.area for each in result.objects if each.moving_since is not None)
                self._strengths[result.ongoing.id] += 100 * moving / result.mask.size * self._interval
        super().add(result, status)

    def idle(self, status: Status, preview: Result | None) -> None:
        self.steps += preview is not None

    def announce(self, phase: Phase, event: Event, best: Result | None) -> None:
        if phase == "end" and best:
            name = f"{self._piece.number}-{event.start:.2f}s.jpg"
            self.thumbnails[name] = snapshot(best, _THUMBNAIL_SIDE)
            area, strength = event.peak_area * self._shrink**2, self._strengths[event.id]
            self.motions[event.id] = Motion(event.start, event.end, area, strength, name)
