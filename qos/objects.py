"""What is found in a mask."""

from typing import NamedTuple

import numpy as np

lazy from subtractors.common.blobs import AREA, Blobs  # a reader of recordings can do without numba

Point = tuple[float, float]


class Box(NamedTuple):
    """A blob's bounds in source pixels."""

    x: int
    y: int
    width: int
    height: int


class TrackedObject(NamedTuple):
    """A blob that is followed from frame to frame."""

    id: int  # from 1, and never given twice
    box: Box
    centroid: Point  # (x, y): the mean of its pixels
    area: int  # pixels
    trail: tuple[Point, ...] = ()  # its centroids lately, the oldest first
    moving_since: float | None = None  # the time at which it set off; None unless it counts as motion now


def find_blobs(mask: np.ndarray, min_area: int) -> np.ndarray:
    """(N, 7) floats: left, top, right, bottom, area, cx and cy of each 8-connected blob that is large enough.

    Right and bottom are one past the blob.
    """
    blobs = Blobs(mask)
    found = np.empty((len(blobs.table), 7))
    if len(found):
        row, start, stop, label = blobs.runs.T
        length, area = stop - start, blobs.table[:, AREA]
        found[:, :5] = blobs.table
        found[:, 5] = np.bincount(label, length * (start + stop - 1)) / (2 * area)
        found[:, 6] = np.bincount(label, length * row) / area
        found = found[area >= min_area]
    return found
