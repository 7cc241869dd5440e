"""Enlarging a mask from the grid so that its edges follow the frame's own pixels."""

from functools import cache
from typing import Any

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import bits, lowest_bit, u16
from subtractors.lanes.planes import (
    MARGIN,
    as_pixels,
    blocks,
    extend_edges,
    inner,
    inside,
    nearest_row,
    padded,
)
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.lanes.vector import Lanes

_FAINT = 12.0  # levels between the two sides of an edge, below which its place is mostly interpolated
_COLOUR_WEIGHT = 1.5
_SOLID = 2**9 - 1  # the pattern of a cell amid foreground


@cache
def _shapes(side: int) -> np.ndarray:
    """[pattern, y, x]: the mask interpolated within a cell, for each pattern of the nine cells around it."""
    places = (np.arange(side) + 0.5) / side - 0.5
    weights = np.maximum(1 - abs(places - np.arange(-1, 2)[:, None]), 0)
    patterns = (np.arange(2**9)[:, None] >> np.arange(9) & 1).reshape(-1, 3, 3)
    return np.ascontiguousarray(weights.T @ patterns @ weights, np.float32)


@step
def _colour(pixels: np.ndarray, y: int, x: int) -> tuple[Any, Any, Any]:
    _, width, channels = pixels.shape
    first = np.uintp((y * width + x) * channels)  # unsigned, which spares the test for a negative index
    middle, last = first + np.uintp(channels >> 1), first + np.uintp(channels - 1)
    return pixels.flat[first], pixels.flat[middle], pixels.flat[last]


@step
def _pattern(mask: np.ndarray, y: int, x: int) -> Lanes:
    """For a block of cells: a bit for each of the nine around, row by row."""
    pattern = u16(0)
    for bit in range(9):
        around = load(mask, (nearest_row(y + bit // 3 - 1, len(mask)), x + bit % 3 - 1))
        pattern |= u16(around & 1) << bit
    return pattern


@step
def _sides(pattern: int, picture: np.ndarray, y: int, x: int) -> tuple[Any, ...]:
    """A linear function of colour that is ½ on the foreground around a cell, and −½ on its background."""
    blue = green = red = all_blue = all_green = all_red = count = 0
    for bit in range(9):
        row, column = (
            nearest_row(y + bit // 3 - 1, len(picture)),
            nearest_row(x + bit % 3 - 1, picture.shape[1]),
        )
        (b, g, r), is_set = _colour(picture, row, column), pattern >> bit & 1
        blue, green, red, count = blue + is_set * b, green + is_set * g, red + is_set * r, count + is_set
        all_blue, all_green, all_red = all_blue + b, all_green + g, all_red + r
    each, other = 1 / count, 1 / (9 - count)
    front = (blue * each, green * each, red * each)
    back = ((all_blue - blue) * other, (all_green - green) * other, (all_red - red) * other)
    b, g, r = front[0] - back[0], front[1] - back[1], front[2] - back[2]
    scale = 1 / (b * b + g * g + r * r + 3 * _FAINT**2)
    middle = (b * (front[0] + back[0]) + g * (front[1] + back[1]) + r * (front[2] + back[2])) / 2
    return b * scale, g * scale, r * scale, middle * scale


@step
def _draw_edge(pattern: int, pictures: tuple, shape: np.ndarray, y: int, x: int, out: np.ndarray) -> None:
    (frame, picture), side = pictures, len(shape)
    blue, green, red, middle = _sides(pattern, picture, y, x)
    for dy in range(side):
        for dx in range(side):
            b, g, r = _colour(frame, y * side + dy, x * side + dx)
            colour = b * blue + g * green + r * red - middle
            is_set = shape[dy, dx] + _COLOUR_WEIGHT * colour > 0.5
            out[np.uintp(y * side + dy), np.uintp(x * side + dx)] = 255 * is_set


@kernel
def _extend(mask: np.ndarray, width: int) -> None:
    for y in range(len(mask)):
        extend_edges(mask, y, width)


@kernel
def _enlarge(share: Share, mask: np.ndarray, pictures: tuple, shapes: np.ndarray, out: np.ndarray) -> None:
    width, side, patterns = pictures[1].shape[1], shapes.shape[1], scratch(np.uint16)
    for y in rows(share):
        for x in blocks(width):
            store(patterns, (0,), _pattern(mask, y, x))
            pending = bits((load(patterns, (0,)) != 0) & inside(x, width))
            while pending:
                lane = lowest_bit(pending)
                pending &= pending - 1
                column, pattern = x - MARGIN + lane, np.intp(patterns[0, lane])
                if pattern == _SOLID:
                    for row in range(y * side, (y + 1) * side):
                        for dx in range(side):
                            out[row, column * side + dx] = 255
                else:
                    _draw_edge(pattern, pictures, shapes[pattern], y, column, out)


def enlarged(
    mask: np.ndarray, frame: np.ndarray, picture: np.ndarray, side: int, thread_pool: ThreadPool
) -> np.ndarray:
    """The mask of `picture`, which is `frame` binned by `side`, at the size of `frame`."""
    if side == 1:
        return mask
    (height, width), out = mask.shape, np.zeros(frame.shape[:2], np.uint8)
    plane = padded(height, width)
    inner(plane, width)[:] = mask
    _extend(plane, width)
    thread_pool.run(_enlarge, height, plane, (as_pixels(frame), as_pixels(picture)), _shapes(side), out)
    out[: height * side, width * side :] = out[: height * side, width * side - 1, None]
    out[height * side :] = out[height * side - 1]
    return out
