"""The images of one TIFF as a video, which is how microscopes save one."""

import math
import os
import struct
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import tifffile

from qos.errors import QosError
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.handoff import MAX_BYTES
from qos.sources.stills import READ_FLAGS, as_frame, check_declared_size
from qos.sources.threaded import Frames, ThreadedSource


class TiffStack(ThreadedSource):
    def __init__(self, path: Path, count: int, settings: InputSettings) -> None:
        super().__init__(str(path), settings, live=bool(settings.live), stored=True)
        check_declared_size(self.name, path)
        self._path = path
        self.files = [path]
        self._count = self.declared_frames = count

    def _read(self, halt: threading.Event) -> Frames:
        number = 0
        with tifffile.TiffFile(self._path) as tiff:
            if (channels := (tiff.imagej_metadata or {}).get("channels", 1)) > 1:
                self._warn(
                    f"{self.name} has {channels} channels, which take turns as frames: split them first"
                )
            images = self._pages() if len(tiff.pages) >= self._count else self._planes(tiff)
            for number, image in enumerate(images, 1):
                yield Frame(as_frame(self.name, image), number, (number - 1) / self._rate, time.monotonic())
        if not number:
            raise QosError(f"{self.name} holds no image that can be decoded")
        if number < self._count:
            self._report_damage(f"{self.name} is damaged or cut short after image {number} of {self._count}")

    def _pages(self) -> Iterator[np.ndarray]:
        """Through OpenCV, which has the codecs. Each call walks from the first page, so it takes many."""
        done, batch = 0, 1
        while images := cv2.imreadmulti(os.fsencode(self._path), done, batch, flags=READ_FLAGS)[1]:  # type: ignore[call-overload]
            yield from images
            done, batch = done + len(images), max(MAX_BYTES // images[-1].nbytes, 1)
            if done >= self._count:
                return

    def _planes(self, tiff: tifffile.TiffFile) -> Iterator[np.ndarray]:
        """ImageJ writes the images back to back, and for a large stack only the first one's directory."""
        page = tiff.pages.first
        if not page.is_final or page.dtype is None:
            yield from self._pages()
            return
        start, stored = page.dataoffsets[0], page.dtype.newbyteorder(tiff.byteorder)
        for index in range(min(self._count, (tiff.filehandle.size - start) // page.nbytes)):
            tiff.filehandle.seek(start + index * page.nbytes)
            image = tiff.filehandle.read_array(stored, page.size).reshape(page.shape)
            if "S" in page.axes:
                samples = np.moveaxis(image, page.axes.index("S"), -1)
                image = np.ascontiguousarray(samples[..., 2::-1] if samples.shape[2] > 2 else samples[..., 0])
            yield image


def count_images(path: Path) -> int:
    """As many as the file says it holds, which may be more than it has directories. 0 if it is no TIFF."""
    try:
        with tifffile.TiffFile(path) as tiff:
            count = max(len(tiff.pages), (tiff.imagej_metadata or {}).get("images", 1))
            if count == 1 and (series := tiff.series[0]).is_truncated:
                count = math.prod(series.shape) // tiff.pages.first.size
            return count
    except ValueError, LookupError, struct.error:
        return 0
