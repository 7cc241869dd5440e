"""A frame with its foreground tinted and its objects marked, drawn at the size it is shown at."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from qos.drawing.canvas import ORANGE, SKY, TEXT, YELLOW, Canvas, Rect
from qos.frontend.intake import Intake
from qos.objects import Box, TrackedObject
from qos.settings.schema import Settings
from qos.settings.segmenting import RegionSettings

_MOST_BOXES, _MOST_TAGS = 300, 40  # more would only hide the picture
_TAGGED_WIDTH = 900  # of a picture whose ids are at their natural size
# Orange shaded by the picture's luma: a plain blend would turn blue objects gray.
_TINT = np.column_stack([np.tile([0.06, 0.29, 0.15], (3, 1)), 0.68 * np.array(ORANGE)]).astype(np.float32)


def resized(image: np.ndarray, size: tuple[int, int], part: Rect | None = None) -> np.ndarray:
    """All of an image, or the `part` whose bounds are given as shares, with its pixels left square."""
    if part:
        height, width = image.shape[:2]
        across, down = part.width * width / size[0], part.height * height / size[1]
        matrix = [[across, 0, part.x * width + across / 2 - 0.5], [0, down, part.y * height + down / 2 - 0.5]]
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if across < 0.5 else cv2.INTER_LINEAR)
        return cv2.warpAffine(image, np.array(matrix), size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    # INTER_AREA is fast only for whole ratios, so a large picture goes through twice the size.
    if image.shape[1] > 2 * size[0]:
        double = cv2.resize(image, (2 * size[0], 2 * size[1]))
        return cv2.resize(double, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size)


def in_colour(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def _intake(counts: tuple[int, int] | None, *_stretch_of_video: object) -> Intake:
    return Intake(Settings.model_validate({"input": {"range": counts}}))


# So that 16-bit video has one range while warming up and one after, and does not flicker.
_kept_intake = lru_cache(maxsize=8)(_intake)


def viewable(image: np.ndarray, size: tuple[int, int], settings: Settings, *stretch: object) -> np.ndarray:
    """A new 8-bit BGR picture. 16-bit frames that name the same `stretch` of video share a range."""
    image = resized(image, size)
    if image.dtype != np.uint8:
        image = (_kept_intake if stretch else _intake)(settings.input.range, *stretch)(image)
    return in_colour(image)


class Overlay:
    """Draws on a BGR `picture`, which shows a frame of `shape`, or a `crop` of it, at any size."""

    def __init__(self, picture: np.ndarray, shape: tuple[int, ...], crop: Rect | None = None) -> None:
        self.picture, self._size = picture, (picture.shape[1], picture.shape[0])
        self._crop = crop or Rect(0, 0, shape[1], shape[0])
        self._zoom = np.divide(self._size, self._crop[2:])
        self._stroke = max(1, round(0.6 + max(self._size) / 520))

    def tint(self, mask: np.ndarray, camera: np.ndarray) -> None:
        foreground = cv2.threshold(resized(mask, self._size), 100, 255, cv2.THRESH_BINARY)[1]
        cv2.copyTo(cv2.transform(camera, _TINT), foreground, self.picture)

    def mark_regions(self, regions: RegionSettings) -> None:
        """Dim what is not watched, and outline the regions."""
        if not (regions.include or regions.exclude):
            return
        picture = self.picture
        include, exclude = (
            list(map(self._placed, polygons)) for polygons in (regions.include, regions.exclude)
        )
        ignored = np.full(picture.shape[:2], 255 if include else 0, np.uint8)
        for polygons, value in ((include, 0), (exclude, 255)):
            for polygon in polygons:  # one at a time, or overlaps would cancel out
                cv2.fillPoly(ignored, [polygon], (value,))
        cv2.copyTo(cv2.convertScaleAbs(picture, alpha=0.4), ignored, picture)
        cv2.polylines(picture, include, True, YELLOW, self._stroke, cv2.LINE_AA)
        cv2.polylines(picture, exclude, True, TEXT, self._stroke, cv2.LINE_AA)

    def mark_objects(self, boxes: Sequence[Box], objects: Sequence[TrackedObject]) -> None:
        """Box each blob. Ids and trails go to the largest objects that have been followed, not to specks."""
        for box in boxes[:_MOST_BOXES]:
            (x, y), corner = self._placed([box[:2], (box.x + box.width, box.y + box.height)]).tolist()
            cv2.rectangle(self.picture, (x - 1, y - 1), corner, SKY, self._stroke)
        followed = sorted((each for each in objects if len(each.trail) > 1), key=lambda each: each.area)
        followed = followed[-_MOST_TAGS:]
        trails = [self._placed(each.trail) for each in followed]
        cv2.polylines(self.picture, trails, False, YELLOW, self._stroke, cv2.LINE_AA)
        canvas = Canvas(self.picture, min(max(max(self._size) / _TAGGED_WIDTH, 0.8), 4))
        for each in followed:
            left, top = (self._placed([each.box[:2]])[0] - 1) / canvas.zoom
            if self._crop.holds(*each.centroid):
                canvas.tag(str(each.id), left, top, SKY)

    def _placed(self, points: Sequence[Sequence[float]]) -> np.ndarray:
        return np.rint((np.array(points) - self._crop[:2]) * self._zoom).astype(np.int32)
