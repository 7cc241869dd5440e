"""The names of a recording's files, and what happens to an earlier recording under them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path

from qos.errors import SettingsError
from qos.protected import Protected, identity

FORMAT_VERSION = 2
FRAMES, EVENTS, RUN = "frames.jsonl", "events.jsonl", "run.json"
START = "{start}"
_PART = re.compile(r"\.part(\d{4,})$")


@dataclass(frozen=True)
class Layout:
    """A folder of PNGs with its index inside, a .mkv with its index beside it, or a .mp4 or .csv alone."""

    path: Path

    @classmethod
    def candidates(cls, name: str, start: datetime) -> Iterator[Layout]:
        """Fill in the start time. A name that has one goes on with a counter, past any earlier recording."""
        name = os.path.expanduser(name)  # noqa: PTH111 - Path's raises for an unknown user
        if START not in name:
            yield cls(Path(name))
            return
        for number in count(1):
            layout = cls(Path(name.replace(START, f"{start:%Y%m%dT%H%M%SZ}" + f"-{number}" * (number > 1))))
            if not layout.files():
                yield layout

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in (".mkv", ".mp4")

    @property
    def is_file(self) -> bool:
        return self.is_video or self.path.suffix.lower() == ".csv"

    @property
    def folder(self) -> Path:
        return self.path.parent if self.is_file else self.path

    def index(self, name: str) -> Path:
        return self.folder / f"{self.path.stem}.{name}" if self.is_video else self.path / name

    def png(self, number: int) -> Path:
        return self.path / f"bin{number:06d}.png"

    def segment(self, number: int) -> Path:
        return self.path if number == 1 else self.path.with_stem(f"{self.path.stem}.part{number:04d}")

    def locate(self, indexed_name: str) -> Path:
        """The file that a line of the index means, though the recording may have been renamed since."""
        file = self.index(FRAMES).with_name(Path(indexed_name).name)
        if not self.is_video or file == self.path:
            return file
        part = _PART.search(file.stem)
        return self.segment(int(part[1]) if part else 1)

    @property
    def lock_name(self) -> Path:
        """What to lock: the same for any two recordings that could share a file."""
        if self.is_file:
            return self.folder / (_PART.sub("", self.path.stem) + self.path.suffix.lower())
        return self.folder / "recording"

    def stamped_name(self) -> str:
        """This name with room for a start time."""
        if self.is_file:
            return str(self.path.with_stem(f"{self.path.stem}-{START}"))
        return f"{self.path.resolve()}-{START}"

    @cached_property
    def _names(self) -> str:
        """A pattern for the names in `folder` that it writes, with those a crash left half written."""
        names = [re.escape(self.index(name).name) for name in (FRAMES, EVENTS, RUN)]
        video = rf"{re.escape(self.path.stem)}(\.part\d{{4,}})?{re.escape(self.path.suffix)}"
        if self.path.suffix.lower() == ".mp4":
            names = [video]
        elif self.path.suffix.lower() == ".csv":
            names = [re.escape(self.path.name)]
        else:
            names.append(video if self.is_video else r"bin\d{6,}\.png")
        return r"({0})|\.({0})\.[0-9a-f]+\.part".format("|".join(names))

    def _writes(self, name: str) -> bool:
        if re.fullmatch(self._names, name):
            return True
        # On Windows and macOS, Yard.mkv is yard.mkv.
        alike = re.fullmatch(self._names, name, re.IGNORECASE)
        return bool(alike) and identity(self.folder / name) == identity(self.folder / name.swapcase())

    def files(self) -> list[str]:
        """The names in `folder` that belong to such a recording."""
        folder = Path(os.path.realpath(self.folder))  # new/../old is a place before new is made
        return list(filter(self._writes, os.listdir(folder))) if folder.is_dir() else []  # noqa: PTH208

    def check_place(self, protected: Protected) -> None:
        """Refuse a place that cannot or must not be written. Nothing is changed."""
        names = [*self.files(), *filter(self._writes, protected.names)]
        new_folders = [parent for parent in self.path.parents if not parent.exists()]
        protected.check(self.path, [*(self.folder / name for name in names), *new_folders])
        if self.path.exists() and self.path.is_dir() == self.is_file:
            found, wanted = (
                ("folder", "video file" if self.is_video else "file") if self.is_file else ("file", "folder")
            )
            raise SettingsError(f"{self.path} is a {found}, but the output must be a {wanted}.")

    def check_empty(self) -> None:
        if earlier := self.files():
            raise SettingsError(
                f"{self.path} holds an earlier recording ({min(earlier)}). Add --overwrite to replace it, "
                f"or choose another name; {START} in a name becomes the start time."
            )

    def clear(self) -> None:
        # The index goes first, so that it never names a mask that is gone.
        for name in sorted(self.files(), key=lambda name: not name.endswith(FRAMES)):
            (self.folder / name).unlink()
