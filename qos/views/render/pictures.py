"""The pictures of one result, each drawn at the size it is shown at."""

from functools import cached_property, lru_cache

import cv2
import numpy as np

from qos.frontend.intake import Intake
from qos.result import Result
from qos.settings.schema import Settings
from qos.sink import Status
from qos.views import wording
from qos.views.render.canvas import ORANGE, SKY, TEXT, YELLOW, Canvas

MODES = ("overlay", "mask", "background", "convergence")
HEAT_COLOURS = cv2.COLORMAP_VIRIDIS  # its lightness alone tells the value
MAX_BOXES = 300  # more would only hide the picture
_LABELLED_WIDTH, _LEAST_ZOOM = 560, 0.7  # text in a video grows with its width, and stays legible
# Orange shaded by the picture's luma: a plain blend would turn blue objects gray.
_TINT = np.column_stack([np.tile([0.06, 0.29, 0.15], (3, 1)), 0.68 * np.array(ORANGE)]).astype(np.float32)


def _resized(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    # INTER_AREA is fast only for whole ratios, so a large picture goes through twice the size.
    if image.shape[1] > 2 * size[0]:
        double = cv2.resize(image, (2 * size[0], 2 * size[1]))
        return cv2.resize(double, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, size)


def _in_colour(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


@lru_cache(maxsize=8)
def _intake(counts: tuple[int, int] | None, *_stretch_of_video: object) -> Intake:
    """Kept, so that 16-bit video has one range while warming up and one after, and does not flicker."""
    return Intake(Settings.model_validate({"input": {"range": counts}}))


class Pictures:
    """All are BGR. Only `camera` is shared, so do not draw on it."""

    def __init__(self, result: Result, status: Status, size: tuple[int, int]) -> None:
        self._result, self._status, self._size = result, status, size
        self._zoom = np.divide(size, result.mask.shape[::-1])
        self._stroke = max(1, round(0.6 + max(size) / 520))

    def of(self, mode: str) -> np.ndarray:
        if mode == "overlay" and self._result.state == "warming_up":
            mode = "convergence"
        return getattr(self, mode)()

    @cached_property
    def camera(self) -> np.ndarray:
        result, status = self._result, self._status
        image = _resized(result.mask if result.image is None else result.image, self._size)
        if image.dtype != np.uint8:
            image = _intake(status.settings.input.range, status.source, result.state)(image)
        return _in_colour(image)

    @cached_property
    def _mask(self) -> np.ndarray:
        return _resized(self._result.mask, self._size)

    def mask(self) -> np.ndarray:
        return _in_colour(self._mask)

    def overlay(self) -> np.ndarray:
        return self._with_foreground(self.camera.copy())

    def _with_foreground(self, picture: np.ndarray) -> np.ndarray:
        foreground = cv2.threshold(self._mask, 100, 255, cv2.THRESH_BINARY)[1]
        cv2.copyTo(cv2.transform(self.camera, _TINT), foreground, picture)
        self._mark_regions(picture)
        for box in self._result.boxes[:MAX_BOXES]:
            x, y, width, height = np.rint(np.multiply(box, np.tile(self._zoom, 2))).astype(int).tolist()
            cv2.rectangle(picture, (x - 1, y - 1), (x + width, y + height), SKY, self._stroke)
        return picture

    def background(self) -> np.ndarray:
        learned = self._status.background
        return np.zeros_like(self.camera) if learned is None else _in_colour(_resized(learned, self._size))

    def convergence(self) -> np.ndarray:
        levels = self._result.convergence_levels
        if levels is None:
            levels = np.full((1, 1), round(255 * self._result.progress), np.uint8)
        heat = cv2.applyColorMap(_resized(levels, self._size), HEAT_COLOURS)
        gray = _in_colour(cv2.cvtColor(self.camera, cv2.COLOR_BGR2GRAY))
        picture = cv2.addWeighted(heat, 0.55, gray, 0.5, 0)
        if self._result.state == "warming_up":
            return self._with_foreground(picture)
        self._mark_regions(picture)
        return picture

    def _mark_regions(self, picture: np.ndarray) -> None:
        """Dim what is not watched, and outline the regions."""
        regions = self._status.settings.regions
        if not (regions.include or regions.exclude):
            return
        include, exclude = (
            [np.rint(np.array(polygon) * self._zoom).astype(np.int32) for polygon in polygons]
            for polygons in (regions.include, regions.exclude)
        )
        ignored = np.full(picture.shape[:2], 255 if include else 0, np.uint8)
        for polygons, value in ((include, 0), (exclude, 255)):
            for polygon in polygons:  # one at a time, or overlaps would cancel out
                cv2.fillPoly(ignored, [polygon], (value,))
        cv2.copyTo(cv2.convertScaleAbs(picture, alpha=0.4), ignored, picture)
        cv2.polylines(picture, include, True, YELLOW, self._stroke, cv2.LINE_AA)
        cv2.polylines(picture, exclude, True, TEXT, self._stroke, cv2.LINE_AA)


def annotate(result: Result, status: Status, mode: str = "overlay") -> np.ndarray:
    """One of the `MODES` as a BGR picture of the source's size. The overlay says what was not examined."""
    height, width = result.mask.shape
    picture = Pictures(result, status, (width, height)).of(mode)
    if mode != "overlay" or not (caveat := wording.caveat(result, status)):
        return picture
    canvas = Canvas(width, height, zoom=max(width / _LABELLED_WIDTH, _LEAST_ZOOM))
    canvas.paste(canvas.bounds, picture)
    canvas.label(caveat, canvas.bounds)
    return canvas.image
