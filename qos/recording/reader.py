"""Reading a recording back, also one that a crash cut short."""

import json
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from qos.errors import QosError
from qos.pyav import av
from qos.recording.layout import EVENTS, FORMAT_VERSION, FRAMES, RUN, Layout
from qos.recording.matroska import intact_length
from qos.recording.video import checksum
from qos.result import Box, Event, State


class RecordedMask(NamedTuple):
    """A frame of a recording. The fields are those of its `Result`."""

    mask: np.ndarray  # (H, W) uint8, 0 or 255
    number: int
    time: float  # seconds
    state: State
    boxes: list[Box]
    examined: float  # the share of the watched pixels for which the mask means something


class _Line(NamedTuple):
    file: str
    number: int
    time: float
    state: State
    boxes: list[Box]
    examined: float
    checksum: int | None


def read_recording(path: str | os.PathLike[str]) -> Iterator[RecordedMask]:
    """Yield the masks of the folder or .mkv file that was named as output, in order, through all segments."""
    return _read(_opened(path))


def read_events(path: str | os.PathLike[str]) -> list[Event]:
    """The events of the folder or .mkv file that was named as output, in the order in which they ended.

    The last may be one that is under way or that a crash cut short. Those of format 1 have an empty `id`.
    """
    layout, ongoing, began = _opened(path), None, datetime.fromtimestamp(0, UTC)
    # First, since a running program moves an event from here to the list.
    with suppress(OSError, ValueError, KeyError, TypeError):
        run = json.loads(layout.index(RUN).read_bytes())
        began = datetime.fromisoformat(run["start"])
        ongoing = _event(run["ongoing"], began)
    events = list(_lines(layout.index(EVENTS), partial(_event, began=began)))
    if ongoing and all(event.id != ongoing.id for event in events):
        events.append(ongoing)
    return events


def _event(line: dict[str, Any], began: datetime) -> Event:
    kind, start, end = line["kind"], line["start"], line["end"]
    utc = datetime.fromisoformat(line["utc"]) if "utc" in line else began + timedelta(seconds=start)
    return Event(kind, start, end, line.get("id", ""), utc, line.get("peak_area", 0), line.get("best_frame"))


def _opened(path: str | os.PathLike[str]) -> Layout:
    layout = Layout(Path(path))
    # The masks need nothing from run.json, which a power cut can leave empty.
    version = FORMAT_VERSION
    with suppress(OSError, ValueError, KeyError, TypeError):
        version = int(json.loads(layout.index(RUN).read_bytes())["format_version"])
    if version > FORMAT_VERSION:
        raise QosError(
            f"{path} has format {version}, and this qos-bgs reads up to {FORMAT_VERSION}; upgrade."
        )
    if not layout.index(FRAMES).is_file():
        raise QosError(f"{path} is not a recording: {layout.index(FRAMES)} is missing.")
    return layout


def _read(layout: Layout) -> Iterator[RecordedMask]:
    decode = _decode_video if layout.is_video else _decode_png
    for name, lines in groupby(_lines(layout.index(FRAMES), _frame_line), lambda line: line.file):
        file = layout.locate(name)
        with closing(decode(file, lines)) as masks:
            for line, mask in masks:
                if mask is None:
                    raise QosError(
                        f"The mask of frame {line.number} cannot be read: {file} is missing or damaged."
                    )
                yield RecordedMask(mask, line.number, line.time, line.state, line.boxes, line.examined)


def _frame_line(line: dict[str, Any]) -> _Line:
    return _Line(
        str(line["file"]),
        line["frame"],
        line["time"],
        line["state"],
        [Box(*box) for box in line["boxes"]],
        line.get("examined", float(line["state"] == "ready")),  # format 1 has none
        line.get("crc32"),
    )


def _lines[Parsed](path: Path, parse: Callable[[dict[str, Any]], Parsed]) -> Iterator[Parsed]:
    try:
        with path.open("rb") as file:
            for text in file:
                if text.endswith(b"\n"):  # a power cut can leave half a last line
                    yield parse(json.loads(text))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise QosError(f"{path} is missing or damaged: {error}") from error


def _decode_png(path: Path, lines: Iterator[_Line]) -> Generator[tuple[_Line, np.ndarray | None]]:
    for line in lines:
        is_there = path.is_file() and path.stat().st_size
        yield line, cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE) if is_there else None


def _decode_video(path: Path, lines: Iterator[_Line]) -> Generator[tuple[_Line, np.ndarray | None]]:
    intact = cache(partial(intact_length, path))
    with closing(_video_frames(path)) as frames:
        for line in lines:
            mask, position = next(frames, (None, 0))
            # The index of format 1 has no checksums, so there the container's must do.
            is_right = mask is not None and (
                position < intact() if line.checksum is None else checksum(mask) == line.checksum
            )
            yield line, mask if is_right else None


def _video_frames(path: Path) -> Generator[tuple[np.ndarray, int]]:
    """Each picture and its position in the file, as far as that can be decoded."""
    with (
        suppress(av.FFmpegError),
        av.open(str(path.absolute()), format="matroska") as container,
    ):
        for packet in container.demux(video=0) if container.streams.video else ():
            for frame in packet.decode():
                if frame.format.name != "gray":
                    return
                yield np.ascontiguousarray(frame.to_ndarray()), packet.pos or 0
