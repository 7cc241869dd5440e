"""Stills as a video: many files, or the pages of one TIFF."""

import os
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import chain, islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from qos.errors import FrameError, QosError
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.handoff import MAX_BYTES
from qos.sources.stills import READ_FLAGS, as_frame, check_declared_size, read_image
from qos.sources.threaded import Frames, ThreadedSource

_DECODERS = min(os.cpu_count() or 1, 4)


class ImageSequence(ThreadedSource):
    """Frame n is the nth file, so an unreadable one leaves a gap in the numbers."""

    def __init__(self, name: str, paths: list[Path], settings: InputSettings) -> None:
        super().__init__(name, settings, live=bool(settings.live), stored=True)
        self._paths = paths
        self.declared_frames = len(paths)

    def _read(self, halt: threading.Event) -> Frames:
        with closing(self._decoded(halt)) as frames:
            first = list(islice(frames, 3))
            if not first and not halt.is_set():
                raise QosError(f"{self.name} holds no image that can be decoded")
            yield from self._without_strays(first, frames)

    def _decoded(self, halt: threading.Event) -> Frames:
        with ThreadPoolExecutor(_DECODERS, "stills") as pool:
            started = (pool.submit(read_image, path) for path in self._paths)
            pending = deque(islice(started, _DECODERS))
            number = 0
            while pending and not halt.is_set():
                number += 1
                try:
                    image = pending.popleft().result()
                except FrameError:
                    raise
                except QosError as error:
                    self._report_damage(f"{error}; frame {number} is skipped")
                    continue
                finally:
                    pending.extend(islice(started, 1))
                yield Frame(image, number, (number - 1) / self._rate, time.monotonic())

    def _without_strays(self, first: list[Frame], rest: Iterator[Frame]) -> Frames:
        """Convert a lone still of another size or depth, which would cost two warm-ups."""
        if not first:
            return
        usual = (
            first[1].image if len(first) == 3 and _alike(first[1].image, first[2].image) else first[0].image
        )
        for frame, following in pairwise(chain(first, rest, [None])):
            assert frame is not None
            if _alike(frame.image, usual) or (following and _alike(frame.image, following.image)):
                usual = frame.image
                yield frame
            else:
                self._warn(f"{self._paths[frame.number - 1]} is converted to its neighbours' size and depth")
                yield frame._replace(image=_converted(frame.image, usual))


class TiffStack(ThreadedSource):
    def __init__(self, path: Path, pages: int, settings: InputSettings) -> None:
        super().__init__(str(path), settings, live=bool(settings.live), stored=True)
        check_declared_size(self.name, path)
        self._path = path
        self._pages = self.declared_frames = pages

    def _read(self, halt: threading.Event) -> Frames:
        for index, image in enumerate(self._images()):
            yield Frame(as_frame(self.name, image), index + 1, index / self._rate, time.monotonic())

    def _images(self) -> Generator[np.ndarray, None, None]:
        # Each call walks the pages from the first, so it fetches as many as memory allows.
        done, batch = 0, 1
        while done < self._pages:
            images = cv2.imreadmulti(os.fsencode(self._path), done, batch, flags=READ_FLAGS)[1]  # type: ignore[call-overload]
            if not images and not done:
                raise QosError(f"{self.name} holds no image that can be decoded")
            if not images:
                self._report_damage(f"{self.name} is damaged or cut short after page {done}")
                return
            yield from images
            done, batch = done + len(images), max(MAX_BYTES // images[-1].nbytes, 1)


def count_pages(path: Path) -> int:
    return cv2.imcount(os.fsencode(path))  # type: ignore[call-overload]


def _alike(image: np.ndarray, other: np.ndarray) -> bool:
    return image.shape == other.shape and image.dtype == other.dtype


def _converted(image: np.ndarray, like: np.ndarray) -> np.ndarray:
    image = cv2.resize(image, like.shape[1::-1], interpolation=cv2.INTER_AREA)
    if image.ndim != like.ndim:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY if like.ndim == 2 else cv2.COLOR_GRAY2BGR)
    return np.rint(image * (np.iinfo(like.dtype).max / np.iinfo(image.dtype).max)).astype(like.dtype)
