"""A small seeded scene: a smooth colour pattern with sensor noise, and bright boxes on it."""

import cv2
import numpy as np


def backdrop(width=160, height=120, seed=0):
    noise = np.random.default_rng(seed).random((height, width, 3), np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 3), None, 60, 180, cv2.NORM_MINMAX)


def with_box(picture, x, y=50, size=20, value=240):
    picture = picture.copy()
    picture[y : y + size, max(x, 0) : max(x + size, 0)] = value
    return picture


def filmed(pictures, sigma=2.0, seed=1):
    """The pictures as a camera would give them."""
    rng = np.random.default_rng(seed)
    for picture in pictures:
        noisy = picture + sigma * rng.standard_normal(picture.shape, np.float32)
        yield np.clip(np.rint(noisy), 0, 255).astype(np.uint8)


def crossing(count=150, start=50, width=160, height=120):
    """Frames in which a box crosses at 2 pixels a frame from index `start`."""
    scene = backdrop(width, height)
    return list(filmed(with_box(scene, 2 * (t - start)) if t >= start else scene for t in range(count)))
