"""Dynamic background that is being detected: leaves in a rising wind, a flag, a blind.

Such a detection stays in one place, keeps letting the background through, and goes to and fro. A stopped
object lets nothing through, traffic travels one way, and people who mill about leave trails.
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
_VISITED, _CLEAR, _OFTEN_OCCUPIED = 0.1, 0.3, 0.4  # shares of the time
_TINY = 1e-7  # keeps decaying means away from slow subnormal numbers
_STILL_SO = 0.1  # once found, a place stays dynamic down to this share of any of those
_AROUND = 9  # cells a side
_TRAVELLING = 0.6  # share of the motion around that goes one way
_SQUARE = np.ones((3, 3), np.uint8)
_MOST_OF_A_BLOB = 0.7  # of someone who sways on the spot, or walks up to the camera, it is less
_OF_THE_VISITED = 0.45  # ground is often occupied; where paths cross, it is far less
_FLICKERING, _BLINKS_OF_A_PASSER = 0.2, 2.0  # share of the time, beyond so many times that of being occupied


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
    if statistics[OCCUPIED].max() > _OFTEN_OCCUPIED:  # else motion is not worth following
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
    if stays.any():
        blobs = Blobs(stays * np.uint8(255))
        cells = _swinging(statistics, blobs) | _amid_flicker(statistics, blobs)
        statistics[FOUND][cv2.dilate(cells, _SQUARE) != 0] = 1


def _mostly(blobs: Blobs, chosen: np.ndarray, share: float) -> np.ndarray:
    """For each blob, whether at least that share of its cells is chosen."""
    return blobs.sums(chosen.view(np.uint8)) >= share * blobs.table[:, AREA]


def _around(plane: np.ndarray) -> np.ndarray:
    return cv2.blur(plane, (_AROUND, _AROUND))


def _swinging(statistics: np.ndarray, blobs: Blobs) -> np.ndarray:
    """The cells of those blobs that go to and fro with no core and no way in or out, as a flag does."""
    cells = blobs.mask * (statistics[BLINKING] > _MOSTLY_BLINKING)
    if not cells.any():
        return cells
    across, down, moved = map(_around, statistics[ACROSS:FOUND])
    cells *= cv2.magnitude(across, down) < _TRAVELLING * moved
    has_core = _mostly(blobs, statistics[BLINKING] < _SOLID * statistics[OCCUPIED], _CORE)
    blobs.paint(has_core | ~_mostly(blobs, cells != 0, _MOST_OF_A_BLOB), cells, 0)
    visited = Blobs((statistics[OCCUPIED] > _VISITED) * np.uint8(255))
    visited.paint(~_mostly(visited, statistics[OCCUPIED] > _OFTEN_OCCUPIED, _OF_THE_VISITED), cells, 0)
    return cells


def _amid_flicker(statistics: np.ndarray, blobs: Blobs) -> np.ndarray:
    """The blobs whose clear surroundings blink, as when a gust bends a branch and holds it there."""
    is_clear = (statistics[OCCUPIED] < _CLEAR).astype(np.float32)
    flicker = statistics[BLINKING] - _BLINKS_OF_A_PASSER * statistics[OCCUPIED]
    flickers = _around(flicker * is_clear) > _FLICKERING * _around(is_clear) + _TINY
    cells = np.zeros_like(blobs.mask)
    blobs.paint(_mostly(blobs, flickers & (statistics[BLINKING] > _STILL_SO), _MOST_OF_A_BLOB), cells)
    return cells


def found(statistics: np.ndarray, size: tuple[int, ...]) -> np.ndarray | None:
    """What was last found, as a mask of that height and width; None for nothing."""
    cells = statistics[FOUND] == 1
    return (
        cv2.resize(cells * np.uint8(255), size[::-1], interpolation=cv2.INTER_NEAREST)
        if cells.any()
        else None
    )
