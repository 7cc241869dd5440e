"""Kernel widths from the median difference between adjacent frames."""

import numpy as np

from subtractors.lanes.jit import kernel
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, f32, maximum, u8, where
from subtractors.lanes.planes import aligned_zeros, blocks
from subtractors.lanes.thread_pool import Share, ThreadPool, rows

_BINS = 20  # differences are clipped to 19
_MAX_PAIRS = 255  # counts are bytes
_MIN_SIGMA = 0.5
_SIGMA_PER_MEDIAN = 1 / (0.68 * 2**0.5)


@kernel
def _count(share: Share, now: np.ndarray, before: np.ndarray, at_most: np.ndarray, width: int) -> None:
    for y in rows(share):
        for channel in range(now.shape[1]):
            for level in range(_BINS - 1):
                counts = at_most[y, channel, level]
                for x in blocks(width):
                    difference = absdiff(load(now, (y, channel, x)), load(before, (y, channel, x)))
                    store(counts, (x,), load(counts, (x,)) + u8(difference <= level))


@kernel
def _estimate(share: Share, at_most: np.ndarray, pairs: int, sigmas: np.ndarray, width: int) -> None:
    """The median, interpolated within the first bin whose cumulative count reaches half."""
    half = max(pairs // 2, 1)
    for y in rows(share):
        for channel in range(sigmas.shape[1]):
            for x in blocks(width):
                median, count = f32(0), f32(pairs)
                for level in range(_BINS - 1, 0, -1):
                    below = f32(load(at_most, (y, channel, level - 1, x)))
                    median = where(
                        (count >= half) & (below < half), level - (count - half) / (count - below), median
                    )
                    count = below
                store(sigmas, (y, channel, x), maximum(median * _SIGMA_PER_MEDIAN, _MIN_SIGMA))


class Bandwidths:
    """Takes the features of consecutive frames, as padded planes of the given shape."""

    def __init__(self, shape: tuple[int, ...], width: int, thread_pool: ThreadPool) -> None:
        height, channels, stride = shape
        self._at_most = aligned_zeros((height, channels, _BINS - 1, stride), np.uint8)
        self._before = aligned_zeros(shape, np.uint8)
        self._width, self._thread_pool, self._pairs = width, thread_pool, -1

    def add(self, features: np.ndarray) -> None:
        if self._pairs == _MAX_PAIRS:
            return
        if self._pairs >= 0:
            self._thread_pool.run(_count, len(features), features, self._before, self._at_most, self._width)
        self._before[:] = features
        self._pairs += 1

    def estimate(self, sigmas: np.ndarray) -> None:
        """Overwrite `sigmas`, unless no two frames were seen."""
        if self._pairs > 0:
            self._thread_pool.run(_estimate, len(sigmas), self._at_most, self._pairs, sigmas, self._width)
