"""A source's counts for a stretch of a run: up to a frame, or since a recording began."""

from dataclasses import astuple, replace

from qos.sources.base import Frame, SourceCounts


def counts_up_to(frame: Frame | SourceCounts | None, now: SourceCounts) -> SourceCounts:
    """The source's counts, without the frames that it has read beyond this one, or these counts."""
    return replace(now, received=frame.received if frame else 0, dropped=frame.dropped if frame else 0)


def counts_since(before: SourceCounts, now: SourceCounts) -> SourceCounts:
    return SourceCounts(*(new - old for old, new in zip(astuple(before), astuple(now), strict=True)))
