"""Choosing the frames for `output.only_motion`."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from qos.result import Result
from qos.sink import Status
from qos.tracking.onset import LEAD_FRAMES, LEAD_SECONDS

_MOST_HELD_BYTES = 256 << 20


class _Offer(NamedTuple):
    result: Result
    status: Status
    seconds: float  # since the frame before


class MotionFilter:
    """Motion is confirmed some frames after it began, so frames with objects wait to be claimed by it."""

    def __init__(self) -> None:
        self._held: deque[_Offer] = deque()
        self._held_bytes = self._dropped = 0
        self._time: float | None = None
        self.cut_seconds = 0.0  # the length of all that was left out before the latest chosen frame

    @property
    def left_out(self) -> int:
        return self._dropped + len(self._held)

    def choose(self, result: Result, status: Status) -> list[tuple[Result, Status]]:
        """The frames that are now to be recorded, in order."""
        seconds, self._time = result.time - (result.time if self._time is None else self._time), result.time
        if not status.settings.output.only_motion:
            self._drop_while(lambda: True)
            return [(result, status)]
        if any(event.kind == "gap" for event in result.events):
            self.cut_seconds, seconds = self.cut_seconds + seconds, 0.0
        held = self._held
        held.append(_Offer(result, status, seconds))
        self._held_bytes += result.nbytes
        motion = [e for e in (result.ongoing, *result.events) if e and e.kind == "motion"]
        if event := next((event for event in motion if event.end == result.time), None):
            self._drop_while(lambda: held[0].result.time < event.start)
            chosen, self._held, self._held_bytes = [offer[:2] for offer in held], deque(), 0
            return chosen
        is_quiet = not result.ongoing and not any(offer.result.objects for offer in held)
        self._drop_while(
            lambda: (
                is_quiet
                or self._held_bytes > _MOST_HELD_BYTES
                or (len(held) > LEAD_FRAMES and held[0].result.time < result.time - LEAD_SECONDS)
            )
        )
        return []

    def _drop_while(self, condition: Callable[[], bool]) -> None:
        while self._held and condition():
            offer = self._held.popleft()
            self._held_bytes -= offer.result.nbytes
            self._dropped += 1
            self.cut_seconds += offer.seconds
