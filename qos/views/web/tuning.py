"""The settings that the page may see, change and save."""

import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from qos.errors import SettingsError
from qos.settings.keys import KEYS, SECTIONS, flatten
from qos.settings.load import DEFAULT_FILE, load_config, with_changes
from qos.settings.save import save_changes
from qos.settings.schema import Settings
from subtractors import METHODS
from subtractors.section import WindowSize

_OPEN = ("method", "freeze", "scale", "seed", *METHODS, "regions", "boxes", "motion", "warmup", "scene")
# Free text could be a path or an address, so no section offers any.
EDITABLE = {
    key: info
    for key, info in KEYS.items()
    if key.partition(".")[0] in _OPEN and info.effect != "restart" and info.kind != "text"
}
_ODD_RULE = get_args(WindowSize)[1]  # sliders skip the values that it would refuse
_SHOWN = ("default", "description", "effect", "kind", "choices", "minimum", "maximum", "nullable", "allowed")


def form() -> list[dict[str, Any]]:
    """The page's controls, by section."""
    sections: dict[str, list[dict[str, Any]]] = {}
    for key in sorted(EDITABLE, key=lambda key: _OPEN.index(key.partition(".")[0])):
        control = {"key": key} | {name: getattr(EDITABLE[key], name) for name in _SHOWN}
        control["isOdd"] = _ODD_RULE in getattr(EDITABLE[key].annotation, "__metadata__", ())
        sections.setdefault(key.rpartition(".")[0], []).append(control)
    return [
        {
            "name": name,
            "help": name and SECTIONS[name].__doc__,
            "isMethod": name in METHODS,
            "controls": controls,
        }
        for name, controls in sections.items()
    ]


def editable_values(settings: Settings) -> dict[str, Any]:
    return {key: value for key, value in flatten(settings).items() if key in EDITABLE}


def checked(settings: Settings, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes as the settings would hold them, or a SettingsError."""
    if refused := [key for key in changes if key not in EDITABLE]:
        raise SettingsError(f"The page cannot change {refused[0][:80]}.")
    values = editable_values(with_changes(settings, changes))
    return {key: values[key] for key in changes}


class Edits:
    """Knows which keys were set on the page, so that start-up flags never reach the file."""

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
        except (OSError, SettingsError):
            pass  # Saving will report it; until then the last good reading serves.
