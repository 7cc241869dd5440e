"""What is found in a mask."""

from typing import NamedTuple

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
