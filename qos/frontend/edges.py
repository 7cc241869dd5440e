"""Enlarging a mask from the grid so that its edges follow the frame's own pixels."""

from typing import Any

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load
from subtractors.lanes.ops import bits, lowest_bit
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

_FAINT = 12.0  # levels between the two sides of an edge, below which its place is mostly interpolated
_COLOUR_WEIGHT = np.float32(1.5)


@step
def _colour(pixels: np.ndarray, y: int, x: int) -> tuple[Any, Any, Any]:
    pixel = pixels[np.uintp(y), np.uintp(x)]  # unsigned, which spares the test for a negative index
    last = len(pixel) - 1
    return np.float32(pixel[0]), np.float32(pixel[np.uintp(last >> 1)]), np.float32(pixel[np.uintp(last)])


@step
def _share(mask: np.ndarray, y: int, x: int) -> Any:
    return np.float32(mask[np.uintp(y), np.uintp(x)] & 1)


@step
def _sides(mask: np.ndarray, picture: np.ndarray, y: int, x: int) -> tuple[Any, ...]:
    """A linear function of colour that is ½ on the foreground around a cell, and −½ on its background."""
    blue = green = red = all_blue = all_green = all_red = count = np.float32(0)
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            row, column = nearest_row(y + dy, len(mask)), min(max(x + dx, 0), picture.shape[1] - 1)
            (b, g, r), is_set = _colour(picture, row, column), _share(mask, row, MARGIN + column)
            blue, green, red, count = blue + is_set * b, green + is_set * g, red + is_set * r, count + is_set
            all_blue, all_green, all_red = all_blue + b, all_green + g, all_red + r
    each, other = np.float32(1 / count), np.float32(1 / (9 - count))
    front = (blue * each, green * each, red * each)
    back = ((all_blue - blue) * other, (all_green - green) * other, (all_red - red) * other)
    b, g, r = front[0] - back[0], front[1] - back[1], front[2] - back[2]
    scale = np.float32(1 / (b * b + g * g + r * r + 3 * _FAINT**2))
    middle = (b * (front[0] + back[0]) + g * (front[1] + back[1]) + r * (front[2] + back[2])) / 2
    return b * scale, g * scale, r * scale, np.float32(middle * scale)


@step
def _draw_edge(mask: np.ndarray, pictures: tuple, y: int, x: int, side: int, out: np.ndarray) -> None:
    frame, picture = pictures
    blue, green, red, middle = _sides(mask, picture, y, x)
    here, pitch = MARGIN + x, np.float32(1 / side)
    own = _share(mask, y, here)
    for dy in range(side):
        down = np.float32(dy + 0.5 - side / 2) * pitch
        far = nearest_row(y + (1 if down > 0 else -1), len(mask))
        middle_shape = own + (_share(mask, far, here) - own) * abs(down)
        left, right = _share(mask, y, here - 1), _share(mask, y, here + 1)
        left += (_share(mask, far, here - 1) - left) * abs(down)
        right += (_share(mask, far, here + 1) - right) * abs(down)
        for dx in range(side):
            across = np.float32(dx + 0.5 - side / 2) * pitch
            shape = middle_shape + ((right if across > 0 else left) - middle_shape) * abs(across)
            b, g, r = _colour(frame, y * side + dy, x * side + dx)
            colour = b * blue + g * green + r * red - middle
            out[np.uintp(y * side + dy), np.uintp(x * side + dx)] = 255 * (
                shape + _COLOUR_WEIGHT * colour > 0.5
            )


@kernel
def _extend(mask: np.ndarray, width: int) -> None:
    for y in range(len(mask)):
        extend_edges(mask, y, width)


@kernel
def _enlarge(share: Share, mask: np.ndarray, pictures: tuple, side: int, out: np.ndarray) -> None:
    width = pictures[1].shape[1]
    for y in rows(share):
        for x in blocks(width):
            some = every = load(mask, (y, x))
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    around = load(mask, (nearest_row(y + dy, len(mask)), x + dx))
                    some, every = some | around, every & around
            pending, solid = bits((some != 0) & inside(x, width)), bits(every != 0)
            while pending:
                lane = lowest_bit(pending)
                pending &= pending - 1
                column = x - MARGIN + lane
                if solid >> lane & 1:
                    for row in range(y * side, (y + 1) * side):
                        for dx in range(side):
                            out[row, column * side + dx] = 255
                else:
                    _draw_edge(mask, pictures, y, column, side, out)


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
    thread_pool.run(_enlarge, height, plane, (as_pixels(frame), as_pixels(picture)), side, out)
    out[: height * side, width * side :] = out[: height * side, width * side - 1, None]
    out[height * side :] = out[height * side - 1]
    return out
