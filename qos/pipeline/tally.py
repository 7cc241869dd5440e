"""Counting the frames of a stretch of a run: all of it, or one recording."""

from dataclasses import replace

from qos.result import Result
from qos.sources.base import SourceCounts


class Tally:
    """A stretch ends with its last result. What the source had read beyond that is not part of it."""

    def __init__(self, live: bool, after: int = 0, before: SourceCounts | None = None) -> None:
        """The stretch follows frame `after`, when the source's counts stood at `before`."""
        self._live = live
        self._after = self._last = after
        self._before = replace(before) if before else SourceCounts()
        self.frames = 0

    def count(self, result: Result) -> None:
        self.frames += 1
        self._last = result.number

    def counts(self, now: SourceCounts) -> SourceCounts:
        # A live source numbers every frame it receives. A file's numbers skip only what is damaged.
        received = self._last - self._after if self._live else self.frames
        return SourceCounts(
            received=received,
            dropped=received - self.frames,
            damaged=now.damaged - self._before.damaged,
            outages=now.outages - self._before.outages,
        )
