"""Running a warm-up while keeping what it saw at a few pixels."""

import os
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import cv2
import numpy as np

from qos.errors import QosError, SettingsError
from qos.result import WarmupReport
from qos.segmenter.intake import Intake
from qos.segmenter.segmenter import Segmenter
from qos.settings.schema import Settings
from qos.sources.opening import open_source
from qos.warmup.trace import PixelTrace, trace_pixel

MAX_PIXELS = 12
_GRID = 24  # candidates a side; a camera cannot be read again once the telling pixels are known

Point = tuple[int, int]


@dataclass
class PixelStory:
    x: int  # in source pixels
    y: int
    why: str  # why it was picked, if the caller did not pick it
    trace: PixelTrace


@dataclass
class Inspection:
    source: str
    settings: Settings
    report: WarmupReport
    size: Point  # the source's width and height
    first_frame: np.ndarray  # the first one learned, as the model saw it
    frame_numbers: np.ndarray  # of the frames learned, one for each value of a trace
    convergent_frames: np.ndarray
    background: np.ndarray | None
    pixels: list[PixelStory]


class _Notes:
    """The lumas of some points, in step with the warm-up as it rejects frames or starts again."""

    def __init__(self, settings: Settings, image: np.ndarray, chosen: Sequence[Point]) -> None:
        height, width = image.shape[:2]
        for x, y in chosen:
            if not (0 <= x < width and 0 <= y < height):
                raise SettingsError(f"pixel {x},{y} is outside the picture: 0,0 to {width - 1},{height - 1}")
        steps = (np.arange(_GRID) + 0.5) / _GRID
        self.size = width, height
        self.points = np.array(chosen or [(x * width, y * height) for y in steps for x in steps], int)
        self.intake = Intake(settings)
        self.first_frame = image
        self.numbers: list[int] = []
        self.lumas: list[np.ndarray] = []

    def at_points(self, picture: np.ndarray) -> np.ndarray:
        """The values of a picture of any size, as nearest-neighbour enlarging would place them."""
        columns, rows = (self.points * picture.shape[1::-1] // self.size).T
        return picture[rows, columns]

    def add(self, image: np.ndarray, number: int, learned: int) -> None:
        seen = self.intake(image)
        if learned == len(self.numbers) and learned != 1:
            return
        if learned <= 1:
            self.numbers, self.lumas, self.first_frame = [], [], seen.copy()
        if learned:
            gray = cv2.cvtColor(seen, cv2.COLOR_BGR2GRAY) if seen.ndim == 3 else seen
            self.numbers.append(number)
            self.lumas.append(self.at_points(gray))


def observe(
    source: str | int | os.PathLike[str] | None, settings: Settings, pixels: Sequence[Point] = ()
) -> Inspection:
    """Warm up on a source as a run would. Without `pixels`, a quiet, a typical and a busy one are picked."""
    if settings.warmup.mode == "none":
        raise SettingsError("warmup.mode is none, so there is no warm-up to show; use paper or robust")
    if len(pixels) > MAX_PIXELS:
        raise SettingsError(f"a figure has room for {MAX_PIXELS} pixels, not {len(pixels)}")
    opened = open_source(source, settings.input)
    segmenter = Segmenter(settings)
    segmenter.prepare()
    looks_ahead = settings.warmup.lookahead and opened.replayable and not opened.live
    notes = None
    with closing(opened.frames(threading.Event())) as frames:
        for frame in filter(None, frames):
            if notes is None or notes.size != frame.image.shape[1::-1]:
                notes = _Notes(settings, frame.image, pixels)
            (segmenter.preview if looks_ahead else segmenter.process)(frame.image, frame.time)
            notes.add(frame.image, frame.number, segmenter.report.frames)
            if not segmenter.looking_ahead if looks_ahead else segmenter.ready:
                break
    if looks_ahead:
        segmenter.rewind()
    report = segmenter.report
    if notes is None or not notes.numbers:
        raise QosError(
            f"the warm-up learned no frame of {opened.name}: {report.rejected_because or 'no frames'}"
        )

    lumas = np.stack(notes.lumas, axis=1)
    picked = dict.fromkeys(range(len(pixels)), "") or _pick(lumas)
    stories = [
        PixelStory(*notes.points[index].tolist(), why=why, trace=trace_pixel(lumas[index], settings.warmup))
        for index, why in picked.items()
    ]
    return Inspection(
        opened.name,
        settings,
        report,
        notes.size,
        notes.first_frame,
        np.array(notes.numbers),
        segmenter.convergent_frames,
        segmenter.background(),
        stories,
    )


def _pick(lumas: np.ndarray) -> dict[int, str]:
    """By rank of spread, short of the extremes, which are mostly saturated pixels and burnt-in clocks."""
    order = np.argsort(lumas.std(axis=1), kind="stable")
    ranks = {"quiet": 0.1, "typical": 0.55, "busy": 0.97}
    return {int(order[int(rank * len(order))]): why for why, rank in ranks.items()}
