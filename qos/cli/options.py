"""The options that choose settings, shared by the commands."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from qos.errors import SettingsError
from subtractors import METHODS
lazy from qos.settings.load import find_config, load_config, parse_assignments
lazy from qos.settings.schema import Settings

log = logging.getLogger(__name__)


def settings_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Add -c, -m and --set, as the parameters `config_path`, `methods` and `assignments`."""
    function = click.option(
        "--set",
        "assignments",
        metavar="KEY=VALUE",
        multiple=True,
        help="Change a setting, such as vibe.radius=15. `qos-bgs config` lists them all.",
    )(function)
    function = click.option(
        "-m", "--method", "methods", metavar="METHOD", multiple=True, help=f"One of {', '.join(METHODS)}."
    )(function)
    return click.option(
        "-c",
        "--config",
        "config_path",
        metavar="FILE",
        type=click.Path(path_type=Path),
        help=f"Settings file; {os.devnull} for none. Default: ./config.yaml if there is one.",
    )(function)


def seconds(text: str) -> float:
    """An option's type: seconds, or a timecode."""
    if not re.fullmatch(r"(\d{1,9}:([0-5]?\d:)?[0-5]?\d|\d{1,9})(\.\d{1,9})?", text.strip()):
        raise click.BadParameter(
            f"{text!r} is neither seconds nor a timecode, such as 90, 1:30 or 0:01:30.5."
        )
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def key_and_values(option: str, text: str) -> tuple[str, list[str]]:
    """Split KEY=A,B. A comma within brackets is part of a list."""
    key, equals, listed = text.partition("=")
    if not equals:
        raise click.UsageError(f"{option} takes KEY=A,B, such as warmup.mode=none,paper,robust.")
    values, depth = [""], 0
    for part in re.split(r"(,)", listed):
        depth += part.count("[") - part.count("]")
        if part == "," and depth <= 0:
            values.append("")
        else:
            values[-1] += part
    return key.strip().lower(), [value.strip() for value in values]


def chosen_settings(
    config_path: Path | None,
    methods: Sequence[str],
    assignments: Sequence[str],
    flags: Mapping[str, Any] | None = None,
) -> Settings:
    """Defaults, then the file, then --set, then `flags` (by dotted key; None is "not given") and -m."""
    return settings_from(config_path, overrides(methods, assignments, flags or {}))


def overrides(methods: Sequence[str], assignments: Sequence[str], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that the command line sets."""
    if len(methods) > 1:
        raise SettingsError("This command takes one method. To see several, use --compare method=A,B.")
    named = {**flags, "method": methods[0] if methods else None}
    return parse_assignments(assignments) | {key: value for key, value in named.items() if value is not None}


def settings_from(config_path: Path | None, given: Mapping[str, Any]) -> Settings:
    path = find_config(config_path)
    try:
        settings = load_config(path, given)
    except SettingsError as error:
        if path and not config_path and path.name in str(error):
            raise SettingsError(
                f"{error}\n{path} was read because it is in this folder. "
                f"If it belongs to another program, run without it: add -c {os.devnull}"
            ) from None
        raise
    if path:
        log.info("Settings from %s", path)
    return settings
