"""What a scan says about a file: its pieces, joined."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from qos.archive.journal import Record
from qos.archive.tasks import Motion
from qos.result import NEARLY_ALL
from qos.sources.span import is_before

UNFINISHED = "the scan has not finished it"


class ScannedEvent(NamedTuple):
    """A motion event in a scanned file."""

    start: float  # seconds
    end: float
    clock: datetime | None  # at its start, if the file has one
    peak_area: int  # the most pixels that were moving in one frame
    strength: float  # the percentage of the view that moves, times seconds
    thumbnail: str  # these are paths from the scan's folder
    clips: tuple[str, ...]  # one for each piece that it is in


class ScannedFile(NamedTuple):
    """A row of a scan's `files.csv`, with the file's events."""

    file: str  # as it was named, or found
    seconds: float
    examined: float  # the share of those
    recorded: datetime | None  # the clock at its start, as the file states it
    events: tuple[ScannedEvent, ...]  # also of a damaged file, as far as it could be read
    error: str | None

    @property
    def status(self) -> Literal["ok", "error"]:
        return "error" if self.error else "ok"

    @property
    def finding(self) -> Literal["motion", "empty", "unknown"]:
        """Only a file that was fully examined can be empty."""
        if self.events:
            return "motion"
        return "unknown" if self.error or self.examined < NEARLY_ALL else "empty"

    @property
    def motion_seconds(self) -> float:
        return sum(event.end - event.start for event in self.events)


def scanned(file: str, record: Record, folder: str, quiet_seconds: float) -> ScannedFile:
    """`folder` has its thumbnails and clips."""
    if (plan := record.plan) is None:
        return ScannedFile(file, 0.0, 0.0, None, (), UNFINISHED)
    pieces = [findings for _, findings in sorted(record.findings.items())]
    causes = [trouble.cause for trouble in (plan.trouble, *(each.trouble for each in pieces)) if trouble]
    error = causes[0] if causes else UNFINISHED if len(pieces) < len(plan.pieces) else None
    seconds = max([plan.seconds if error else 0.0, *(each.reached for each in pieces)])
    examined = min(sum(each.examined_seconds for each in pieces) / seconds, 1.0) if seconds else 0.0
    recorded = datetime.fromisoformat(plan.recorded) if plan.recorded else None
    events = tuple(
        ScannedEvent(
            start,
            end,
            recorded and recorded + min(timedelta(seconds=start), datetime.max - recorded),
            peak_area,
            strength,
            f"{folder}/{thumbnail}",
            tuple(f"{folder}/{clip}" for clip in clips),
        )
        for start, end, peak_area, strength, thumbnail, clips in _joined(
            [motion for each in pieces for motion in each.motions], quiet_seconds
        )
    )
    return ScannedFile(file, seconds, examined, recorded, events, error)


def _joined(motions: list[Motion], quiet_seconds: float) -> list[Motion]:
    joined: list[Motion] = []
    for motion in sorted(motions):
        if joined and not is_before((last := joined[-1]).end + quiet_seconds, motion.start):
            best = max(last, motion, key=lambda each: each.peak_area)
            joined[-1] = best._replace(
                start=last.start,
                end=max(last.end, motion.end),
                strength=last.strength + motion.strength,
                clips=last.clips + motion.clips,
            )
        else:
            joined.append(motion)
    return joined
