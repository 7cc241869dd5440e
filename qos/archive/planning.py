"""A first look at a file: its length, its date, and the key frames at which it is split."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from qos.archive.tasks import Plan
from qos.pyav import av
from qos.rates import ASSUMED_FPS
from qos.sources.decoder import opened
from qos.sources.reports import ReadError
from qos.sources.seeking import can_seek, key_frame_at

PIECE_SECONDS = 60.0  # whatever the number of workers, so that the report does not depend on that
_FEWEST_FRAMES = 600  # in a piece, to be worth its own look-ahead
_OVERLAP_SECONDS, _OVERLAP_FRAMES = 3.0, 8  # whichever is longer
_MOST_PIECES = 10_000  # a damaged header can declare any length
_UNSET_CLOCKS = (1904, 1970)  # the years from which formats count


def plan(path: Path) -> Plan:
    """A file that cannot be opened gets one piece, whose examination tells why."""
    with suppress(av.FFmpegError, ReadError), opened(str(path)) as (container, track, _):
        seconds = max((container.duration or 0) / av.time_base, 0.0)
        tags = {key.lower(): value for key, value in (track.metadata | container.metadata).items()}
        interval = 1 / float(track.average_rate or ASSUMED_FPS)
        length = max(PIECE_SECONDS, _FEWEST_FRAMES * interval)
        cuts = _cuts(container, track, seconds, length) if can_seek(container, track) else ()
        overlap = max(_OVERLAP_SECONDS, _OVERLAP_FRAMES * interval)
        return Plan(seconds, _clock(tags.get("creation_time", "")), cuts, overlap)
    return Plan()


def _cuts(
    container: av.container.InputContainer, track: av.VideoStream, seconds: float, length: float
) -> tuple[float, ...]:
    count, cuts = min(round(seconds / length), _MOST_PIECES), [0.0]
    for index in range(1, count):
        if (cut := key_frame_at(container, track, seconds * index / count)) is None:
            break
        if cut > cuts[-1] + length / 2:
            cuts.append(cut)
    return tuple(cuts[1:])


def _clock(tag: str) -> str | None:
    """Without a zone, since cameras write their local time as if it were UTC."""
    with suppress(ValueError):
        if (clock := datetime.fromisoformat(tag).replace(tzinfo=None)).year not in _UNSET_CLOCKS:
            return clock.isoformat()
    return None
