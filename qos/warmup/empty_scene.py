"""Finding the empty scene in an album, and which parts of each frame show it.

Everything here works on the album's small pictures, stacked along the first axis.
"""

from typing import NamedTuple

import cv2
import numpy as np

from subtractors.base import median_of_slots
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
    stillest = _lowest(motion, _STILLEST)
    tolerance = _tolerance(motion, stillest)
    scene = _supported(_median(pictures, stillest), pictures, tolerance)
    views = [_supported(picture, pictures, tolerance) for picture in pictures]
    usual, usual_motion = _usual_view(pictures, motion, tolerance)
    # First only the clearest differences: at the finer tolerance a blob may merge with noise around it.
    for limit in (cv2.add(tolerance, tolerance), tolerance):
        for view, moving in zip([usual, *views], [usual_motion, *motion], strict=True):
            _challenge(scene, view, moving, limit)
    distances = np.stack([_distance(picture, scene.picture) for picture in pictures])
    # The stillest pictures of a place may have shown an object, and say too little of the water behind it.
    is_usual = (usual_motion == 0) & (_distance(scene.picture, usual.picture) == 0)
    tolerance = np.where(
        is_usual, np.maximum(tolerance, _tolerance(motion, _lowest(distances, _STILLEST))), tolerance
    )
    clear = np.stack([cv2.dilate(_objects(each, tolerance), _MARGIN) == 0 for each in distances])
    nearby = np.stack([cv2.blur(each, (3, 3)) for each in distances])
    return clear | (~clear.any(axis=0) & (nearby == nearby.min(axis=0)))


def _lowest(costs: np.ndarray, share: float) -> np.ndarray:
    """For each pixel, the share of the pictures whose cost is least in a wide patch around it."""
    side = int(_PATCH * costs[0].size ** 0.5) | 1
    pooled = np.stack([cv2.boxFilter(each, cv2.CV_32F, (side, side)) for each in costs], axis=-1)
    count = max(1, round(share * len(costs)))
    return np.moveaxis(np.argpartition(pooled, count - 1)[..., :count], -1, 0)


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


def _usual_view(pictures: np.ndarray, motion: np.ndarray, tolerance: np.ndarray) -> tuple[_View, np.ndarray]:
    """The median picture, and its motion. Water never holds still or looks the same twice, so an object in
    it would win on both counts. Amid such a background, the median counts as still and as seen."""
    picture, support = _supported(median_of_slots(pictures.swapaxes(0, 1)), pictures, tolerance)
    side = int(3 * _PATCH * tolerance.size**0.5) | 1
    around = cv2.blur(tolerance, (side, side))
    fits_in = (around > 2 * _TOLERANCE) & (median_of_slots(motion.swapaxes(0, 1)) < around)
    return _View(picture, np.maximum(support, int(_LEAST_SUPPORT) + 1)), 255 * (~fits_in).view(np.uint8)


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
