"""Knowing which frame is the last."""

from collections.abc import Callable, Iterator

from qos.errors import QosError
from qos.sources.base import Frame


def marking_last(
    frames: Iterator[Frame | None], must_know: Callable[[], bool]
) -> Iterator[tuple[Frame | None, bool]]:
    """Run one frame behind, so that motion still going on at the end can come with the last result.

    When the source is idle, the frame in hand goes ahead unless the caller `must_know` if it is the last.
    """
    held = None
    try:
        for frame in frames:
            if frame is None and must_know():
                yield None, False
            else:
                yield held, False
                held = frame
    except QosError:
        yield held, True
        raise
    yield held, True
