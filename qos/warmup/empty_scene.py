"""Finding the empty scene among frames, and which parts of each show it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from qos.warmup.base import Work
from qos.warmup.frame_buffer import Kept, Study, distance
from qos.warmup.sightings import points_of, sightings
from subtractors.base import median_of_slots
from subtractors.common.blobs import AREA, Blobs
from subtractors.common.outline import measure_outlines

_PATCH = 0.1  # of the picture's side: how far away motion still counts against a pixel
_SURROUNDINGS = 0.3  # of the picture's side
_LOWEST = 0.08  # the share of the frames in which the flicker is measured
_FLICKER_WEIGHT = 2.5
_AVERAGED, _FOR_A_MEDIAN = 16, 7  # frames
_MOVING = 0.05  # a blob with more of its pixels in motion cannot be background
_SUPPORT_POWER, _GREATEST_ODDS = 0.3, 2.0
_WORK_OF_A_BLOB = 100_000  # takes about as long as so many bytes
_SAME_VIEW, _FEWEST_VIEWS = 0.7, 2  # of a blob's points; and frames that show so many
_HELD_WEIGHT = 2  # times all frames, that a held view counts
_PRIOR_VIEWS = 2  # that each side starts with
_NEAR = 4  # levels
_NEARNESS = (1 / (1 + (np.arange(256) / _NEAR) ** 2) ** 2).astype(np.float32)  # by the levels between values
_OUTLINE_REACH = 2
_MARGIN, _SQUARE = np.ones((5, 5), np.uint8), np.ones((3, 3), np.uint8)


class _Scale(NamedTuple):
    tolerance: int  # levels that the background may stray, beyond its own flicker
    faint_outline: int  # levels summed along an outline, below which it says little
    largest: float  # share of the picture that a blob may have


_COARSE, _FINE = _Scale(6, 1500, 1.0), _Scale(6, 300, 0.004)


class Hints(NamedTuple):
    """Pictures of any size that cover the frame."""

    purified: np.ndarray  # the luma that NoIV-1 retained; 0 where it retained too little
    held: np.ndarray | None = None  # where the first frame alone is known to show the empty scene
    early: int | None = None  # only so many frames, from the first, give the first guess


class _Search:
    """The empty scene at one scale."""

    def __init__(self, studies: Sequence[Study], scale: _Scale, hints: Hints) -> None:
        self.studies, self.scale, self.early = studies, scale, studies[: hints.early]
        self.shape = studies[0].motion.shape
        self.purified = cv2.resize(hints.purified, self.shape[::-1], interpolation=cv2.INTER_AREA)
        self.purified[self.resized(cv2.erode(hints.purified, _SQUARE)) == 0] = 0
        self.held = np.zeros(self.shape, np.bool_) if hints.held is None else self.resized(hints.held) != 0
        self.pictures = np.stack([study.picture for study in studies])
        self.scene = studies[0].picture.copy()
        self.tolerance: np.ndarray = np.zeros(self.shape, np.uint8)

    def resized(self, picture: np.ndarray) -> np.ndarray:
        return cv2.resize(picture, self.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)

    def tolerate(self, flicker: np.ndarray) -> None:
        """Water and leaves move even in their stillest frames."""
        allowed = cv2.convertScaleAbs(
            cv2.blur(flicker, (5, 5)), alpha=_FLICKER_WEIGHT, beta=self.scale.tolerance
        )
        self.tolerance = cv2.max(self.tolerance, allowed)

    def usual_luma(self) -> np.ndarray:
        """The purified luma or, where there is none yet, the median."""
        if self.purified.all():
            return self.purified
        median = _median(_luma(study.picture) for study in _some(self.early, _FOR_A_MEDIAN))
        return np.where(self.purified == 0, median, self.purified)

    def typical(self, luma: np.ndarray) -> np.ndarray:
        """The mean of each pixel's values that are near `luma`."""
        total, weights = np.zeros(self.scene.shape, np.float32), np.zeros(self.shape, np.float32)
        for study in _some(self.early, _AVERAGED):
            weight = cv2.LUT(cv2.absdiff(_luma(study.picture), luma), _NEARNESS)
            total += study.picture * weight[:, None]
            weights += weight
        return (total / weights[:, None] + 0.5).astype(np.uint8)

    def nearest(self, luma: np.ndarray, barred: Sequence[np.ndarray]) -> np.ndarray:
        """Each pixel from the frame in which it is nearest to `luma`, and not barred."""
        picture = self.scene.copy()
        least: np.ndarray = np.full(self.shape, 255, np.uint8)
        for study, objects in zip(self.studies, barred, strict=True):
            cost = cv2.max(cv2.absdiff(_luma(study.picture), luma), self.resized(objects))
            _paste(study.picture, cv2.compare(cost, least, cv2.CMP_LT), picture)
            least = cv2.min(least, cost)
        return picture

    def challenge(self, study: Study, tolerance: np.ndarray) -> Work:
        """Where the scene differs from a still part of a frame, the one with the outline has the object.

        The one seen more often gets the benefit of the doubt, which decides for small or faint blobs.
        """
        differs = _objects(distance(study.picture, self.scene), tolerance)
        if not cv2.countNonZero(differs):
            return
        blobs = Blobs(differs)
        area = blobs.table[:, AREA]
        wins = blobs.sums(cv2.compare(study.motion, tolerance >> 1, cv2.CMP_GT)) < 255 * _MOVING * area
        wins &= area < self.scale.largest * differs.size + 1
        if not wins.any():
            return
        outlines = measure_outlines(blobs, differs, (self.scene, study.picture), _OUTLINE_REACH)
        for_scene, for_view = (
            outlines.first_step + self.scale.faint_outline,
            outlines.second_step + self.scale.faint_outline,
        )
        for index in np.flatnonzero(wins & (for_scene * _GREATEST_ODDS > for_view)).tolist():
            odds = self._odds(blobs, index, study.picture)
            yield _WORK_OF_A_BLOB
            if for_scene[index] > odds * for_view[index]:
                blob = np.zeros_like(differs)
                blobs.paint(np.arange(len(wins)) == index, blob)
                _paste(study.picture, cv2.dilate(blob, _SQUARE), self.scene)

    def _odds(self, blobs: Blobs, index: int, picture: np.ndarray) -> float:
        """How much more often the scene is seen in a blob's place than the picture is.

        What only one frame shows, such as a wave or a passing car, cannot be the scene.
        """
        points = points_of(blobs, index)
        with_picture = sightings(self.pictures, picture, self.tolerance, points)
        if np.count_nonzero(with_picture > _SAME_VIEW) < _FEWEST_VIEWS:
            return math.inf
        for_scene = sightings(self.pictures, self.scene, self.tolerance, points).sum()
        for_scene += _HELD_WEIGHT * len(self.pictures) * self.held[points].mean()
        odds = (for_scene + _PRIOR_VIEWS) / (with_picture.sum() + _PRIOR_VIEWS)
        return max(odds**_SUPPORT_POWER, 1 / _GREATEST_ODDS)

    def correct(self, limits: Sequence[np.ndarray]) -> Work:
        _paste(self.studies[0].picture, self.held.view(np.uint8), self.scene)
        for limit in limits:
            for study in self.studies:
                yield from self.challenge(study, limit)
                yield 2 * self.scene.size

    def objects(self, distances: np.ndarray) -> np.ndarray:
        return cv2.dilate(_objects(distances, self.tolerance), _MARGIN)


def find_objects(frames: Sequence[Kept], hints: Hints, objects: list[np.ndarray]) -> Work:
    """Fill `objects` with a mask for each frame: 255 where it does not show the empty scene.

    Every pixel is clear in at least one of them.
    """
    yield from _find_large([frame.coarse for frame in frames], hints, objects)
    if frames[0].fine.motion.shape != frames[0].coarse.motion.shape:
        yield from _find_small([frame.fine for frame in frames], hints, objects)


def _find_large(studies: Sequence[Study], hints: Hints, objects: list[np.ndarray]) -> Work:
    search = _Search(studies, _COARSE, hints)
    pictures, motion = search.pictures, np.stack([study.motion for study in studies])
    flicker = _where_lowest(motion[: hints.early], motion[: hints.early])
    # What stands still in water for a while hides the flicker, which is then like that around it.
    around = cv2.blur(flicker, (int(_SURROUNDINGS * flicker.size**0.5) | 1,) * 2)
    search.tolerate(np.maximum(flicker, np.minimum(_median(study.motion for study in search.early), around)))
    yield pictures.size
    search.scene = search.typical(search.usual_luma())
    yield pictures.size
    # First only the clearest differences: at the finer tolerance a blob may merge with noise around it.
    yield from search.correct([cv2.add(search.tolerance, search.tolerance), search.tolerance])
    distances = np.stack([distance(picture, search.scene) for picture in pictures])
    search.tolerate(_where_lowest(motion, distances))
    objects[:] = map(search.objects, distances)
    _clear_nearest(objects, distances)
    yield 2 * pictures.size


def _find_small(studies: Sequence[Study], hints: Hints, objects: list[np.ndarray]) -> Work:
    search = _Search(studies, _FINE, hints)
    search.scene = search.nearest(search.usual_luma(), objects)
    yield len(studies) * search.scene.size // 2
    search.tolerate(_median(study.motion for study in studies))
    yield from search.correct([cv2.add(search.tolerance, search.tolerance)])
    large = [search.resized(each) for each in objects]
    never_clear: np.ndarray = np.full(search.shape, 255, np.uint8)
    for index, study in enumerate(studies):
        objects[index] = large[index] | search.objects(distance(study.picture, search.scene))
        never_clear &= objects[index]
        yield 2 * search.scene.size
    for index, study in enumerate(studies):  # each pixel of the scene was taken from some frame
        objects[index] &= ~(never_clear & cv2.compare(study.picture[:, 0], search.scene[:, 0], cv2.CMP_EQ))


def _clear_nearest(objects: list[np.ndarray], distances: np.ndarray) -> None:
    nearby = np.stack([cv2.blur(each, (3, 3)) for each in distances])
    for mask, is_cleared in zip(
        objects, np.all(objects, axis=0) & (nearby == nearby.min(axis=0)), strict=True
    ):
        mask[is_cleared] = 0


def _some(items: Sequence[Any], count: int) -> Sequence[Any]:
    return items[:: -(-len(items) // count)]


def _median(planes: Iterable[np.ndarray]) -> np.ndarray:
    return median_of_slots(np.stack(_some(list(planes), _FOR_A_MEDIAN), axis=1))


def _where_lowest(motion: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Each pixel's mean motion in the few frames whose cost is least in a wide patch around it."""
    side, (height, width) = int(_PATCH * costs[0].size ** 0.5) | 1, costs.shape[1:]
    pooled = np.stack([cv2.boxFilter(each, cv2.CV_32F, (side, side))[::2, ::2] for each in costs], axis=-1)
    count = max(1, round(_LOWEST * len(costs)))
    chosen = np.moveaxis(np.argpartition(pooled, count - 1)[..., :count], -1, 0)
    chosen = chosen.repeat(2, axis=1).repeat(2, axis=2)[:, :height, :width]
    return np.take_along_axis(motion, chosen, axis=0).mean(axis=0, dtype=np.float32)


def _luma(picture: np.ndarray) -> np.ndarray:
    if picture.shape[1] == 1:
        return picture[:, 0]
    return cv2.cvtColor(cv2.merge(list(picture.swapaxes(0, 1))), cv2.COLOR_BGR2GRAY)


def _paste(picture: np.ndarray, where: np.ndarray, target: np.ndarray) -> None:
    for channel in range(picture.shape[1]):
        cv2.copyTo(picture[:, channel], where, target[:, channel])


def _objects(distances: np.ndarray, tolerance: np.ndarray) -> np.ndarray:
    differs = cv2.medianBlur(cv2.compare(distances, tolerance, cv2.CMP_GT), 3)
    return cv2.morphologyEx(differs, cv2.MORPH_CLOSE, _SQUARE)
