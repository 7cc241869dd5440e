"""Loading a model when a run starts, and saving it when the run ends."""

import logging
import os
from pathlib import Path

from qos.errors import ModelError, SettingsError
from qos.segmenter.segmenter import Segmenter
from qos.settings.schema import Settings

log = logging.getLogger(__name__)


def _path(name: str | None) -> Path | None:
    return Path(os.path.expanduser(name)) if name else None  # noqa: PTH111 - Path's raises for an unknown user


def starting_segmenter(settings: Settings) -> Segmenter:
    load, save = _path(settings.model.load), _path(settings.model.save)
    # Found out now, and not after a week of learning.
    if save and (save.is_dir() or not save.parent.is_dir() or not os.access(save.parent, os.W_OK)):
        raise SettingsError(f"model.save: {save} must be a file in a folder that exists and can be written.")
    if save and save.resolve() == Path(str(settings.source)).resolve():
        raise SettingsError(f"model.save: {save} is the source. Choose another name for the model.")
    if load is None:
        return Segmenter(settings)
    if save and load.resolve() == save.resolve() and not load.exists():
        log.info("There is no model at %s yet, so this run starts with a warm-up.", load)
        return Segmenter(settings)
    segmenter = Segmenter.load(load, settings)
    log.info("Model from %s", load)
    return segmenter


def save_model(segmenter: Segmenter, required: bool) -> Path | None:
    """Save if the settings ask for it. A failure is only logged unless the model is `required`."""
    path = _path(segmenter.settings.model.save)
    try:
        if path:
            segmenter.save(path)
    except (ModelError, OSError) as error:
        message = f"The model was not saved to {path}: {error}"
        if required:
            raise ModelError(message) from error
        log.warning("%s", message)
        return None
    return path
