"""From what the user named to a list of videos."""

import glob
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from qos.errors import SettingsError
from qos.sources.folders import is_video_name, natural_order, videos_below


def find_videos(names: Iterable[str | os.PathLike[str]], own_folder: Path) -> list[str]:
    """Each once, in natural order, and none from `own_folder`. A folder that cannot be read is listed too."""
    found: dict[str, str] = {}
    names = [os.path.expanduser(name) for name in names]  # noqa: PTH111 - Path's raises for an unknown user
    own = os.path.realpath(own_folder) + os.sep
    for name in names:
        for path in _named_by(name):
            found.setdefault(os.path.realpath(path), str(path))
    if not (videos := [path for real, path in found.items() if not real.startswith(own)]):
        raise SettingsError(f"found no videos in {', '.join(names[:3]) or 'an empty list'}")
    return sorted(videos, key=natural_order)


def _named_by(name: str) -> Iterator[Path]:
    if os.path.lexists(name):  # it is meant as it is, even with brackets in its name
        paths = [Path(name)]
    elif matches := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207 - the pattern may be absolute
        paths = [path for path in map(Path, matches) if is_video_name(path.name) or os.path.isdir(path)]  # noqa: PTH112
    else:
        raise SettingsError(f"{'a URL cannot be scanned' if '://' in name else f'nothing is called {name}'}")
    for path in paths:
        if os.path.isdir(path):  # noqa: PTH112 - Path's raises where it may not look
            errors: list[OSError] = []
            yield from videos_below(path, errors.append)
            yield from (Path(error.filename) for error in errors)
        else:
            yield path
