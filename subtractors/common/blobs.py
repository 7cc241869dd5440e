"""Connected components, found as runs of pixels. The work grows with a mask's outline, not with its area."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load
from subtractors.lanes.ops import bits, lowest_bit
from subtractors.lanes.planes import MARGIN
from subtractors.lanes.vector import LANES

ROW, START, STOP, LABEL = range(4)  # the columns of a run; STOP is one past its last pixel
LEFT, TOP, RIGHT, BOTTOM, AREA = range(5)  # the columns of a blob; RIGHT and BOTTOM are one past it


@step
def _members(mask: np.ndarray, y: int, x: int, stop: int, value: int) -> int:
    """One bit for each of the next 32 pixels: whether it has the value."""
    if x + LANES <= stop:
        return bits(load(mask, (y, x)) == value)
    members = 0
    for offset in range(stop - x):
        members |= (mask[y, x + offset] == value) << offset
    return members


@step
def _append_runs(
    mask: np.ndarray, y: int, first: int, stop: int, value: int, runs: np.ndarray, count: int
) -> int:
    within = 0
    for x in range(first, stop + 1, LANES):  # one past the end, to close the last run
        members = _members(mask, y, x, stop, value)
        edges = (members ^ (members << 1 | within)) & 0xFFFFFFFF
        while edges:
            if within:
                runs[count, STOP] = x + lowest_bit(edges)
                count += 1
            else:
                runs[count, ROW], runs[count, START], runs[count, LABEL] = y, x + lowest_bit(edges), count
            within ^= 1
            edges &= edges - 1
    return count


@step
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run, LABEL] != run:
        runs[run, LABEL] = runs[runs[run, LABEL], LABEL]
        run = runs[run, LABEL]
    return run


@step
def _join_rows(runs: np.ndarray, above: int, first: int, count: int, reach: int) -> None:
    """Unite the runs from `first` on with those they touch in the row above, which start at `above`."""
    below = first
    while above < first and below < count:
        if runs[above, START] < runs[below, STOP] + reach and runs[below, START] < runs[above, STOP] + reach:
            one, other = _root(runs, above), _root(runs, below)
            runs[max(one, other), LABEL] = min(one, other)
        if runs[above, STOP] < runs[below, STOP]:
            above += 1
        else:
            below += 1


@kernel
def _label(mask: np.ndarray, first: int, stop: int, value: int, runs: np.ndarray) -> tuple[int, int]:
    reach = 1 if value else 0  # blobs touch at corners, so the gaps between them do not
    above = count = 0
    for y in range(len(mask)):
        row_start, count = count, _append_runs(mask, y, first, stop, value, runs, count)
        _join_rows(runs, above, row_start, count, reach)
        above = row_start
    labels = 0
    for run in range(count):  # a parent comes before its children, so it already has its final label
        parent = runs[run, LABEL]
        runs[run, LABEL] = labels if parent == run else runs[parent, LABEL]
        labels += parent == run
    return count, labels


@kernel
def _measure(runs: np.ndarray, table: np.ndarray) -> None:
    for run in range(len(runs)):
        blob = table[runs[run, LABEL]]
        y, start, stop = runs[run, ROW], runs[run, START], runs[run, STOP]
        if blob[AREA] == 0:
            blob[LEFT], blob[TOP] = start, y
        blob[LEFT], blob[RIGHT], blob[BOTTOM] = min(blob[LEFT], start), max(blob[RIGHT], stop), y + 1
        blob[AREA] += stop - start


@kernel
def _paint(runs: np.ndarray, chosen: np.ndarray, mask: np.ndarray, value: int) -> None:
    for run in range(len(runs)):
        if chosen[runs[run, LABEL]]:
            row = mask[runs[run, ROW], runs[run, START] : runs[run, STOP]]
            for x in range(len(row)):
                row[x] = value


@kernel
def _find_holes(table: np.ndarray, bounds: tuple[int, int, int], largest: float, is_hole: np.ndarray) -> None:
    height, first, stop = bounds
    for index in range(len(table)):
        gap = table[index]
        is_enclosed = gap[LEFT] > first and gap[TOP] > 0 and gap[RIGHT] < stop and gap[BOTTOM] < height
        is_hole[index] = is_enclosed and gap[AREA] < largest


@kernel
def _sum_areas(runs: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for run in range(len(runs)):
        row, run_sum = values[runs[run, ROW], runs[run, START] : runs[run, STOP]], np.int32(0)
        for x in range(len(row)):
            run_sum += row[x]
        sums[runs[run, LABEL]] += run_sum


class Blobs:
    """The 8-connected parts of a mask that are 255, or the 4-connected ones that are 0.

    Give `width` for a padded mask; columns then count from the start of the padding.
    """

    def __init__(self, mask: np.ndarray, value: int = 255, width: int | None = None) -> None:
        first, stop = (0, mask.shape[1]) if width is None else (MARGIN, MARGIN + width)
        self.mask, self.bounds = mask, (len(mask), first, stop)
        room = np.empty((mask.size // 2 + len(mask), 4), np.int32)  # untouched pages cost nothing
        count, labels = _label(mask, first, stop, value, room)
        self.runs = room[:count]
        self.table = np.zeros((labels, 5), np.int32)
        _measure(self.runs, self.table)

    def paint(self, chosen: np.ndarray, mask: np.ndarray, value: int = 255) -> None:
        """Draw the blobs for which `chosen` is true."""
        _paint(self.runs, chosen, mask, value)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each blob, the sum of `values` over its pixels."""
        sums = np.zeros(len(self.table), np.int64)
        _sum_areas(self.runs, values, sums)
        return sums


def fill_holes(mask: np.ndarray, width: int, out: np.ndarray, largest: float = np.inf) -> None:
    """Draw into `out` the padded mask's gaps that keep clear of the border and are smaller than `largest`."""
    gaps = Blobs(mask, 0, width)
    is_hole = np.empty(len(gaps.table), np.bool_)
    _find_holes(gaps.table, gaps.bounds, float(largest), is_hole)
    gaps.paint(is_hole, out)
