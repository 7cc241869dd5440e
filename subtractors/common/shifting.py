"""Moving pictures by whole pixels, for a camera that has come to rest in another place."""

import numpy as np


def _mirrored(length: int, shift: int) -> np.ndarray:
    origins = (np.arange(length) - shift) % (2 * length)
    return np.minimum(origins, 2 * length - 1 - origins)


def shifted(array: np.ndarray, dy: int, dx: int, column_axis: int) -> np.ndarray:
    """A copy moved down and right. What comes into view mirrors its neighbourhood."""
    moved = array.take(_mirrored(len(array), dy), axis=0)
    return moved.take(_mirrored(array.shape[column_axis], dx), axis=column_axis)


def uncovered(size: tuple[int, int], dy: int, dx: int) -> np.ndarray:
    """255 where such a move brings new pixels into view."""
    mask = np.full(size, 255, np.uint8)
    mask[max(dy, 0) : max(size[0] + dy, 0), max(dx, 0) : max(size[1] + dx, 0)] = 0
    return mask
