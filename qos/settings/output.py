"""The sections that the runner and the recorder read."""

import re
from pathlib import PurePath
from typing import Annotated

from pydantic import AfterValidator

from subtractors.section import Section, setting

# Whoever gives such a name expects a file of that format, not a folder. A name such as yard.east is a folder.
_FILE_SUFFIXES = re.compile(
    r"""\.(
      3gp|asf|avi|dav|flv|gif|h26[45]|hevc|m2?ts|m4v|mjpe?g|mov|mp4|mpe?g|mxf|og[gv]|ts|webm|wmv|y4m|yuv
    | a?png|avif|bmp|exr|heic|jp2|jpe?g|jxl|p[bgnp]m|svg|tiff?|webp
    | arrow|csv|db|feather|h5|hdf5?|(nd|geo)?jsonl?|mat|np[yz]|ods|parquet|pickle|pkl|sqlite3?|tsv|xls[bmx]?
    | docx?|html?|log|md|pdf|srt|toml|txt|vtt|xml|ya?ml
    | 7z|bz2|gz|rar|tar|tgz|xz|zip|zst
    )""",
    re.VERBOSE,
)
_KEY_OF_SUFFIX = {".mp4": "annotated", ".csv": "table"}


def _suffix(path: str) -> str:
    return PurePath(path).suffix.lower()


def names_a_format(path: str) -> bool:
    return bool(_FILE_SUFFIXES.fullmatch(_suffix(path)))


def output_key(name: str) -> str:
    """The setting that an output's name belongs in."""
    return f"output.{_KEY_OF_SUFFIX.get(_suffix(name), 'path')}"


def _folder_or_mkv(path: str) -> str:
    if not path or names_a_format(path):
        raise ValueError(
            "must be a folder or a .mkv file, which keep masks exact "
            "(output.annotated takes .mp4, output.table takes .csv, and no other format is written)"
        )
    return path


def _only(suffix: str) -> AfterValidator:
    def check(path: str) -> str:
        if _suffix(path) != suffix:
            raise ValueError(f"must be a {suffix} file")
        return path

    return AfterValidator(check)


class OutputSettings(Section):
    """What is written to disk. In a name, {start} becomes the UTC start time."""

    path: Annotated[str, AfterValidator(_folder_or_mkv)] | None = setting(
        None, "Folder for PNG masks, or a .mkv file for lossless video.", "restart"
    )
    annotated: Annotated[str, _only(".mp4")] | None = setting(
        None, "A .mp4 file for the picture with its foreground tinted and boxed.", "restart"
    )
    table: Annotated[str, _only(".csv")] | None = setting(
        None, "A .csv file with a row for each object and frame.", "restart"
    )
    overwrite: bool = setting(False, "Replace an earlier recording of the same name.", "restart")
    only_motion: bool = setting(False, "Record only the frames with motion.")
    segment_seconds: float = setting(
        3600.0, "Length after which a video goes on in a new file.", "restart", ge=1, le=10_000_000
    )
    min_free_mb: int = setting(100, "Stop the run when the disk has fewer megabytes free.", ge=0, le=10**9)

    @property
    def names(self) -> dict[str, str]:
        """The outputs that are set, by key, with the masks first."""
        return {key: name for key in ("path", *_KEY_OF_SUFFIX.values()) if (name := getattr(self, key))}


class MotionSettings(Section):
    """When objects make a motion event."""

    min_seconds: float = setting(0.1, "Time for which an object must move. Less is a flicker.", ge=0, le=3600)
    min_frames: int = setting(3, "Frames in which it must be seen, whatever the frame rate.", ge=1, le=100)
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
