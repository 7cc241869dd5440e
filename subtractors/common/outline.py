"""The outline test: which of two pictures holds the object?

Where they differ, the one with the object has a step across the blob's outline. The other carries on
smoothly into its surroundings.
"""

from functools import reduce
from typing import NamedTuple

import cv2
import numpy as np

from subtractors.common.blobs import LABEL, ROW, START, STOP, Blobs
from subtractors.lanes.jit import kernel, step

_DIRECTIONS = ((0, -1), (0, 1), (-1, 0), (1, 0))


class Outlines(NamedTuple):
    """For each blob."""

    length: np.ndarray  # without the picture's border
    free: np.ndarray  # the part of that length with no foreground beyond it
    first_step: np.ndarray  # the first picture's steps across the free part, summed
    second_step: np.ndarray


@step
def _step_across(picture: np.ndarray, inner: tuple[int, int], outer: tuple[int, int]) -> int:
    size = 0
    for channel in range(picture.shape[1]):
        size += abs(np.int64(picture[inner[0], channel, inner[1]]) - picture[outer[0], channel, outer[1]])
    return size


@step
def _clamped(y: int, x: int, bounds: tuple[int, int, int]) -> tuple[int, int]:
    height, first, stop = bounds
    return min(max(y, 0), height - 1), min(max(x, first), stop - 1)


@kernel
def _walk(
    runs: np.ndarray,
    masks: tuple[np.ndarray, np.ndarray],
    pictures: tuple[np.ndarray, np.ndarray],
    bounds: tuple[int, int, int],
    reach: int,
    sums: np.ndarray,
) -> None:
    own, foreground = masks
    for run in range(len(runs)):
        y, blob = runs[run, ROW], sums[runs[run, LABEL]]
        for x in range(runs[run, START], runs[run, STOP]):
            for dy, dx in _DIRECTIONS:
                if not own[_clamped(y + dy, x + dx, bounds)]:
                    blob[0] += 1
                    outer = _clamped(y + dy * reach, x + dx * reach, bounds)
                    if not foreground[outer]:
                        inner = _clamped(y - dy * reach, x - dx * reach, bounds)
                        blob[1] += 1
                        blob[2] += _step_across(pictures[0], inner, outer)
                        blob[3] += _step_across(pictures[1], inner, outer)


def as_planes(picture: np.ndarray) -> np.ndarray:
    """A copy of a gray or BGR picture, indexed [y, channel, x]."""
    return np.stack(cv2.split(picture), axis=1)


def measure_outlines(
    blobs: Blobs, foreground: np.ndarray, pictures: tuple[np.ndarray, np.ndarray], reach: int
) -> Outlines:
    """Compare points `reach` pixels inside and outside each blob. Pictures are indexed [y, channel, x]."""
    sums = np.zeros((len(blobs.table), 4), np.int64)
    _walk(blobs.runs, (blobs.mask, foreground), pictures, blobs.bounds, reach, sums)
    return Outlines(*sums.T)


def difference(picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Between two images, in the channel that differs most."""
    return reduce(cv2.max, cv2.split(cv2.absdiff(picture, other)))
