"""Small pictures, compared cell by cell. Alignment, light and scene changes are judged from these sums."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import f32, i16, maximum, rotated, where
from subtractors.lanes.planes import MARGIN, as_pixels, blocks, extend_edges, nearest_row, padded, split_row
from subtractors.lanes.vector import LANES, Lanes

PIXELS = 160 * 120  # at most
CELL = 8  # pixels a side
REACH = 3  # of the filter that gives the detail
CLIPPED = 250

# A cell's sums over its valid, unclipped pixels. NOW and REFERENCE are each the first of three channels.
# The others are products of detail: E is the frame's, D the reference's, X and Y the derivatives of D.
COUNT, NOW, REFERENCE = 0, 1, 4
EE, ED, DD, EX, EY, DX, DY, XX, XY, YY, TERMS = range(7, 18)

_one_on, _two_on, _four_on = map(rotated, (1, 2, 4))


@step
def _luma(row: np.ndarray, x: int) -> Lanes:
    """Three times the mean of the channels."""
    return i16(load(row, (0, x))) + i16(load(row, (len(row) // 2, x))) + i16(load(row, (len(row) - 1, x)))


@kernel
def _describe(pixels: np.ndarray, planes: np.ndarray, detail: np.ndarray) -> None:
    """Detail is a 3×3 mean less a 7×7 one: it keeps texture, and little of the noise or the light."""
    height, width, _ = pixels.shape
    for y in range(height):
        split_row(pixels, y, planes[y])
    columns = scratch(np.int16)
    for y in range(height):
        for x in blocks(width):
            column = _luma(planes[y], x)
            for dy in range(1, REACH + 1):
                column += _luma(planes[nearest_row(y - dy, height)], x)
                column += _luma(planes[nearest_row(y + dy, height)], x)
                if dy == 1:
                    store(columns, (0, x), column)
            store(columns, (1, x), column)
        extend_edges(columns, 0, width)
        extend_edges(columns, 1, width)
        for x in blocks(width):
            narrow = load(columns, (0, x - 1)) + load(columns, (0, x)) + load(columns, (0, x + 1))
            wide = f32(0)
            for dx in range(-REACH, REACH + 1):
                wide += f32(load(columns, (1, x + dx)))
            store(detail, (y, x), f32(narrow) * (1 / 27) - wide * (1 / (3 * (2 * REACH + 1) ** 2)))
        extend_edges(detail, y, width)


@step
def _add(columns: np.ndarray, term: int, value: Lanes) -> None:
    store(columns, (0, term * LANES), load(columns, (0, term * LANES)) + value)


@step
def _add_row(now: tuple, reference: tuple, valid: np.ndarray, y: int, x: int, columns: np.ndarray) -> None:
    (planes, detail), (usual_planes, usual) = now, reference
    brightest = load(planes, (y, 0, x))
    for channel in range(planes.shape[1]):
        brightest = maximum(
            maximum(brightest, load(planes, (y, channel, x))), load(usual_planes, (y, channel, x))
        )
    weight = where((load(valid, (y, x)) != 0) & (brightest < CLIPPED), f32(1), 0)
    _add(columns, COUNT, weight)
    for channel in range(3):
        plane = min(channel, planes.shape[1] - 1)
        _add(columns, NOW + channel, weight * f32(load(planes, (y, plane, x))))
        _add(columns, REFERENCE + channel, weight * f32(load(usual_planes, (y, plane, x))))
    e, d = weight * load(detail, (y, x)), weight * load(usual, (y, x))
    above, below = nearest_row(y - 1, len(usual)), nearest_row(y + 1, len(usual))
    across = weight * (load(usual, (y, x + 1)) - load(usual, (y, x - 1))) * 0.5
    down = weight * (load(usual, (below, x)) - load(usual, (above, x))) * 0.5
    products = (e * e, e * d, d * d, e * across, e * down, d * across, d * down)
    for index, product in enumerate((*products, across * across, across * down, down * down)):
        _add(columns, EE + index, product)


@kernel
def _compare(now: tuple, reference: tuple, valid: np.ndarray, sums: np.ndarray, width: int) -> None:
    columns = scratch(np.float32)
    for row in range(len(sums)):
        for x in blocks(width):
            for term in range(TERMS):
                store(columns, (0, term * LANES), 0)
            for y in range(row * CELL, min((row + 1) * CELL, len(valid))):
                _add_row(now, reference, valid, y, x, columns)
            first = (x - MARGIN) // CELL
            for term in range(TERMS):
                square = load(columns, (0, term * LANES))
                square += _one_on(square)
                square += _two_on(square)
                store(columns, (0, term * LANES), square + _four_on(square))
            for cell in range(min(LANES // CELL, sums.shape[1] - first)):
                for term in range(TERMS):
                    sums[row, first + cell, term] = columns[0, term * LANES + cell * CELL]


class Thumbnail:
    """Room for a small picture, as padded planes and their detail."""

    def __init__(self, height: int, width: int, channels: int) -> None:
        self.width, self.cells = width, (-(-height // CELL), -(-width // CELL))
        self.planes, self.detail = padded(height, channels, width), padded(height, width, dtype=np.float32)
        self.picture = np.empty(0, np.uint8)

    def take(self, picture: np.ndarray) -> None:
        self.picture = picture
        _describe(as_pixels(picture), self.planes, self.detail)

    def compare(self, reference: Thumbnail, valid: np.ndarray) -> np.ndarray:
        """The sums, as [row, column, term]. `valid` is a padded mask."""
        sums = np.empty((*self.cells, TERMS), np.float32)
        _compare((self.planes, self.detail), (reference.planes, reference.detail), valid, sums, self.width)
        return sums
