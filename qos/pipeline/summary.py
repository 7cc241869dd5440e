"""What a run came to."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from qos.result import Coverage, Event, Result, WarmupReport
from qos.sink import Sink, Status
from qos.sources.base import SourceCounts

_LISTED_EVENTS = 10
_WARMUP_ENDINGS = {
    "quorum": "when enough pixels had converged",
    "max_frames": "with all the frames it may take, as is usual for a busy or noisy scene",
    "end_of_input": "with all the frames there were",
    "scene_change": "at a scene change",
    "slots_filled": "when the model was full",
}
_NOUNS = {"motion": "motion event", "scene_change": "scene change", "gap": "gap"}
_SHORTFALLS: dict[Coverage, str] = {"unexamined": "Not examined", "partly_examined": "Partly examined"}


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@dataclass
class Summary(Sink):
    source: str
    method: str
    frames: int = 0
    began: float = field(default_factory=time.monotonic)
    first_result: float = 0.0
    warmup: WarmupReport | None = None
    event_counts: Counter[str] = field(default_factory=Counter)
    first_events: list[Event] = field(default_factory=list)
    covered_frames: Counter[Coverage] = field(default_factory=Counter)
    covered_seconds: defaultdict[Coverage, float] = field(default_factory=lambda: defaultdict(float))
    _latest: tuple[Coverage, float] | None = None  # and its time
    _interval: float = 0.0

    def add(self, result: Result, status: Status) -> None:
        self.frames += 1
        self.first_result = self.first_result or time.monotonic()
        self.method, self.warmup = result.method, result.warmup
        self._add_events(result.events)
        self._add_coverage(result)

    def idle(self, status: Status, preview: Result | None) -> None:
        if preview:
            self.warmup = preview.warmup

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        self._add_events(unfinished)

    def _add_coverage(self, result: Result) -> None:
        """A frame lasts until the next. If none follows in time, it lasts as long as the one before."""
        if self._latest and not any(event.kind == "gap" for event in result.events):
            coverage, seconds = self._latest
            guess, self._interval = self._interval, max(result.time - seconds, 0.0)
            self.covered_seconds[coverage] += self._interval - guess
        self._latest = result.coverage, result.time
        self.covered_frames[result.coverage] += 1
        self.covered_seconds[result.coverage] += self._interval

    def _add_events(self, events: Iterable[Event]) -> None:
        for event in events:
            self.event_counts[event.kind] += 1
            if len(self.first_events) < _LISTED_EVENTS:
                self.first_events.append(event)

    def text(self, counts: SourceCounts, outputs: Sequence[str] = ()) -> str:
        """What was found and which `outputs` were written, and then how the run went."""
        now, frames = time.monotonic(), self.frames
        rate = (frames - 1) / max(now - self.first_result, 1e-3)
        speed = f" ({rate:.0f} fps from the first mask on)" if frames > 1 else ""
        losses = (
            f", {counts.dropped} dropped" * bool(counts.dropped)
            + f", damage in {_count(counts.damaged, 'place')}" * bool(counts.damaged)
            + f", {_count(counts.outages, 'outage')}" * bool(counts.outages)
        )
        lines = [
            f"Found {self._findings()}" + f"; wrote {', '.join(outputs)}" * bool(outputs),
            *self._event_lines(),
            *self._coverage_lines(),
            f"{self.source}: {_count(frames, 'frame')} with {self.method} in {now - self.began:.1f} s"
            f"{speed}{losses}",
            *self._warmup_lines(),
        ]
        return "\n".join(lines)

    def _warmup_lines(self) -> list[str]:
        report = self.warmup
        if report is None:
            return []
        ending = "not finished"
        if report.ended_by:
            ending = f"ended {_WARMUP_ENDINGS.get(report.ended_by, f'by {report.ended_by}')}"
        lines = [f"Warm-up ({report.mode}): {_count(report.frames, 'frame')}, {ending}"]
        if report.ended_by == "quorum":  # else these figures only say that it was not waited for
            lines.append(
                f"  convergent frame {report.convergent_frame}, {report.removed:.0%} of samples removed"
            )
        if report.looked_ahead:
            lines.append(f"  looked {_count(report.looked_ahead, 'frame')} further for the empty scene")
        if report.rejected:
            lines.append(f"  {_count(report.rejected, 'frame')} rejected: {report.rejected_because}")
        return lines

    def _coverage_lines(self) -> list[str]:
        return [
            f"{words}: {self.covered_seconds[coverage]:.2f} s ({_count(frames, 'frame')})"
            for coverage, words in _SHORTFALLS.items()
            if (frames := self.covered_frames[coverage])
        ]

    def _findings(self) -> str:
        found = [
            _count(self.event_counts[kind], noun) for kind, noun in _NOUNS.items() if self.event_counts[kind]
        ]
        if not self.event_counts["motion"]:
            is_blind = self.covered_frames["unexamined"] == self.frames
            found.insert(0, "nothing, since no frame was examined" if is_blind else "no motion")
        return ", ".join(found)

    def _event_lines(self) -> list[str]:
        lines = [f"  {kind} from {start:.2f} s to {end:.2f} s" for kind, start, end in self.first_events]
        if unlisted := self.event_counts.total() - len(self.first_events):
            lines.append(f"  and {unlisted} more")
        return lines
