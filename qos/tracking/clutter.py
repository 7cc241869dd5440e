"""Where blobs have lately come to nothing. As in radar, an object there needs more evidence."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qos.tracking.track import Track
from subtractors.lanes.jit import kernel

_ID, _FRAME, _X, _Y, _SIZE = range(5)  # the columns of a stray
_KEPT = 512
_MEMORY_SECONDS, _MEMORY_FRAMES = 20.0, 60  # whichever is longer
_ONSET_FRAMES = 4  # a shower counts in full after so many
_NEAR = 0.12  # of the view's diagonal
_LIKE = 1.7  # the ratio of sizes within which one blob could be taken for another
_LEAST_SECONDS = 4.0  # two strays in a video's first second are not yet a rate
_LEAST_DENSITY = 0.02  # a quiet view could get a speck at any time


class Crowding(NamedTuple):
    density: float  # stray blobs like this one in a frame, if the whole view were like this place
    nearby: (
        float  # stray blobs a second near it; here and below, a smaller one counts by its share of the area
    )
    company: float  # stray blobs that came with it or since, anywhere


class Clutter:
    """Each new id is a stray until its object has set off."""

    def __init__(self, width: int, height: int) -> None:
        self._radius = _NEAR * math.hypot(width, height)
        self._near_share = min(math.pi * self._radius**2 / (width * height), 1.0)
        self._strays = np.zeros((_KEPT, 5))  # a ring
        self._count = self._frame = 0

    def next_frame(self) -> None:
        self._frame += 1

    def add(self, track: Track) -> None:
        self._strays[self._count % _KEPT] = track.id, self._frame, *track.centroid, track.size
        self._count += 1

    def acquit(self, track: Track) -> None:
        self._strays[self._strays[:, _ID] == track.id, _SIZE] = 0

    def around(self, tracks: Sequence[Track], interval: float) -> list[Crowding]:
        """For each track, without itself. `interval` is the seconds between frames."""
        if not tracks:
            return []
        strays = self._strays[: self._count]
        memory = min(max(_MEMORY_SECONDS / interval, _MEMORY_FRAMES), self._frame)
        if self._count > _KEPT:
            memory = min(memory, self._frame - strays[self._count % _KEPT, _FRAME] + 1)
        seconds, crowdings = max(memory * interval, _LEAST_SECONDS), []
        for track in tracks:
            own = float(track.id), float(self._frame), *track.centroid, track.size
            like, like_lately, like_near, near, company = _count_strays(
                strays, own, float(memory), self._radius, track.sightings + _ONSET_FRAMES
            )
            rates = like / memory, like_lately / _ONSET_FRAMES, like_near / (memory * self._near_share)
            crowdings.append(Crowding(max(*rates, _LEAST_DENSITY), near / seconds, company))
        return crowdings


@kernel
def _count_strays(
    strays: np.ndarray, own: tuple[float, ...], memory: float, radius: float, lifetime: int
) -> tuple[int, int, int, float, float]:
    """`own` is like a row of `strays`, for the present frame. `memory` and `lifetime` are in frames."""
    like = like_lately = like_near = 0
    near = company = 0.0
    for index in range(len(strays)):
        stray = strays[index]
        age, ratio = own[_FRAME] - stray[_FRAME], stray[_SIZE] / own[_SIZE]
        if stray[_ID] == own[_ID] or age >= memory:
            continue
        is_near = (stray[_X] - own[_X]) ** 2 + (stray[_Y] - own[_Y]) ** 2 < radius**2
        if 1 / _LIKE < ratio < _LIKE:
            like, like_lately, like_near = like + 1, like_lately + (age < _ONSET_FRAMES), like_near + is_near
        weight = min(ratio, 1.0) ** 2
        near, company = near + weight * is_near, company + weight * (age < lifetime)
    return like, like_lately, like_near, near, company
