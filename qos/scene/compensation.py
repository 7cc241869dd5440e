"""Undoing a gain, so that the model sees the scene in the light it learned."""

from collections.abc import Callable

import numpy as np

from subtractors.lanes.jit import kernel
from subtractors.lanes.planes import as_pixels
from subtractors.lanes.team import Share, Team, rows
from subtractors.state import Stateful

NEGLIGIBLE = 0.02  # of log gain
_CLIPPED = 250
_ONE = 256  # factors are fixed-point


@kernel
def _scale(share: Share, pixels: np.ndarray, factors: np.ndarray, scene: np.ndarray, out: np.ndarray) -> None:
    """All arguments hold flat rows. A clipped value could be anything brighter, so the scene's is believed."""
    for y in rows(share):
        row, known, scaled = pixels[y], scene[min(y, len(scene) - 1)], out[y]
        for x in range(len(scaled)):
            value = np.uint8(min(np.uint32(np.uint32(row[x]) * factors[x] + _ONE // 2) >> 8, np.uint32(255)))
            scaled[x] = max(value, np.uint8(known[x] * (row[x] >= _CLIPPED)))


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
        if log_gain < NEGLIGIBLE / 2:
            self.knows_scene = False
        if abs(log_gain) < NEGLIGIBLE:
            return frame
        if log_gain > 0 and not self.knows_scene:
            self.scene[:], self.knows_scene = scene(), True
        height, width = frame.shape[:2]
        factors = np.tile(np.rint(_ONE / np.clip(gain, 0.05, 20)).astype(np.uint16), width)
        known = self.scene.reshape(height, -1) if self.knows_scene else np.zeros((1, len(factors)), np.uint8)
        self._team.run(
            _scale,
            height,
            as_pixels(frame).reshape(height, -1),
            factors,
            known,
            self._out.reshape(height, -1),
        )
        return self._out
