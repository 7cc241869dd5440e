"""The desktop window. GUI calls must stay on the main thread, so the run moves to another."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cv2

from qos.commands import Action, Notice, Send
from qos.files import write_atomically
from qos.views.controls import CONTROLS
from qos.views.render import Drawing, Scene, fitting_size, render
from qos.views.stage import Stage

TITLE = "qos-bgs"
FIRST_ROOM = (1280, 680)  # fits a laptop's screen
LEAST_SIZE = (360, 240)
IDLE_SECONDS = 0.02  # between looks at the keyboard while no frame comes
KEY_NAMES = {" ": "space", "\x1b": "esc"}
KEY_CONTROLS = {control.key: name for name, control in CONTROLS.items()}
KEY_HELP = (
    *((control.key, control.label, control.help) for control in CONTROLS.values()),
    ("h", "Help", "Show or hide this help"),
    ("q", "Quit", "End the run"),
)


class WindowView(Stage):
    def __init__(self, send: Send) -> None:
        super().__init__(send)
        self._drawing: Drawing | None = None
        self._is_fitted = False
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
        cv2.resizeWindow(TITLE, *fitting_size(self.scene, *FIRST_ROOM))
        cv2.setMouseCallback(TITLE, self._on_mouse)
        version = -1
        while not is_done() and (size := _window_size()):
            if scene := self.scene_after(version, IDLE_SECONDS):
                version = scene.version
                self._draw(scene, size)
            # waitKey keeps only the low byte, which makes the left arrow a Q and the up arrow an R.
            if 0 < (code := cv2.waitKeyEx(1)) < 128:
                self._on_key(KEY_NAMES.get(chr(code), chr(code).lower()))

    def _draw(self, scene: Scene, size: tuple[int, int]) -> None:
        if scene.result is not None and not self._is_fitted:
            self._is_fitted, size = True, fitting_size(scene, *FIRST_ROOM)
            cv2.resizeWindow(TITLE, *size)
        self.wants_background = scene.mode == "background"
        # Text grows with a window that fills a dense screen.
        zoom = max(1.0, min(size[0] / FIRST_ROOM[0], size[1] / FIRST_ROOM[1]))
        self._drawing = render(scene, *size, zoom)
        cv2.imshow(TITLE, self._drawing.image)

    def _on_key(self, key: str) -> None:
        if key == "esc" and (self.scene.shows_help or self.scene.pixel):
            self.update(shows_help=False, pixel=None)
        elif key in ("q", "esc"):
            self.send(Action.QUIT)
        elif key == "h":
            self.update(shows_help=not self.scene.shows_help)
        elif KEY_CONTROLS.get(key) == "snapshot":
            self._save_snapshot()
        elif key in KEY_CONTROLS:
            self.perform(KEY_CONTROLS[key])

    def _on_mouse(self, event: int, x: int, y: int, *_: Any) -> None:
        if event == cv2.EVENT_LBUTTONDOWN and self._drawing:
            self.update(pixel=self._drawing.source_pixel(x, y))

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
