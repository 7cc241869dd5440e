"""The warm-up's intensities on a coarse grid, so that a clicked pixel can be explained afterwards."""

from typing import NamedTuple

import cv2
import numpy as np

from qos.result import Result
from qos.sink import Status

GRID_POINTS = 96  # along the longer side
MAX_FRAMES = 2000  # so at most 18 MB


class PixelHistory(NamedTuple):
    x: int  # the grid point, in source pixels
    y: int
    lumas: np.ndarray


class _Grid(NamedTuple):
    step: int  # in the model's pixels
    zoom: float  # source pixels in one of the model's
    frames: list[np.ndarray]


def explained(result: Result, status: Status) -> Result:
    """Of compared results, the first whose warm-up has a history."""
    return next((pane.result for pane in status.panes if pane.result.warmup.mode != "none"), result)


class LumaHistory:
    """One thread adds; any may read, since a restart swaps the whole grid at once."""

    def __init__(self) -> None:
        self._grid: _Grid | None = None

    def add(self, result: Result) -> None:
        """A recovery is left out: it may be dropped again, and the warm-up's report stays the same."""
        if (seen := result.learned) is None or result.recovering:
            return
        if result.warmup.frames == 1:
            self._grid = None
        if result.warmup.frames > MAX_FRAMES or result.warmup.mode == "none":
            return
        grid = self._grid or _Grid(
            -(-max(seen.shape[:2]) // GRID_POINTS), result.mask.shape[1] / seen.shape[1], []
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
