"""Numbered pictures from a folder or a video, decoded a batch ahead."""

import re
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qos.errors import QosError
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.opening import open_source
from qos.sources.stills import list_images, read_image
from subtractors.container import usable_cores

BATCH_BYTES = 32 << 20
BATCH_FRAMES = 64


class Picture(NamedTuple):
    number: int
    path: Path
    time: float | None = None  # only a video has times
    decoded: Frame | None = None

    def read(self) -> np.ndarray:
        return read_image(self.path) if self.decoded is None else self.decoded.image


def numbered_images(folder: Path) -> dict[int, Path]:
    """A folder's images by the last number in their name, so that a gap shifts nothing."""
    images: dict[int, Path] = {}
    for path in list_images(folder):
        if digits := re.findall(r"[0-9]+", path.stem):
            other = images.setdefault(int(digits[-1]), path)
            if other != path:
                raise QosError(f"{other} and {path.name} have the same frame number; keep one")
    if not images:
        raise QosError(f"found no numbered images in {folder}")
    return dict(sorted(images.items()))


class Footage:
    """A folder of numbered images, or a video, whose frames count from 1."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._images = None if path.is_file() else numbered_images(path)

    def require(self, numbers: list[int]) -> None:
        """Fail now, not after a long run. A video's length is known only by reading it."""
        for number in numbers if self._images else ():
            if number not in (self._images or ()):
                raise self.missing(number)

    def missing(self, number: int) -> QosError:
        if not self._images:
            return QosError(f"{self.path} ends before frame {number}")
        example = next(iter(self._images.values()))
        stem = re.sub(r"[0-9]+(?=[^0-9]*$)", lambda old: f"{number:0{len(old[0])}}", example.stem)
        return QosError(f"{example.with_stem(stem)} is missing")

    @property
    def numbers(self) -> list[int]:
        return list(self._images or ())

    def picture(self, number: int) -> Picture:
        """One image of a folder."""
        return Picture(number, (self._images or {})[number])

    def pictures(self, span: range, skim: bool = False) -> Generator[Picture]:
        """With `skim`, a video's pictures are converted only when they are read, and on one thread."""
        if self._images:
            yield from (self.picture(number) for number in self._images if number in span)
            return
        source = open_source(self.path, InputSettings(live=False))
        if skim:
            source.skim()
        with closing(source.frames(threading.Event())) as frames:
            for frame in filter(None, frames):
                if frame.number >= span.stop:
                    return
                if frame.number in span:
                    yield Picture(frame.number, self.path, frame.time, frame)


def batches[Loaded](
    pictures: Iterator[Picture], load: Callable[[Picture, np.ndarray], Loaded]
) -> Generator[list[Loaded]]:
    """Decode on all cores, a bounded batch at a time, and rest while the caller works on it.

    Taking turns keeps the cores as busy as overlapping would, and keeps decoding out of the segmenter's time.
    """

    def decode(picture: Picture) -> tuple[int, Loaded]:
        image = picture.read()
        return image.nbytes, load(picture, image)

    size = 1
    with ThreadPoolExecutor(min(usable_cores(), 8)) as pool:
        while batch := list(pool.map(decode, islice(pictures, size))):
            size = min(max(BATCH_BYTES // batch[-1][0], 1), BATCH_FRAMES)
            yield [loaded for _, loaded in batch]
