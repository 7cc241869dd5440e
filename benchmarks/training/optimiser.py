"""SOAP (Vyas and others, 2024): Adam, along the principal axes of each matrix's gradients.

Cues are strongly correlated, which makes Adam by itself slow.
"""

import numpy as np

_MOMENTUM, _MEMORY = 0.9, 0.99
_NEW_AXES_EVERY = 20  # steps
_TINY = 1e-12


class Soap:
    """For a matrix, or a stack of them."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._mean, self._squares, self._steps = np.zeros(shape), np.zeros(shape), 0
        self._spreads = [np.zeros((*shape[:-2], side, side)) for side in shape[-2:]]
        self._left, self._right = (np.eye(side) for side in shape[-2:])

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """Of the next step uphill, with a size of about 1 for each weight."""
        for spread, product in zip(
            self._spreads, (gradient @ gradient.mT, gradient.mT @ gradient), strict=True
        ):
            spread += (1 - _MEMORY) * (product - spread)
        if self._steps % _NEW_AXES_EVERY == 0:
            left, right = (np.linalg.eigh(spread).eigenvectors for spread in self._spreads)
            self._squares = (left.mT @ self._left) ** 2 @ self._squares @ (self._right.mT @ right) ** 2
            self._left, self._right = left, right
        self._steps += 1
        self._mean += max(1 - _MOMENTUM, 1 / self._steps) * (gradient - self._mean)
        turned = self._left.mT @ gradient @ self._right
        self._squares += max(1 - _MEMORY, 1 / self._steps) * (turned**2 - self._squares)
        scaled = self._left.mT @ self._mean @ self._right / np.sqrt(self._squares + _TINY)
        return self._left @ scaled @ self._right.mT
