"""Padded rows: the layout that lets every load and store cover 32 whole lanes.

The last axis of a plane is a margin, the picture's row rounded up to whole blocks, and another margin.
Kernels count columns from the start of the padding, so the first pixel is at x = MARGIN.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, load_triples, prefetch, store
from subtractors.lanes.ops import lane_numbers
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import LANES, Flags

MARGIN = LANES
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def padded(*shape: int, dtype: DTypeLike = np.uint8) -> np.ndarray:
    """Zeros of the given shape, the last axis being a row of pixels, which is padded."""
    return aligned_zeros((*shape[:-1], -(-shape[-1] // LANES) * LANES + 2 * MARGIN), dtype)


def inner(planes: np.ndarray, width: int) -> np.ndarray:
    """A view without the padding."""
    return planes[..., MARGIN : MARGIN + width]


def as_pixels(frame: np.ndarray) -> np.ndarray:
    """A contiguous frame as kernels take it: (H, W, C) and read-only, so that one compilation serves all."""
    pixels = frame.reshape(*frame.shape[:2], -1)
    pixels.flags.writeable = False
    return pixels


@step
def blocks(width: int) -> Any:
    """The first column of each block of a row."""
    return range(MARGIN, MARGIN + width, LANES)


@step
def inside(x: int, width: int) -> Flags:
    """Which of the 32 columns from x on hold pixels."""
    return (lane_numbers() >= max(MARGIN - x, 0)) & (lane_numbers() < min(max(MARGIN + width - x, 0), LANES))


@step
def nearest_row(y: int, height: int) -> int:
    return min(max(y, 0), height - 1)


@step
def extend_edges(row: np.ndarray, plane: int, width: int) -> None:
    """Repeat the first and last pixel of `row[plane]` into the margins."""
    store(row, (plane, 0), row[plane, MARGIN])
    store(row, (plane, MARGIN + width), row[plane, MARGIN + width - 1])


@step
def prefetch_planes(row: np.ndarray, x: int) -> None:
    """Start fetching column x of every plane of a contiguous row."""
    for place in range(x, row.size, row.shape[-1]):
        prefetch(row, (place,))


@step
def split_row(pixels: np.ndarray, y: int, row: np.ndarray) -> None:
    """Copy a row of a frame into one padded plane for each channel."""
    _, width, channels = pixels.shape
    if width < LANES:
        for x in range(width):
            for channel in range(channels):
                row[channel, MARGIN + x] = pixels[y, x, channel]
    else:
        for start in range(0, width, LANES):
            x = min(start, width - LANES)  # the last block overlaps, because frames have no padding
            for line in range(0, channels * LANES, _CACHE_LINE):
                prefetch(pixels, (y + 1, x, line))
            if channels == 1:
                store(row, (0, MARGIN + x), load(pixels, (y, x, 0)))
            else:
                blue, green, red = load_triples(pixels, (y, x, 0))
                store(row, (0, MARGIN + x), blue)
                store(row, (1, MARGIN + x), green)
                store(row, (2, MARGIN + x), red)
    for channel in range(channels):
        extend_edges(row, channel, width)


@kernel
def split(share: Share, pixels: np.ndarray, planes: np.ndarray) -> None:
    """Copy a frame into the first planes of `planes[y]`."""
    for y in rows(share):
        split_row(pixels, y, planes[y])
