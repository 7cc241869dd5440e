"""The sections that the runner and the recorder read."""

from pathlib import PurePath
from typing import Annotated

from pydantic import AfterValidator

from subtractors.section import Section, setting

_NOT_FOR_MASKS = {".avi", ".gif", ".jpg", ".m4v", ".mov", ".mp4", ".mpg", ".png", ".ts", ".webm", ".wmv"}


def _folder_or_mkv(path: str) -> str:
    if not path or PurePath(path).suffix.lower() in _NOT_FOR_MASKS:
        raise ValueError(
            "must be a folder or a .mkv file, which keep masks exact (output.annotated takes .mp4)"
        )
    return path


def _mp4(path: str) -> str:
    if PurePath(path).suffix.lower() != ".mp4":
        raise ValueError("must be a .mp4 file")
    return path


class OutputSettings(Section):
    """What is written to disk. In a name, {start} becomes the UTC start time."""

    path: Annotated[str, AfterValidator(_folder_or_mkv)] | None = setting(
        None, "Folder for PNG masks, or a .mkv file for lossless video.", "restart"
    )
    annotated: Annotated[str, AfterValidator(_mp4)] | None = setting(
        None, "A .mp4 file for the picture with its foreground tinted and boxed.", "restart"
    )
    overwrite: bool = setting(False, "Replace an earlier recording of the same name.", "restart")
    only_motion: bool = setting(False, "Record only the frames with motion.")
    segment_seconds: float = setting(
        3600.0, "Length after which a video goes on in a new file.", "restart", ge=1, le=10_000_000
    )
    min_free_mb: int = setting(100, "Stop the run when the disk has fewer megabytes free.", ge=0, le=10**9)


class MotionSettings(Section):
    """When foreground becomes a motion event."""

    min_frames: int = setting(
        5, "Frames in a row with a box that count as motion. Fewer are a flicker.", ge=1, le=100
    )
    quiet_seconds: float = setting(1.0, "Time without motion that ends an event.", ge=0, le=86_400)


class ModelSettings(Section):
    """Saved models."""

    load: str | None = setting(None, "Start from this model instead of a warm-up.", "restart")
    save: str | None = setting(
        None, "Save the model here on exit. If load names the same file, it need not exist yet.", "restart"
    )
    save_seconds: float = setting(
        300.0, "Also save this often, by the clock, in case of a crash; 0 for never.", ge=0, le=10_000_000
    )
