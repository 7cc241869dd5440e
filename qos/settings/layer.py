"""One layer of settings (a file, flags or keywords), checked key by key so that all errors show at once."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from qos.errors import SettingsError
from qos.settings.document import MAX_BYTES, MalformedError, Plain, Row, Table, parse
from qos.settings.keys import KEYS, SECTIONS
from qos.settings.values import checked, closest, is_empty, shown

VERSION = 1
MAX_ERRORS = 50


class Layer:
    """The valid values by dotted key, where each was written, and the errors."""

    def __init__(self, origin: str = "") -> None:
        self.origin = origin
        self.values: dict[str, Any] = {}
        self.lines: dict[str, int | None] = {}  # of each key and section named, valid or not
        self.errors: list[str] = []

    def message(self, line: int | None, text: str) -> str:
        place = f"{self.origin}, line {line}" if line else self.origin
        return f"{place}: {text}" if place else text

    def refuse(self, line: int | None, text: str) -> None:
        self.errors.append(self.message(line, text))

    def add(self, rows: Table, prefix: str = "") -> None:
        for name, value, line in rows:
            if len(self.errors) >= MAX_ERRORS:
                return
            key = prefix + name.lower()
            if key in KEYS:
                self._add_key(key, value, line)
            elif key in SECTIONS:
                self._add_section(key, value, line)
            else:
                self.refuse(line, _unknown(prefix + name))

    def _is_first(self, key: str, line: int | None) -> bool:
        if key not in self.lines:
            self.lines[key] = line
            return True
        first = f", first on line {self.lines[key]}" if self.lines[key] else ""
        self.refuse(line, f"{key}: duplicate key{first}. Keep one.")
        return False

    def _add_key(self, key: str, value: Any, line: int | None) -> None:
        if self._is_first(key, line):
            try:
                self.values[key] = checked(key, value)
            except ValueError as error:
                self.refuse(line, f"{key}: {error}")

    def _add_section(self, section: str, value: Any, line: int | None) -> None:
        self._is_first(section, line)
        if isinstance(value, Table | Mapping | BaseModel):
            self.add(as_table(value), f"{section}.")
        elif not is_empty(value):
            self.refuse(line, _not_a_section(section, value))


def as_table(mapping: Table | Mapping[str, Any] | BaseModel) -> Table:
    if isinstance(mapping, Table):
        return mapping
    return Table(Row(str(name), value, None) for name, value in dict(mapping).items())


def _unknown(key: str) -> str:
    problem = f"unknown key {shown(key)}."
    if "\xa0" in key:
        return f"{problem} Use ordinary spaces, not no-break spaces."
    if key.partition(".")[2].lower() in KEYS.keys() | SECTIONS.keys():
        return f"{problem} Did you mean {key.partition('.')[2]}, not indented?"
    section, _, name = key.lower().rpartition(".")
    siblings = {k.rpartition(".")[2]: k for k in [*KEYS, *SECTIONS] if k.rpartition(".")[0] == section}
    elsewhere = [k for k in KEYS if k.rpartition(".")[2] == name]
    guesses = [siblings[near]] if (near := closest(name, siblings)) else []
    if not siblings and (near := closest(key, KEYS)):
        elsewhere = [near]
    if guesses := elsewhere + guesses:
        return f"{problem} Did you mean {' or '.join(guesses)}?"
    return f"{problem} Known here: {', '.join(siblings or SECTIONS)}."


def _not_a_section(section: str, value: Any) -> str:
    names = list(SECTIONS[section].model_fields)
    problem = f"{section}: is a section, with the keys {', '.join(names)}."
    word = value.lower() if isinstance(value, str) else None
    for name in names:
        if word in KEYS[f"{section}.{name}"].choices:
            return f"{problem} Did you mean `{section}.{name}: {word}`?"
    return f"{problem} Write `{section}.KEY: VALUE`, or indent `KEY: VALUE` lines under it."


def mapping_layer(changes: Mapping[str, Any], origin: str = "") -> Layer:
    layer = Layer(origin)
    layer.add(as_table(changes))
    return layer


def read_bytes(path: Path) -> bytes:
    """The file, or enough of it to know that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        name = shown(str(path)) if "@" in str(path) else path
        raise SettingsError(f"cannot read the settings file {name}: {error.strerror}") from None


def file_layer(path: Path, data: bytes) -> Layer:
    layer = Layer(str(path))
    try:
        document = parse(data)
    except MalformedError as error:
        layer.refuse(error.line, str(error))
        return layer
    if is_empty(document):
        return layer
    if not isinstance(document, Table):
        layer.refuse(1, "expected `key: value` lines, with a space after each colon")
        return layer
    versions = [row for row in document if row.name.lower() == "version"]
    for _, version, line in versions:
        if version not in (Plain(VERSION), f"{VERSION}.0"):
            # A newer format's keys would only add noise.
            layer.refuse(
                line,
                f"version: {shown(version)} is not {VERSION}, the format that this qos-bgs "
                "reads. If the file is from a newer one, upgrade.",
            )
            return layer
    for row in versions[1:]:
        layer.refuse(row.line, f"version: duplicate key, first on line {versions[0].line}. Keep one.")
    layer.add(Table(row for row in document if row.name.lower() != "version"))
    return layer
