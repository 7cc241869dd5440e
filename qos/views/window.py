"""The desktop window. GUI calls must stay on the main thread, so the run moves to another."""

import math
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from qos.commands import Action, Notice, Seek, Send
from qos.drawing.canvas import Rect
from qos.errors import QosError
from qos.files import write_atomically
from qos.objects import Point
from qos.settings.schema import Settings
from qos.views.controls import CONTROLS
from qos.views.render import Drawing, ViewState, fitting_size, render
from qos.views.sketch import Sketch
from qos.views.stage import Stage

TITLE = "qos-bgs"
FIRST_ROOM = (1280, 680)  # fits a laptop's screen
LEAST_SIZE = (360, 240)
IDLE_SECONDS = 0.02  # between looks at the keyboard while no frame comes
SNAP_PIXELS, DRAG_PIXELS = 12, 4
KEY_NAMES = {32: "space", 27: "esc", 10: "enter", 13: "enter", ord("="): "+"}
KEY_NAMES |= dict.fromkeys((65361, 63234, 2424832), "left")  # on Linux, macOS and Windows
KEY_NAMES |= dict.fromkeys((65363, 63235, 2555904), "right")
KEY_CONTROLS = {control.key: name for name, control in CONTROLS.items()}
KEY_HELP = (
    *((control.key, control.label, control.help) for control in CONTROLS.values()),
    ("i", "Region", "Draw a region to include"),
    ("e", "Exclude", "Draw a region to exclude"),
    ("x", "Remove", "Remove the region under the pointer"),
    ("u", "Undo", "Undo the last corner, or change of regions"),
    ("c", "Save", "Save what was changed to the settings file"),
    ("click", "Explain", "Explain a pixel's warm-up; on the bar, seek"),
    ("esc", "Close", "Close what is open, or leave the full screen"),
    ("h", "Help", "Show or hide this help"),
    ("q", "Quit", "End the run"),
)


class WindowView(Stage):
    def __init__(self, settings: Settings, send: Send, config_path: Path | None) -> None:
        super().__init__(settings, send, config_path)
        self._drawing: Drawing | None = None
        self._sketch = Sketch(self)
        self._is_fitted = self._is_full_screen = self._is_dragging = False
        self._pointer = (0, 0)
        self._pressed: tuple[int, int] | None = None  # where the button went down, or the drag has got to
        self.update(keys=KEY_HELP)

    def run(self, work: Callable[[], None]) -> None:
        with ThreadPoolExecutor(1, "runner") as pool:
            running = pool.submit(work)
            try:
                self._display_until(running.done)
            finally:
                self.send(Action.QUIT)
                cv2.destroyAllWindows()
        running.result()

    def _display_until(self, is_done: Callable[[], bool]) -> None:
        cv2.namedWindow(TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_FREERATIO | cv2.WINDOW_GUI_NORMAL)
        cv2.resizeWindow(TITLE, *fitting_size(self.shown, *FIRST_ROOM))
        cv2.setMouseCallback(TITLE, self._on_mouse)
        version = -1
        while not is_done() and (size := _window_size()):
            if shown := self.shown_after(version, IDLE_SECONDS):
                version = shown.version
                self._draw(shown, size)
            # waitKey keeps only the low byte, which makes the left arrow a Q and the up arrow an R.
            code = cv2.waitKeyEx(1)
            if key := KEY_NAMES.get(code) or (0 < code < 128 and chr(code).lower()):
                with self._telling_errors():
                    self._on_key(key)

    def _draw(self, shown: ViewState, size: tuple[int, int]) -> None:
        if shown.result is not None and not self._is_fitted:
            self._is_fitted, size = True, fitting_size(shown, *FIRST_ROOM)
            cv2.resizeWindow(TITLE, *size)
        self.wants_background = shown.mode == "background"
        # Text grows with a window that fills a dense screen.
        zoom = max(1.0, min(size[0] / FIRST_ROOM[0], size[1] / FIRST_ROOM[1]))
        self._drawing = render(shown, *size, zoom)
        cv2.imshow(TITLE, self._drawing.image)

    @contextmanager
    def _telling_errors(self) -> Iterator[None]:
        try:
            yield
        except QosError as error:
            self.send(Notice(str(error)))

    def _on_key(self, key: str) -> None:
        pointer = self._source_pixel(*self._pointer)
        own: dict[str, Callable[[], None]] = {
            "q": lambda: self.send(Action.QUIT),
            "h": lambda: self.update(shows_help=not self.shown.shows_help),
            "esc": self._close_something,
            "i": lambda: self._sketch.begin("include"),
            "e": lambda: self._sketch.begin("exclude"),
            "x": lambda: self._sketch.remove_at(pointer),
            "u": self._sketch.undo,
            "enter": self._sketch.finish,
            "c": self._save_settings,
            CONTROLS["snapshot"].key: self._save_snapshot,
            CONTROLS["full_screen"].key: self._toggle_full_screen,
        }
        if key in own:
            own[key]()
        elif key in KEY_CONTROLS:
            self.perform(KEY_CONTROLS[key], pointer)

    def _close_something(self) -> None:
        shown = self.shown
        if shown.shows_help or shown.pixel or shown.draft:
            self.update(shows_help=False, pixel=None, draft=None)
        elif self._is_full_screen:
            self._toggle_full_screen()
        else:
            self.update(zoom=1.0)

    def _toggle_full_screen(self) -> None:
        self._is_full_screen = not self._is_full_screen
        state = cv2.WINDOW_FULLSCREEN if self._is_full_screen else cv2.WINDOW_NORMAL
        cv2.setWindowProperty(TITLE, cv2.WND_PROP_FULLSCREEN, state)

    def _on_mouse(self, event: int, x: int, y: int, *_: Any) -> None:
        self._pointer = x, y
        if event in (cv2.EVENT_LBUTTONDOWN, cv2.EVENT_LBUTTONDBLCLK):
            self._pressed, self._is_dragging = (x, y), False
        elif event == cv2.EVENT_MOUSEMOVE and self._pressed and self.shown.zoom > 1:
            self._drag(self._pressed, (x, y))
        elif event == cv2.EVENT_LBUTTONUP and self._pressed:
            self._pressed = None
            if not self._is_dragging:
                with self._telling_errors():
                    self._click(x, y)

    def _drag(self, start: tuple[int, int], end: tuple[int, int]) -> None:
        self._is_dragging |= math.dist(start, end) > DRAG_PIXELS
        if self._is_dragging:
            centre = np.add(self.shown.crop.middle, np.subtract(start, end) * self._pitch)
            self._pressed = end
            self.update(centre=tuple(centre.tolist()))

    def _click(self, x: int, y: int) -> None:
        track, status = self._drawing and self._drawing.track, self.shown.status
        if self.shown.draft:
            if point := self._source_pixel(x, y, 2 * SNAP_PIXELS):  # so that a region can reach the border
                self._sketch.add_corner(point, SNAP_PIXELS * self._pitch)
        elif track and Rect(*track).holds(x, y) and status and status.span:
            self.send(Seek(float(np.interp(x - track[0], (0, track[2]), status.span))))
        else:
            self.update(pixel=self._source_pixel(x, y))

    @property
    def _pitch(self) -> float:
        """Source pixels to one of the screen."""
        drawing = self._drawing
        return drawing.crop.width / drawing.panels[0][2] if drawing and drawing.panels else 1.0

    def _source_pixel(self, x: int, y: int, slack: float = 0) -> Point | None:
        return self._drawing.source_pixel(x, y, slack) if self._drawing else None

    def _save_settings(self) -> None:
        saved = self.edits.save(self.settings)
        self.send(Notice(f"Saved {', '.join(saved)} to {self.edits.path}" if saved else "Nothing to save"))

    def _save_snapshot(self) -> None:
        if snapshot := self.snapshot():
            name, png = snapshot
            try:
                write_atomically(Path(name), png)
                self.send(Notice(f"Saved {name}"))
            except OSError as error:
                self.send(Notice(f"Cannot save {name}: {error.strerror}"))


def _window_size() -> tuple[int, int] | None:
    """None once the user has closed the window. Ask before each imshow, which would open it again."""
    # macOS gives 0 for a window that is only minimised, and fails for one that is gone.
    least_while_open = 0 if sys.platform == "darwin" else 1
    try:
        if cv2.getWindowProperty(TITLE, cv2.WND_PROP_VISIBLE) < least_while_open:
            return None
        width, height = cv2.getWindowImageRect(TITLE)[2:]
    except cv2.error:
        return None
    return max(width, LEAST_SIZE[0]), max(height, LEAST_SIZE[1])
