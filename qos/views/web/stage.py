"""The stage that browsers pull pictures from."""

import threading
import time
from pathlib import Path
from typing import NamedTuple

import cv2

from qos.commands import Send
from qos.result import Result
from qos.settings.schema import Settings
from qos.sink import Status
from qos.views.render import Drawing, ViewState, render_panels
from qos.views.stage import Stage
from qos.views.web.chart import Chart
from qos.views.web.events import EventList

WAIT_SECONDS = 0.5  # the longest that a request holds a server thread while waiting for a frame
ABSENT_SECONDS = 2.0
JPEG_QUALITY = 85
NARROW_WIDTH = 600


class Picture(NamedTuple):
    shown: ViewState
    drawing: Drawing
    jpeg: bytes


class WebStage(Stage):
    """A browser asks for the next picture when it has drawn the last, so a slow one just gets fewer."""

    def __init__(self, settings: Settings, send: Send, config_path: Path | None) -> None:
        super().__init__(settings, send, config_path)
        self.chart = Chart()
        self.events = EventList()
        self._last_asked = -ABSENT_SECONDS
        self._newest: dict[tuple[int, int, float], Picture] = {}
        self._drawing = threading.Lock()  # however many watch, they take one core at most

    def add(self, result: Result, status: Status) -> None:
        super().add(result, status)
        self.events.add(result, status)

    def idle(self, status: Status, preview: Result | None) -> None:
        super().idle(status, preview)
        self.events.idle(status, preview)

    def show(self, result: Result | None, status: Status) -> None:
        is_watched = time.monotonic() - self._last_asked < ABSENT_SECONDS
        self.wants_background = is_watched and self.shown.mode == "background"
        super().show(result, status)
        if result is not None:
            self.chart.add(result)

    def picture_after(self, version: int, width: int, height: int, zoom: float) -> Picture | None:
        """Viewers with the same room share a picture."""
        self._last_asked = time.monotonic()
        if self.shown_after(version, WAIT_SECONDS) is None:
            return None
        with self._drawing:
            shown, room = self.shown, (width, height, zoom)
            self._newest = {size: old for size, old in self._newest.items() if old.shown is shown}
            if room in self._newest:
                return self._newest[room]
            drawing = render_panels(shown, width, height, zoom, width < NARROW_WIDTH)
            jpeg = cv2.imencode(".jpg", drawing.image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1]
            picture = Picture(shown, drawing, jpeg.tobytes())
            if len(self._newest) < 8:
                self._newest[room] = picture
            return picture
