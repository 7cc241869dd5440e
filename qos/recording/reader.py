"""Reading a recording back, also one that a crash cut short."""

import json
import os
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from qos.errors import QosError
from qos.extras import require
from qos.recording.layout import FORMAT_VERSION, FRAMES, RUN, Layout
from qos.result import Box, State


class RecordedMask(NamedTuple):
    mask: np.ndarray  # (H, W) uint8, 0 or 255
    number: int
    time: float  # seconds
    state: State
    boxes: list[Box]


def read_recording(path: str | os.PathLike[str]) -> Iterator[RecordedMask]:
    """Yield the masks of the folder or .mkv file that was named as output, in order, through all segments."""
    layout = Layout(Path(path))
    try:
        version = json.loads(layout.index(RUN).read_bytes())["format_version"]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise QosError(f"{path} is not a recording: {layout.index(RUN)} is missing or damaged.") from error
    if version != FORMAT_VERSION:
        raise QosError(f"{path} has format {version}, and this version of qos-bgs reads {FORMAT_VERSION}.")
    return _read(layout)


def _read(layout: Layout) -> Iterator[RecordedMask]:
    decode = _decode_video if layout.is_video else _decode_png
    for name, lines in groupby(_index_lines(layout.index(FRAMES)), lambda line: line[0]):
        file = layout.folder / name
        masks = decode(file)
        for _, number, time, state, boxes in lines:
            mask = next(masks, None)
            if mask is None:
                raise QosError(f"The mask of frame {number} cannot be read: {file} is missing or damaged.")
            yield RecordedMask(mask, number, time, state, boxes)


def _index_lines(path: Path) -> Iterator[tuple[Any, ...]]:
    try:
        with path.open("rb") as file:
            for text in file:
                if text.endswith(b"\n"):  # a power cut can leave half a last line
                    line = json.loads(text)
                    boxes = [Box(*box) for box in line["boxes"]]
                    yield Path(line["file"]).name, line["frame"], line["time"], line["state"], boxes
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise QosError(f"{path} is missing or damaged: {error}") from error


def _decode_png(path: Path) -> Iterator[np.ndarray | None]:
    if path.is_file() and path.stat().st_size:
        yield cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)


def _decode_video(path: Path) -> Iterator[np.ndarray | None]:
    av = require("av", "video")
    try:
        with av.open(str(path.absolute()), format="matroska") as container:
            for frame in container.decode(video=0):
                yield np.ascontiguousarray(frame.to_ndarray())
    except av.FFmpegError:
        yield None
