"""Settings from their layers: defaults, then a file, then flags or keywords."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from qos.errors import SettingsError
from qos.settings.document import MalformedError, Plain, parse
from qos.settings.keys import KEYS, SECTIONS
from qos.settings.layer import MAX_ERRORS, Layer, file_layer, mapping_layer, read_bytes
from qos.settings.schema import Settings
from qos.settings.values import shown

DEFAULT_FILE = Path("config.yaml")


def find_config(path: str | os.PathLike[str] | None = None) -> Path | None:
    """The file to use: the one given, else ./config.yaml if there is one."""
    if path is not None:
        return Path(path)
    return DEFAULT_FILE if DEFAULT_FILE.is_file() else None


def load_config(
    path: str | os.PathLike[str] | None = None, overrides: Mapping[str, Any] | None = None
) -> Settings:
    """The defaults, changed by the YAML file if one is given, then by `overrides` (dotted or nested keys).

    Raises a SettingsError that lists every error, one a line.
    """
    layers = [] if path is None else [file_layer(Path(path), read_bytes(Path(path)))]
    return combine([*layers, mapping_layer(overrides or {})])


def with_changes(settings: Settings | None, changes: Mapping[str, Any]) -> Settings:
    """A copy of `settings`, or of the defaults, with new values for dotted or nested keys."""
    if settings is not None and not isinstance(settings, Settings):
        raise SettingsError(
            f"settings must come from qos.load_config(), not be a {type(settings).__name__}; "
            "give single keys as keywords, such as method='vibe'"
        )
    return combine([mapping_layer(changes)], settings)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """`KEY=VALUE` texts as overrides; the last for a key wins. They are checked when they are applied."""
    overrides: dict[str, Any] = {}
    errors = []
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        key, text = name.strip().lower(), text.strip()
        if not equals:
            errors.append(f"--set {shown(assignment)}: expected KEY=VALUE, such as warmup.mode=paper")
        elif text.startswith(("[", "{")) and (key in SECTIONS or (key in KEYS and KEYS[key].kind == "list")):
            try:
                overrides[key] = parse(os.fsencode(text))
            except MalformedError as error:
                errors.append(f"--set {key}: {error}")
        else:
            # The shell has done the quoting, so `#`, `*` and `%` in a path or URL stay as they are.
            overrides[key] = Plain(text)
    if errors:
        raise SettingsError("\n".join(errors))
    return overrides


def combine(layers: list[Layer], base: Settings | None = None) -> Settings:
    """Later layers win. Rules that span several keys are checked here, on the outcome."""
    nested = base.model_dump(exclude_unset=True) if base else {}
    for layer in layers:
        for key, value in layer.values.items():
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
    errors = [error for layer in layers for error in layer.errors]
    try:
        settings = Settings.model_validate(nested)
    except ValidationError as error:
        errors += [_locate(detail, layers) for detail in error.errors()]
    if len(errors) >= MAX_ERRORS:
        errors[MAX_ERRORS:] = [f"Stopped after {MAX_ERRORS} errors."]
    if errors:
        raise SettingsError("\n".join(errors))
    return settings


def _locate(detail: Mapping[str, Any], layers: list[Layer]) -> str:
    """Blame a broken rule on the last layer that set one of its keys."""
    subject = ".".join(map(str, detail["loc"][:2]))
    problem = detail["msg"].removeprefix("Value error, ")
    text = f"{subject}: {problem}" if subject else problem
    for layer in reversed(layers):
        keys = [key for key in layer.values if subject in ("", key, key.partition(".")[0])]
        named = [key for key in keys if key.rpartition(".")[2] in problem]
        if keys:
            return layer.message(layer.lines[(named or keys)[0]], text)
    return text
