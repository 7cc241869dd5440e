"""In which frames a blob's place looks as it does in a given picture."""

import numpy as np

from subtractors.common.blobs import LABEL, ROW, START, STOP, Blobs
from subtractors.lanes.jit import kernel

_SAMPLED_RUNS, _ALONG = 40, (0.15, 0.5, 0.85)  # the points of a blob at which frames are compared


@kernel
def _choose_points(runs: np.ndarray, label: int, points: np.ndarray) -> int:
    own = seen = count = 0
    for run in range(len(runs)):
        own += runs[run, LABEL] == label
    stride = -(-own // _SAMPLED_RUNS)
    for run in range(len(runs)):
        if runs[run, LABEL] == label:
            if seen % stride == 0:
                start, length = runs[run, START], runs[run, STOP] - runs[run, START]
                for share in _ALONG:
                    points[0, count], points[1, count] = runs[run, ROW], int(start + length * share)
                    count += 1
            seen += 1
    return count


@kernel
def _count_matches(
    frames: np.ndarray, picture: np.ndarray, tolerance: np.ndarray, points: tuple, counts: np.ndarray
) -> None:
    rows, columns = points
    for point in range(len(rows)):
        y, x = rows[point], columns[point]
        for frame in range(len(frames)):
            distance = 0
            for channel in range(picture.shape[1]):
                distance = max(distance, abs(np.int64(frames[frame, y, channel, x]) - picture[y, channel, x]))
            counts[frame] += distance <= tolerance[y, x]


def points_of(blobs: Blobs, index: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of some points all over a blob."""
    points = np.empty((2, _SAMPLED_RUNS * len(_ALONG)), np.int64)
    count = _choose_points(blobs.runs, index, points)
    return points[0, :count], points[1, :count]


def sightings(
    frames: np.ndarray, picture: np.ndarray, tolerance: np.ndarray, points: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """For each frame, the share of the points at which it is like the picture. Both are [y, channel, x]."""
    counts = np.zeros(len(frames), np.int64)
    _count_matches(frames, picture, tolerance, points, counts)
    return counts / len(points[0])
