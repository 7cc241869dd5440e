"""The outline test: which of two pictures holds the object?

Where they differ, the one with the object has an edge along the blob's outline. The other carries on
smoothly into its surroundings.
"""

import cv2
import numpy as np

_SQUARE = np.ones((3, 3), np.uint8)


def largest_channel(picture: np.ndarray) -> np.ndarray:
    if picture.ndim == 2:
        return picture
    first, second, third = cv2.split(picture)
    return cv2.max(cv2.max(first, second), third)


def edge_strength(picture: np.ndarray) -> np.ndarray:
    return largest_channel(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _SQUARE))
