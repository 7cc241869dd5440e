"""The pages of one TIFF as a video, which is how microscopes save one."""

import os
import threading
import time
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from qos.errors import QosError
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.handoff import MAX_BYTES
from qos.sources.stills import READ_FLAGS, as_frame, check_declared_size
from qos.sources.threaded import Frames, ThreadedSource


class TiffStack(ThreadedSource):
    def __init__(self, path: Path, pages: int, settings: InputSettings) -> None:
        super().__init__(str(path), settings, live=bool(settings.live), stored=True)
        check_declared_size(self.name, path)
        self._path = path
        self.files = [path]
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
    return cv2.imcount(os.fsencode(path))  # type: ignore[arg-type]
