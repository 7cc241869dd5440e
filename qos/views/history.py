"""The warm-up's intensities on a coarse grid, so that a clicked pixel can be explained afterwards."""

from typing import NamedTuple

import cv2
import numpy as np

from qos.frontend.intake import Intake
from qos.result import Result
from qos.settings.schema import Settings

GRID_POINTS = 96  # along the longer side
MAX_FRAMES = 2000  # so at most 18 MB


class PixelHistory(NamedTuple):
    x: int  # the grid point, in source pixels
    y: int
    lumas: np.ndarray


class _Grid(NamedTuple):
    step: int  # in processing pixels
    zoom: float  # source pixels in a processing pixel
    frames: list[np.ndarray]


class LumaHistory:
    """One thread adds; any may read, since a restart swaps the whole grid at once."""

    def __init__(self) -> None:
        self._grid: _Grid | None = None
        self._intake: Intake | None = None
        self._learned = 0

    def add(self, result: Result, settings: Settings) -> None:
        before, self._learned = self._learned, result.warmup.frames
        if self._learned < before:
            self._grid, self._intake, before = None, None, 0
        if self._learned == before or result.image is None or result.warmup.mode == "none":
            return
        # A loaded model reports frames that never came past here.
        if self._learned > MAX_FRAMES or (self._grid is None and result.warmup.ended_by):
            return
        self._intake = self._intake or Intake(settings)
        seen = self._intake(result.image)
        grid = self._grid or _Grid(
            -(-max(seen.shape[:2]) // GRID_POINTS), result.image.shape[1] / seen.shape[1], []
        )
        points = seen[:: grid.step, :: grid.step].copy()
        grid.frames.append(cv2.cvtColor(points, cv2.COLOR_BGR2GRAY) if points.ndim == 3 else points)
        self._grid = grid

    def near(self, x: float, y: float) -> PixelHistory | None:
        """The history of the grid point nearest to a source pixel."""
        grid = self._grid
        if grid is None:
            return None
        frames, pitch = grid.frames[:], grid.step * grid.zoom
        rows, columns = frames[0].shape
        row, column = min(round(y / pitch), rows - 1), min(round(x / pitch), columns - 1)
        lumas = np.array([frame[row, column] for frame in frames], np.uint8)
        return PixelHistory(round(column * pitch), round(row * pitch), lumas)
