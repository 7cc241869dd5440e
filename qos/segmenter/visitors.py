"""Keeping whoever is in view out of a new model: what lies behind them is worked out from the old one."""

from typing import NamedTuple

import cv2
import numpy as np

from qos.segmenter.detector import Detector

_SAMPLED = 64  # pixels a side that the colours are fitted on
_LEAST_EXPLAINED = 0.5  # of the new picture's variance; with less it shows another place
_MARGIN = 0.04  # of the picture's height, by which a visitor may have moved meanwhile
_LARGEST_SHARE = 0.5  # of the view; more than that was the change itself coming on
_NEARBY = (2.0, 8.0)  # sigmas, in sampled pixels


class Visitors(NamedTuple):
    """On the grid, where the camera now shows them."""

    scene: np.ndarray
    mask: np.ndarray

    @classmethod
    def of(cls, detector: Detector) -> "Visitors | None":
        if not 0 < cv2.countNonZero(detector.mask) < _LARGEST_SHARE * detector.mask.size:
            return None
        side = 2 * round(_MARGIN * len(detector.mask)) + 3
        move = detector.to_frame
        mask = (cv2.dilate(move(detector.mask), np.ones((side, side), np.uint8)) > 0) * np.uint8(255)
        return cls(move(detector.model.background()), mask)

    def behind(self, picture: np.ndarray) -> np.ndarray | None:
        """The picture with the old scene, in its new colours and light, in place of the visitors."""
        if picture.shape != self.scene.shape:
            return None
        old, new, covered = (
            np.atleast_3d(cv2.resize(each, (_SAMPLED,) * 2, interpolation=cv2.INTER_AREA)).astype(np.float32)
            for each in (self.scene, picture, self.mask)
        )
        clear = covered[..., 0] == 0
        if np.count_nonzero(clear) < _SAMPLED:
            return None
        terms = np.dstack([old, np.ones_like(covered)])
        ridge = np.diag([*[np.count_nonzero(clear)] * old.shape[2], 0])  # gray video has three equal channels
        colours = np.linalg.solve(terms[clear].T @ terms[clear] + ridge, terms[clear].T @ new[clear])
        predicted = np.maximum(terms @ colours, 0) + 8
        gain = _spread((new + 8) / predicted, clear)
        if ((new + 8 - predicted * gain)[clear].var(axis=0)).sum() > (1 - _LEAST_EXPLAINED) * new[clear].var(
            axis=0
        ).sum():
            return None
        scene = np.atleast_3d(cv2.transform(self.scene.astype(np.float32), colours.T))
        scene = (scene + 8) * np.atleast_3d(cv2.resize(gain, picture.shape[1::-1])) - 8
        return cv2.copyTo(
            np.clip(scene + 0.5, 0, 255).astype(np.uint8).reshape(picture.shape), self.mask, picture.copy()
        )


def _spread(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A smooth picture through the known values."""
    weighted, (near, far) = np.dstack([values * known[..., None], known]).astype(np.float32), _NEARBY
    pooled = cv2.GaussianBlur(weighted, (0, 0), near) + 0.01 * cv2.GaussianBlur(weighted, (0, 0), far) + 1e-9
    return pooled[..., :-1] / pooled[..., -1:]
