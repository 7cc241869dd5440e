"""Blobs in, objects out."""

import math

import numpy as np

from qos.objects import TrackedObject
from qos.settings.input import ASSUMED_FPS
from qos.settings.output import MotionSettings
from qos.tracking.clutter import Clutter
from qos.tracking.matching import match
from qos.tracking.onset import Onset
from qos.tracking.track import Track
from subtractors.common.blobs import AREA

MAX_OBJECTS = 200  # the largest blobs of a frame; so many lost objects are remembered too
GAP_SECONDS, _HIDDEN_SECONDS = 1.5, 3.0  # for which an object may be missing, or merged with another
_DOUBTFUL = 0.02  # the chance of a stray blob's fitting as well, above which a jump does not keep the id


class Tracker:
    """Follows the blobs of one camera. Time and memory are bounded, whatever the masks hold."""

    def __init__(self) -> None:
        self._ids = 0
        self.lose_all()

    def lose_all(self) -> None:
        self._start_over((1, 1), math.inf)

    def _start_over(self, view: tuple[int, int], time: float) -> None:
        self._view, self._time = view, time - 1 / ASSUMED_FPS
        self._tracks: list[Track] = []
        self._clutter = Clutter(*view)
        self._onset = Onset(self._clutter, math.hypot(*view), time)

    def update(
        self, blobs: np.ndarray, view: tuple[int, int], time: float, settings: MotionSettings
    ) -> list[TrackedObject]:
        """A frame's objects by id, from the rows of `find_blobs`. `view` is the frame's width and height."""
        if view != self._view or time < self._time:
            self._start_over(view, time)
        self._tracks = [track for track in self._tracks if self._may_return(track, time)]
        self._time, interval = time, max(time - self._time, 1e-3)
        self._clutter.next_frame()
        if len(blobs) > MAX_OBJECTS:
            blobs = blobs[np.argpartition(blobs[:, AREA], -MAX_OBJECTS)[-MAX_OBJECTS:]]
        present = self._follow(blobs, time, interval)
        self._onset.judge(present, interval, settings)
        return sorted(track.as_object() for track in present)

    def _may_return(self, track: Track, time: float) -> bool:
        missing = self._time - track.placed  # as of the last frame, so that any frame rate gets one try
        if not missing:
            return self._time - track.seen <= _HIDDEN_SECONDS
        left, top, right, bottom = track.predicted(time)
        is_in_view = right > 0 and bottom > 0 and left < self._view[0] and top < self._view[1]
        return is_in_view and missing <= min(
            GAP_SECONDS, math.inf if track.is_real else track.seen - track.born
        )

    def _follow(self, blobs: np.ndarray, time: float, interval: float) -> list[Track]:
        """Move the tracks on, and give the one of each blob."""
        tracks, rows = self._tracks, blobs.tolist()
        found, hidden, jumps = match(tracks, blobs, time, interval, math.hypot(*self._view))
        for index, blob in hidden.items():
            tracks[index].hide_in(rows[blob], time)
        shared, taken = set(hidden.values()), set(found.values())
        unsure = [tracks[index] for index in found if index in jumps or tracks[index].misses]
        for index, blob in found.items():
            tracks[index].follow(rows[blob], time, blob in shared)
        new = [
            Track(self._new_id(), row, time, self._view) for blob, row in enumerate(rows) if blob not in taken
        ]
        for track in new:
            self._clutter.add(track)
        self._rename_doubtful(unsure, interval)
        present = [tracks[index] for index in found] + new
        lost = [track for index, track in enumerate(tracks) if index not in found]
        for index, track in enumerate(tracks):
            track.misses += index not in found and index not in hidden
        self._tracks = present + sorted(lost, key=lambda track: -track.sightings)[:MAX_OBJECTS]
        return present

    def _rename_doubtful(self, tracks: list[Track], interval: float) -> None:
        """Such a track goes on, since the next frames may bear it out. But two raindrops share no id."""
        for track, crowding in zip(tracks, self._clutter.around(tracks, interval), strict=True):
            if crowding.density * track.fit > _DOUBTFUL:
                track.rename(self._new_id())
                self._clutter.add(track)

    def _new_id(self) -> int:
        self._ids += 1
        return self._ids


def precompile_tracking() -> None:
    """Reach the kernels, with a blob that jumps."""
    tracker = Tracker()
    for time, left in ((0.0, 0.0), (1.0, 8.0)):
        tracker.update(np.array([[left, 0, left + 4, 4, 16, left + 2, 2]]), (64, 48), time, MotionSettings())
