"""From what the user typed to a source."""

import os
import re
import shlex
import stat
from pathlib import Path, PurePosixPath
from urllib.request import url2pathname

from qos.errors import QosError, SettingsError
from qos.sample import sample_path
from qos.settings.input import InputSettings
from qos.sources.base import Source
from qos.sources.folders import videos_below
from qos.sources.live import Stream, Webcam
from qos.sources.remote import Pipe, RemoteFile
from qos.sources.secrets import hide_parameters, with_password
from qos.sources.sequence import ImageSequence
from qos.sources.stack import TiffStack, count_images
from qos.sources.stills import IMAGE_SUFFIXES, TIFF_SUFFIXES, is_pattern, list_images, match_images
from qos.sources.video import VideoFile

_FILE_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".mpg", ".mpeg"}


def open_source(source: str | int | os.PathLike[str] | None, settings: InputSettings) -> Source:
    """A file is checked now. Cameras and streams are not touched until their frames are asked for."""
    if source is None:
        return _open_path(sample_path(), settings)
    if isinstance(source, os.PathLike):
        return _open_path(Path(source), settings)
    text = str(source)
    if not text.strip():
        raise SettingsError("the source is empty: name a camera, URL, video or folder of images")
    if re.fullmatch(r"[1-9]?[0-9]", text):
        return Webcam(int(text), settings)
    if text == "-":
        if os.isatty(0):
            raise SettingsError("the source is standard input, but nothing is piped into it")
        return Pipe(text, settings)
    if local := re.fullmatch(r"file:(?://(?:localhost(?=/))?|(?=/))(.*)", text, re.IGNORECASE):
        return _open_path(Path(url2pathname(local[1])), settings)
    if re.match(r"\w{2,}://", url := text.strip()):
        live = not _names_a_file(url) if settings.live is None else settings.live
        return Stream(url, settings) if live else RemoteFile(url, settings)
    return _open_path(Path(os.path.expanduser(text)), settings)  # noqa: PTH111 (Path's raises for ~nobody)


def _names_a_file(url: str) -> bool:
    found = re.match(r"https?://[^/]*(/[^?#]*)", with_password(url, None), re.IGNORECASE)
    path = PurePosixPath(found[1].lower() if found else "")
    return path.suffix in _FILE_SUFFIXES and path.stem not in ("stream", "live")


def _open_path(path: Path, settings: InputSettings) -> Source:
    if re.match(r"/dev/(video\d|v4l/)", str(path)):  # even if it is unplugged just now
        return Webcam(str(path), settings)
    try:
        status = path.stat()
    except OSError as error:
        if is_pattern(path):
            return _sequence(path, match_images(path), settings)
        raise QosError(f"cannot open {_without_login(path)}: {error.strerror}") from None
    if stat.S_ISDIR(status.st_mode):
        images = list_images(path)
        if not images and next(videos_below(path), None):
            command = f"qos-bgs scan {shlex.quote(str(path))} -o report"
            raise SettingsError(f"{path} holds videos. Name one, or go through them all: {command}")
        return _sequence(path, images, settings)
    if stat.S_ISFIFO(status.st_mode):
        return Pipe(str(path.absolute()), settings)
    if stat.S_ISCHR(status.st_mode):
        return Webcam(str(path), settings)
    if not os.access(path, os.R_OK):
        raise QosError(f"cannot open {path}: Permission denied")
    if status.st_size == 0:
        raise QosError(f"{path} is empty")
    if path.suffix.lower() in TIFF_SUFFIXES and (count := count_images(path)) > 1:
        return TiffStack(path, count, settings)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return _sequence(path, [path], settings)
    return VideoFile(path, settings)


def _sequence(path: Path, images: list[Path], settings: InputSettings) -> Source:
    if not images:
        raise QosError(f"found no images in {_without_login(path)}")
    return ImageSequence(str(path), images, settings)


def _without_login(path: Path) -> str:
    """A mistyped URL ends up as a missing file, and its secrets must not be echoed."""
    name = re.sub(r"(?<=\w\w):.*@", ":***@", str(path))
    return hide_parameters(name) if re.search(r"[?&;]\w+=|\w\w:.*=", name) else name
