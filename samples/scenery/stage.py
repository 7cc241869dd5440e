"""The camera, the sun, and a canvas that is painted from back to front."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

WIDTH, HEIGHT = 640, 360
OVERSAMPLING = 3
CANVAS_SIZE = (WIDTH * OVERSAMPLING, HEIGHT * OVERSAMPLING)
_FOCAL_LENGTH = 1.16 * CANVAS_SIZE[0]
_SUBPIXEL_BITS = 4


def unit(vectors: ArrayLike) -> np.ndarray:
    return np.asarray(vectors) / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def bgr(code: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(code))[::-1], np.float32)


EYE = np.array([-17.0, -15.5, 10.0])
SUN = unit([0.42, -0.56, 0.72])
SHADE = np.array([0.68, 0.59, 0.54], np.float32)  # what is left where only the sky shines
_FORWARD = unit(np.array([-0.5, 1.6, 0.9]) - EYE)
_RIGHT = unit(np.cross(_FORWARD, [0, 0, 1]))
_AXES = np.stack([_RIGHT, np.cross(_FORWARD, _RIGHT), _FORWARD])


def depth(points: ArrayLike) -> np.ndarray:
    return (points - EYE) @ _FORWARD


def project(points: ArrayLike) -> np.ndarray:
    seen = (points - EYE) @ _AXES.T
    return _FOCAL_LENGTH * seen[..., :2] / seen[..., 2:] + np.array(CANVAS_SIZE) / 2


def on_ground(points: np.ndarray) -> np.ndarray:
    """Where the points' shadows fall."""
    return points - SUN * points[..., 2:] / SUN[2]


def plane_to_canvas(origin: ArrayLike, across: ArrayLike, down: ArrayLike) -> np.ndarray:
    """The homography of a texture whose pixel (u, v) lies at origin + u × across + v × down."""
    lens = [[_FOCAL_LENGTH, 0, CANVAS_SIZE[0] / 2], [0, _FOCAL_LENGTH, CANVAS_SIZE[1] / 2], [0, 0, 1]]
    return lens @ _AXES @ np.column_stack([across, down, origin - EYE])


def _fixed(values: ArrayLike) -> np.ndarray:
    return np.rint(np.multiply(values, 1 << _SUBPIXEL_BITS)).astype(np.int32)


def polygon(canvas: np.ndarray, corners: ArrayLike, colour: ArrayLike) -> None:
    cv2.fillConvexPoly(canvas, _fixed(project(corners)), np.asarray(colour).tolist(), shift=_SUBPIXEL_BITS)


def silhouette(canvas: np.ndarray, points: np.ndarray, value: int) -> None:
    hull = cv2.convexHull(_fixed(project(points.reshape(-1, 3))))
    cv2.fillConvexPoly(canvas, hull, value, shift=_SUBPIXEL_BITS)


def rod(canvas: np.ndarray, start: ArrayLike, end: ArrayLike, thickness: float, colour: ArrayLike) -> None:
    ends = _fixed(project(np.array([start, end]))).tolist()
    pixels = max(round(thickness * _FOCAL_LENGTH / depth(start)), 1)
    cv2.line(canvas, *ends, np.asarray(colour).tolist(), pixels, shift=_SUBPIXEL_BITS)


def discs(
    canvas: np.ndarray, centres: np.ndarray, radii: np.ndarray, colours: np.ndarray, flattening: float = 1
) -> None:
    sizes = _fixed(np.outer(radii * _FOCAL_LENGTH / depth(centres), [1, flattening])).tolist()
    for centre, size, colour in zip(_fixed(project(centres)).tolist(), sizes, colours.tolist(), strict=True):
        cv2.ellipse(canvas, centre, size, 0, 0, 360, colour, cv2.FILLED, shift=_SUBPIXEL_BITS)


def paint(colour: ArrayLike, moving: bool) -> np.ndarray:
    """Colours with the canvas's fourth channel, which marks what is foreground."""
    colour = np.clip(colour, 0, 255)
    return np.concatenate([colour, np.full((*colour.shape[:-1], 1), 255 * moving)], axis=-1)
