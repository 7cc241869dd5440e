"""What the window and the page share: the newest result, and what the viewer has chosen and changed."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import cv2

from qos.commands import Change, Send
from qos.errors import SettingsError
from qos.objects import Point
from qos.result import Result
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.sink import Status, View
from qos.views.controls import CONTROLS
from qos.views.edits import Edits, checked
from qos.views.history import LumaHistory, explained
from qos.views.render import MODES, ViewState, annotate
from qos.views.render.view_state import MOST_ZOOM
from subtractors import METHODS


class Stage(View):
    """`show` only swaps `shown`. Viewers draw the newest one on their own threads."""

    plays_in_real_time = True

    def __init__(self, settings: Settings, send: Send, config_path: Path | None) -> None:
        self.send = send
        self.shown = ViewState(LumaHistory())
        self.edits = Edits(config_path)
        self._first_settings = settings
        self._unhandled: list[Change] = []
        self._changed = threading.Condition()

    @property
    def settings(self) -> Settings:
        """As the viewer has asked for them. The runner gets to a change only between frames."""
        with self._changed:
            status, unhandled = self.shown.status, self._unhandled
        settings = status.settings if status else self._first_settings
        values = {"method": status.awaited_method} if status and status.awaited_method else {}
        values |= {key: value for change in unhandled for key, value in change.values.items()}
        with suppress(SettingsError):  # an edit of the file has come between, and the runner will say so
            return with_changes(settings, values) if values else settings
        return settings

    def show(self, result: Result | None, status: Status) -> None:
        if result is not None:
            self.shown.history.add(explained(result, status))
            # Of compared warm-ups, the status follows the slowest.
            result = min([result, *(pane.result for pane in status.panes)], key=lambda each: each.progress)
        with self._changed:
            self._unhandled = [change for change in self._unhandled if not change.handled.is_set()]
            self.update(result=result or self.shown.result, status=status)

    def update(self, **changes: Any) -> None:
        with self._changed:
            self.shown = replace(self.shown, version=self.shown.version + 1, **changes)
            self._changed.notify_all()

    def shown_after(self, version: int, timeout: float) -> ViewState | None:
        """What is to be shown, once it is another `version`."""
        with self._changed:
            is_new = self._changed.wait_for(lambda: self.shown.version != version, timeout)
            return self.shown if is_new else None

    def change(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Ask for new values, and give them as the settings will hold them. Raises for invalid ones."""
        if self.shown.status and (key := self.shown.status.compared_key) in values:
            raise SettingsError(f"{key} is being compared, so it keeps its values.")
        accepted = checked(self.settings, values)
        self.edits.note(accepted)
        with self._changed:
            self._unhandled = [*self._unhandled, Change(accepted)]
            self.send(self._unhandled[-1])
        return accepted

    def perform(self, control: str, pointer: Point | None = None) -> None:
        if command := CONTROLS[control].command:
            self.send(command)
        elif control == "freeze":
            self.change({"freeze": not self.settings.freeze})
        elif control == "method":
            self.change({"method": METHODS[(METHODS.index(self.settings.method) + 1) % len(METHODS)]})
        elif control == "view":
            self.update(mode=MODES[(MODES.index(self.shown.mode) + 1) % len(MODES)], pixel=None)
        elif control in ("zoom_in", "zoom_out"):
            self._zoom(2 if control == "zoom_in" else 0.5, pointer)

    def snapshot(self) -> tuple[str, bytes] | None:
        """A file name and a PNG of the chosen view at source size; None before the first frame."""
        shown = self.shown
        if shown.result is None or shown.status is None:
            return None
        name = f"snapshot-{datetime.now():%Y%m%d-%H%M%S}-{shown.result.number:06d}-{shown.mode}.png"
        return name, cv2.imencode(".png", annotate(shown.result, shown.status, shown.mode))[1].tobytes()

    def _zoom(self, factor: float, pointer: Point | None) -> None:
        """What is under the pointer stays there."""
        before, middle = self.shown.zoom, self.shown.crop.middle
        zoom, fixed = min(max(before * factor, 1), MOST_ZOOM), pointer or middle
        centre = tuple(at + (mid - at) * before / zoom for at, mid in zip(fixed, middle, strict=True))
        self.update(zoom=zoom, centre=centre)
