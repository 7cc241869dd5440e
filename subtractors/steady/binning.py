"""Between the frame's pixels and the coarser grid that is modelled."""

import numpy as np

from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import f32, i16, maximum, minimum, u8, u16
from subtractors.lanes.planes import MARGIN, blocks, extend_edges, split_row
from subtractors.lanes.team import Share, rows

NEUTRAL = 128  # the zero of a signed feature
_BLUE, _GREEN, _RED = 29, 150, 77  # luma's weights, in 256ths
TO_BGR = np.array(  # from luma and chroma, for cv2.transform
    [
        (1, 1, 0, -NEUTRAL),
        (1, -_BLUE / _GREEN, -_RED / _GREEN, NEUTRAL * (_BLUE + _RED) / _GREEN),
        (1, 0, 1, -NEUTRAL),
    ]
)


@step
def _bin_row(pixels: np.ndarray, y: int, binning: int, out: np.ndarray, width: int) -> None:
    row, sums = scratch(np.uint8), scratch(np.uint16)
    _, source_width, channels = pixels.shape
    for dy in range(binning):
        split_row(pixels, y * binning + dy, row)
        for channel in range(channels):
            for x in blocks(source_width):
                value = u16(load(row, (channel, x)))
                store(sums, (channel, x), value + load(sums, (channel, x)) if dy else value)
    for channel in range(channels):
        for x in blocks(source_width):
            total = u16(0)
            for dx in range(binning):
                total += load(sums, (channel, x + dx))
            store(row, (channel, x), u8(f32(total) * (1 / binning**2) + 0.5))
        means, binned = row[channel, MARGIN:], out[channel, MARGIN:]
        for x in range(width):
            binned[x] = means[np.uint64(x * binning)]


@step
def _to_luma_and_chroma(row: np.ndarray, width: int) -> None:
    for x in blocks(width):
        blue, green, red = u16(load(row, (0, x))), u16(load(row, (1, x))), u16(load(row, (2, x)))
        luma = (blue * _BLUE + green * _GREEN + red * _RED + 128) >> 8
        store(row, (0, x), u8(luma))
        store(row, (1, x), u8(minimum(maximum(i16(blue) - i16(luma) + NEUTRAL, 0), 255)))
        store(row, (2, x), u8(minimum(maximum(i16(red) - i16(luma) + NEUTRAL, 0), 255)))


@kernel
def shrink(share: Share, pixels: np.ndarray, picture: np.ndarray, binning: int, width: int) -> None:
    """Average squares of the frame into planes of luma and, for colour, blue and red less luma."""
    for y in rows(share):
        row = picture[y]
        if binning == 1:
            split_row(pixels, y, row)
        else:
            _bin_row(pixels, y, binning, row, width)
        if len(row) == 3:
            _to_luma_and_chroma(row, width)
        for channel in range(len(row)):
            extend_edges(row, channel, width)
