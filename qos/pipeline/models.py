"""Loading a model when a run starts, and saving it now and then and when the run ends."""

import json
import logging
import os
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qos.errors import ModelError, SettingsError
from qos.lock import locked
from qos.pipeline.run import Run
from qos.protected import identity
from qos.result import Event, Result
from qos.segmenter.segmenter import Segmenter
from qos.settings.schema import Settings
from qos.sink import Sink, Status

log = logging.getLogger(__name__)


def _path(name: str | None) -> Path | None:
    return Path(os.path.expanduser(name)) if name else None  # noqa: PTH111 - Path's raises for an unknown user


def starting_segmenter(settings: Settings) -> Segmenter:
    load, save = _path(settings.model.load), _path(settings.model.save)
    if load is None:
        return Segmenter(settings)
    if save and identity(load) == identity(save) and not load.exists():
        log.info("There is no model at %s yet, so this run starts with a warm-up.", load)
        return Segmenter(settings)
    segmenter = Segmenter.load(load, settings)
    log.info("Model from %s", load)
    return segmenter


def _may_replace(path: Path) -> bool:
    """Whether there is nothing to lose at this path but a model, of whatever version."""
    if not path.is_file():
        return not path.exists()
    if path.stat().st_size == 0:
        return True
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            return json.loads(archive["header"].item())["format"] == "qos-bgs model"
    except Exception:  # a file of any other kind can fail in any way
        return False


class ModelSaver(Sink):
    """Saves where `model.save` says, if it says anything."""

    def __init__(self, run: Run) -> None:
        """Raises now, and not after a week of learning."""
        segmenter, protected = run.segmenter, run.protected
        self._segmenter, self._between_frames = segmenter, run.between_frames
        self._path = path = _path(segmenter.settings.model.save)
        self._saved_at = time.monotonic()
        self._has_frames = self._is_saved = False
        if path:
            protected.check(path)
            real = Path(os.path.realpath(path))
            if real.is_dir() or not real.parent.is_dir() or not os.access(real.parent, os.W_OK):
                raise SettingsError(
                    f"model.save: {path} must be a file in a folder that exists and can be written."
                )
            if not _may_replace(path):
                raise SettingsError(f"model.save: {path} exists and is not a model. Choose another name.")
            run.claims.enter_context(locked(real, path))
        protected.add(path, "the model to save")
        protected.add(_path(segmenter.settings.model.load), "the model to load")

    def add(self, result: Result, status: Status) -> None:
        """A failure is only logged: the masks still matter, and the disk may have room by the next time."""
        self._has_frames = True
        interval = self._segmenter.settings.model.save_seconds
        if 0 < interval <= time.monotonic() - self._saved_at and self._segmenter.ready:
            self._save(required=False)
            self._saved_at = time.monotonic()

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        """A failure is raised unless the run has another to tell."""
        if not self._has_frames and (ended_by == "error" or self._segmenter.settings.model.load):
            return
        nothing_to_lose = ended_by == "stopped" and not self._segmenter.ready
        self._is_saved = self._save(required=ended_by != "error" and not nothing_to_lose)

    def outputs(self) -> list[str]:
        return [str(self._path)] * self._is_saved

    def summary(self) -> list[str]:
        return [f"Model saved to {self._path}"] if self._is_saved else []

    def _save(self, required: bool) -> bool:
        if self._path is None:
            return False
        try:
            if not _may_replace(self._path):
                raise ModelError("a file that is not a model has taken that name")
            with self._between_frames:
                self._segmenter.save(self._path)
        except (ModelError, OSError) as error:
            message = f"The model was not saved to {self._path}: {error}"
            if required:
                raise ModelError(message) from error
            log.warning("%s", message)
            return False
        return True
