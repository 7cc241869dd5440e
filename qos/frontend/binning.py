"""Averaging squares of a picture onto a coarser grid."""

import math
from typing import Any

import cv2
import numpy as np

from qos.yuv import YuvFrame
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, prefetch, scratch, store
from subtractors.lanes.ops import f32, rearranged, u8, u16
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


@step
def _sum_rows(pixels: np.ndarray, first: int, side: int, stride: int, halved: int, sums: np.ndarray) -> None:
    length = pixels.shape[1]
    for x in range(0, length - LANES + 1, LANES):
        column = u16(0)
        for y in range(first, first + side, stride):
            prefetch(pixels, (y + side >> halved, x))
            column += u16(load(pixels, (y >> halved, x)))
        if halved:
            store(sums, (2 * x,), _first_half_doubled(column))
            store(sums, (2 * x + LANES,), _second_half_doubled(column))
        else:
            store(sums, (x,), column)
    for x in range(length - length % LANES << halved, length << halved):  # frames have no padding
        sums.flat[x] = 0
        for y in range(first, first + side, stride):
            sums.flat[x] += pixels[y >> halved, x >> halved]


@kernel
def _bin(share: Share, pixels: np.ndarray, out: np.ndarray, side: int, stride: int, halved: int) -> None:
    """Channels stay interleaved, so a row of the picture runs on through the rows of the scratch space."""
    sums, means = scratch(np.uint16), scratch(np.uint8)
    _, width, channels = out.shape
    weight, pitch = 1 / len(range(0, side, stride)) ** 2, side * channels
    # Whole vectors are quicker than bytes, and the next one overwrites the surplus.
    whole = max(width - LANES // channels, 0)
    at_once = (LANES - channels) // pitch + 1 if side <= _MOST_PACKED else 1
    for y in rows(share):
        _sum_rows(pixels, y * side, side, stride, halved, sums)
        for x in range(0, width * pitch, LANES):
            square = u16(0)
            for dx in range(0, pitch, stride * channels):
                square += load(sums, (x + dx,))
            store(means, (x,), u8(f32(square) * weight + 0.5))
        for column in range(0, whole, at_once):
            store(out, (y, column, 0), _picked(load(means, (column * pitch,)), side, channels))
        for column in range(whole, width):
            for channel in range(channels):
                out[y, column, channel] = means.flat[column * pitch + channel]


def _means(
    picture: np.ndarray, size: tuple[int, ...], side: int, halved: bool, thread_pool: ThreadPool
) -> np.ndarray:
    """Of the squares in a picture of that `size`, which this one covers at full or at half resolution."""
    out = np.empty((size[0] // side, size[1] // side, *picture.shape[2:]), np.uint8)
    pixels, stride = as_pixels(picture).reshape(len(picture), -1), -(-side // _MOST_TAPS)
    thread_pool.run(_bin, len(out), pixels, out.reshape(*out.shape[:2], -1), side, stride, int(halved))
    return out


def binned(picture: np.ndarray, side: int, thread_pool: ThreadPool) -> np.ndarray:
    """The rounded means of whole squares of a contiguous uint8 picture. A side of 1 gives it back."""
    return picture if side == 1 else _means(picture, picture.shape, side, False, thread_pool)


def binned_planes(frame: YuvFrame, side: int, thread_pool: ThreadPool) -> tuple[np.ndarray, np.ndarray]:
    """The binned frame as BGR, and its luma. The side is at least 2."""
    planes = [
        _means(plane, frame.shape, side, index > 0, thread_pool) for index, plane in enumerate(frame.planes)
    ]
    return cv2.transform(cv2.merge(planes), frame.to_bgr), planes[0]


def side_for(height: int, width: int, most_pixels: int) -> int:
    """The least binning that leaves no more than so many pixels."""
    return min(math.ceil(math.sqrt(height * width / most_pixels) - 1e-9), height, width)
