"""Loading a model when a run starts, and saving it now and then and when the run ends."""

import json
import logging
import os
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from qos.errors import ModelError, SettingsError
from qos.lock import locked
from qos.protected import Protected, identity
from qos.segmenter.segmenter import Segmenter
from qos.settings.schema import Settings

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


class ModelSaver:
    """Saves where `model.save` says, if it says anything."""

    def __init__(self, segmenter: Segmenter, protected: Protected, locks: ExitStack) -> None:
        """Raises now, and not after a week of learning. The file is this run's until `locks` is closed."""
        self._segmenter = segmenter
        self._path = path = _path(segmenter.settings.model.save)
        self._saved_at = time.monotonic()
        self.held_off = threading.Lock()  # while a frame is half learned; a signal's thread may save
        if path:
            protected.check(path)
            real = Path(os.path.realpath(path))
            if real.is_dir() or not real.parent.is_dir() or not os.access(real.parent, os.W_OK):
                raise SettingsError(
                    f"model.save: {path} must be a file in a folder that exists and can be written."
                )
            if not _may_replace(path):
                raise SettingsError(f"model.save: {path} exists and is not a model. Choose another name.")
            locks.enter_context(locked(real, path))
        protected.add(path, "the model to save")
        protected.add(_path(segmenter.settings.model.load), "the model to load")

    def save_if_due(self) -> None:
        """A failure is only logged: the masks still matter, and the disk may have room by the next time."""
        interval = self._segmenter.settings.model.save_seconds
        if 0 < interval <= time.monotonic() - self._saved_at and self._segmenter.ready:
            self._save(required=False)
            self._saved_at = time.monotonic()

    def save_at_end(self, ended_by: str, frames: int) -> Path | None:
        """The path, if it was saved. A failure is raised unless the run has another to tell."""
        if not frames and (ended_by == "error" or self._segmenter.settings.model.load):
            return None
        nothing_to_lose = ended_by == "stopped" and not self._segmenter.ready
        return self._save(required=ended_by != "error" and not nothing_to_lose)

    def _save(self, required: bool) -> Path | None:
        if self._path is None:
            return None
        try:
            if not _may_replace(self._path):
                raise ModelError("a file that is not a model has taken that name")
            with self.held_off:
                self._segmenter.save(self._path)
        except (ModelError, OSError) as error:
            message = f"The model was not saved to {self._path}: {error}"
            if required:
                raise ModelError(message) from error
            log.warning("%s", message)
            return None
        return self._path
