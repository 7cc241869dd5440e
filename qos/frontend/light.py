"""How the frame's light differs from the reference's.

The light is an exposure for the whole view, times a gain for each row, times a gain that varies locally.
"""

from typing import NamedTuple

import cv2
import numpy as np

from qos.frontend import exposure as exposures
from qos.frontend.cells import BROKEN, INTACT, PLAIN, TINY, UNSEEN, level
from qos.frontend.exposure import GAIN, OFFSET, weighted_quantile
from qos.frontend.thumbnail import CELL, CLIPPED, COUNT, EE, NOW, REFERENCE, Thumbnail
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import f32, maximum, total, where
from subtractors.lanes.planes import MARGIN, blocks, inner, padded

_PLAIN_TRUST = 0.25  # against a cell whose texture proves that it shows the background
_FAINTEST_TRUST = 1e-4
_DARK = 6.0  # levels added to both sides of a ratio, to steady it
_CLIPPED_WEIGHT = 0.01  # of a channel in its pixel's gain, which it would understate
_LOCAL_CHANGE = 0.035  # of a cell's level, that counts as another light
_SWELL = 2.0  # times its ripples, that the level of a cell of water varies by itself
_LOCAL_FROM, _LOCAL_FULLY = 0.10, 0.2  # shares of the view; a smaller patch may be a soft object
_SMALL_REGION = 0.4  # of the view; in less, even a soft object is a large share of the cells
_TINT, _TINT_LEVELS, _TINT_PER_CHANGE = 0.04, 2, 0.35  # how much a light may differ between channels
_OFF_COLOUR = 0.08  # of the cells that show the background
_LEEWAY, _CLIPPED_LEEWAY = 2.0, 1.1  # times a cell's departure from the smooth gain, that its pixels may have
_AGREEING_ROWS, _FEWEST_STRETCHES = 0.6, 3
_ODD_STRETCHES, _BAND_SCATTER = 0.2, 0.25  # at each end; the rest agree to this share of the band's depth
_BAND_CHANGE, _BAND_MAJORITY, _BANDED_ROWS, _DEEPEST_BAND = 0.01, 0.85, 0.1, 1.8
_NEARBY, _FAR, _FAR_WEIGHT = 1.0, 4.0, 0.02  # sigmas in cells: close by, and to bridge an object


class Light(NamedTuple):
    exposure: np.ndarray  # [GAIN or OFFSET, channel]
    field: np.ndarray | None  # a further gain, at the thumbnail's size
    brightness: float  # the log of the view's mean level over the reference's
    pattern: np.ndarray | None  # the log of each cell's smooth local gain; None if the light is even
    log_gains: np.ndarray  # of each cell, beyond the exposure
    off_colour: np.ndarray  # the cells whose colour no light explains
    is_off_colour: bool  # many of them show the background


def neutral_exposure() -> np.ndarray:
    return np.array([[1.0] * 3, [0.0] * 3])


@kernel
def _trust(kinds: np.ndarray, covered: np.ndarray, trust: np.ndarray) -> None:
    """A plain cell may be the inside of an object, so it counts only away from any."""
    height, width = kinds.shape
    for row in range(height):
        for column in range(width):
            is_clear = kinds[row, column] == PLAIN and not covered[row, column]
            for y in range(max(row - 1, 0), min(row + 2, height)):
                for x in range(max(column - 1, 0), min(column + 2, width)):
                    is_clear &= kinds[y, x] != BROKEN
            trust[row, column] = 1 if kinds[row, column] == INTACT else _PLAIN_TRUST * is_clear


@step
def _ratio(cell: np.ndarray, exposure: np.ndarray, channel: int) -> float:
    now = (cell[NOW + channel] / cell[COUNT] - exposure[OFFSET, channel]) / exposure[GAIN, channel]
    return (max(now, 0.0) + _DARK) / (cell[REFERENCE + channel] / cell[COUNT] + _DARK)


@kernel
def _survey(
    cells: np.ndarray, kinds: np.ndarray, trust: np.ndarray, exposure: np.ndarray, found: tuple
) -> tuple[float, ...]:
    """Each cell's log gain beyond the exposure, and whether its colour is off.

    Gives the number of cells seen, the shares of them in another light and in another colour, and the
    brightness.
    """
    log_gains, off_colour = found
    seen = changed = tinted = 0
    now_sum = usual_sum = TINY
    for index in range(len(cells)):
        cell, log_gains[index], off_colour[index] = cells[index], 0, False
        if kinds[index] == UNSEEN:
            continue
        seen += 1
        blue, green, red = _ratio(cell, exposure, 0), _ratio(cell, exposure, 1), _ratio(cell, exposure, 2)
        gain = (blue + green + red) / 3
        log_gains[index] = change = np.log(gain)
        tint = (max(blue, green, red) - min(blue, green, red)) / (2 * gain)
        one_level = 1 / (level(cell, NOW) + 1)
        off_colour[index] = tint > _TINT + _TINT_LEVELS * one_level + _TINT_PER_CHANGE * abs(change)
        tinted += off_colour[index] and kinds[index] != BROKEN
        if trust[index] and not off_colour[index]:
            swell = _SWELL * np.sqrt(cell[EE] / cell[COUNT]) * (kinds[index] == PLAIN)
            changed += abs(change) > _LOCAL_CHANGE + (1 + swell) * one_level
            now_sum, usual_sum = now_sum + level(cell, NOW), usual_sum + level(cell, REFERENCE)
    count = max(seen, 1)
    return float(seen), changed / count, tinted / count, np.log(now_sum / usual_sum)


@kernel
def _pixel_gains(
    pictures: tuple, valid: np.ndarray, exposure: np.ndarray, gains: np.ndarray, width: int
) -> int:
    """Each pixel's gain beyond the exposure. Gives the rows in which nearly all have changed the same way."""
    now_planes, usual_planes = pictures
    banded, channels = 0, now_planes.shape[1]
    for y in range(len(gains)):
        seen = brighter = darker = 0
        for x in blocks(width):
            now = usual = f32(0)
            counts = load(valid, (y, x)) != 0
            for channel in range(channels):
                value = load(now_planes, (y, channel, x))
                undone = maximum(f32(value) - exposure[OFFSET, channel], 0) * (1 / exposure[GAIN, channel])
                weight = where(value < CLIPPED, f32(1), _CLIPPED_WEIGHT)
                now += weight * (undone + _DARK)
                usual += weight * (f32(load(usual_planes, (y, channel, x))) + _DARK)
                counts &= value < CLIPPED
            gain = now / usual
            store(gains, (y, x), gain)
            seen += total(counts)
            brighter += total(counts & (gain > 1 + _BAND_CHANGE))
            darker += total(counts & (gain < 1 - _BAND_CHANGE))
        banded += max(brighter, darker) > _BAND_MAJORITY * seen + CELL
    return banded


@kernel
def _find_bands(
    gains: np.ndarray, valid: np.ndarray, trust: np.ndarray, bands: np.ndarray, width: int
) -> None:
    """Each row's gain, or 0 unless the stretches of the row agree on it."""
    work = scratch(np.float32)
    for y in range(len(bands)):
        count = 0
        for column in range(width // CELL):
            x = MARGIN + column * CELL
            if valid[y, x] and valid[y, x + CELL - 1] and trust[y // CELL, column]:
                work[0, count], work[1, count] = 0, 1
                for dx in range(CELL):
                    work[0, count] += gains[y, x + dx] / CELL
                count += 1
        bands[y] = 0
        if count >= _FEWEST_STRETCHES:
            low = weighted_quantile(work[0], work[1], count, _ODD_STRETCHES)
            high = weighted_quantile(work[0], work[1], count, 1 - _ODD_STRETCHES)
            middle = weighted_quantile(work[0], work[1], count, 0.5)
            agree = high - low < _LOCAL_CHANGE + abs(middle - 1) * _BAND_SCATTER
            if agree and max(middle, 1 / middle) < _DEEPEST_BAND:
                bands[y] = middle


class LightEstimator:
    def __init__(self, now: Thumbnail, reference: Thumbnail) -> None:
        self._now, self._reference = now, reference
        self._gains = padded(len(now.planes), now.width, dtype=np.float32)
        self._trial = neutral_exposure()

    def estimate(
        self, last: np.ndarray, sums: np.ndarray, kinds: np.ndarray, covered: np.ndarray, valid: np.ndarray
    ) -> Light:
        """`last` is the exposure of the frame before, and `covered` marks the cells that had foreground."""
        exposure, cells, width = last.copy(), sums.reshape(kinds.size, -1), self._now.width
        trust, log_gains = np.empty((2, *kinds.shape), np.float32)
        off_colour = np.empty(kinds.shape, np.bool_)
        _trust(kinds, covered, trust)
        exposures.fit(cells, trust.ravel(), last, exposure, self._trial)
        seen, changed, tinted, brightness = _survey(
            cells, kinds.ravel(), trust.ravel(), exposure, (log_gains.ravel(), off_colour.ravel())
        )
        banded = _pixel_gains((self._now.planes, self._reference.planes), valid, exposure, self._gains, width)
        gains, field, pattern = inner(self._gains, width), None, None
        least_banded = _BANDED_ROWS * len(gains) * seen / kinds.size
        if banded > least_banded:
            bands = np.empty(len(gains), np.float32)
            _find_bands(self._gains, valid, (kinds != UNSEEN) & (covered == 0), bands, width)
            known = np.flatnonzero(bands)
            banded = len(known) * (len(known) > _AGREEING_ROWS * np.count_nonzero(valid.any(axis=1)))
        if banded > least_banded:
            bands = np.interp(np.arange(len(bands)), known, bands[known]).astype(np.float32)
            field = np.repeat(bands[:, None], width, axis=1)
            gains = gains / field
            log_gains -= np.log(cv2.resize(bands[:, None], (1, len(kinds)), interpolation=cv2.INTER_AREA))
            changed = int(np.count_nonzero((abs(log_gains) > _LOCAL_CHANGE) & (trust > 0))) / max(seen, 1)
        changed *= min(1.0, seen / kinds.size / _SMALL_REGION)
        if changed > _LOCAL_FROM:
            share = min((changed - _LOCAL_FROM) / (_LOCAL_FULLY - _LOCAL_FROM), 1)
            unlit = np.where(kinds == UNSEEN, -np.log(exposure[GAIN].mean()), np.nan).astype(np.float32)
            local, pattern = _local_gains(log_gains * share, trust * ~off_colour, unlit, gains)
            field = local if field is None else field * local
        return Light(exposure, field, brightness, pattern, log_gains, off_colour, tinted > _OFF_COLOUR)


def spread(values: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """A smooth picture through the trusted ones among (H, W, C) values of cells; 0 far from any."""
    weighted = np.dstack([values * trust[..., None], trust]).astype(np.float32)
    pooled = cv2.GaussianBlur(weighted, (0, 0), _NEARBY) + _FAR_WEIGHT * cv2.GaussianBlur(
        weighted, (0, 0), _FAR
    )
    return pooled[..., :-1] / (pooled[..., -1:] + _FAINTEST_TRUST)


def _local_gains(
    log_gains: np.ndarray, trust: np.ndarray, unlit: np.ndarray, gains: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gain of each pixel, and the log of a smooth gain through the trusted cells.

    Sun and lamps also make edges. So where neighbouring cells disagree with the smooth gain, each pixel
    may have its own, within the range that they span. `unlit` is the log gain that leaves a clipped cell as
    it is, as the sky stays when the sun goes in; NaN for the other cells.
    """
    smooth = spread(log_gains[..., None], trust)[..., 0]
    departure = np.where(
        np.isnan(unlit), _LEEWAY * (log_gains - smooth) * (trust == 1), _CLIPPED_LEEWAY * (unlit - smooth)
    )
    around = np.ones((3, 3), np.uint8)
    bounds = np.dstack(
        [np.minimum(cv2.erode(departure, around), 0), np.maximum(cv2.dilate(departure, around), 0)]
    )
    bounds = cv2.resize(np.exp(bounds + smooth[..., None]), None, fx=CELL, fy=CELL)[
        : len(gains), : gains.shape[1]
    ]
    return np.minimum(np.maximum(gains, bounds[..., 0]), bounds[..., 1]), smooth
