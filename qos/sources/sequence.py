"""Many image files as one video."""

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
from qos.sources.stills import read_image
from qos.sources.threaded import Frames, ThreadedSource
from subtractors.container import usable_cores

_DECODERS = min(usable_cores(), 4)
_BATCH_BYTES, _BATCH_FILES = 2 << 20, 8


class ImageSequence(ThreadedSource):
    """Frame n is the nth file, so an unreadable one leaves a gap in the numbers."""

    def __init__(self, name: str, paths: list[Path], settings: InputSettings) -> None:
        super().__init__(name, settings, live=bool(settings.live), stored=True)
        self._paths = self.files = paths
        self.declared_frames = len(paths)

    def _read(self, halt: threading.Event) -> Frames:
        with closing(self._decoded(halt)) as frames:
            first = list(islice(frames, 3))
            if not first and not halt.is_set():
                raise QosError(f"{self.name} holds no image that can be decoded")
            yield from self._without_strays(first, frames)

    def _decoded(self, halt: threading.Event) -> Frames:
        skipped = min(int(self._start * self._rate), len(self._paths) - 1)
        with closing(_read_in_parallel(self._paths[skipped:])) as outcomes:
            for number, outcome in enumerate(outcomes, skipped + 1):
                if halt.is_set():
                    return
                if isinstance(outcome, FrameError):
                    raise outcome
                if isinstance(outcome, QosError):
                    self._report_damage(f"{outcome}; frame {number} is skipped")
                else:
                    yield Frame(outcome, number, (number - 1) / self._rate, time.monotonic())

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
                yield frame._replace(pixels=_converted(frame.image, usual))


def _read_in_parallel(paths: list[Path]) -> Generator[np.ndarray | QosError]:
    """Small images go to a thread in batches, because handing one over costs as much as decoding it."""
    waiting = iter(paths)
    with ThreadPoolExecutor(_DECODERS, "stills") as pool:
        pending = deque(pool.submit(_read_batch, [path]) for path in islice(waiting, _DECODERS))
        while pending:
            outcomes = pending.popleft().result()
            size = getattr(outcomes[-1], "nbytes", _BATCH_BYTES)
            if batch := list(islice(waiting, min(_BATCH_BYTES // size + 1, _BATCH_FILES))):
                pending.append(pool.submit(_read_batch, batch))
            yield from outcomes


def _read_batch(paths: list[Path]) -> list[np.ndarray | QosError]:
    outcomes: list[np.ndarray | QosError] = []
    for path in paths:
        try:
            outcomes.append(read_image(path))
        except QosError as error:
            outcomes.append(error)
    return outcomes


def _alike(image: np.ndarray, other: np.ndarray) -> bool:
    return image.shape == other.shape and image.dtype == other.dtype


def _converted(image: np.ndarray, like: np.ndarray) -> np.ndarray:
    image = cv2.resize(image, like.shape[1::-1], interpolation=cv2.INTER_AREA)
    if image.ndim != like.ndim:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY if like.ndim == 2 else cv2.COLOR_GRAY2BGR)
    return np.rint(image * 257.0 ** (like.itemsize - image.itemsize)).astype(like.dtype)
