"""What the window and the page share: the newest result, and what the viewer chose to see of it."""

import threading
from dataclasses import replace
from datetime import datetime
from typing import Any

import cv2

from qos.commands import Send
from qos.result import Result
from qos.sink import Status, View
from qos.views.controls import CONTROLS
from qos.views.history import LumaHistory
from qos.views.render import MODES, Scene, annotate


class Stage(View):
    """`show` only swaps the scene. Viewers draw the newest one on their own threads."""

    plays_in_real_time = True

    def __init__(self, send: Send) -> None:
        self.send = send
        self.scene = Scene(LumaHistory())
        self._changed = threading.Condition()

    def show(self, result: Result | None, status: Status) -> None:
        if result is not None:
            self.scene.history.add(result)
        self.update(result=result or self.scene.result, status=status)

    def update(self, **changes: Any) -> None:
        with self._changed:
            self.scene = replace(self.scene, version=self.scene.version + 1, **changes)
            self._changed.notify_all()

    def scene_after(self, version: int, timeout: float) -> Scene | None:
        """The newest scene, once it is another than `version`."""
        with self._changed:
            is_new = self._changed.wait_for(lambda: self.scene.version != version, timeout)
            return self.scene if is_new else None

    def perform(self, control: str) -> None:
        if action := CONTROLS[control].action:
            self.send(action)
        elif control == "view":
            self.update(mode=MODES[(MODES.index(self.scene.mode) + 1) % len(MODES)], pixel=None)

    def snapshot(self) -> tuple[str, bytes] | None:
        """A file name and a PNG of the chosen view at source size; None before the first frame."""
        scene = self.scene
        if scene.result is None or scene.status is None:
            return None
        name = f"snapshot-{datetime.now():%Y%m%d-%H%M%S}-{scene.result.number:06d}-{scene.mode}.png"
        return name, cv2.imencode(".png", annotate(scene.result, scene.status, scene.mode))[1].tobytes()
