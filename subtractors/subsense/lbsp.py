"""Local binary similarity patterns: which of 16 neighbours differ clearly from a reference value."""

from typing import NamedTuple

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import add_sat, i8, maximum, minimum, popcount, sub_sat, total, u8, u16
from subtractors.lanes.planes import blocks, inside, nearest_row
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import Lanes

MAX_TOLERANCE = 85
Window = tuple[np.ndarray, ...]  # the five rows of a channel around a pixel's own
Pattern = tuple[Lanes, Lanes]  # the bits of the 3×3 ring, and of that ring doubled


class Tolerance(NamedTuple):
    """How far a neighbour may be from a value u: u × slope / 256 + offset, within bounds."""

    slope: int
    least_slope: int
    offset: int


@step
def _tolerance(value: Lanes, tolerance: Tolerance) -> Lanes:
    nominal = u8((u16(value) * tolerance.slope + 128) >> 8)
    if tolerance.offset >= 0:
        return maximum(nominal, minimum(add_sat(nominal, tolerance.offset), MAX_TOLERANCE))
    least = u8((u16(value) * tolerance.least_slope + 255) >> 8)
    return maximum(sub_sat(nominal, -tolerance.offset), minimum(least, nominal))


@step
def window_at(values: np.ndarray, y: int, channel: int) -> Window:
    height = len(values)
    return (
        values[nearest_row(y - 2, height), channel],
        values[nearest_row(y - 1, height), channel],
        values[y, channel],
        values[nearest_row(y + 1, height), channel],
        values[nearest_row(y + 2, height), channel],
    )


@step
def _ring(three_rows: Window, x: int, reach: int, low: Lanes, high: Lanes) -> Lanes:
    # One addition moves the range to the bottom of the signed bytes, so that one comparison tests both ends.
    shift, top, differing = 128 - low, i8(high - low + 128), u8(0)
    for row in range(3):
        for column in range(3):
            if row != 1 or column != 1:
                other = load(three_rows[row], (x + (column - 1) * reach,))
                differing = differing + differing + u8(i8(other + shift) > top)
    return differing


@step
def pattern(window: Window, x: int, reference: Lanes, tolerance: Tolerance) -> Pattern:
    allowed = _tolerance(reference, tolerance)
    low, high = sub_sat(reference, allowed), add_sat(reference, allowed)
    near = _ring((window[1], window[2], window[3]), x, 1, low, high)
    return near, _ring((window[0], window[2], window[4]), x, 2, low, high)


@step
def stored_pattern(planes: np.ndarray, channel: int, x: int) -> Pattern:
    """A sample has the channels' values first, then two planes of bits for each."""
    first = len(planes) // 3 + 2 * channel
    return load(planes, (first, x)), load(planes, (first + 1, x))


@step
def hamming(one: Pattern, other: Pattern) -> Lanes:
    return popcount(one[0] ^ other[0]) + popcount(one[1] ^ other[1])


@kernel
def describe(
    share: Share, features: np.ndarray, textured: np.ndarray, tolerance: Tolerance, width: int
) -> None:
    """Add each pixel's own pattern to its values, and count each row's pixels that have texture."""
    channels = features.shape[1] // 3
    for y in rows(share):
        count = 0
        for x in blocks(width):
            set_bits = u8(0)
            for channel in range(channels):
                near, far = pattern(
                    window_at(features, y, channel), x, load(features, (y, channel, x)), tolerance
                )
                store(features, (y, channels + 2 * channel, x), near)
                store(features, (y, channels + 2 * channel + 1, x), far)
                set_bits += popcount(near) + popcount(far)
            count += total(inside(x, width) & (set_bits >= channels + 1))
        textured[y] = count
