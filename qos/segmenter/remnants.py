"""What a switched lamp leaves in the mask: the lamp itself, and patches whose light could not be undone."""

import cv2
import numpy as np

from subtractors.common.blobs import AREA, Blobs

_SETTLED, _PROVEN = 0.6, 1.6  # seconds after the switch: when they are noted, and when they must be unchanged
_STILL_LEVELS, _MOSTLY = 20, 0.6  # lamps take seconds to warm up
_LEAST_LEFT = 0.3  # of all that a blob has covered meanwhile; whoever comes and stops leaves a longer trail
_REACH = np.ones((9, 9), np.uint8)


class Remnants:
    """Foreground that came with the light and has not stirred since. A visitor was there before, or moves."""

    def __init__(self, mask_before: np.ndarray) -> None:
        self._was_clear, self._trails = cv2.dilate(mask_before, _REACH) == 0, mask_before.copy()
        self.switched()

    def switched(self) -> None:
        """Lamps come on one after another."""
        self._seconds = 0.0
        self._noted: np.ndarray | None = None

    def find(self, picture: np.ndarray, mask: np.ndarray, seconds: float) -> np.ndarray | None:
        """Take each frame after the switch. Gives their mask once it is known."""
        self._seconds += seconds
        self._trails |= mask
        if self._noted is None:
            self._noted = picture.copy() if self._seconds >= _SETTLED else None
            return None
        if self._seconds < _PROVEN:
            return None
        is_still = np.atleast_3d(cv2.absdiff(picture, self._noted)).max(axis=2) < _STILL_LEVELS
        found, trails = np.zeros_like(mask), Blobs(self._trails)
        left, still = trails.sums(mask), trails.sums(mask * (is_still & self._was_clear))
        trails.paint((still > _MOSTLY * left) & (left > 255 * _LEAST_LEFT * trails.table[:, AREA]), found)
        return cv2.dilate(found, _REACH) * self._was_clear
