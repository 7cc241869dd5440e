"""A program's own frames."""

import threading
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing

import numpy as np

from qos.errors import FrameError
from qos.frontend.intake import checked
from qos.settings.input import InputSettings
from qos.sources.base import Frame, SourceCounts
from qos.sources.threaded import Frames, ThreadedSource


class FrameIterable(ThreadedSource):
    """A list or an array can be read twice, like a file. Any other iterable is read once, like a pipe."""

    def __init__(self, images: Iterable[np.ndarray], settings: InputSettings) -> None:
        if isinstance(images, np.ndarray) and (images.ndim < 3 or images.shape[2:] in ((1,), (3,), (4,))):
            raise FrameError(f"an array of shape {images.shape} is one frame, not many; put it in a list")
        count = len(images) if isinstance(images, Sequence | np.ndarray) else None
        super().__init__("frames", settings, live=bool(settings.live), stored=count is not None)
        self._images, self.declared_frames = images, count

    def frames(self, stop: threading.Event, loop: bool = False) -> Generator[Frame | None]:
        """Unless it is live, on the caller's thread and never ahead: the iterable may depend on either."""
        if self.live:
            yield from super().frames(stop, loop)
            return
        self.counts = SourceCounts()
        with closing(self._played(stop, loop)) as frames:
            for frame in frames:
                self.counts.received += 1
                yield frame._replace(received=self.counts.received)
                yield None

    def _read(self, halt: threading.Event) -> Frames:
        for number, image in enumerate(self._images, 1):
            # A copy, since cameras and decoders often fill the same array again.
            yield Frame(checked(image).copy(), number, (number - 1) / self._rate, time.monotonic())
