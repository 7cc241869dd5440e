"""Keeping to a stretch of a file. Frames keep the numbers and times that they have in the whole."""

from collections.abc import Generator, Iterable

from qos.sources.base import Frame, Packet

_ROUNDING = 1e-6  # seconds


def is_before(time: float, moment: float) -> bool:
    return time < moment - _ROUNDING


def within(frames: Iterable[Frame], start: float, end: float | None) -> Generator[Frame, None, bool]:
    """Those from `start` up to `end`, and at last whether there were any."""
    has_begun, needed = False, list[Packet]()  # to decode the first frame, in a clip
    for frame in frames:
        if end is not None and not is_before(frame.time, end):
            break
        if frame.batch and not has_begun:
            for packet in frame.batch.packets:
                if packet.is_key and is_before(frame.time, start):
                    needed.clear()
                needed.append(packet)
        if is_before(frame.time, start):
            continue
        if frame.batch and not has_begun:
            frame = frame._replace(batch=frame.batch._replace(packets=tuple(needed), is_first=True))
        has_begun = True
        yield frame
    return has_begun
