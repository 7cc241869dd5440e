"""The commented default YAML, written from the schema."""

import json
import textwrap
from typing import Any

import yaml

from qos.settings.keys import KEYS, SECTIONS
from qos.settings.layer import VERSION

_HEADER = f"""\
# Settings for qos-bgs, each at its default, as `qos-bgs config` prints them. Any may be left out.
# Save this file during a run and the run follows. The tag after each key says what a change takes:
#   [live]     applies to the next frame
#   [relearn]  warms up a new model while the old one gives the masks
#   [restart]  applies to the next run

# The format of this file.
version: {VERSION}
"""


def as_yaml(key: str, value: Any) -> str:
    """A key's value on one line."""
    if KEYS[key].kind == "text" and isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)  # quoted, or `none` and `0` would change their meaning
    return yaml.safe_dump([_tidy(value)], default_flow_style=True, width=1 << 30).strip()[1:-1]


def _tidy(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_tidy(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _comment(text: str) -> str:
    return textwrap.fill(text, 106, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def _entry(key: str) -> str:
    info = KEYS[key]
    allowed = f"Allowed: {info.allowed}. [{info.effect}]"
    together = _comment(f"{info.description} {allowed}")
    comment = f"{_comment(info.description)}\n{_comment(allowed)}" if "\n" in together else together
    return f"{comment}\n{key.rpartition('.')[2]}: {as_yaml(key, info.default)}\n"


def default_yaml() -> str:
    parts = [_HEADER, *(_entry(key) for key in KEYS if "." not in key)]
    for section, model in SECTIONS.items():
        entries = "".join(_entry(f"{section}.{name}") for name in model.model_fields)
        summary = " ".join((model.__doc__ or section).partition("\n\n")[0].split())
        parts.append(f"{_comment(summary)}\n{section}:\n{textwrap.indent(entries, '  ')}")
    return "\n".join(parts)
