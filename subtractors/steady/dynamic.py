"""Dynamic background that is being detected: leaves in a rising wind, a flag, a blind.

Such a detection stays in one place, keeps letting the background through, and goes to and fro. A stopped
object lets nothing through, and traffic travels one way.
"""

import cv2
import numpy as np

from subtractors.common.blobs import AREA, Blobs
from subtractors.common.clock import rate
from subtractors.steady.attention import RECENT_LEVEL

CELL = 4  # pixels a side
BLINKING, OCCUPIED, ACROSS, DOWN, MOVED, FOUND, STATISTICS = range(7)  # running means for each cell
_MEMORY_SECONDS, _FEWEST_UPDATES = 3.5, 15
_BLINKS = 0.05  # share of the pixels around, between two updates
_MOSTLY_BLINKING, _MOSTLY_OCCUPIED = 0.6, 0.7
_SOLID, _CORE = 0.45, 0.02  # an object that wobbles has a core of this share, which blinks less than so often
_OFTEN_OCCUPIED = 0.4  # somewhere, before motion is worth following
_TINY = 1e-7  # keeps decaying means away from slow subnormal numbers
_STILL_SO = 0.1  # once found, a place stays dynamic down to this share of any of those
_TRAVELLING, _TRAVEL_SIDE = 0.6, 9  # share of the motion in a square of cells that goes one way
_SQUARE = np.ones((3, 3), np.uint8)
_MOST_OF_A_BLOB = 0.7  # of someone who sways on the spot, or walks up to the camera, it is less


def cells_of(height: int, width: int) -> tuple[int, int]:
    return max(height // CELL, 1), max(width // CELL, 1)


def _in_cells(plane: np.ndarray) -> np.ndarray:
    down, across = cells_of(*plane.shape)
    return cv2.resize(plane[: down * CELL, : across * CELL], (across, down))  # from its four middle pixels


def follow(
    statistics: np.ndarray,
    blinks: np.ndarray,
    mask: np.ndarray,
    lumas: tuple[np.ndarray, np.ndarray],
    seconds: float,
) -> None:
    """Take in the `blinks` of the last `seconds`, this frame's mask, and its luma with the recent mean."""
    latest = np.zeros_like(statistics)
    latest[BLINKING] = cv2.blur(_in_cells(blinks), (3, 3)) > 255 * _BLINKS
    latest[OCCUPIED] = cv2.dilate(_in_cells(mask), _SQUARE) > 0
    if statistics[OCCUPIED].max() > _OFTEN_OCCUPIED:
        now, before = (cv2.GaussianBlur(_in_cells(luma).astype(np.float32), (3, 3), 0) for luma in lumas)
        before = before / RECENT_LEVEL
        latest[ACROSS], latest[DOWN] = (
            (now - before) * cv2.Sobel(now + before, -1, dx, 1 - dx) for dx in (1, 0)
        )
        latest[MOVED] = cv2.magnitude(latest[ACROSS], latest[DOWN])
    share = rate(seconds, max(_MEMORY_SECONDS, _FEWEST_UPDATES * seconds))
    flat = statistics.reshape(-1, statistics.shape[-1])
    cv2.addWeighted(flat, 1 - share, latest.reshape(flat.shape), share, _TINY, flat)


def find(statistics: np.ndarray) -> None:
    """Set FOUND to 1 where the background is dynamic."""
    if statistics[OCCUPIED].max() <= _MOSTLY_OCCUPIED and statistics[FOUND].max() <= _STILL_SO:
        return
    statistics[FOUND][statistics[[BLINKING, OCCUPIED, FOUND]].min(axis=0) > _STILL_SO] = 1
    stays = statistics[OCCUPIED] > _MOSTLY_OCCUPIED
    dynamic = stays & (statistics[BLINKING] > _MOSTLY_BLINKING)
    if not dynamic.any():
        return
    across, down, moved = (
        cv2.blur(plane, (_TRAVEL_SIDE, _TRAVEL_SIDE)) for plane in statistics[ACROSS:FOUND]
    )
    cells = (dynamic & (cv2.magnitude(across, down) < _TRAVELLING * moved)) * np.uint8(255)
    blobs = Blobs(stays * np.uint8(255))
    area, solid = (
        blobs.table[:, AREA],
        blobs.sums((statistics[BLINKING] < _SOLID * statistics[OCCUPIED]).view(np.uint8)),
    )
    blobs.paint((blobs.sums(cells) < 255 * _MOST_OF_A_BLOB * area) | (solid > _CORE * area), cells, 0)
    statistics[FOUND][cv2.dilate(cells, _SQUARE) != 0] = 1


def found(statistics: np.ndarray, size: tuple[int, ...]) -> np.ndarray | None:
    """What was last found, as a mask of that height and width; None for nothing."""
    cells = statistics[FOUND] == 1
    return (
        cv2.resize(cells * np.uint8(255), size[::-1], interpolation=cv2.INTER_NEAREST)
        if cells.any()
        else None
    )
