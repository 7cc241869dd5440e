"""Undoing a gain, so that the model sees the scene in the light it learned."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from qos.scene.probes import NEGLIGIBLE_GAIN
from subtractors.lanes.jit import kernel
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import bits, maximum, minimum, u8, u16, where
from subtractors.lanes.planes import as_pixels
from subtractors.lanes.team import Share, Team, rows
from subtractors.lanes.vector import LANES
from subtractors.state import Stateful

_CLIPPED = 250
_ONE = 256  # factors are fixed-point


@kernel
def _scale(share: Share, pixels: np.ndarray, factors: np.ndarray, scene: np.ndarray, out: np.ndarray) -> None:
    """Rows are flat. A clipped value could be anything brighter, so there the scene's is believed."""
    length = pixels.shape[1]
    for y in rows(share):
        for start in range(0, length, LANES):
            x = min(start, length - LANES)
            value, factor = load(pixels, (y, x)), load(factors, (x,))
            fraction = (u16(value) * (factor & (_ONE - 1)) + _ONE // 2) >> 8
            scaled = u8(minimum(u16(value) * (factor >> 8) + fraction, 255))
            if bits(value >= _CLIPPED):
                scaled = where(value >= _CLIPPED, maximum(scaled, load(scene, (y, x))), scaled)
            store(out, (y, x), scaled)


@lru_cache(maxsize=16)
def _factors(by_channel: tuple[int, ...], width: int) -> np.ndarray:
    return np.tile(np.array(by_channel, np.uint16), width)


class Compensator(Stateful):
    STATE = ("scene", "knows_scene")

    def __init__(self, shape: tuple[int, ...], team: Team) -> None:
        self._team = team
        self.scene, self._out = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
        self.knows_scene = False

    def __call__(
        self, frame: np.ndarray, gain: np.ndarray, log_gain: float, scene: Callable[[], np.ndarray]
    ) -> np.ndarray:
        """The frame without the gain, valid until the next call. `scene` gives the learned background."""
        if log_gain < NEGLIGIBLE_GAIN / 2:
            self.forget_scene()
        if abs(log_gain) < NEGLIGIBLE_GAIN or frame[0].size < LANES:
            return frame
        if log_gain > 0 and not self.knows_scene:
            self.scene[:], self.knows_scene = scene(), True
        height, width = frame.shape[:2]
        factors = _factors(tuple(round(_ONE / min(max(each, 0.05), 20)) for each in gain.tolist()), width)
        pixels, known, out = (
            picture.reshape(height, -1) for picture in (as_pixels(frame), self.scene, self._out)
        )
        self._team.run(_scale, height, pixels, factors, known, out)
        return self._out

    def forget_scene(self) -> None:
        if self.knows_scene:
            self.scene[:], self.knows_scene = 0, False
