"""Finding the empty scene in an album, and which parts of each frame show it.

Everything here works on the album's small pictures, stacked along the first axis.
"""

import cv2
import numpy as np

from subtractors.common.blobs import AREA, Blobs
from subtractors.common.outline import edge_strength, largest_channel

P = dict(wide=0.1, share=0.08, floor=10.0, k=2.5, margin=1.25, still=0.05, area=8, rounds=2, grow=5, q=0.5, opn=3)
_SQUARE = np.ones((3, 3), np.uint8)


def clear_views(pictures: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """For each picture, where it shows the background. Every pixel is clear in at least one."""
    motion = np.stack([largest_channel(each) for each in motion])
    stillest = _stillest(motion)
    scene = _median(pictures, stillest)
    tolerance = _tolerance(motion, stillest)
    for _ in range(int(P["rounds"])):
        for picture, moving in zip(pictures, motion, strict=True):
            _challenge(scene, picture, moving, tolerance)
    distances = np.stack([_distance(picture, scene) for picture in pictures])
    grow = np.ones((int(P["grow"]),) * 2, np.uint8)
    clear = np.stack([cv2.dilate(_objects(each, tolerance), grow) == 0 for each in distances])
    nearby = np.stack([cv2.blur(each, (3, 3)) for each in distances])
    return clear | (~clear.any(axis=0) & (nearby == nearby.min(axis=0)))


def _stillest(motion: np.ndarray) -> np.ndarray:
    """For each pixel, the pictures with the least motion in a wide patch around it."""
    side = int(P["wide"] * motion[0].size ** 0.5) | 1
    unrest = np.stack([cv2.blur(each.astype(np.float32), (side, side)) for each in motion], axis=-1)
    count = max(1, round(P["share"] * len(motion)))
    return np.moveaxis(np.argpartition(unrest, count - 1)[..., :count], -1, 0)


def _median(pictures: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    chosen = chosen[..., None] if pictures.ndim == 4 else chosen
    return np.sort(np.take_along_axis(pictures, chosen, axis=0), axis=0)[len(chosen) // 2].copy()


def _tolerance(motion: np.ndarray, stillest: np.ndarray) -> np.ndarray:
    """How far the background strays: water and leaves move even in their stillest pictures."""
    flicker = cv2.blur(np.take_along_axis(motion, stillest, axis=0).mean(axis=0, dtype=np.float32), (5, 5))
    return cv2.convertScaleAbs(flicker, alpha=P["k"], beta=P["floor"])


def _distance(picture: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return largest_channel(cv2.absdiff(picture, scene))


def _objects(distance: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    differs = cv2.medianBlur(cv2.compare(distance, tolerance, cv2.CMP_GT), int(P["opn"]))
    return cv2.morphologyEx(differs, cv2.MORPH_CLOSE, _SQUARE)


def _challenge(scene: np.ndarray, picture: np.ndarray, motion: np.ndarray, tolerance: np.ndarray) -> None:
    """Where the scene differs from a still part of the picture and has the outline, the picture replaces it."""
    differs = _objects(_distance(picture, scene), tolerance)
    blobs = Blobs(differs)
    in_scene, in_picture = (blobs.outline_sums(differs, edge_strength(each)) for each in (scene, picture))
    area = blobs.table[:, AREA]
    is_still = blobs.sums(cv2.compare(motion, tolerance // 2, cv2.CMP_GT)) < 255 * P["still"] * area
    wins = is_still & (in_scene > P["margin"] * in_picture) & (area > P["area"])
    if wins.any():
        replaced = np.zeros_like(differs)
        blobs.paint(wins, replaced)
        cv2.copyTo(picture, cv2.dilate(replaced, _SQUARE), scene)
