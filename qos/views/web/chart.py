"""The recent past, for the page's chart."""

import time
from collections import deque
from typing import Any

from qos.result import Result

STEP_SECONDS = 0.25
SPAN_SECONDS = 120


class Chart:
    """Runs on the clock, since a file's own time starts over after the look-ahead and on every loop."""

    def __init__(self) -> None:
        self._points: deque[tuple[float, float, float]] = deque(maxlen=round(SPAN_SECONDS / STEP_SECONDS))
        self._peak = 0.0

    def add(self, result: Result) -> None:
        self._peak, now = max(self._peak, result.foreground), time.monotonic()
        if not self._points or now - self._points[-1][0] >= STEP_SECONDS:
            self._points.append((now, result.warmup.converged, self._peak))
            self._peak = 0.0

    def as_json(self) -> dict[str, Any]:
        """Points are (seconds before the newest, converged share, peak foreground share)."""
        points = self._points.copy()
        return {
            "points": [(round(points[-1][0] - at, 2), round(a, 3), round(b, 5)) for at, a, b in points],
        }
