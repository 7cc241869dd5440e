"""What a script written for OpenCV's MOG2 or KNN expects: its learning rate, and the names of its knobs."""

import re

import cv2
import numpy as np

from subtractors.common.outline import difference

_BACKGROUND_WEIGHT = 0.1  # at which a colour is background to MOG2, with its default backgroundRatio
_STILL_LEVELS = 20
_EQUIVALENTS = {
    "history": "steady.hold, the seconds that a stopped object stays foreground, or apply's learningRate",
    "varthreshold": "steady.threshold, which is 1 where OpenCV's is at its default",
    "dist2threshold": "steady.threshold, which is 1 where OpenCV's is at its default",
    "detectshadows": "steady.shadows, where 0 makes shadows foreground. Masks hold only 0 and 255",
    "shadowthreshold": "steady.shadows, which is 1 minus OpenCV's value",
    "shadowvalue": "0: shadows are background, and masks hold only 0 and 255",
    "backgroundratio": "steady.hold, the seconds that a stopped object stays foreground",
    "nmixtures": "steady.samples",
    "nsamples": "steady.samples",
    **dict.fromkeys(
        ("varinit", "varmin", "varmax", "varthresholdgen", "complexityreductionthreshold", "knnsamples"),
        "steady.threshold alone, since each pixel's noise is measured",
    ),
}


def equivalent_of(name: str) -> str | None:
    """Advice for a keyword, getter or setter of OpenCV's subtractors; None for any other name."""
    if advice := _EQUIVALENTS.get(re.sub("^[gs]et", "", name).lower()):
        return (
            f"{name} is OpenCV's. The equivalent here is {advice}. Give settings to Segmenter() or "
            "configure(), as in configure(steady={'threshold': 0.8}), and read them from .settings."
        )
    return None


class Forgetting:
    """Weighs what lies still in the foreground as MOG2 would: it is background after 0.1 / rate frames."""

    def __init__(self, picture: np.ndarray) -> None:
        self._anchor = picture.copy()
        self._weight = np.zeros(picture.shape[:2], np.float32)

    def due(self, picture: np.ndarray, mask: np.ndarray, rate: float) -> np.ndarray | None:
        """Take a frame and its mask, and give the mask of what has now become background, if anything has."""
        starts_over = cv2.compare(difference(picture, self._anchor), _STILL_LEVELS, cv2.CMP_GT) | ~mask  # type: ignore[call-overload]
        cv2.copyTo(picture, starts_over, self._anchor)
        self._weight *= starts_over == 0
        cv2.accumulateWeighted(mask & 1, self._weight, rate)
        found = (self._weight > _BACKGROUND_WEIGHT) * np.uint8(255)
        return found if cv2.countNonZero(found) else None
