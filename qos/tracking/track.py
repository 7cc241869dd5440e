"""One object's way through the view."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from qos.objects import Box, Point, TrackedObject
from qos.tracking.bounds import Bounds, moved, shift, shift_in_view
from qos.tracking.progress import Progress

_TRAIL_SECONDS, _TRAIL_POINTS = 2.0, 20
_VELOCITY_SECONDS = 0.25  # over which it is averaged
_STEP = 1 / 800  # of the view's diagonal: the least advance that is progress
_RESHAPED = 1.25  # the ratio of sizes from one sighting to the next
_LEAST_ERROR = 3.0  # pixels
_FADE = 0.93  # of a fit's weight, with each later sighting


class Track:
    def __init__(self, id: int, blob: Sequence[float], time: float, view: tuple[int, int]) -> None:
        """`blob` is a row of `find_blobs`, and `view` the frame's width and height."""
        self.id, self._view = id, view
        self._trail: tuple[Point, ...] = ()  # objects share it, since it seldom changes
        self._trail_times: list[float] = []
        self._take(blob, time)
        self._bounds, self.placed = self._blob, time  # while it shares a blob, its own part of that
        self.velocity = 0.0, 0.0
        self.born, self.sightings = time, 1
        self.fit = 1.0  # the chance that a blob put anywhere would have fitted as well as the latest did
        # The latest fits, each fading as new ones come: how many they are, and the sum of their logarithms.
        self.fits = self.log_fits = 0.0
        self.misses = 0  # frames in which it was looked for in vain, since its latest sighting
        self.is_real = False  # it has set off at some time
        self.progress = Progress(self._blob, time, max(_STEP * math.hypot(*view), 1.0))

    def predicted(self, time: float) -> Bounds:
        seconds = time - self.placed
        return moved(self._bounds, self.velocity[0] * seconds, self.velocity[1] * seconds)

    def follow(self, blob: Sequence[float], time: float, is_shared: bool) -> None:
        expected, old_blob, old_size = self.predicted(time), self._blob, self.size
        self._take(blob, time)
        self.sightings += 1
        if is_shared:
            self.hide_in(self._blob, time)
        else:
            self._steer(time)
        error = max(math.dist(expected, self._blob) / math.sqrt(2), _LEAST_ERROR)
        self.fit = min((self.misses + 1) * math.pi * error**2 / (self._view[0] * self._view[1]), 1.0)
        self.fits, self.log_fits = _FADE * self.fits + 1, _FADE * self.log_fits + math.log(self.fit)
        self.misses = 0
        # A bird changes its shape too, but meanwhile it goes further than its size.
        larger, smaller = max(self.size, old_size), min(self.size, old_size)
        is_reshaped = larger > _RESHAPED * smaller and math.hypot(*shift(old_blob, self._blob)) < larger
        self.progress.update(self._blob, time, is_reshaped)

    def hide_in(self, blob: Sequence[float], time: float) -> None:
        """Keep its own size and velocity inside a blob that holds other objects too."""
        expected = self.predicted(time)
        self._bounds = moved(expected, *shift(expected, (blob[0], blob[1], blob[2], blob[3])))
        self.placed = time

    def rename(self, id: int) -> None:
        """It may be another thing now, which must earn its own place as motion."""
        self.id, self._trail, self._trail_times = id, (self.centroid,), [self.seen]
        if self.is_real:
            self.is_real, self.fits, self.log_fits = False, 0.0, 0.0
            self.progress.rest(self._blob, self.seen)

    def as_object(self) -> TrackedObject:
        left, top, right, bottom = self._blob
        trail = self._trail if self._trail_times[-1] == self.seen else (*self._trail, self.centroid)
        box = Box(int(left), int(top), int(right - left), int(bottom - top))
        return TrackedObject(self.id, box, self.centroid, self.area, trail, self.progress.moving_since)

    def _take(self, blob: Sequence[float], time: float) -> None:
        left, top, right, bottom, area, x, y = blob
        self._blob: Bounds = (left, top, right, bottom)
        self.area, self.size, self.centroid, self.seen = int(area), math.sqrt(area), (x, y), time
        times = self._trail_times
        if not times or time - times[-1] >= _TRAIL_SECONDS / _TRAIL_POINTS:
            expired = bisect_left(times, time - _TRAIL_SECONDS)
            self._trail, self._trail_times = (*self._trail[expired:], self.centroid), [*times[expired:], time]

    def _steer(self, time: float) -> None:
        (vx, vy), seconds = self.velocity, time - self.placed
        dx, dy = shift_in_view(self._bounds, self._blob, self._view, (vx * seconds, vy * seconds))
        span = max(seconds, min(time - self.born, _VELOCITY_SECONDS), 1e-3)
        self.velocity = vx + (dx - vx * seconds) / span, vy + (dy - vy * seconds) / span
        self._bounds, self.placed = self._blob, time
