"""What the sinks that care for events share: each event's start, its end and its best picture."""

from collections.abc import Sequence
from typing import Literal

import cv2

from qos.drawing.overlay import Overlay, viewable
from qos.result import Event, Result
from qos.settings.schema import Settings
from qos.sink import Sink, Status

Phase = Literal["start", "end"]
_JPEG_QUALITY = 88


def snapshot(result: Result, longest_side: int | None = None) -> bytes:
    """A JPEG of the frame with its boxes, but no tint to hide a face. Too slow for the runner's thread."""
    shape = result.mask.shape
    zoom = min((longest_side or max(shape)) / max(shape), 1)
    width, height = (max(round(side * zoom), 1) for side in shape[::-1])
    image = result.mask if result.image is None else result.image
    picture = viewable(image, (width, height), result.settings or Settings())
    Overlay(picture, shape).mark_objects(result.boxes, result.objects)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()


class EventSink(Sink):
    """Calls `announce` twice for every event. One that is known only once it is over starts late."""

    ongoing: Event | None = None
    best: Result | None = None  # the frame that shows it best so far
    _ended_id = ""  # of the latest motion

    def announce(self, phase: Phase, event: Event, best: Result | None) -> None:
        """`best` is the frame that shows a motion event best so far, and None for other kinds."""

    def add(self, result: Result, status: Status) -> None:
        for event in result.events:
            self._follow(event, result)
            self._end(event)
        if result.ongoing:
            self._follow(result.ongoing, result)

    def keeps(self, result: Result) -> bool:
        return result is self.best or bool(result.events)

    def idle(self, status: Status, preview: Result | None) -> None:
        # An outage ends the motion, but results would say so only when the source is back.
        if self.ongoing and not status.connected:
            self._end(self.ongoing)

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        for event in unfinished:
            self._follow(event, self.best)
            self._end(event)
        if self.ongoing:  # another sink failed on the very frame that ended it
            self._end(self.ongoing)

    def _follow(self, event: Event, result: Result | None) -> None:
        if event.kind != "motion":
            self.announce("start", event, None)
        elif event.id != self._ended_id:
            is_new, self.ongoing = self.ongoing is None, event
            if is_new or (result and event.best_frame == result.number):
                self.best = result
            if is_new:
                self.announce("start", event, result)

    def _end(self, event: Event) -> None:
        if event.kind != "motion":
            self.announce("end", event, None)
        elif event.id != self._ended_id:
            self._ended_id = event.id
            self.announce("end", event, self.best)
            self.best = self.ongoing = None
