"""The folder of clips: their names, the mark that says they are this program's, and making room."""

import os
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from qos.clip_files import clip_path
from qos.errors import SettingsError
from qos.files import write_atomically
from qos.lock import locked
from qos.protected import Protected
from qos.settings.alerts import ClipSettings

FORMAT_VERSION = 1
_MARK_WITHIN_BYTES = 1 << 15
_NAME = re.compile(r"[\w-]+\.(mp4|jpg)", re.ASCII)
_JPEG_COMMENT = b"\xff\xfe"


def mark(path: Path) -> str:
    """It holds the file's name, so that a clip which someone has renamed is theirs to keep."""
    return f"qos-bgs clip {FORMAT_VERSION}: {path.name}"


def write_snapshot(path: Path, jpeg: bytes) -> None:
    comment = mark(path).encode()
    header_end = 4 + int.from_bytes(jpeg[4:6])  # JFIF's segment must stay the first
    segment = _JPEG_COMMENT + (len(comment) + 2).to_bytes(2) + comment
    write_atomically(path, jpeg[:header_end] + segment + jpeg[header_end:])


class ClipFolder:
    def __init__(self, settings: ClipSettings, protected: Protected) -> None:
        """Raises now, and not at the first event, if clips cannot be written there."""
        self.path = clip_path(settings, "any").parent
        self._budget = settings.keep_gb and settings.keep_gb * 1e9
        self._protected = protected
        self._verdicts: dict[tuple[str, int, int], bool] = {}  # so that each file is opened once
        protected.check(self.path)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise SettingsError(f"clips.path: cannot use {settings.path}: {cause}.") from None
        if not os.access(self.path, os.W_OK | os.X_OK):
            raise SettingsError(f"clips.path: {settings.path} cannot be written.")

    def make_room(self) -> int:
        """Delete the oldest clips and their snapshots until the rest fit or one is left. Gives how many."""
        if not self._budget:
            return 0
        clips = self._own_files()
        excess = sum(status.st_size for files in clips.values() for status in files.values()) - self._budget
        deleted = 0
        by_age = sorted(clips, key=lambda name: (max(s.st_mtime_ns for s in clips[name].values()), name))
        for name in by_age[:-1]:
            if excess <= 0:
                break
            if self._delete(name, clips[name]):
                excess -= sum(status.st_size for status in clips[name].values())
                deleted += 1
        return deleted

    def _delete(self, name: str, files: Collection[Path]) -> bool:
        try:
            self._protected.check(self.path, files)  # an old clip may be this run's source
            with locked(self.path / f"{name}.mp4", self.path):  # any run may still be writing it
                for path in files:
                    path.unlink(missing_ok=True)
        except SettingsError, PermissionError:
            return False
        return True

    def _own_files(self) -> dict[str, dict[Path, os.stat_result]]:
        clips: dict[str, dict[Path, os.stat_result]] = defaultdict(dict)
        known, self._verdicts = self._verdicts, {}
        with os.scandir(self.path) as entries:
            for entry in entries:
                if _NAME.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
                    with suppress(OSError):  # it has just gone, or is another user's
                        path, status = Path(entry), entry.stat()
                        key = entry.name, status.st_size, status.st_mtime_ns
                        self._verdicts[key] = known[key] if key in known else _is_marked(path)
                        if self._verdicts[key]:
                            clips[path.stem][path] = status
        return clips


def _is_marked(path: Path) -> bool:
    with path.open("rb") as file:
        return mark(path).encode() in file.read(_MARK_WITHIN_BYTES)
