"""What happened, and when."""

import secrets
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Self

Kind = Literal["motion", "scene_change", "gap"]
_DIGITS = 6


class _Span(NamedTuple):
    kind: Kind
    start: float
    end: float


class Event(_Span):
    """What happened between two times, in seconds. It unpacks and compares as (kind, start, end)."""

    id: str  # unique across runs, and safe in a file name
    utc: datetime  # of its start
    peak_area: int  # of motion: the most pixels that were moving in one frame
    best_frame: int | None  # of motion: the number of the frame that shows it best

    def __new__(
        cls,
        kind: Kind,
        start: float,
        end: float,
        id: str | None = None,
        utc: datetime | None = None,
        peak_area: int = 0,
        best_frame: int | None = None,
    ) -> Self:
        """By default it began just now, and gets a new id."""
        event = super().__new__(cls, kind, start, end)
        event.utc = utc or datetime.now(UTC)
        stamp = f"{event.utc:%Y%m%dT%H%M%S}{event.utc.microsecond // 1000:03}Z"
        event.id = f"{stamp}-{secrets.token_hex(4)}" if id is None else id
        event.peak_area, event.best_frame = peak_area, best_frame
        return event

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | vars(self) | changes)

    def as_dict(self) -> dict[str, Any]:
        """Ready for JSON, as in `events.jsonl`."""
        return {
            "kind": self.kind,
            "start": round(self.start, _DIGITS),
            "end": round(self.end, _DIGITS),
            "id": self.id,
            "utc": self.utc.isoformat(timespec="milliseconds"),
            "peak_area": self.peak_area,
            "best_frame": self.best_frame,
        }
