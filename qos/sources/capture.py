"""OpenCV's VideoCapture with its traps closed. Used in this process for files, and by the worker."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

# FFmpeg prints a line for every damaged block. The sources report damage themselves, and briefly.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
# A read fails after this many packets of sound or telemetry in a row, which would pass for damage.
os.environ.setdefault("OPENCV_FFMPEG_READ_ATTEMPTS", "250000")
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)

_GRAY_FORMATS = (b"Y800", b"Y1\0\x10")  # 8 and 16 bits, which OpenCV can hand over unconverted
_DEEP_GRAY_FORMATS = (b"Y1\0\x0c", b"Y1\0\x0e", b"\x0c\x001Y", b"\x0e\x001Y", b"\x10\x001Y")
_TEXT_CODECS = (b"ansi", b"bint", b"xbin")  # FFmpeg "plays" text files
_RETRIES = 300
_MAX_RETRIES = 100_000


class Properties(NamedTuple):
    """What a video says about itself; None where it says nothing believable."""

    width: int
    height: int
    fps: float | None
    frames: int | None


class Decoded(NamedTuple):
    image: np.ndarray
    stamp: float  # the container's, in seconds: may be 0 throughout, or jump back
    after_failure: bool  # data before it could not be decoded


def open_video(target: str | bytes, parameters: dict[int, int] | None = None) -> cv2.VideoCapture | None:
    """Open a file or URL. Naming the backend keeps the others from printing the URL."""
    flat = [number for pair in (parameters or {}).items() for number in pair]
    capture = cv2.VideoCapture(target, cv2.CAP_FFMPEG, flat)  # type: ignore[arg-type]
    if not capture.isOpened() or _code(capture, cv2.CAP_PROP_FOURCC) in _TEXT_CODECS:
        return None
    if _code(capture, cv2.CAP_PROP_CODEC_PIXEL_FORMAT) in _GRAY_FORMATS:
        capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    return capture


def properties(capture: cv2.VideoCapture) -> Properties:
    fps, frames = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    return Properties(
        int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)),
        int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)),
        fps if 0 < fps < 90_000 else None,  # MPEG's clock rate stands in for an unknown frame rate
        int(frames) if 0 < frames < 2**31 else None,
    )


def loses_depth(capture: cv2.VideoCapture) -> bool:
    """Whether this is gray video of 12 bits or more in a layout that OpenCV can only squash to 8."""
    return _code(capture, cv2.CAP_PROP_CODEC_PIXEL_FORMAT) in _DEEP_GRAY_FORMATS


def decode(capture: cv2.VideoCapture, halted: Callable[[], bool] = bool) -> Iterator[Decoded]:
    """Every frame that can be decoded.

    A bad packet and the end of the file fail alike, so the end is a run of failures longer than the
    packets that may be left.
    """
    remaining = properties(capture).frames or 0
    failures = 0
    while failures < min(_RETRIES + max(remaining, 0), _MAX_RETRIES) and not halted():
        succeeded, image = capture.read()
        if succeeded:
            yield Decoded(image, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, failures > 0)
            remaining -= 1
        failures = 0 if succeeded else failures + 1


def _code(capture: cv2.VideoCapture, property_id: int) -> bytes:
    return (int(capture.get(property_id)) & 0xFFFFFFFF).to_bytes(4, "little")
