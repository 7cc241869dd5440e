"""Averaging squares of a picture onto a coarser grid."""

import math

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import f32, rearranged, u8, u16
from subtractors.lanes.planes import as_pixels
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.lanes.vector import LANES

_MOST_TAPS = 15  # each way, so that a square's sum fits 16 bits

_every_second_pixel, _every_third_pixel = (
    rearranged([min(lane // 3 * 3 * side + lane % 3, LANES - 1) for lane in range(LANES)]) for side in (2, 3)
)


@step
def _sum_rows(pixels: np.ndarray, first: int, side: int, stride: int, sums: np.ndarray) -> None:
    length = pixels.shape[1]
    for x in range(0, length - LANES + 1, LANES):
        column = u16(0)
        for y in range(first, first + side, stride):
            column += u16(load(pixels, (y, x)))
        store(sums, (0, x), column)
    for x in range(length - length % LANES, length):  # frames have no padding
        sums.flat[x] = 0
        for y in range(first, first + side, stride):
            sums.flat[x] += pixels[y, x]


@kernel
def _bin(share: Share, pixels: np.ndarray, out: np.ndarray, side: int, stride: int) -> None:
    """Channels stay interleaved, so a row of the picture runs on through the rows of the scratch space."""
    sums, means = scratch(np.uint16), scratch(np.uint8)
    _, width, channels = out.shape
    weight = 1 / len(range(0, side, stride)) ** 2
    for y in rows(share):
        _sum_rows(pixels, y * side, side, stride, sums)
        for x in range(0, width * side * channels, LANES):
            square = u16(0)
            for dx in range(0, side * channels, stride * channels):
                square += load(sums, (0, x + dx))
            store(means, (0, x), u8(f32(square) * weight + 0.5))
        # Whole vectors are quicker than bytes, and the next one overwrites the surplus.
        whole, pitch = max(width - LANES, 0), side * channels
        at_once = (LANES - channels) // pitch + 1 if channels == 3 and side <= 3 else 1
        for column in range(0, whole, at_once):
            some = load(means, (0, column * pitch))
            if at_once > 1:
                some = _every_second_pixel(some) if side == 2 else _every_third_pixel(some)
            store(out, (y, column, 0), some)
        for column in range(whole, width):
            for channel in range(channels):
                out[y, column, channel] = means.flat[column * side * channels + channel]


def binned(picture: np.ndarray, side: int, thread_pool: ThreadPool) -> np.ndarray:
    """The rounded means of whole squares of a contiguous uint8 picture. A side of 1 gives it back."""
    if side == 1:
        return picture
    out = np.empty((picture.shape[0] // side, picture.shape[1] // side, *picture.shape[2:]), np.uint8)
    stride = -(-side // _MOST_TAPS)
    thread_pool.run(
        _bin,
        len(out),
        as_pixels(picture).reshape(len(picture), -1),
        out.reshape(*out.shape[:2], -1),
        side,
        stride,
    )
    return out


def side_for(height: int, width: int, most_pixels: int) -> int:
    """The least binning that leaves no more than so many pixels."""
    return min(math.ceil(math.sqrt(height * width / most_pixels) - 1e-9), height, width)
