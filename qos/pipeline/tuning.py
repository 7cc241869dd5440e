"""Changing a running segmenter's settings, and compiling a method without holding up the frames."""

import json
import math
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from qos.commands import Change, Notice
from qos.errors import QosError
from qos.pipeline.lineup import Lineup
from qos.pipeline.notices import NoticeBoard
from qos.segmenter.segmenter import Segmenter
from qos.settings.keys import KEYS, differences
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.sources.secrets import redact_address, redact_source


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
    def __init__(self, lineup: Lineup, started_with: Settings, board: NoticeBoard) -> None:
        self._lineup, self._started_with, self._board = lineup, started_with, board
        self._awaited: tuple[str, Future[None]] | None = None

    @property
    def awaited_method(self) -> str | None:
        """The one that takes over once it is compiled."""
        return self._awaited[0] if self._awaited else None

    def compile(self, segmenters: Sequence[Segmenter]) -> Future[None]:
        """On a daemon thread, which an executor does not offer: leaving must not wait for LLVM."""
        methods = ", ".join(dict.fromkeys(each.settings.method for each in segmenters))
        self._board.post(
            Notice(f"Compiling {methods} for this machine. Once cached, it starts at once."), math.inf
        )
        done: Future[None] = Future()

        def work() -> None:
            try:
                for each in segmenters:
                    each.prepare()
                done.set_result(None)
            except Exception as error:
                done.set_exception(error)

        threading.Thread(target=work, name="compiler", daemon=True).start()
        return done

    def change(self, change: Change) -> None:
        """Apply what can change while running. Invalid values change nothing."""
        try:
            announcement = self._apply(change.values)
        except QosError as error:
            self._board.post(Notice(f"{error}\nThe last good settings stay in use.", True, change.origin))
        else:
            self._board.errors.pop(change.origin, None)
            if announcement:
                self._board.post(Notice(announcement))
        change.handled.set()

    def switch_if_compiled(self) -> None:
        if self._awaited and self._awaited[1].done():
            (method, compiling), self._awaited = self._awaited, None
            compiling.result()
            self._configure({"method": method})
            self._board.post(Notice(_announcement({"method": method}, [])))

    def _apply(self, values: Mapping[str, Any]) -> str:
        lineup, started_with = self._lineup, self._started_with
        wanted = lineup.changed(values)
        asked = differences(started_with, with_changes(started_with, _restart_keys(values)))
        changes = differences(lineup.first.settings, wanted[0])
        changes = {key: value for key, value in changes.items() if KEYS[key].effect != "restart"}
        if "method" in values:
            self._awaited = None
            self._board.withdraw()
        trials = list(map(Segmenter, wanted)) if "method" in changes else []
        if not all(trial.compiled for trial in trials):
            self._awaited = changes.pop("method"), self.compile(trials)
        self._configure(changes)
        if lineup.key in values:
            return f"{lineup.key} is being compared, so it keeps its values"
        return _announcement(changes, list(asked))

    def _configure(self, changes: Mapping[str, Any]) -> None:
        if changes:
            for segmenter, settings in zip(self._lineup, self._lineup.changed(changes), strict=True):
                segmenter.configure(settings)


def _restart_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key in KEYS and KEYS[key].effect == "restart"}


def _announcement(changes: Mapping[str, Any], for_restart: list[str]) -> str:
    parts = [
        f"{key} changed" if isinstance(value, list) else f"{key} = {json.dumps(value).strip(chr(34))}"
        for key, value in changes.items()
    ]
    return "; ".join(parts + [f"{key} needs a restart" for key in for_restart])
