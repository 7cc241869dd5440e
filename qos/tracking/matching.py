"""Which blob each track goes on to."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import lap
import numpy as np

from qos.tracking.track import Track
from subtractors.common.blobs import AREA, BOTTOM, LEFT, RIGHT, TOP
from subtractors.lanes.jit import kernel

# In diagonals of the view:
_TOP_SPEED, _LONGEST_JUMP = 8.0, 0.35  # a second, and a frame: for a blob whose velocity is not known yet
_SWERVE = 0.15  # a second: how far from its course an object can get between two frames
_VELOCITY_ERROR = 0.3  # of the way that it was expected to go
_LIKE_AREA = 3.0  # the ratio of areas up to which a blob is followed to one that it does not touch
_UNPROVEN, _ESTABLISHED = 0.6, 3  # the weight of a track's claim, until it has had so many sightings
_HIDDEN = 0.6  # the share of a track's box that a blob must cover to be hiding it


class Matches(NamedTuple):
    found: dict[int, int]  # for a track's index, its blob's
    hidden: dict[int, int]  # the same for a real object that has merged into another's blob
    jumps: set[int]  # the tracks whose blobs do not touch the place where they were expected


def match(
    tracks: Sequence[Track], blobs: np.ndarray, time: float, interval: float, diagonal: float
) -> Matches:
    """`blobs` are rows of `find_blobs`, and `interval` the seconds since the last frame."""
    if not (tracks and len(blobs)):
        return Matches({}, {}, set())
    expected = np.array([_expectation(track, time, interval, diagonal) for track in tracks], float)
    cost, hiders = np.zeros((len(tracks), len(blobs))), np.full(len(tracks), -1)
    touches = np.empty(cost.shape, bool)
    _compare(expected, np.ascontiguousarray(blobs), cost, touches, hiders)
    chosen = lap.lapjv(cost, extend_cost=True, return_cost=False)[0].tolist()
    found = {track: blob for track, blob in enumerate(chosen) if blob >= 0 and cost[track, blob]}
    hidden = {
        track: blob
        for track, blob in enumerate(hiders.tolist())
        if blob >= 0 and track not in found and tracks[track].is_real
    }
    return Matches(found, hidden, {track for track, blob in found.items() if not touches[track, blob]})


@kernel
def _compare(
    expected: np.ndarray, blobs: np.ndarray, cost: np.ndarray, touches: np.ndarray, hiders: np.ndarray
) -> None:
    """Lower the cost of each pair that could match, and find the blob that could hide each track."""
    for track in range(len(expected)):
        left, top, right, bottom, area, slack, weight = expected[track]
        most_covered = _HIDDEN * (right - left) * (bottom - top)
        for index in range(len(blobs)):
            blob = blobs[index]
            across = min(right, blob[RIGHT]) - max(left, blob[LEFT])
            down = min(bottom, blob[BOTTOM]) - max(top, blob[TOP])
            gap = -min(across, down)
            touches[track, index] = gap <= 0
            if gap <= 0 and across * down > most_covered:
                hiders[track], most_covered = index, across * down
            if gap <= 0 or (gap <= slack and area / _LIKE_AREA < blob[AREA] < area * _LIKE_AREA):
                sides = right - left + bottom - top + blob[RIGHT] - blob[LEFT] + blob[BOTTOM] - blob[TOP]
                error = abs(left - blob[LEFT]) + abs(right - blob[RIGHT])
                error += abs(top - blob[TOP]) + abs(bottom - blob[BOTTOM])
                cost[track, index] = -weight * (sides / (sides + 2 * error)) ** 2


def _expectation(track: Track, time: float, interval: float, diagonal: float) -> tuple[float, ...]:
    if track.sightings == 1:
        slack = diagonal * min(_TOP_SPEED * interval, _LONGEST_JUMP)
    else:
        way = math.hypot(*track.velocity) * (time - track.placed)
        slack = _VELOCITY_ERROR * way + diagonal * min(_SWERVE * interval, _LONGEST_JUMP)
    return *track.predicted(time), track.area, slack, 1.0 if track.sightings >= _ESTABLISHED else _UNPROVEN
