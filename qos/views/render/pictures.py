"""The pictures of one result, each drawn at the size it is shown at."""

import time
from datetime import UTC, datetime, timedelta
from functools import cached_property

import cv2
import numpy as np

from qos.drawing.canvas import Canvas
from qos.drawing.overlay import Overlay, in_colour, resized, viewable
from qos.result import Result
from qos.sink import Status
from qos.views import wording

MODES = ("overlay", "mask", "background", "convergence")
HEAT_COLOURS = cv2.COLORMAP_VIRIDIS  # its lightness alone tells the value
_LABELLED_WIDTH, _LEAST_ZOOM = 560, 0.7  # text in a video grows with its width, and stays legible
_LABEL_HEIGHT = 34  # with its margins


class Pictures:
    """All are BGR. Only `camera` is shared, so do not draw on it."""

    def __init__(self, result: Result, status: Status, size: tuple[int, int]) -> None:
        self._result, self._status, self._size = result, status, size

    def of(self, mode: str) -> np.ndarray:
        if mode == "overlay" and self._result.state == "warming_up":
            mode = "convergence"
        return getattr(self, mode)()

    @cached_property
    def camera(self) -> np.ndarray:
        result, status = self._result, self._status
        image = result.mask if result.image is None else result.image
        return viewable(image, self._size, status.settings, status.source, result.state)

    def mask(self) -> np.ndarray:
        return in_colour(resized(self._result.mask, self._size))

    def overlay(self) -> np.ndarray:
        return self._marked(self.camera.copy(), with_foreground=True)

    def background(self) -> np.ndarray:
        learned = self._status.background
        return np.zeros_like(self.camera) if learned is None else in_colour(resized(learned, self._size))

    def convergence(self) -> np.ndarray:
        levels = self._result.convergence_levels
        if levels is None:
            levels = np.full((1, 1), round(255 * self._result.progress), np.uint8)
        heat = cv2.applyColorMap(resized(levels, self._size), HEAT_COLOURS)
        gray = in_colour(cv2.cvtColor(self.camera, cv2.COLOR_BGR2GRAY))
        picture = cv2.addWeighted(heat, 0.55, gray, 0.5, 0)
        return self._marked(picture, with_foreground=self._result.state == "warming_up")

    def _marked(self, picture: np.ndarray, with_foreground: bool) -> np.ndarray:
        result = self._result
        overlay = Overlay(picture, result.mask.shape)
        if with_foreground:
            overlay.tint(result.mask, self.camera)
        overlay.mark_regions(self._status.settings.regions)
        if with_foreground:
            overlay.mark_objects(result.boxes, result.objects)
        return picture


def annotate(result: Result, status: Status, mode: str = "overlay", with_clock: bool = False) -> np.ndarray:
    """One of the `MODES` as a BGR picture of the source's size. The overlay says what was not examined."""
    height, width = result.mask.shape
    canvas = Canvas(
        Pictures(result, status, (width, height)).of(mode), max(width / _LABELLED_WIDTH, _LEAST_ZOOM)
    )
    if mode == "overlay":
        canvas.label(wording.caveat(result, status), canvas.bounds)
    if with_clock:
        canvas.label(_clock(result, status), canvas.bounds._replace(y=canvas.bounds.bottom - _LABEL_HEIGHT))
    return canvas.image


def _clock(result: Result, status: Status) -> str:
    """The local time at which a live frame was captured, or the place in a file."""
    if status.live:
        captured = datetime.now(UTC) - timedelta(seconds=time.monotonic() - status.captured)
        return f"{captured.astimezone():%Y-%m-%d %H:%M:%S %z}"
    minutes, tenths = divmod(round(10 * result.time), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
