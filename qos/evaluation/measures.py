"""CDnet's labels and its seven measures (Goyette et al., CVPR Workshops 2012)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

import cv2
import numpy as np

BACKGROUND, SHADOW, OUTSIDE, UNKNOWN, FOREGROUND = LABELS = (0, 50, 85, 170, 255)
MEASURES = ("recall", "specificity", "fpr", "fnr", "pwc", "precision", "f_measure")

Measures = Mapping[str, float | None]

_IS_BACKGROUND = np.isin(np.arange(256), (BACKGROUND, SHADOW)).astype(np.uint8)
_IS_LABEL = np.isin(np.arange(256), LABELS).astype(np.uint8)


class Truth:
    """One frame's labels, split once so that each mask costs two ANDs and two counts."""

    def __init__(self, labels: np.ndarray) -> None:
        self.shape = labels.shape
        self.foreground = (labels == FOREGROUND).view(np.uint8)
        self.background = cv2.LUT(labels, _IS_BACKGROUND)
        self.positives = cv2.countNonZero(self.foreground)
        self.negatives = cv2.countNonZero(self.background)
        self.strays = labels.size - cv2.countNonZero(cv2.LUT(labels, _IS_LABEL))


@dataclass
class Counts:
    """Pixels summed over a scene's scored frames."""

    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0
    frames: int = 0

    def add(self, mask: np.ndarray, truth: Truth) -> None:
        """Count a mask whose foreground is 1 or 255."""
        hits = cv2.countNonZero(cv2.bitwise_and(mask, truth.foreground))
        false_alarms = cv2.countNonZero(cv2.bitwise_and(mask, truth.background))
        self.tp += hits
        self.fn += truth.positives - hits
        self.fp += false_alarms
        self.tn += truth.negatives - false_alarms
        self.frames += 1

    def measures(self) -> Measures:
        """None where there was nothing to measure, such as recall with no foreground."""
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        return {
            "recall": _ratio(tp, tp + fn),
            "specificity": _ratio(tn, tn + fp),
            "fpr": _ratio(fp, fp + tn),
            "fnr": _ratio(fn, tp + fn),
            "pwc": _ratio(100 * (fn + fp), tp + fp + fn + tn),
            # Finding nothing where there was something must not drop out of a mean.
            "precision": _ratio(tp, tp + fp or fn),
            "f_measure": _ratio(2 * tp, 2 * tp + fp + fn),
        }


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def mean(group: Iterable[Measures]) -> Measures:
    """Each measure's mean over the members that have it."""
    members = list(group)
    known = {name: [v for member in members if (v := member[name]) is not None] for name in MEASURES}
    return {name: fmean(values) if values else None for name, values in known.items()}
