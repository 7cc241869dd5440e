"""A dark coat looks like a shadow, but unlike one it lies between the parts of its object."""

import numpy as np

from subtractors.common.blobs import LABEL, ROW, START, STOP, Blobs
from subtractors.lanes.jit import kernel
from subtractors.steady.evidence import STANDS_OUT


@kernel
def _bridge(runs: np.ndarray, marks: np.ndarray, mask: np.ndarray) -> None:
    for run in range(1, len(runs)):
        y, first, stop = runs[run, ROW], runs[run - 1, STOP], runs[run, START]
        if runs[run - 1, ROW] == y and runs[run - 1, LABEL] == runs[run, LABEL]:
            x = first
            while x < stop and marks[y, x] & STANDS_OUT:
                x += 1
            for column in range(first, stop if x == stop else first):
                mask[y, column] = 255


def bridge(mask: np.ndarray, marks: np.ndarray, width: int) -> None:
    """Fill each gap in a row of a blob in which every pixel stands out."""
    _bridge(Blobs(mask, 255, width).runs, marks, mask)
