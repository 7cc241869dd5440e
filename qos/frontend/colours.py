"""From planes of luma and chroma to BGR. OpenCV's way is slower, and leaves its threads spinning."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store_triples
from subtractors.lanes.ops import f32, u8
from subtractors.lanes.vector import LANES, Lanes


@step
def _mixed(luma: Lanes, blue: Lanes, red: Lanes, weights: np.ndarray) -> Lanes:
    return u8(luma * weights[0] + blue * weights[1] + red * weights[2] + (weights[3] + 0.5))


@kernel
def _convert(planes: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    for x in range(0, planes.shape[1], LANES):
        luma, blue, red = f32(load(planes, (0, x))), f32(load(planes, (1, x))), f32(load(planes, (2, x)))
        colours = (
            _mixed(luma, blue, red, matrix[0]),
            _mixed(luma, blue, red, matrix[1]),
            _mixed(luma, blue, red, matrix[2]),
        )
        store_triples(out, (x, 0), colours)


def as_bgr(planes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """(N, 3) pixels from (3, N) planes, where N is a whole number of blocks."""
    pixels = np.empty(planes.shape[::-1], np.uint8)
    _convert(planes, matrix, pixels)
    return pixels
