"""Changing a running segmenter's settings, and compiling a method without holding up the frames."""

import json
import math
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from qos.commands import Notice
from qos.errors import QosError
from qos.pipeline.notices import NoticeBoard
from qos.segmenter.segmenter import Segmenter
from qos.settings.keys import KEYS, differences
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.sources.secrets import redact_address, redact_source
from subtractors import METHODS


def without_secrets(settings: Settings) -> Settings:
    """The settings as they may be shown, recorded and saved with a model."""
    source = redact_source(settings.source) if isinstance(settings.source, str) else settings.source
    view = settings.view.model_copy(update={"token": None})
    addresses = {
        key: url and redact_address(url) for key, url in settings.notify if key in ("webhook", "mqtt")
    }
    notify = settings.notify.model_copy(update=addresses)
    return settings.model_copy(update={"source": source, "view": view, "notify": notify})


class Tuner:
    def __init__(self, segmenter: Segmenter, started_with: Settings, board: NoticeBoard) -> None:
        self._segmenter = segmenter
        self._started_with = started_with
        self._board = board
        self._awaited: tuple[str, Future[None]] | None = None  # a method that is still compiling

    def compile(self, segmenter: Segmenter) -> "Future[None]":
        """On a daemon thread, which an executor does not offer: leaving must not wait for LLVM."""
        method = segmenter.settings.method
        self._board.post(
            Notice(f"Compiling {method} for this machine. Once cached, it starts at once."), math.inf
        )
        done: Future[None] = Future()

        def work() -> None:
            try:
                segmenter.prepare()
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

        threading.Thread(target=work, name="compiler", daemon=True).start()
        return done

    def change(self, values: Mapping[str, Any]) -> None:
        """Apply what can change while running. Invalid values change nothing."""
        current = self._segmenter.settings
        try:
            wanted = with_changes(current, values)
            asked = differences(self._started_with, with_changes(self._started_with, _restart_keys(values)))
            changes = {k: v for k, v in differences(current, wanted).items() if KEYS[k].effect != "restart"}
            if "method" in values:
                self._awaited = None
                self._board.withdraw()
            if "method" in changes and not (trial := Segmenter(wanted)).compiled:
                self._awaited = changes.pop("method"), self.compile(trial)
            if changes:
                self._segmenter.configure(with_changes(current, changes))
        except QosError as error:
            self._board.post(Notice(f"{error}\nThe last good settings stay in use.", is_error=True))
            return
        self._board.error = None
        if changes or asked:
            self._board.post(Notice(_announcement(changes, list(asked))))

    def next_method(self) -> None:
        method = self._awaited[0] if self._awaited else self._segmenter.settings.method
        self.change({"method": METHODS[(METHODS.index(method) + 1) % len(METHODS)]})

    def switch_if_compiled(self) -> None:
        if self._awaited and self._awaited[1].done():
            (method, compiling), self._awaited = self._awaited, None
            compiling.result()
            self._segmenter.configure(with_changes(self._segmenter.settings, {"method": method}))
            self._board.post(Notice(_announcement({"method": method}, [])))


def _restart_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in KEYS and KEYS[key].effect == "restart"}


def _announcement(changes: Mapping[str, Any], for_restart: list[str]) -> str:
    parts = [
        f"{key} changed" if isinstance(value, list) else f"{key} = {json.dumps(value).strip(chr(34))}"
        for key, value in changes.items()
    ]
    return "; ".join(parts + [f"{key} needs a restart" for key in for_restart])
