"""The settings that a viewer may see, change and save."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from qos.errors import SettingsError
from qos.settings.keys import KEYS, flatten
from qos.settings.load import DEFAULT_FILE, load_config, with_changes
from qos.settings.save import save_changes
from qos.settings.schema import Settings
from subtractors import METHODS

OPEN_SECTIONS = (
    "method",
    "freeze",
    "scale",
    "seed",
    *METHODS,
    "regions",
    "boxes",
    "motion",
    "warmup",
    "scene",
)
# Free text could be a path or an address, so no section offers any.
EDITABLE = {
    key: info
    for key, info in KEYS.items()
    if key.partition(".")[0] in OPEN_SECTIONS and info.effect != "restart" and info.kind != "text"
}


def editable_values(settings: Settings) -> dict[str, Any]:
    return {key: value for key, value in flatten(settings).items() if key in EDITABLE}


def checked(settings: Settings, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes as the settings would hold them, or a SettingsError."""
    if refused := [key for key in changes if key not in EDITABLE]:
        raise SettingsError(f"The page cannot change {refused[0][:80]}.")
    changed = with_changes(settings, changes)
    for kind, polygons in changed.regions:  # a stored one is let be, so that its file still opens
        if any(_is_flat(each) and each not in getattr(settings.regions, kind) for each in polygons):
            raise SettingsError("That region has no area: its corners lie on one line.")
    values = editable_values(changed)
    return {key: values[key] for key in changes}


def _is_flat(polygon: list[tuple[float, float]]) -> bool:
    return min(cv2.minAreaRect(np.array(polygon, np.float32))[1]) < 1


class Edits:
    """Knows which keys were set by a viewer, so that start-up flags never reach the file."""

    def __init__(self, config_path: Path | None) -> None:
        self.path = config_path or DEFAULT_FILE
        self._touched: set[str] = set()
        self._in_file: dict[str, Any] = editable_values(Settings())
        self._file_stamp: tuple[int, int] | None = None
        self._lock = threading.RLock()

    def note(self, keys: Iterable[str]) -> None:
        with self._lock:
            self._touched.update(keys)

    def unsaved(self, settings: Settings) -> dict[str, Any]:
        with self._lock:
            if not self._touched:
                return {}
            self._read_file()
            running = editable_values(settings)
            return {key: running[key] for key in sorted(self._touched) if running[key] != self._in_file[key]}

    def save(self, settings: Settings) -> list[str]:
        with self._lock:
            if changes := self.unsaved(settings):
                save_changes(self.path, changes)
            return list(changes)

    def _read_file(self) -> None:
        try:
            details = self.path.stat()
            if (stamp := (details.st_mtime_ns, details.st_size)) != self._file_stamp:
                self._file_stamp = stamp
                self._in_file = editable_values(load_config(self.path))
        except FileNotFoundError:
            self._in_file, self._file_stamp = editable_values(Settings()), None
        except OSError, SettingsError:
            pass  # Saving will report it; until then the last good reading serves.
