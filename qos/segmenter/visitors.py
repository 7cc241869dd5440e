"""Keeping whoever is in view out of a new model: what lies behind them is worked out from the old one."""

from typing import NamedTuple

import cv2
import numpy as np

from qos.frontend.light import spread
from qos.segmenter.detector import Detector

_SAMPLED = 32  # cells a side that the colours are fitted on
_LEAST_EXPLAINED = 0.5  # of the new picture's variance; with less it shows another place
_MARGIN = 0.04  # of the picture's height, by which a visitor may have moved meanwhile
_LARGEST_SHARE = 0.5  # of the view; more than that was the change itself coming on
_DARK = 8  # levels added to both sides of a ratio, to steady it


class Visitors(NamedTuple):
    """On the grid, where the camera now shows them."""

    scene: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, detector: Detector) -> Visitors | None:
        if not 0 < cv2.countNonZero(detector.mask) < _LARGEST_SHARE * detector.mask.size:
            return None
        side, move = 2 * round(_MARGIN * len(detector.mask) + 1) + 1, detector.to_frame
        mask = (cv2.dilate(move(detector.mask), np.ones((side, side), np.uint8)) > 0) * np.uint8(255)
        return cls(move(detector.model.background()), mask)

    def behind(self, picture: np.ndarray) -> np.ndarray | None:
        """The picture with the old scene, in its new colours and light, in place of the visitors."""
        old, new, covered = (
            np.atleast_3d(cv2.resize(each, (_SAMPLED,) * 2, interpolation=cv2.INTER_AREA)).astype(np.float32)
            for each in (self.scene, picture, self.mask)
        )
        clear, terms = covered[..., 0] == 0, np.dstack([old, np.ones_like(covered)])
        if picture.shape != self.scene.shape or np.count_nonzero(clear) < _SAMPLED:
            return None
        ridge = np.diag([*[np.count_nonzero(clear)] * old.shape[2], 0])  # gray video has three equal channels
        colours = np.linalg.solve(
            terms[clear].T @ terms[clear] + ridge, terms[clear].T @ (new[clear] + _DARK)
        )
        predicted = np.maximum(terms @ colours, _DARK)
        gain = 1 + spread((new + _DARK) / predicted - 1, clear)
        unexplained, variance = (each[clear].var(axis=0).sum() for each in (new - predicted * gain, new))
        if unexplained > (1 - _LEAST_EXPLAINED) * variance:
            return None
        scene = cv2.transform(self.scene.astype(np.float32), colours.T) * cv2.resize(
            gain, self.mask.shape[::-1]
        )
        return cv2.copyTo(np.rint(scene - _DARK).clip(0, 255).astype(np.uint8), self.mask, picture.copy())
