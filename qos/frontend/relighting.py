"""Putting a frame back into the scene's light."""

from functools import lru_cache

import cv2
import numpy as np

from qos.frontend.exposure import GAIN
from qos.frontend.thumbnail import CLIPPED
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import bits, f32, maximum, minimum, u8, where
from subtractors.lanes.planes import as_pixels
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.lanes.vector import LANES, Lanes

_USUAL_LEVELS = (40, 200)  # most of a picture lies between them
_SLIGHT_GAIN = 0.15  # a log gain that is too small to tell the colour of a light


@step
def corrected(value: Lanes, factor: Lanes, offset: Lanes) -> Lanes:
    return u8((f32(value) - offset) * factor + 0.5)


@kernel
def _undo(share: Share, pictures: tuple, factors: np.ndarray, offsets: np.ndarray, side: float) -> None:
    """Rows are flat. A clipped value could be anything beyond, so there the scene's is believed."""
    pixels, scene, out = pictures
    length, last = pixels.shape[1], len(factors) - 1
    for y in rows(share):
        place = min(max((y + 0.5) / side - 0.5, 0.0), last)
        upper, lower, part = int(place), min(int(place) + 1, last), place - int(place)
        for start in range(0, length, LANES):
            x = min(start, length - LANES)
            value, factor = load(pixels, (y, x)), load(factors, (upper, x))
            if lower > upper:
                factor += (load(factors, (lower, x)) - factor) * part
            undone = corrected(value, factor, load(offsets, (x,)))
            if bits((value >= CLIPPED) | (value == 0)):
                known = load(scene, (y, x))
                undone = where(value >= CLIPPED, maximum(undone, known), undone)
                undone = where(value == 0, minimum(undone, known), undone)
            store(out, (y, x), undone)


def strength(exposure: np.ndarray) -> float:
    """The levels by which it moves a pixel, at most."""
    return max(
        abs(each * (gain - 1) + offset) for gain, offset in exposure.T.tolist() for each in _USUAL_LEVELS
    )


def for_each_value(exposure: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The factor and the offset that undo an exposure, along a flat row of the picture."""
    return _tiled(exposure.astype(np.float32).tobytes(), picture.shape[1], picture[0, 0].size)


@lru_cache(16)  # most frames have the exposure of the one before
def _tiled(exposure: bytes, width: int, channels: int) -> tuple[np.ndarray, np.ndarray]:
    gain, offset = np.frombuffer(exposure, np.float32).reshape(2, -1)[:, :channels]
    return np.tile(1 / gain, width), np.tile(offset, width)


def undo(
    exposure: np.ndarray,
    field: np.ndarray | None,
    picture: np.ndarray,
    scene: np.ndarray,
    side: int,
    thread_pool: ThreadPool,
) -> np.ndarray:
    """The picture in the scene's light. `side` is how many of its pixels make one of the thumbnail."""
    if picture[0].size < LANES:
        return picture
    height, (factors, offsets) = len(picture), for_each_value(exposure, picture)
    if field is not None:
        factors = _local_factors(exposure[GAIN, : picture[0, 0].size].astype(np.float32), field, side)
    out = np.empty_like(picture)
    pictures = (as_pixels(picture).reshape(height, -1), scene.reshape(height, -1), out.reshape(height, -1))
    thread_pool.run(_undo, height, pictures, np.atleast_2d(factors), offsets, float(side))
    return out


def _local_factors(gain: np.ndarray, field: np.ndarray, side: int) -> np.ndarray:
    """A flat row for each of the field's. The light that came or went has a colour, which goes with it."""
    change, logs = 1 / cv2.copyMakeBorder(field, 0, 0, 0, 1, cv2.BORDER_REPLICATE) - 1, np.log(gain)
    powers = 1 + (logs - logs.mean()) * logs.mean() / (logs.mean() ** 2 + _SLIGHT_GAIN**2)
    factors = cv2.merge([(1 + change * power) / each for power, each in zip(powers, gain, strict=True)])
    return cv2.resize(factors, None, fx=side, fy=1).reshape(len(field), -1)
