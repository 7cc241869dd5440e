"""The page's list of recent events, with a picture of each."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from qos.event_sink import EventSink, Phase, snapshot
from qos.result import Event, Result

MAX_EVENTS = 50
_PICTURE_SIDE = 960


class _Ended(NamedTuple):
    event: Event
    jpeg: Future[bytes] | None


class EventList(EventSink):
    """An event that has ended keeps a JPEG, since its frame takes a hundred times the memory."""

    def __init__(self) -> None:
        self._ended: dict[str, _Ended] = {}  # the oldest first
        self._encoder = ThreadPoolExecutor(1, "event pictures")
        self._lock = threading.Lock()

    def __contains__(self, event_id: str) -> bool:
        return any(event["id"] == event_id for event in self.as_json())

    def announce(self, phase: Phase, event: Event, best: Result | None) -> None:
        if phase == "end":
            jpeg = self._encoder.submit(snapshot, best, _PICTURE_SIDE) if best else None
            with self._lock:
                self._ended[event.id] = _Ended(event, jpeg)
                if len(self._ended) > MAX_EVENTS and (old := self._ended.pop(next(iter(self._ended))).jpeg):
                    old.cancel()

    def picture(self, event_id: str) -> bytes | None:
        best, ongoing = self.best, self.ongoing
        if ended := self._ended.get(event_id):
            return ended.jpeg.result() if ended.jpeg else None
        return snapshot(best, _PICTURE_SIDE) if best and ongoing and ongoing.id == event_id else None

    def as_json(self) -> list[dict[str, Any]]:
        """The one under way, and then the latest first."""
        with self._lock:
            ongoing = [event for event in [self.ongoing] if event and event.id not in self._ended]
            events = [*ongoing, *(ended.event for ended in reversed(self._ended.values()))]
        return [event.as_dict() | {"isOngoing": index < len(ongoing)} for index, event in enumerate(events)]
