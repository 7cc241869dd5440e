"""Finding the empty scene in an album, and which parts of each frame show it.

Everything here works on the album's small pictures, stacked along the first axis.
"""

from typing import NamedTuple

import cv2
import numpy as np

from subtractors.common.blobs import AREA, Blobs
from subtractors.common.outline import measure_outlines

_PATCH = 0.1  # of the picture's side: how far away motion still counts against a pixel
_STILLEST = 0.08  # the share of the pictures that give the first guess
_TOLERANCE, _FLICKER_WEIGHT = 8, 2.5
_MOVING = 0.05  # a blob with more of its pixels in motion cannot be background
_LEAST_SUPPORT = 2.5  # what a single picture shows, such as one wave, cannot be either
_SUPPORT_POWER, _FAINT_OUTLINE = 0.3, 1500
_OUTLINE_REACH = 2
_MARGIN = np.ones((5, 5), np.uint8)  # left out around an object
_SQUARE = np.ones((3, 3), np.uint8)


class _View(NamedTuple):
    picture: np.ndarray
    support: np.ndarray  # for each pixel, how many pictures agree with it


def clear_views(pictures: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """For each picture, where it shows the background. Every pixel is clear in at least one."""
    motion = np.stack([_largest_channel(each) for each in motion])
    stillest = _stillest(motion)
    tolerance = _tolerance(motion, stillest)
    scene = _supported(_median(pictures, stillest), pictures, tolerance)
    views = [_supported(picture, pictures, tolerance) for picture in pictures]
    # First only the clearest differences: at the finer tolerance a blob may merge with noise around it.
    for limit in (cv2.add(tolerance, tolerance), tolerance):
        for view, moving in zip(views, motion, strict=True):
            _challenge(scene, view, moving, limit)
    distances = [_distance(picture, scene.picture) for picture in pictures]
    clear = np.stack([cv2.dilate(_objects(each, tolerance), _MARGIN) == 0 for each in distances])
    nearby = np.stack([cv2.blur(each, (3, 3)) for each in distances])
    return clear | (~clear.any(axis=0) & (nearby == nearby.min(axis=0)))


def _stillest(motion: np.ndarray) -> np.ndarray:
    """For each pixel, the pictures with the least motion in a wide patch around it."""
    side = int(_PATCH * motion[0].size ** 0.5) | 1
    unrest = np.stack([cv2.boxFilter(each, cv2.CV_32F, (side, side)) for each in motion], axis=-1)
    count = max(1, round(_STILLEST * len(motion)))
    return np.moveaxis(np.argpartition(unrest, count - 1)[..., :count], -1, 0)


def _median(pictures: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    chosen = chosen[..., None] if pictures.ndim == 4 else chosen
    return np.sort(np.take_along_axis(pictures, chosen, axis=0), axis=0)[len(chosen) // 2].copy()


def _tolerance(motion: np.ndarray, stillest: np.ndarray) -> np.ndarray:
    """How far the background strays: water and leaves move even in their stillest pictures."""
    flicker = cv2.blur(np.take_along_axis(motion, stillest, axis=0).mean(axis=0, dtype=np.float32), (5, 5))
    return cv2.convertScaleAbs(flicker, alpha=_FLICKER_WEIGHT, beta=_TOLERANCE)


def _largest_channel(picture: np.ndarray) -> np.ndarray:
    if picture.ndim == 2:
        return picture
    first, second, third = cv2.split(picture)
    return cv2.max(cv2.max(first, second), third)


def _distance(picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    return _largest_channel(cv2.absdiff(picture, other))


def _supported(picture: np.ndarray, pictures: np.ndarray, tolerance: np.ndarray) -> _View:
    support = np.ones_like(tolerance)
    for other in pictures[::2]:
        support += _distance(picture, other) <= tolerance
    return _View(picture, support)


def _objects(distance: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    differs = cv2.medianBlur(255 * (distance > tolerance).view(np.uint8), 3)
    return cv2.morphologyEx(differs, cv2.MORPH_CLOSE, _SQUARE)


def _challenge(scene: _View, view: _View, motion: np.ndarray, tolerance: np.ndarray) -> None:
    """Where the scene differs from a still part of the view, the one with the outline has the object.

    The one seen more often gets the benefit of the doubt, which decides for small or faint blobs.
    """
    differs = _objects(_distance(view.picture, scene.picture), tolerance)
    blobs = Blobs(differs)
    planes = (_as_planes(scene.picture), _as_planes(view.picture))
    _, _, in_scene, in_view = measure_outlines(blobs, differs, planes, _OUTLINE_REACH)
    area, support = blobs.table[:, AREA], blobs.sums(view.support)
    odds = (blobs.sums(scene.support) / support) ** _SUPPORT_POWER
    is_still = blobs.sums((motion > tolerance // 2).view(np.uint8)) < _MOVING * area
    wins = is_still & (support > _LEAST_SUPPORT * area)
    wins &= in_scene + _FAINT_OUTLINE > odds * (in_view + _FAINT_OUTLINE)
    if wins.any():
        blobs.paint(~wins, differs, 0)
        replaced = cv2.dilate(differs, _SQUARE)
        for new, old in zip(view, scene, strict=True):
            cv2.copyTo(new, replaced, old)


def _as_planes(picture: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.atleast_3d(picture).swapaxes(1, 2))
