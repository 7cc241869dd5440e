"""One recording, from its first frame to its last. `Recorder` drives it from a thread."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from qos.recording.disk import Forecast, require_room
from qos.recording.index import Index
from qos.recording.layout import FORMAT_VERSION, Layout
from qos.recording.motion_filter import MotionFilter
from qos.recording.png import PngFolder
from qos.recording.table import ObjectTable
from qos.recording.video import AnnotatedVideo, MaskVideo
from qos.result import Coverage, Event, Result
from qos.sink import Status
from qos.sources.base import Source, SourceCounts
from qos.sources.tally import counts_since, counts_up_to

_CHECK_SECONDS = 1.0
_MOST_LOST = 1000  # frames at the end that a failed write can cost, with room to spare


class Recording:
    """Nothing on disk changes before the first frame, so a source that fails costs no earlier recording."""

    def __init__(self, layouts: Mapping[str, Layout], source: Source, before: SourceCounts) -> None:
        """`layouts` go by the keys of `OutputSettings.names`, and in their order."""
        self._masks, self._source = layouts.get("path"), source
        self._layouts = list(layouts.values())
        self._filter = MotionFilter()
        self._stores: list[PngFolder | MaskVideo | AnnotatedVideo | ObjectTable] = []
        if masks := self._masks:
            self._stores.append(MaskVideo(masks, source) if masks.is_video else PngFolder(masks))
        if annotated := layouts.get("annotated"):
            self._stores.append(AnnotatedVideo(annotated, source, lambda: self._filter.cut_seconds))
        self._table = ObjectTable(layouts["table"]) if "table" in layouts else None
        self._stores += filter(None, [self._table])
        self._before = before
        self._forecast = Forecast(self._layouts[0].folder)
        self._index: Index | None = None
        self._run: dict[str, Any] = {}
        self._latest: tuple[Result, Status] | None = None
        self._first_time = self._next_check = 0.0
        self._changes: dict[str, Any] = {}
        self._events: list[Event] = []
        self._ongoing: Event | None = None
        self._offered = 0
        self._coverage = Counter[Coverage]()
        self._latest_coverage: deque[Coverage] = deque(maxlen=_MOST_LOST)  # the newest first

    @property
    def frames(self) -> dict[Path, int]:
        """How many can be read back from each output."""
        pairs = zip(self._layouts, self._stores, strict=True)
        counts = {layout.path: store.frames - store.held for layout, store in pairs}
        if self._masks and self._index:
            counts[self._masks.path] = self._index.frames
        return counts

    def note(self, changes: Mapping[str, Any]) -> None:
        """Note settings that hold from the next frame on."""
        if self._latest:
            self._changes |= changes

    def add(self, result: Result, status: Status) -> None:
        if self._latest is None:
            self._begin(result, status)
        self._latest = result, status
        self._offered += 1
        self._coverage[result.coverage] += 1
        self._latest_coverage.appendleft(result.coverage)
        if self._changes:
            self._run["changes"].append(
                {"frame": result.number, "time": result.time, "values": self._changes}
            )
            self._changes, self._next_check = {}, 0.0
        for chosen in self._filter.choose(result, status):
            self._write(*chosen)
        self._write_events()
        # An event that starts or ends is told at once, so that a crash leaves it.
        was, self._ongoing = self._ongoing, None if result.ongoing in result.events else result.ongoing
        is_news = (was and was.id) != (self._ongoing and self._ongoing.id)
        if is_news or time.monotonic() >= self._next_check:
            self._next_check = time.monotonic() + _CHECK_SECONDS
            self._check(result, status)

    def add_events(self, events: Iterable[Event]) -> None:
        """They are written after the next frame, or on closing."""
        self._events += events

    def close(self, ended_by: str) -> None:
        with ExitStack() as closing:  # each step is tried even if an earlier one fails
            if index := self._index:
                closing.callback(index.close)
                closing.callback(self._describe, ended_by)
                closing.callback(self._write_events)
                closing.callback(lambda: index.flush_frames(self._stores[0].held))
                closing.callback(index.release_reserve)
            for store in self._stores:
                closing.callback(store.close)

    def _begin(self, result: Result, status: Status) -> None:
        if status.settings.output.overwrite:
            for layout in self._layouts:
                layout.clear()
        # On a live source, the moment that `time` counts from, so that the two add up to the clock.
        ago = time.monotonic() - status.captured + result.time if status.live else 0
        self._first_time = result.time
        self._run = {
            "format_version": FORMAT_VERSION,
            "start": (datetime.now(UTC) - timedelta(seconds=ago)).isoformat(timespec="milliseconds"),
            "source": status.source,
            "live": status.live,
            "ended_by": None,
            "ongoing": None,
            "counts": {},
            "warmup": {},
            "changes": [],
            "settings": status.settings.model_dump(mode="json"),
        }
        if self._masks:
            self._index = Index(self._masks)
            self._index.describe_run(self._run)
        if self._table:
            self._table.begin()

    def _write(self, result: Result, status: Status) -> None:
        stored = self._stores[0].write(result, status)
        if self._index:
            self._index.add_frame(result, stored)
            self._index.flush_frames(self._stores[0].held)
        for store in self._stores[1:]:
            store.write(result, status)

    def _write_events(self) -> None:
        events, self._events = self._events, []
        if self._index:
            self._index.add_events(events)

    def _check(self, result: Result, status: Status) -> None:
        self._describe(None)
        for layout in self._layouts:
            require_room(layout.folder, status.settings.output.min_free_mb)
        if status.live:
            written = sum(part.bytes_written for part in (*self._stores, self._index) if part)
            self._forecast.update(result.time - self._first_time, written)

    def _describe(self, ended_by: str | None) -> None:
        if self._index is None or self._latest is None:
            return
        result, status = self._latest
        now = counts_up_to(status.counts, self._source.counts)
        recorded = self._index.frames if ended_by else self._stores[0].frames
        without_motion = self._filter.left_out
        counts = asdict(counts_since(self._before, now))
        # After a failed write, the recording ends before the last frames that it was offered.
        lost = self._offered - recorded - without_motion
        coverage = self._coverage - Counter(islice(self._latest_coverage, lost))
        counts["received"] -= lost
        counts |= {"recorded": recorded, "without_motion": without_motion}
        counts |= {"unexamined": coverage["unexamined"], "partly_examined": coverage["partly_examined"]}
        self._run |= {"ended_by": ended_by, "counts": counts, "warmup": asdict(result.warmup)}
        self._run["ongoing"] = self._ongoing.as_dict() if self._ongoing and not ended_by else None
        self._index.describe_run(self._run)
