"""Where an event's clip is, and whether it is ready: for its writer, the notifications and the page."""

import os
from pathlib import Path

from qos.settings.alerts import ClipSettings

_FIRST_BOXES_BYTES = 64


def clip_path(settings: ClipSettings, name: str, suffix: str = ".mp4") -> Path:
    """Absolute, or FFmpeg would take a name with a colon for a protocol."""
    folder = os.path.expanduser(settings.path or "")  # noqa: PTH111 - Path's raises for an unknown user
    return Path(folder, name + suffix).absolute()


def part_name(event_id: str, part: int) -> str:
    return event_id if part == 1 else f"{event_id}-{part}"


def parts_of(settings: ClipSettings, event_id: str) -> list[Path]:
    """The videos of an event that are there now, in order."""
    found = clip_path(settings, event_id).parent.glob(f"{event_id}*.mp4")
    return sorted(found, key=lambda path: (len(path.name), path.name))


def is_complete(path: Path) -> bool:
    """Whether the file has been closed, which puts all its fragments into one box."""
    with path.open("rb") as file:
        return b"mdat" in file.read(_FIRST_BOXES_BYTES)
