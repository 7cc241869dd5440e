"""The names of a recording's files, and what happens to an earlier recording under them."""

import os
import re
from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path

from qos.errors import SettingsError

FORMAT_VERSION = 1
FRAMES, EVENTS, RUN = "frames.jsonl", "events.jsonl", "run.json"
START = "{start}"


@dataclass(frozen=True)
class Layout:
    """A folder of PNGs with its index inside, a .mkv with its index beside it, or a .mp4 alone."""

    path: Path

    @classmethod
    def named(cls, name: str, start: datetime) -> "Layout":
        """Fill in the start time. A name that has one never meets an earlier recording."""
        name = os.path.expanduser(name)  # noqa: PTH111 - Path's raises for an unknown user
        stamp = f"{start:%Y%m%dT%H%M%SZ}"
        layout, count = cls(Path(name.replace(START, stamp))), 1
        while START in name and layout.files():
            count += 1
            layout = cls(Path(name.replace(START, f"{stamp}-{count}")))
        return layout

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in (".mkv", ".mp4")

    @property
    def folder(self) -> Path:
        return self.path.parent if self.is_video else self.path

    def index(self, name: str) -> Path:
        return self.folder / (f"{self.path.stem}.{name}" if self.is_video else name)

    def png(self, number: int) -> Path:
        return self.path / f"bin{number:06d}.png"

    def segment(self, count: int) -> Path:
        return self.path if count == 1 else self.path.with_stem(f"{self.path.stem}.part{count:04d}")

    def stamped_name(self) -> str:
        """This name with room for a start time."""
        if self.is_video:
            return str(self.path.with_stem(f"{self.path.stem}-{START}"))
        return f"{self.path.resolve()}-{START}"

    def files(self) -> list[str]:
        """The names in `folder` that such a recording writes, with those a crash left half written."""
        names = [re.escape(self.index(name).name) for name in (FRAMES, EVENTS, RUN)]
        video = rf"{re.escape(self.path.stem)}(\.part\d{{4,}})?{re.escape(self.path.suffix)}"
        if self.path.suffix.lower() == ".mp4":
            names = [video]
        else:
            names.append(video if self.is_video else r"bin\d{6,}\.png")
        ours = re.compile(r"({0})|\.({0})\.[0-9a-f]+\.part".format("|".join(names)))
        return list(filter(ours.fullmatch, os.listdir(self.folder))) if self.folder.is_dir() else []  # noqa: PTH208

    def check(self, overwrite: bool, source: str) -> None:
        """Refuse a place that cannot or must not be written. Nothing is changed."""
        if self.path.exists() and self.path.is_dir() == self.is_video:
            found, wanted = ("folder", "video file") if self.is_video else ("file", "folder")
            raise SettingsError(f"{self.path} is a {found}, but the output must be a {wanted}.")
        earlier = self.files()
        read = Path(source).resolve()
        pattern = re.sub(r"%\d*d", "*", read.name)
        if read == self.path.resolve() or (
            read.parent == self.folder.resolve()
            and any(name == read.name or fnmatch(name, pattern) for name in earlier)
        ):
            raise SettingsError(f"{self.path} holds the source. Choose another name for the output.")
        if earlier and not overwrite:
            raise SettingsError(
                f"{self.path} holds an earlier recording ({min(earlier)}). Add --overwrite to replace it, "
                f"or choose another name; {START} in a name becomes the start time."
            )

    def clear(self) -> None:
        # The index goes first, so that it never names a mask that is gone.
        for name in sorted(self.files(), key=lambda name: not name.endswith(FRAMES)):
            (self.folder / name).unlink()
