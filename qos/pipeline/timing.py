"""Playing a file at its own speed, and measuring the speed reached."""

import time
from collections import deque

_LONGEST_WAIT = 5.0  # a longer step between timestamps is a jump, not a slow video
_CATCH_UP_SECONDS = 0.2


class Pacer:
    def __init__(self) -> None:
        self._offset = float("-inf")

    def due(self, frame_time: float) -> float:
        """When to show a frame, as a time.monotonic(). After a pause or a rewind, that is now."""
        now = time.monotonic()
        if not -_CATCH_UP_SECONDS <= frame_time + self._offset - now <= _LONGEST_WAIT:
            self._offset = now - frame_time
        return frame_time + self._offset


class RateMeter:
    def __init__(self) -> None:
        self._ticks: deque[float] = deque(maxlen=50)

    def tick(self) -> None:
        now = time.monotonic()
        while len(self._ticks) > 1 and now - self._ticks[0] > 2:
            self._ticks.popleft()
        self._ticks.append(now)

    @property
    def fps(self) -> float:
        """Falls towards 0 while no frame comes."""
        if len(self._ticks) < 2:
            return 0.0
        return (len(self._ticks) - 1) / max(time.monotonic() - self._ticks[0], 1e-6)
