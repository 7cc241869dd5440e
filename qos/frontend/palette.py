"""The same scene in other colours: false-colour thermal video under automatic range, or a new tone curve.

Each new channel is a sum of one curve for each old channel. An object cannot bend the curves, since the
colours that it covers are also seen elsewhere.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from subtractors.lanes.planes import as_pixels

_KNOTS, _ROUNDS = 9, 4
_SAMPLES, _FEWEST_SAMPLES = 1000, 100
_GRAY = 4  # levels between channels
_STIFFNESS, _PULL = 0.02, 0.001  # of the curves against bending, and towards no change; in samples
_MOST = 75  # percent of the pixels
_LEAST_LEVELS = 1.0  # of a misfit or a contrast
_LEAST_CONTRAST = 0.15  # of the scene's; any palette fits a covered lens
_MOST_MISFIT = 0.45  # of the contrast

_HATS = np.maximum(1 - abs(np.linspace(0, _KNOTS - 1, 256)[:, None] - np.arange(_KNOTS)), 0)  # [level, knot]
_BENDS = np.diff(np.eye(_KNOTS), 2, axis=0)
_PRIOR = _STIFFNESS * _BENDS.T @ _BENDS + _PULL * np.eye(_KNOTS)


class Palette(NamedTuple):
    curves: np.ndarray  # [old channel, level, new channel]: the change
    contrast: float  # of the new picture, over the scene's
    misfit: float  # in the scene's levels

    def __call__(self, scene: np.ndarray) -> np.ndarray:
        """The scene in the new colours."""
        changes = (
            cv2.LUT(cv2.merge([channel] * len(self.curves)), curve[:, None].astype(np.int16))
            for curve, channel in zip(self.curves, cv2.split(scene), strict=True)
        )
        return cv2.add(scene, sum(changes), dtype=cv2.CV_8U)

    def undo(self, picture: np.ndarray, scene: np.ndarray) -> np.ndarray:
        """The scene, plus what the picture has beyond it. Noise that was stretched is shrunk back."""
        beyond = cv2.subtract(picture, self(scene), dtype=cv2.CV_16S)
        return cv2.addWeighted(beyond, min(1 / self.contrast, 1), scene, 1, 0, dtype=cv2.CV_8U)


def misfit(scene: np.ndarray, picture: np.ndarray, clear: np.ndarray) -> float:
    """The levels within which most of the `clear` pixels of two pictures agree."""
    old, new = _sampled(scene, picture, clear)
    return _within(new - old) if len(old) else 0.0


def fitted_palette(scene: np.ndarray, picture: np.ndarray, clear: np.ndarray) -> Palette | None:
    """From the pixels that `clear` marks; None if no palette explains them."""
    old, new = _sampled(scene, picture, clear)
    # Once the colour has gone, as in infrared, objects look so different that it takes a new model.
    if len(old) < _FEWEST_SAMPLES or _within(np.diff(new)) < _GRAY < _within(np.diff(old)):
        return None
    terms, prior = _HATS[old].reshape(len(old), -1), np.kron(np.eye(old.shape[1]), _PRIOR)
    rows, weights, count = np.hstack([terms, new - old]), np.ones((len(old), 1)), len(prior)
    for _ in range(_ROUNDS):  # of least squares with Cauchy's weights
        products = cv2.mulTransposed(rows * weights**0.5, aTa=True)
        knots = np.linalg.solve(products[:count, :count] + prior, products[:count, count:])
        errors = new - old - terms @ knots
        sizes = abs(errors).max(axis=1, keepdims=True)
        weights = 1 / (1 + (sizes / (np.median(sizes) + _LEAST_LEVELS)) ** 2)
    usual, spread = (_within(each - np.median(each, axis=0)) for each in (old, new - errors))
    if spread < _LEAST_CONTRAST * usual or _within(errors) > _MOST_MISFIT * spread:
        return None
    curves = np.rint(_HATS @ knots.reshape(old.shape[1], _KNOTS, -1))
    return Palette(curves, spread / usual, _within(errors) * usual / spread)


def _sampled(scene: np.ndarray, picture: np.ndarray, clear: np.ndarray) -> tuple[np.ndarray, ...]:
    stride = math.isqrt(np.count_nonzero(clear) // _SAMPLES) or 1
    chosen = clear[::stride, ::stride] != 0
    return tuple(as_pixels(each)[::stride, ::stride][chosen].astype(np.int16) for each in (scene, picture))


def _within(differences: np.ndarray) -> float:
    return float(np.percentile(abs(differences).max(axis=1, initial=0), _MOST)) + _LEAST_LEVELS
