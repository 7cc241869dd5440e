"""Writing changed keys into the user's file.

Only the text of those values is replaced. Loading and dumping the document, even by a round-trip
library, would re-indent it and drop the comments that follow a replaced list.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from qos.errors import QosError, SettingsError
from qos.files import write_atomically
from qos.settings.layer import VERSION, file_layer, mapping_layer, read_bytes
from qos.settings.load import combine
from qos.settings.template import as_yaml

_BOM = "\ufeff"


def save_changes(path: str | os.PathLike[str], changes: Mapping[str, Any]) -> None:
    """Set these dotted keys in the file, creating it if need be. On any error it stays as it was."""
    path = Path(path)
    data = read_bytes(path) if path.exists() else f"version: {VERSION}\n".encode()
    before, wanted = file_layer(path, data), mapping_layer(changes)
    combine([before, wanted])

    encoding = str(yaml.reader.Reader(data).encoding)
    text = data.decode(encoding)
    bom = _BOM if text.startswith(_BOM) else ""
    text = text.removeprefix(_BOM)
    newline = "\r\n" if "\r\n" in text else "\n"
    for key, value in wanted.values.items():
        if key in before.values and before.values[key] == value:
            continue
        text = _with_value(text, key, as_yaml(key, value), newline)
        data = (bom + text).encode(encoding)
        before.values[key] = value
        after = file_layer(path, data)
        if after.errors or after.values != before.values:
            raise SettingsError(
                f"{path}: cannot save {key} without changing other keys; does a YAML anchor share it?"
            )
    if path.exists() and not os.access(path, os.W_OK):
        raise QosError(f"cannot save {path}: it is read-only")
    try:
        write_atomically(path, data, sync=True)
    except OSError as error:
        raise QosError(f"cannot save {path}: {error.strerror}") from None


def _with_value(text: str, key: str, value: str, newline: str) -> str:
    if text and not text.endswith("\n"):
        text += newline
    root = next((node for node in yaml.compose_all(text, yaml.CBaseLoader) if node.value), None)
    section, _, name = key.rpartition(".")
    heading, body = _find(root, section) or (None, None)
    if pair := _find(root, key) or _find(body, name):
        start, end, new = _replacement(text, *pair, value)
    elif isinstance(body, yaml.MappingNode):
        start, new = _insertion(text, body, f"{name}: {value}", _next_line(text, _end(body)))
        end = start
    elif heading and body:  # an empty section, perhaps written `null`
        start, end = body.start_mark.index, _next_line(text, _end(body))
        new = f"{text[_end(body) : end].rstrip()}\n{' ' * heading.start_mark.column}  {name}: {value}\n"
    elif isinstance(root, yaml.MappingNode):
        nested = f"{section}:\n  {name}" if section and not root.flow_style else key
        start, new = _insertion(text, root, f"{nested}: {value}", root.end_mark.index)
        end = start
    else:
        start = end = len(text)
        new = f"{section}:\n  {name}: {value}\n" if section else f"{key}: {value}\n"
    return text[:start] + new.replace("\n", newline) + text[end:]


def _find(mapping: Any, name: str) -> tuple[Any, Any] | None:
    pairs = mapping.value if isinstance(mapping, yaml.MappingNode) else []
    return next((pair for pair in pairs if pair[0].value.lower() == name), None)


def _end(node: Any) -> int:
    """Where a value's own text ends. A block's end mark lies beyond the comments that follow it."""
    if isinstance(node, yaml.ScalarNode) or node.flow_style:
        return node.end_mark.index
    last = node.value[-1]
    return max(map(_end, last)) if isinstance(last, tuple) else _end(last)


def _next_line(text: str, index: int) -> int:
    return text.index("\n", index - 1) + 1


def _replacement(text: str, key: Any, old: Any, value: str) -> tuple[int, int, str]:
    start = key.end_mark.index
    if alias := re.compile(r"\s*:\s*\*[\w-]+").match(text, start):
        return start, alias.end(), f": {value}"
    if isinstance(old, yaml.ScalarNode):
        return old.start_mark.index, _end(old), value if old.value or old.style else f" {value}"
    # Lists hold only numbers, so each `#` in one starts a comment.
    comments = re.findall(r"#[^\r\n]*", text[start : _end(old)])
    indent = "\n" + " " * key.start_mark.column
    return start, _end(old), f": {value}" + "".join(f"{indent}  {comment}" for comment in comments)


def _insertion(text: str, mapping: Any, entry: str, block_end: int) -> tuple[int, str]:
    if mapping.flow_style:
        return text.index("{", mapping.start_mark.index) + 1, entry + (", " if mapping.value else "")
    indent = " " * mapping.value[0][0].start_mark.column
    return block_end, "".join(f"{indent}{line}\n" for line in entry.split("\n"))
