"""Averaging squares of a picture onto a coarser grid."""

import math
from typing import Any

import numpy as np

from qos.frontend.colours import as_bgr
from qos.yuv import YuvFrame
from subtractors.lanes.jit import kernel, routine, step
from subtractors.lanes.memory import load, prefetch, scratch, store
from subtractors.lanes.ops import mul_high, rearranged, u8, u16
from subtractors.lanes.planes import as_pixels
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.lanes.vector import LANES, Lanes

_MOST_TAPS = 15  # each way, so that a square's sum fits 16 bits

_MOST_PACKED = 4  # the largest side whose means are picked a vector at a time


def _every(side: int, channels: int) -> Any:
    """Picks the first of each `side` pixels."""
    return rearranged(
        [min(lane // channels * channels * side + lane % channels, LANES - 1) for lane in range(LANES)]
    )


_second_byte, _third_byte, _fourth_byte = (_every(side, 1) for side in (2, 3, 4))
_second_triple, _third_triple, _fourth_triple = (_every(side, 3) for side in (2, 3, 4))
_first_half_doubled, _second_half_doubled = (
    rearranged([(first + lane) // 2 for lane in range(LANES)]) for first in (0, LANES)
)


@step
def _picked(means: Lanes, side: int, channels: int) -> Lanes:
    if side > _MOST_PACKED:
        return means
    if channels == 1:
        return _second_byte(means) if side == 2 else _third_byte(means) if side == 3 else _fourth_byte(means)
    return (
        _second_triple(means) if side == 2 else _third_triple(means) if side == 3 else _fourth_triple(means)
    )


@routine
def _sum_last_columns(
    pixels: np.ndarray, first: int, taps: int, stride: int, halved: int, sums: np.ndarray
) -> None:
    """Those beyond the last whole block, since frames have no padding."""
    length = pixels.shape[1]
    for x in range(length - length % LANES << halved, length << halved):
        sums.flat[x] = 0
        for tap in range(taps):
            sums.flat[x] += pixels[first + tap * stride >> halved, x >> halved]


@step
def _sum_rows(pixels: np.ndarray, first: int, taps: int, stride: int, halved: int, sums: np.ndarray) -> None:
    length = pixels.shape[1]
    for x in range(0, length - LANES + 1, LANES):
        column = u16(0)
        for tap in range(taps):
            prefetch(pixels, (first + (taps + tap) * stride >> halved, x))
            column += u16(load(pixels, (first + tap * stride >> halved, x)))
        if halved:
            store(sums, (2 * x,), _first_half_doubled(column))
            store(sums, (2 * x + LANES,), _second_half_doubled(column))
        else:
            store(sums, (x,), column)
    if length % LANES:
        _sum_last_columns(pixels, first, taps, stride, halved, sums)


@step
def _mean(total: Lanes, count: int) -> Lanes:
    """Rounded. The reciprocal has only 16 bits, so the first quotient may be one too small."""
    total += count >> 1
    quotient = mul_high(total, 0xFFFF // count)
    return u8(quotient + u16(total - quotient * count >= count))


@step
def _bin_row(pixels: np.ndarray, y: int, side: int, halved: int, shape: tuple, work: tuple) -> None:
    """Channels stay interleaved, so a row of the picture runs on through the rows of the scratch space."""
    (sums, means), (width, channels) = work, shape
    stride = (side - 1) // _MOST_TAPS + 1
    taps, pitch = (side - 1) // stride + 1, side * channels
    _sum_rows(pixels, y * side, taps, stride, halved, sums)
    for column in range(0, width, (LANES - channels) // pitch + 1 if side <= _MOST_PACKED else 1):
        square = u16(0)
        for tap in range(taps):
            square += load(sums, (column * pitch + tap * stride * channels,))
        # The next store overwrites the surplus.
        store(means, (column * channels,), _picked(_mean(square, taps * taps), side, channels))


@kernel
def _bin(share: Share, pixels: np.ndarray, out: np.ndarray, side: int, halved: int) -> None:
    work = _, means = scratch(np.uint16), scratch(np.uint8)
    for y in rows(share):
        # With a constant side the loops over a square are unrolled, which is twice as quick.
        if side == 2:
            _bin_row(pixels, y, 2, halved, out.shape[1:], work)
        elif side == 3:
            _bin_row(pixels, y, 3, halved, out.shape[1:], work)
        elif side == 4:
            _bin_row(pixels, y, 4, halved, out.shape[1:], work)
        else:
            _bin_row(pixels, y, side, halved, out.shape[1:], work)
        for x in range(out[y].size):
            out[y].flat[x] = means.flat[x]


def _average(picture: np.ndarray, side: int, halved: bool, out: np.ndarray, thread_pool: ThreadPool) -> None:
    """Fill `out` with the means of squares, which the picture covers at full or at half resolution."""
    if halved and side % 2 == 0 and side > 2:
        side, halved = side // 2, False
    pixels = as_pixels(picture).reshape(len(picture), -1)
    thread_pool.run(_bin, len(out), pixels, out.reshape(*out.shape[:2], -1), side, int(halved))


def binned(picture: np.ndarray, side: int, thread_pool: ThreadPool) -> np.ndarray:
    """The rounded means of whole squares of a contiguous uint8 picture. A side of 1 gives it back."""
    if side == 1:
        return picture
    out = np.empty((len(picture) // side, picture.shape[1] // side, *picture.shape[2:]), np.uint8)
    _average(picture, side, False, out, thread_pool)
    return out


def binned_planes(frame: YuvFrame, side: int, thread_pool: ThreadPool) -> tuple[np.ndarray, np.ndarray]:
    """The binned frame as BGR, and its luma. The side is at least 2."""
    height, width = frame.shape[0] // side, frame.shape[1] // side
    flat = np.empty((3, -(-height * width // LANES) * LANES), np.uint8)
    planes = flat[:, : height * width].reshape(3, height, width)
    for index, plane in enumerate(frame.planes):
        _average(plane, side, index > 0, planes[index], thread_pool)
    return as_bgr(flat, frame.to_bgr)[: height * width].reshape(height, width, 3), planes[0]


def side_for(height: int, width: int, most_pixels: int) -> int:
    """The least binning that leaves no more than so many pixels."""
    return min(math.ceil(math.sqrt(height * width / most_pixels) - 1e-9), height, width)
