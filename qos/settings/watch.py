"""Following the settings file while the program runs."""

import os
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from qos.commands import Change, Notice, Send
from qos.errors import SettingsError
from qos.settings.keys import KEYS
from qos.settings.layer import file_layer, mapping_layer, read_bytes
from qos.settings.load import combine

POLL_SECONDS = 0.1
SETTLE_SECONDS = 0.25  # an editor may truncate the file and write it in pieces
EMPTY_SECONDS = 0.6  # longer, since an empty file is valid and resets every key
MISSING_SECONDS = 2.0  # or move it away before renaming the new one into place


class SettingsWatcher:
    """Sends a `Change` for each valid save and an error `Notice` for each invalid one.

    A change holds only what differs from the last valid save, so other keys keep the values that flags
    or views gave them. The file need not exist yet: when it appears it ranks below the `flags`, as if it had
    been there at the start. Its content is compared, not its time or inode, which also works through
    renames, symlinks and network mounts.
    """

    def __init__(
        self, path: str | os.PathLike[str], send: Send, flags: Mapping[str, Any] | None = None
    ) -> None:
        self._path = Path(path)
        self._flags = mapping_layer(flags or {}).values  # those that no edit has outranked yet
        self._send = send
        self._handled = self._read()
        self._values = file_layer(self._path, self._handled).values if self._handled else {}
        self._is_new = self._handled is None
        self._error_shown = False
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="settings watcher", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(1)

    def _read(self) -> bytes | None:
        try:
            return read_bytes(self._path) if self._path.is_file() else None  # reading a pipe would block
        except SettingsError, OSError:
            return None

    def _watch(self) -> None:
        seen, since = self._handled, time.monotonic()
        while not self._stop.wait(POLL_SECONDS):
            content = self._read()
            if content != seen:
                seen, since = content, time.monotonic()
            wait = MISSING_SECONDS if content is None else SETTLE_SECONDS if content else EMPTY_SECONDS
            if content != self._handled and time.monotonic() - since >= wait:
                self._handled = content
                self._follow(content)

    def _follow(self, content: bytes | None) -> None:
        if content is None:
            self._report(f"{self._path} is missing or unreadable")
            return
        layer = file_layer(self._path, content)
        old, new = self._values, layer.values
        changes: dict[str, Any] = {key: KEYS[key].default for key in old if key not in new}
        changes |= {key: value for key, value in new.items() if key not in old or old[key] != value}
        if self._is_new:
            changes = {key: value for key, value in changes.items() if key not in self._flags}
        flags = {key: value for key, value in self._flags.items() if key not in changes}
        try:
            combine([layer, mapping_layer(flags)])
        except SettingsError as error:
            self._report(str(error))
            return
        if changes or self._error_shown:
            self._send(Change(changes, "file"))
        self._values, self._flags, self._error_shown = new, flags, False
        self._is_new = self._is_new and not content  # `qos-bgs config > config.yaml` makes it empty first

    def _report(self, problem: str) -> None:
        self._error_shown = True
        self._send(Notice(f"{problem}\nThe last good settings stay in use.", is_error=True, origin="file"))
