"""The pictures of one result, each drawn at the size it is shown at."""

import time
from datetime import UTC, datetime, timedelta
from functools import cached_property
from math import ceil

import cv2
import numpy as np

from qos.drawing.canvas import ORANGE, SKY, Canvas, Rect
from qos.drawing.overlay import Overlay, in_colour, resized, viewable
from qos.result import Result
from qos.sink import Pane, Status
from qos.views import wording

MODES = ("overlay", "mask", "confidence", "background", "convergence")
HEAT_COLOURS = cv2.COLORMAP_VIRIDIS  # its lightness alone tells the value
_LABELLED_WIDTH, _LEAST_ZOOM = 560, 0.7  # text in a video grows with its width, and stays legible
_LABEL_HEIGHT = 34  # with its margins
_TILED_WIDTH = 2560  # at most, of compared panes in one picture
# From black to blue for doubt, and from orange to white for foreground.
_CONFIDENCE_COLOURS = np.concatenate(
    [np.linspace(0, 1, 128)[:, None] ** 2 * SKY, np.linspace(ORANGE, (255, 255, 255), 128)]
).astype(np.uint8)[:, None]


def panes_of(result: Result, status: Status) -> tuple[Pane, ...]:
    return status.panes or (Pane("", result, status.background),)


def shown_mode(mode: str, result: Result) -> str:
    return "convergence" if mode == "overlay" and result.state == "warming_up" else mode


class Pictures:
    """All are BGR, of the whole source or a `crop`. Only `camera` is shared, so do not draw on it."""

    def __init__(self, pane: Pane, status: Status, size: tuple[int, int], crop: Rect | None = None) -> None:
        self._pane, self._result, self._status, self._size, self._crop = pane, pane.result, status, size, crop
        self._part = crop and Rect(*np.divide(crop, pane.result.mask.shape[::-1] * 2))

    def of(self, mode: str) -> np.ndarray:
        return getattr(self, shown_mode(mode, self._result))()

    @cached_property
    def camera(self) -> np.ndarray:
        result, status = self._result, self._status
        image = self._shown(result.mask if result.image is None else result.image)
        return viewable(image, self._size, status.settings, status.source, result.state)

    def mask(self) -> np.ndarray:
        return in_colour(self._shown(self._result.mask))

    def overlay(self) -> np.ndarray:
        return self._marked(self.camera.copy(), with_foreground=True)

    def confidence(self) -> np.ndarray:
        return cv2.applyColorMap(self._shown(self._result.confidence_levels), _CONFIDENCE_COLOURS)

    def background(self) -> np.ndarray:
        learned = self._pane.background
        return np.zeros_like(self.camera) if learned is None else in_colour(self._shown(learned))

    def convergence(self) -> np.ndarray:
        levels = self._result.convergence_levels
        if levels is None:
            levels = np.full((1, 1), round(255 * self._result.progress), np.uint8)
        heat = cv2.applyColorMap(self._shown(levels), HEAT_COLOURS)
        gray = in_colour(cv2.cvtColor(self.camera, cv2.COLOR_BGR2GRAY))
        picture = cv2.addWeighted(heat, 0.55, gray, 0.5, 0)
        return self._marked(picture, with_foreground=self._result.state == "warming_up")

    def _shown(self, picture: np.ndarray) -> np.ndarray:
        return resized(picture, self._size, self._part)

    def _marked(self, picture: np.ndarray, with_foreground: bool) -> np.ndarray:
        result = self._result
        overlay = Overlay(picture, result.mask.shape, self._crop)
        if with_foreground:
            overlay.tint(self._shown(result.mask), self.camera)
        overlay.mark_regions(((self._pane.label and result.settings) or self._status.settings).regions)
        if with_foreground:
            overlay.mark_objects(result.boxes, result.objects)
        return picture


def annotate(result: Result, status: Status, mode: str = "overlay", with_clock: bool = False) -> np.ndarray:
    """One of the `MODES` as a BGR picture of the source's size, or of compared panes in a grid.

    The overlay says what was not examined.
    """
    panes, (height, width) = panes_of(result, status), result.mask.shape
    columns = len(panes) if len(panes) <= 3 else ceil(len(panes) ** 0.5)
    if columns > 1 and columns * width > _TILED_WIDTH:
        width, height = _TILED_WIDTH // columns, ceil(height * _TILED_WIDTH / columns / width)
    zoom, tiles = max(width / _LABELLED_WIDTH, _LEAST_ZOOM), []
    for pane in panes:
        canvas = Canvas(Pictures(pane, status, (width, height)).of(mode), zoom)
        caveat = wording.caveat(pane.result, status) if mode == "overlay" else ""
        canvas.label(" · ".join(filter(None, (pane.label, caveat))), canvas.bounds)
        if with_clock:
            foot = canvas.bounds._replace(y=canvas.bounds.bottom - _LABEL_HEIGHT)
            canvas.label(_clock(result, status), foot)
        tiles.append(canvas.image)
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    return cv2.vconcat([cv2.hconcat(tiles[i : i + columns]) for i in range(0, len(tiles), columns)])


def _clock(result: Result, status: Status) -> str:
    """The local time at which a live frame was captured, or the place in a file."""
    if status.live:
        captured = datetime.now(UTC) - timedelta(seconds=time.monotonic() - status.captured)
        return f"{captured.astimezone():%Y-%m-%d %H:%M:%S %z}"
    minutes, tenths = divmod(round(10 * result.time), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
