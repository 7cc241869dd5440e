"""Finding the videos in a folder."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

_VIDEO = re.compile(
    r"""[^.].*\.(
      3g[p2]|asf|avi|dav|dv|f4v|flv|h?26[45]|hevc|m2?ts|m[24]v|mjpe?g|mkv|mo[dv]|mp4|mpe?g|mxf|ogv|tod|ts
    | vob|webm|wmv|y4m
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def is_video_name(name: str) -> bool:
    """Hidden files are not, such as those that macOS leaves on a card."""
    return bool(_VIDEO.fullmatch(name))


def videos_below(folder: Path, on_error: Callable[[OSError], None] | None = None) -> Iterator[Path]:
    """In all subfolders that are not hidden. Links are followed, but to no folder twice."""
    seen = {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        places = {os.path.realpath(Path(parent, name)): name for name in sorted(folders) if name[0] != "."}
        folders[:] = (name for place, name in places.items() if place not in seen)
        seen.update(places)
        yield from (Path(parent, name) for name in names if is_video_name(name))


def natural_order(name: str) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
