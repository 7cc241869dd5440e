"""What a switched lamp leaves in the mask: the lamp itself, and patches whose light could not be undone."""

import cv2
import numpy as np

from subtractors.common.blobs import AREA, Blobs
from subtractors.common.outline import difference

_SETTLED, _PROVEN = 0.6, 1.6  # seconds after the switch: when they are noted, and when they must be unchanged
_STILL_LEVELS, _MOSTLY = 20, 0.6  # lamps take seconds to warm up
_MOVED_LEVELS, _LEAST_MOVED = 12, 0.02  # from the frame before; and the share of a blob that has, each way
_BALANCE = 0.25  # the lesser of those two shares over the greater
_REACH = np.ones((9, 9), np.uint8)


class Remnants:
    """Foreground that came with the light and has not stirred since. A visitor was there before, or moves."""

    def __init__(self, mask_before: np.ndarray, picture: np.ndarray) -> None:
        self._visited, self._trails = mask_before.copy(), mask_before.copy()  # since then
        self._visitors, self._last_mask, self._last_luma = mask_before, mask_before, _luma(picture)
        self.switched()

    def switched(self) -> None:
        """Lamps come on one after another."""
        self._seconds = 0.0
        self._noted: np.ndarray | None = None

    def withhold(self, picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The mask without them. Motion brightens some of a blob and darkens some; a lamp does only one."""
        blobs, luma, visitors = Blobs(mask | self._last_mask), _luma(picture), np.zeros_like(mask)
        pairs = (luma, self._last_luma), (self._last_luma, luma)
        fewer, more = np.sort(
            [blobs.sums((cv2.subtract(*pair) > _MOVED_LEVELS).view(np.uint8)) for pair in pairs], 0
        )
        least = _LEAST_MOVED * blobs.table[:, AREA]
        blobs.paint((fewer > np.maximum(least, _BALANCE * more)) | (blobs.sums(self._visitors) > 0), visitors)
        self._visitors = visitors & mask
        self._visited |= self._visitors
        blobs.paint(more > least, visitors)  # a dark car that comes into view only darkens, like a lamp
        self._last_mask, self._last_luma = mask, luma
        return visitors & mask

    def find(self, picture: np.ndarray, mask: np.ndarray, seconds: float) -> np.ndarray | None:
        """Take each frame after the switch. Gives their mask once it is known."""
        self._seconds += seconds
        self._trails |= mask
        if self._noted is None:
            self._noted = picture.copy() if self._seconds >= _SETTLED else None
            return None
        if self._seconds < _PROVEN:
            return None
        is_still = difference(picture, self._noted) < _STILL_LEVELS
        was_clear = cv2.dilate(self._visited, _REACH) == 0
        found, trails = np.zeros_like(mask), Blobs(self._trails)
        still = trails.sums((is_still & was_clear).view(np.uint8))
        trails.paint(still > _MOSTLY * trails.table[:, AREA], found)
        return cv2.dilate(found, _REACH) * was_clear


def _luma(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture.copy()
