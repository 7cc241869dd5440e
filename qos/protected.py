"""The one check that keeps an output off the source, the settings file and the other outputs."""

import os
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from qos.errors import SettingsError
from qos.sources.base import Source


def identity(file: Path | int) -> Hashable:
    """The same for every name, link and descriptor of one file, and for every name of one yet to be made."""
    with suppress(OSError):
        status = os.stat(file)  # noqa: PTH116 - Path takes no descriptor
        if status.st_ino:  # some network drives on Windows number no files
            return status.st_dev, status.st_ino
    if isinstance(file, int):
        return file
    path = _real(file)
    if path != file and path.exists():  # by way of a folder that is yet to be made
        return identity(path)
    # Whether this disk tells upper from lower case cannot be known without writing to it.
    return (identity(path.parent), path.name.casefold()) if path.name else path


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises for a loop of links


class Protected:
    """The files that a run needs, each with the role by which a refusal names it."""

    def __init__(self, source: Source, settings_file: Path | None = None) -> None:
        self._source = source
        self._others: dict[Path, str] = {}
        self.add(settings_file, "the settings file")

    def add(self, path: Path | None, role: str) -> None:
        if path:
            self._others[path] = role

    @property
    def names(self) -> list[str]:
        """Those of the files that may not exist yet, and that no listing of a folder would then show."""
        return [_real(path).name for path in self._others]

    def check(self, output: Path, parts: Iterable[Path] = ()) -> None:
        """Refuse an output if it is one of them, or if any of its `parts` is."""
        roles = {identity(path): role for path, role in self._others.items()}
        for target in (output, *parts):
            found = identity(target)
            if role := "the source" if found in self._source_files else roles.get(found):
                clash = f"is {role}" if target == output else f"would replace {role}, {target}"
                raise SettingsError(f"The output {output} {clash}. Choose another name.")

    @cached_property
    def _source_files(self) -> set[Hashable]:
        # Masks in a folder of stills would be read as frames the next time.
        folder = [Path(self._source.name)] if os.path.isdir(self._source.name) else []  # noqa: PTH112
        return set(map(identity, [*self._source.files, *folder]))
