"""What a decoder tells its source, whether it runs in this process or in the worker."""

from collections.abc import Generator
from fractions import Fraction
from typing import NamedTuple

from qos.errors import QosError
from qos.sources.base import Batch, Deferred
from qos.yuv import Pixels


class Properties(NamedTuple):
    """Comes before the first picture, and again when more is known. None where the input does not say."""

    width: int
    height: int
    fps: float | None
    frames: int | None = None
    pixel_aspect: Fraction = Fraction(1)
    format: str = ""  # FFmpeg's name for the container, or a webcam's FourCC


class Picture(NamedTuple):
    image: Pixels | Deferred
    time: float  # seconds from the start, always rising
    captured: float  # time.monotonic()
    batch: Batch | None = None


class Damage(NamedTuple):
    """One place where data is lost or corrupt."""

    at_end: bool = False  # found only once the input had ended


class Sought(NamedTuple):
    """The next picture is not the first: by its time, so many frames lie before it."""

    frames: int


class Pause(NamedTuple):
    """The next report may take this much longer than usual."""

    seconds: float


# None gives the reader a chance to stop during a long stretch without pictures.
Report = Properties | Picture | Damage | Sought | Pause | None
Reports = Generator[Report]


class ReadError(QosError):
    """The input cannot be opened, or read any further. The message is the cause alone, without a name."""


class LoginError(ReadError):
    """The server refused the user name or password."""
