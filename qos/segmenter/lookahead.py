"""Reading a file once for the warm-up, so that its first frame gets a real mask."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from qos.result import Result
from qos.segmenter.segmenter import Segmenter
from qos.yuv import Pixels


class TimedImage(Protocol):
    @property
    def decoded(self) -> Pixels: ...

    @property
    def time(self) -> float | None: ...


class Previewer(Protocol):
    """A segmenter, or several as one."""

    @property
    def looking_ahead(self) -> bool: ...

    def skip(self, time: float | None = None) -> bool: ...

    def preview(self, frame: Pixels, time: float | None = None) -> Result: ...


def wants_look_ahead(segmenter: Segmenter) -> bool:
    return segmenter.settings.warmup.lookahead and segmenter.looking_ahead


def look_ahead(
    segmenter: Previewer, frames: Iterable[TimedImage], on_skip: Callable[[], None] = lambda: None
) -> Iterator[Result]:
    """Preview frames for as long as the segmenter wants them. The caller then rewinds it.

    A frame that is skipped gives no result, and its pixels are never asked for.
    """
    for frame in frames if segmenter.looking_ahead else ():
        if segmenter.skip(frame.time):
            on_skip()
        else:
            yield segmenter.preview(frame.decoded, frame.time)
        if not segmenter.looking_ahead:
            return
