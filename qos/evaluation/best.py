"""Writing the settings that scored best."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from qos.errors import SettingsError
from qos.evaluation.scores import Evaluation, ranked
from qos.settings.keys import differences
from qos.settings.load import load_config
from qos.settings.save import save_changes
from qos.settings.schema import Settings

log = logging.getLogger(__name__)
_SCORED = ("method", "freeze", "scale", "seed", "warmup.", "scene.", "regions.", "input.fps", "input.range")


def check_file(path: Path, configurations: Mapping[str, Settings]) -> None:
    """Raise now, and not after an hour of scoring."""
    if not configurations:
        raise SettingsError("--write-best needs settings to choose from, and recorded masks have none.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise SettingsError(f"--write-best: {path} cannot be written.")
    _settings_in(path)


def save_best(path: Path, evaluations: Sequence[Evaluation], configurations: Mapping[str, Settings]) -> None:
    """Change the file as far as is needed for it to give the best one's masks."""
    name = ranked([each for each in evaluations if each.settings])[0].name
    best = configurations[name]
    scored = (*_SCORED, f"{best.method}.", "model.load")
    changes = differences(_settings_in(path), best)
    save_changes(path, {key: value for key, value in changes.items() if key.startswith(scored)})
    log.info("%s now has the best settings: %s", path, name)


def _settings_in(path: Path) -> Settings:
    return load_config(path if path.exists() else None)
