"""Camera shake: the whole-pixel shift that best lines a frame up with the background."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load
from subtractors.lanes.ops import absdiff, minimum, total, u16, where
from subtractors.lanes.planes import blocks, inside

MAX_SHIFT = 24  # with the 3×3 filters it stays within a plane's margin
_ROWS = 32  # compared, spread over the height
_CLIP = 32  # so that objects, which match nowhere, have little say
_STEADY = 0.8  # no search is needed if the frame matches this much better than when moved by a pixel
_WORTHWHILE = 0.85  # a shift must bring the mismatch down to this share

Shift = tuple[int, int]  # (dy, dx): where the background's pixel (0, 0) is in the frame


@step
def _mismatch(picture: np.ndarray, reference: np.ndarray, shift: Shift, reach: int, width: int) -> int:
    height, mismatch = len(reference), 0
    for y in range(reach, height - reach, max(1, height // _ROWS)):
        row_sum = u16(0)
        for x in blocks(width):
            difference = absdiff(load(picture, (y + shift[0], 0, x + shift[1])), load(reference, (y, 0, x)))
            row_sum += u16(where(inside(x, width), minimum(difference, _CLIP), 0))
        mismatch += total(row_sum)
    return mismatch


@kernel
def find_shift(picture: np.ndarray, reference: np.ndarray, last: Shift, width: int) -> Shift:
    """Descend from the last shift in ever smaller strides. Only luma, the first plane, is compared."""
    reach = min(MAX_SHIFT, len(reference) // 10, width // 10)
    best = (min(max(last[0], -reach), reach), min(max(last[1], -reach), reach))
    least = _mismatch(picture, reference, best, reach, width)
    if reach and best == (0, 0):
        one_off = min(
            _mismatch(picture, reference, (1, 1), reach, width),
            _mismatch(picture, reference, (-1, -1), reach, width),
        )
        if least < _STEADY * one_off:
            return best
    stride = 4
    while stride:
        centre = best
        for direction in range(9):
            shift = (centre[0] + (direction // 3 - 1) * stride, centre[1] + (direction % 3 - 1) * stride)
            if shift != centre and max(abs(shift[0]), abs(shift[1])) <= reach:
                mismatch = _mismatch(picture, reference, shift, reach, width)
                if mismatch < least:
                    best, least = shift, mismatch
        if best == centre:
            stride //= 2
    return best if least < _WORTHWHILE * _mismatch(picture, reference, (0, 0), reach, width) else (0, 0)
