"""The paper's Algorithm 1 for every pixel at once, streaming, in memory that does not grow.

NoIV-1 drops the first k occurrences of each intensity. The *spread* is the standard deviation of the
samples retained so far, and the *bi-variance* is the standard deviation of the last `window` spreads.
"""

from typing import NamedTuple

import cv2
import numpy as np

from qos.settings.segmenting import WarmupSettings
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, prefetch, scratch, store
from subtractors.lanes.ops import (
    bits,
    f32,
    f64,
    i32,
    lowest_bit,
    maximum,
    minimum,
    sqrt,
    total,
    u8,
    u16,
    where,
)
from subtractors.lanes.planes import MARGIN, aligned_zeros, as_pixels, blocks, inner, padded, split_row
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.lanes.vector import LANES, Flags, Lanes

CONVERGED = 255  # the level of a pixel that takes no more samples
_CONVERGED, _SEEN, _RETAINED = range(3)  # the columns of a row's tally
_VALUE, _KEPT, _LEAVING = range(3)  # scratch rows
_NOW, _WINDOW_AGO = 0, 2  # in `sums`, each followed by the sum of squares
_FEWEST_PURIFIED = 2
STATE_BYTES = 168  # for each pixel, beside the window


class _Rules(NamedTuple):
    passes: int
    window: int
    epsilon: float
    patience: int
    width: int


class _Pixels(NamedTuple):
    # [y, block, bin, lane]: neighbours with like values share cache lines.
    histogram: np.ndarray  # four bits a bin, since counts stop at k
    recent: np.ndarray  # a ring of the last `window` retained values
    # [y, x]
    cursor: np.ndarray  # the place in the ring
    length: np.ndarray  # retained samples
    calm: np.ndarray  # windows in a row below epsilon
    # [y, term, x]
    sums: np.ndarray  # of the retained values, now and as they were `window` samples ago
    spreads: np.ndarray  # the sum, and the sum of squares, of the spreads in the window


@step
def _purify(pixels: _Pixels, y: int, x: int, active: int, row: np.ndarray, rules: _Rules) -> None:
    """NoIV-1 for the active lanes. A retained value enters the ring, and the oldest one leaves it."""
    block = (x - MARGIN) // LANES
    histogram, recent, cursor = pixels.histogram[y, block], pixels.recent[y, block], pixels.cursor[y]
    while active:  # no branch depends on the data, which is unpredictable
        lane = np.uint64(lowest_bit(active))
        column = np.uint64(x) + lane
        active &= active - 1
        value, place = row[_VALUE, column], cursor[column]
        pair, shift = np.uint8(value >> 1), (value & 1) * 4
        kept = (histogram[pair, lane] >> shift) & 15 >= rules.passes
        histogram[pair, lane] += (not kept) << shift
        leaving = recent[place, lane]
        recent[place, lane] = leaving + kept * (value - leaving)
        row[_KEPT, column], row[_LEAVING, column] = kept, leaving


@step
def _fetch_early(pixels: _Pixels, y: int, x: int, active: int, row: np.ndarray) -> None:
    """The bins and places that `_purify` will need. Waiting for them would be most of its time."""
    block = (x - MARGIN) // LANES
    while active:
        column = np.uint64(x) + np.uint64(lowest_bit(active))
        active &= active - 1
        prefetch(pixels.histogram, (y, block, row[_VALUE, column] >> 1, 0))
        prefetch(pixels.recent, (y, block, pixels.cursor[y, column], 0))


@step
def _add_sample(sums: np.ndarray, term: int, x: int, value: Lanes, count: Lanes) -> Lanes:
    """Add a value to a pair of exact sums, and give the standard deviation of all that they hold."""
    first = load(sums, (term, x)) + i32(value)
    second = load(sums, (term + 1, x)) + i32(u16(value) * u16(value))
    store(sums, (term, x), first)
    store(sums, (term + 1, x), second)
    return sqrt(count * f64(second) - f64(first) * f64(first)) / count


@step
def _slide_window(pixels: _Pixels, y: int, x: int, kept: Flags, row: np.ndarray, window: int) -> Lanes:
    """The squared bi-variance after a retained sample.

    The spread that leaves the window is computed again from lagging sums. That is exact, and takes one
    byte for each place in the window where a stored spread would take eight.
    """
    count, sums, spreads = f64(load(pixels.length, (y, x))), pixels.sums[y], pixels.spreads[y]
    value, old_value = where(kept, load(row, (_VALUE, x)), 0), where(kept, load(row, (_LEAVING, x)), 0)
    entering = _add_sample(sums, _NOW, x, value, maximum(count, 1))
    leaving = _add_sample(sums, _WINDOW_AGO, x, old_value, maximum(count - window, 1))
    change = where(kept, entering - leaving, 0)
    first = load(spreads, (0, x)) + change
    second = load(spreads, (1, x)) + change * (entering + leaving)
    store(spreads, (0, x), first)
    store(spreads, (1, x), second)
    return (second - first * first * (1 / window)) * (1 / window)


@step
def _judge(pixels: _Pixels, y: int, x: int, kept: Flags, row: np.ndarray, rules: _Rules) -> Lanes:
    """Take in the retained samples, and give each pixel's level: CONVERGED, or how near it is."""
    count = load(pixels.length, (y, x)) + u16(kept)
    cursor = load(pixels.cursor, (y, x)) + u8(kept)
    store(pixels.length, (y, x), count)
    store(pixels.cursor, (y, x), where(cursor == rules.window, 0, cursor))
    squared, limit = _slide_window(pixels, y, x, kept, row, rules.window), rules.epsilon * rules.epsilon
    full, calm = count >= rules.window, load(pixels.calm, (y, x))
    calm = where(kept, where(full & (squared < limit), calm + 1, 0), calm)
    store(pixels.calm, (y, x), calm)
    nearness = where(full, 100 * limit / maximum(f32(squared), limit + 1e-12), 0)
    level = u8(minimum(f32(count) * (130 / rules.window), 130) + nearness)
    return where(calm >= rules.patience, CONVERGED, level)


@kernel
def _advance(
    share: Share, luma: np.ndarray, pixels: _Pixels, outputs: tuple[np.ndarray, ...], rules: _Rules
) -> None:
    levels, retained, tally = outputs
    row = scratch(np.uint8)
    for y in rows(share):
        split_row(luma, y, row)
        for x in blocks(rules.width):
            _fetch_early(pixels, y, x + LANES, bits(load(levels, (y, x + LANES)) != CONVERGED), row)
            level = load(levels, (y, x))
            active = level != CONVERGED
            store(row, (_KEPT, x), 0)
            _purify(pixels, y, x, bits(active), row, rules)
            store(retained, (y, x), load(row, (_KEPT, x)))
            kept = load(row, (_KEPT, x)) != 0
            if bits(kept):
                level = where(kept, _judge(pixels, y, x, kept, row, rules), level)
                store(levels, (y, x), level)
            tally[y, _CONVERGED] += total(active & (level == CONVERGED))
            tally[y, _SEEN] += total(active)
            tally[y, _RETAINED] += total(kept)


@kernel
def _median_retained(share: Share, pixels: _Pixels, out: np.ndarray, width: int) -> None:
    """Of the values in each ring, found bit by bit."""
    for y in rows(share):
        for x in blocks(width):
            ring = pixels.recent[y, (x - MARGIN) // LANES]
            count, median = u8(minimum(load(pixels.length, (y, x)), len(ring))), u8(0)
            for bit in range(7, -1, -1):
                trial, reaching = median | 1 << bit, u8(0)
                for place in range(len(ring)):  # places that are still empty hold 0
                    reaching += u8(load(ring, (place, 0)) >= trial)
                median = where(reaching > count >> 1, trial, median)
            store(out, (y, x), where(count >= _FEWEST_PURIFIED, maximum(median, 1), 0))


class Convergence:
    """Each pixel's way to its convergent frame. Only pixels where `modelled` is non-zero take part."""

    def __init__(self, settings: WarmupSettings, modelled: np.ndarray, thread_pool: ThreadPool) -> None:
        height, width = modelled.shape
        self._rules = _Rules(
            settings.noiv_passes, settings.window, settings.epsilon, settings.patience, width
        )
        self._thread_pool, self._modelled = thread_pool, modelled != 0
        self._population = int(np.count_nonzero(modelled))
        row_blocks = -(-width // LANES)
        self._pixels = _Pixels(
            histogram=aligned_zeros((height, row_blocks, 128, LANES), np.uint8),
            recent=aligned_zeros((height, row_blocks, settings.window, LANES), np.uint8),
            cursor=padded(height, width),
            length=padded(height, width, dtype=np.uint16),
            calm=padded(height, width),
            sums=padded(height, 4, width, dtype=np.int32),
            spreads=padded(height, 2, width, dtype=np.float64),
        )
        self.count = self._pixels.length  # padded: how many samples each pixel has retained
        self.retained = padded(height, width)  # padded: 1 where it retained the latest frame's
        self._levels = padded(height, width)
        self._levels[:] = CONVERGED
        inner(self._levels, width)[self._modelled] = 0
        self._tally = np.zeros((height, 3), np.int64)
        self.converged = 0.0  # share of the modelled pixels
        self.removed = 0.0  # share of the samples seen

    def feed(self, frame: np.ndarray) -> None:
        luma = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if frame.ndim == 3 else frame
        outputs = (self._levels, self.retained, self._tally)
        self._thread_pool.run(_advance, len(luma), as_pixels(luma), self._pixels, outputs, self._rules)
        converged, seen, retained = self._tally.sum(axis=0).tolist()
        self.converged = converged / self._population if self._population else 1.0
        self.removed = 1 - retained / seen if seen else 0.0

    def levels(self) -> np.ndarray:
        """A byte for each pixel: CONVERGED, or less the further it has to go."""
        return inner(self._levels, self._rules.width).copy()

    def purified(self) -> np.ndarray:
        """The median of each pixel's latest retained values, at least 1; or 0 if it has retained too few."""
        out = np.empty_like(self._levels)
        self._thread_pool.run(_median_retained, len(out), self._pixels, out, self._rules.width)
        return inner(out, self._rules.width)

    def convergent_frames(self) -> np.ndarray:
        """Each pixel's cf, in retained samples. Until it converges, that is all of them."""
        count = inner(self.count, self._rules.width).astype(np.int32)
        count -= np.int32(self._rules.patience) * ((self.levels() == CONVERGED) & self._modelled)
        return count

    def median_convergent_frame(self) -> int:
        return int(np.median(self.convergent_frames()[self._modelled])) if self._population else 0

    def statistics(self, y: int, x: int) -> tuple[float, float]:
        """One pixel's spread, and its bi-variance or NaN while the window is not full."""
        count, window = int(self.count[y, MARGIN + x]), self._rules.window
        spread = _deviation(max(count, 1), *self._pixels.sums[y, :2, MARGIN + x].tolist())
        bivariance = _deviation(window, *self._pixels.spreads[y, :, MARGIN + x].tolist())
        return spread, bivariance if count >= window else float("nan")


def _deviation(count: int, first: float, second: float) -> float:
    return max(count * second - first * first, 0) ** 0.5 / count
