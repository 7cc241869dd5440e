"""Pale objects on rough water. Each of their pixels could be a glint, but over a patch the glints cancel.

Dark ones are left to the network, which can tell them from their reflections.
"""

import cv2
import numpy as np

from subtractors.state import Stateful

_PATCH = (5, 5)  # in cells of 2×2 pixels, as are these:
_AROUND = (9, 9)  # a bright gap between leaves may swing here from so far
_SMALLEST = np.ones((3, 3), np.uint8)  # of an object
_REACH = _PATCH[0] // 2
_ROUGH = 9.0  # levels of spread; below it the network sees well enough
_LEAST_LEVELS, _SWELLS = 10.0, 4.0  # an object is brighter by so many levels, plus so many times the swell


def _cells(plane: np.ndarray) -> np.ndarray:
    height, width = plane.shape
    down, across = max(height // 2, 1), max(width // 2, 1)
    return cv2.resize(plane[: 2 * down, : 2 * across], (across, down))


def _patches(plane: np.ndarray) -> np.ndarray:
    return cv2.blur(_cells(plane), _PATCH)


class Ripples(Stateful):
    """It takes lumas, spreads and masks without their padding."""

    STATE = ("swell", "brightest")

    def __init__(self, height: int, width: int) -> None:
        # How far the mean of a patch usually is from the scene's. Under surf, that is far.
        self.swell = _cells(np.zeros((height, width), np.float32))
        self.brightest = np.full(self.swell.shape, 255, np.uint8)  # that such a mean may be
        self.restored()

    def restored(self) -> None:
        self._rough = cv2.boundingRect(~self.brightest)

    def start(self, samples: np.ndarray, scene: np.ndarray, spread: np.ndarray) -> None:
        """`samples` is [y, slot, x]."""
        usual = _patches(scene)
        strays = [cv2.absdiff(_patches(sample), usual) for sample in samples.swapaxes(0, 1)]
        self.swell[:] = cv2.blur(np.mean(strays, axis=0, dtype=np.float32), _PATCH)
        self._set_limit(usual, spread)

    def learn(
        self, luma: np.ndarray, scene: np.ndarray, spread: np.ndarray, guarded: np.ndarray, rate: float
    ) -> None:
        usual = _patches(scene)
        cv2.accumulateWeighted(cv2.absdiff(_patches(luma), usual), self.swell, rate, ~_cells(guarded) >> 7)
        self._set_limit(usual, spread)

    def mark(self, luma: np.ndarray, mask: np.ndarray) -> None:
        left, top, width, height = self._rough
        if width:
            cells = np.s_[
                max(top - _REACH, 0) : top + height + _REACH, max(left - _REACH, 0) : left + width + _REACH
            ]
            limit = self.brightest[cells]
            pixels = tuple(
                slice(2 * each.start, 2 * (each.start + size))
                for each, size in zip(cells, limit.shape, strict=True)
            )
            found = cv2.compare(_patches(luma[pixels]), limit, cv2.CMP_GT)
            if cv2.countNonZero(found):
                found = cv2.morphologyEx(found, cv2.MORPH_OPEN, _SMALLEST)
                mask[pixels] |= cv2.resize(found, mask[pixels].shape[::-1], interpolation=cv2.INTER_NEAREST)

    def _set_limit(self, usual: np.ndarray, spread: np.ndarray) -> None:
        slack = cv2.convertScaleAbs(self.swell, None, _SWELLS, _LEAST_LEVELS)
        cv2.add(cv2.dilate(usual, np.ones(_AROUND, np.uint8)), slack, self.brightest)
        self.brightest |= (cv2.blur(_cells(spread), _AROUND) <= _ROUGH) * np.uint8(255)
        self.restored()
