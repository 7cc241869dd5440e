"""Square filters of padded 0/255 masks. Median, dilation and erosion are all a count and a threshold."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import bits, u8, where
from subtractors.lanes.planes import blocks, extend_edges, inside, nearest_row
from subtractors.lanes.thread_pool import Share, ThreadPool, rows


@step
def _count_columns(mask: np.ndarray, y: int, radius: int, counts: np.ndarray, width: int) -> None:
    for x in blocks(width):
        store(counts, (0, x), 0)
    for dy in range(-radius, radius + 1):
        row = mask[nearest_row(y + dy, len(mask))]
        for x in blocks(width):
            store(counts, (0, x), load(counts, (0, x)) - load(row, (x,)))  # as a byte, 255 is −1


@step
def _slide_columns(mask: np.ndarray, y: int, radius: int, counts: np.ndarray, width: int) -> None:
    """Move the counts on from the row above."""
    entering, leaving = mask[nearest_row(y + radius, len(mask))], mask[nearest_row(y - radius - 1, len(mask))]
    for x in blocks(width):
        store(counts, (0, x), load(counts, (0, x)) - load(entering, (x,)) + load(leaving, (x,)))


@kernel
def _vote(share: Share, mask: np.ndarray, out: np.ndarray, radius: int, needed: int, width: int) -> None:
    counts, counted = scratch(np.uint8), -2
    for y in rows(share):
        if y == counted + 1:
            _slide_columns(mask, y, radius, counts, width)
        else:
            _count_columns(mask, y, radius, counts, width)
        counted = y
        extend_edges(counts, 0, width)
        for x in blocks(width):
            votes = u8(0)
            if bits(
                (load(counts, (0, x - radius)) | load(counts, (0, x + radius))) != 0
            ):  # mostly it is empty
                for dx in range(-radius, radius + 1):
                    votes += load(counts, (0, x + dx))
                votes = where((votes >= needed) & inside(x, width), 255, 0)
            store(out, (y, x), votes)


class Morphology:
    """Each filter reads `mask`, with its borders repeated, and returns `out`. Sizes are odd, up to 15."""

    def __init__(self, thread_pool: ThreadPool, width: int) -> None:
        self._thread_pool, self._width = thread_pool, width

    def median(self, mask: np.ndarray, size: int, out: np.ndarray) -> np.ndarray:
        """With a size of 0 or 1, `mask` itself is returned."""
        return self.vote(mask, size, size * size // 2 + 1, out) if size > 1 else mask

    def dilate(self, mask: np.ndarray, size: int, out: np.ndarray) -> np.ndarray:
        return self.vote(mask, size, 1, out)

    def erode(self, mask: np.ndarray, size: int, out: np.ndarray) -> np.ndarray:
        return self.vote(mask, size, size * size, out)

    def vote(self, mask: np.ndarray, size: int, needed: int, out: np.ndarray) -> np.ndarray:
        """255 where at least `needed` pixels of the square are."""
        self._thread_pool.run(_vote, len(mask), mask, out, size // 2, needed, self._width)
        return out
