"""What every source offers."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qos.yuv import Pixels, image_of


@dataclass
class SourceCounts:
    received: int = 0
    dropped: int = 0  # received, but never handed on
    damaged: int = 0  # places where data could not be decoded
    outages: int = 0


@dataclass
class Deferred:
    """An image that is made only if it is asked for."""

    make: Callable[[], np.ndarray]
    nbytes: int  # about as many as it holds until then

    @cached_property
    def image(self) -> np.ndarray:
        return self.make()


class Coding(NamedTuple):
    """What a file must say about its packets."""

    codec: str
    size: tuple[int, int]  # width and height, before any rotation
    fps: float  # nominal
    pixel_aspect: Fraction
    colours: tuple[int, int, int, int]  # FFmpeg's numbers for range, matrix, primaries and transfer
    reorder_depth: int = 0
    extradata: bytes | None = None
    display_matrix: tuple[int, ...] | None = None


class Packet(NamedTuple):
    data: bytes
    stamp: float  # when it is shown, in seconds by the stream's own clock
    is_key: bool


class Batch(NamedTuple):
    """The packets that a frame completes, in decoding order. With B-frames, most frames complete none."""

    coding: Coding
    packets: tuple[Packet, ...]
    stamp: float  # the frame's own
    is_first: bool  # of a connection or a pass through a file, where that clock starts anew


class Frame(NamedTuple):
    pixels: Pixels | Deferred
    number: int  # from 1; dropped frames leave gaps
    time: float  # seconds from the start
    captured: float  # time.monotonic() when it was read, to measure lag
    gap_since: float | None = None  # after an outage: the time of the last frame before it
    received: int = 0  # these two are the source's counts when it handed the frame on
    dropped: int = 0
    batch: Batch | None = None  # for H.264 and H.265, if the source has taps
    lap: float = 0.0  # by so much `time` is ahead of the place in a looped file

    @property
    def image(self) -> np.ndarray:
        """(H, W) or (H, W, 3) BGR; uint8 or uint16; never written to again."""
        return image_of(self.decoded)

    @property
    def decoded(self) -> Pixels:
        """The decoder's planes if they are of the usual kind, or else the image."""
        return self.pixels.image if isinstance(self.pixels, Deferred) else self.pixels


Tap = Callable[[Frame], None]


class Source(ABC):
    name: str  # safe to show and store: no password
    live: bool  # hands on only the newest frame, and reconnects if it is a camera or stream
    replayable: bool  # `frames` can be called again, and then starts over
    fps: float | None = None  # nominal
    declared_frames: int | None = None  # may be wrong: for progress only
    pixel_aspect: Fraction = Fraction(1)  # a pixel's displayed width over its height; known by frame 1
    files: Sequence[Path | int] = ()  # the local files or descriptors that it reads
    counts: SourceCounts  # of the latest reading
    problem: str | None = None  # why no frames come just now, for the views
    # Each is called on the reading thread with every frame as it is read, also with one that is then dropped.
    taps: Sequence[Tap] = ()
    is_skimmed = False
    converts_ahead = True  # planes to images, on the reading thread
    sought = 0.0  # seconds into a replayable source at which the next reading begins

    @property
    def can_look_ahead(self) -> bool:
        return self.replayable and not self.live

    def skim(self) -> None:
        """Few of this reading's remaining images will be asked for, so they need not be made ahead."""
        self.is_skimmed = True

    @abstractmethod
    def frames(self, stop: threading.Event, loop: bool = False) -> Generator[Frame | None]:
        """Yield frames, decoded ahead on another thread, until the end or until `stop` is set.

        While no frame comes it yields None several times a second, so that the caller stays responsive.
        With `loop` a file starts over at its end, while numbers and times keep rising.
        Closing the generator releases the device or file.
        """
