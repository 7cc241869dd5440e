"""One frame as a model receives it, and the way back to the source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from qos.frontend.alignment import STILL, Motion
from qos.frontend.edges import enlarged
from qos.frontend.fit import Fit
from subtractors.lanes.thread_pool import ThreadPool


class Geometry(NamedTuple):
    source: tuple[int, int]  # height and width of the caller's frames
    grid: tuple[int, int]  # and of the model's
    binning: int  # scaled pixels in one of the grid, each way
    shrink: int  # grid pixels in one of the thumbnail, each way

    @property
    def thumbnail(self) -> tuple[int, int]:
        return self.grid[0] // self.shrink, self.grid[1] // self.shrink

    @property
    def centre(self) -> complex:
        """Of the thumbnail."""
        return complex(self.thumbnail[1] - 1, self.thumbnail[0] - 1) / 2

    def matrix(self, motion: Motion) -> np.ndarray:
        """From the model's pixels to the frame's, on the grid."""
        half = 0.5 + 0.5j
        return motion.matrix((self.centre + half) * self.shrink - half, self.shrink)


@dataclass
class PreparedFrame:
    picture: np.ndarray  # on the grid, in the model's coordinates and light
    aligned: np.ndarray  # the same in the camera's light
    binned: np.ndarray  # the same where the camera shows it
    guide: tuple[np.ndarray, np.ndarray]  # for the mask's edges: the scaled frame or luma, and that binned
    geometry: Geometry
    region: np.ndarray | None  # at the source's size, 255 where to look; None for everywhere
    valid: np.ndarray | None = None  # likewise for `picture`: where it is watched and in view
    examined: float = 1.0  # the share of the watched pixels that are valid
    motion: Motion = STILL
    fit: Fit = Fit.GOOD
    is_abrupt: bool = False  # the light has just been switched or the camera knocked, and that was undone
    is_lamp_switched: bool = False  # the light has just changed more in some places than in others
    is_recoloured: bool = False  # another palette was undone, in place of the light
    recentred: tuple[int, int] | None = None  # the model must first move its pixels so far down and right

    def mover(self) -> Callable[[np.ndarray], np.ndarray]:
        """A function that moves a picture on the grid from the model's coordinates to the frame's."""
        return partial(_moved, None if self.motion == STILL else self.geometry.matrix(self.motion))

    def source_mask(self, mask: np.ndarray, thread_pool: ThreadPool) -> np.ndarray:
        """A mask of `picture` as one of the caller's frame."""
        if self.valid is not None:
            mask = mask & self.valid
        if self.motion != STILL:
            mask = _binary(self.mover()(mask))
        mask = enlarged(mask, *self.guide, self.geometry.binning, thread_pool)
        if mask.shape != self.geometry.source:
            mask = _binary(cv2.resize(mask, self.geometry.source[::-1]))
        return mask if self.region is None else mask & self.region


def _moved(matrix: np.ndarray | None, picture: np.ndarray) -> np.ndarray:
    return picture if matrix is None else cv2.warpAffine(picture, matrix, picture.shape[1::-1])


def _binary(plane: np.ndarray) -> np.ndarray:
    return cv2.threshold(plane, 127, 255, cv2.THRESH_BINARY)[1]
