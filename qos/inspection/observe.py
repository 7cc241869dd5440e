"""Running a warm-up while keeping what it saw at a few pixels."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from qos.errors import QosError, SettingsError
from qos.result import Result, WarmupReport
from qos.segmenter.lookahead import look_ahead, wants_look_ahead
from qos.segmenter.segmenter import Segmenter
from qos.settings.schema import Settings
from qos.sources.base import Frame, Source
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
    """Its pictures and its map cover the source's frame, at any size."""

    source: str
    settings: Settings
    report: WarmupReport
    size: Point  # the source's width and height
    first_frame: np.ndarray  # the first one learned
    frame_numbers: np.ndarray  # one for each value of a trace
    convergent_frames: np.ndarray
    background: np.ndarray
    pixels: list[PixelStory]


class _Notes:
    """The lumas that NoIV-1 gets at some points: on the model's grid, lined up and in the scene's light."""

    def __init__(self, image: np.ndarray, chosen: Sequence[Point]) -> None:
        height, width = image.shape[:2]
        for x, y in chosen:
            if not (0 <= x < width and 0 <= y < height):
                raise SettingsError(f"pixel {x},{y} is outside the picture: 0,0 to {width - 1},{height - 1}")
        steps = (np.arange(_GRID) + 0.5) / _GRID
        self.size = width, height
        self.points = np.array(chosen or [(x * width, y * height) for y in steps for x in steps], int)
        self.first_frame = image
        self.lumas: dict[int, np.ndarray] = {}  # by frame number

    def add(self, result: Result) -> None:
        if (picture := result.learned) is None:
            return
        if result.warmup.frames == 1:
            self.lumas, self.first_frame = {}, picture
        gray = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
        columns, rows = (self.points * gray.shape[::-1] // self.size).T
        self.lumas[result.number] = gray[rows, columns]


def observe(
    source: str | int | os.PathLike[str] | None, settings: Settings, pixels: Sequence[Point] = ()
) -> Inspection:
    """Warm up on a source as a run would. Without `pixels`, a quiet, a typical and a busy one are picked."""
    if settings.warmup.mode == "none":
        raise SettingsError("warmup.mode is none, so there is no warm-up to show; use paper or robust")
    if len(pixels) > MAX_PIXELS:
        raise SettingsError(f"a figure has room for {MAX_PIXELS} pixels, not {len(pixels)}")
    opened, segmenter = open_source(source, settings.input), Segmenter(settings)
    notes, background = _warm_up(segmenter, opened, pixels), segmenter.background()
    assert background is not None
    lumas = np.stack(list(notes.lumas.values()), axis=1)
    stories = []
    for index, why in (dict.fromkeys(range(len(pixels)), "") or _pick(lumas)).items():
        x, y = notes.points[index].tolist()
        stories.append(PixelStory(x, y, why, trace_pixel(lumas[index], settings.warmup)))
    return Inspection(
        source=opened.name,
        settings=settings,
        report=segmenter.report,
        size=notes.size,
        first_frame=notes.first_frame,
        frame_numbers=np.array(list(notes.lumas)),
        convergent_frames=segmenter.convergent_frames,
        background=background,
        pixels=stories,
    )


def _warm_up(segmenter: Segmenter, source: Source, pixels: Sequence[Point]) -> _Notes:
    if source.live:
        segmenter.prepare()  # or frames would be dropped while the kernels compile
    looks_ahead = source.can_look_ahead and wants_look_ahead(segmenter)
    warm_up = partial(look_ahead, on_skip=source.skim) if looks_ahead else _as_on_a_camera
    notes = None
    with closing(source.frames(threading.Event())) as frames:
        for result in warm_up(segmenter, filter(None, frames)):
            notes = notes or _Notes(result.mask, pixels)
            notes.add(result)
    if notes is None or not notes.lumas:
        raise QosError(f"{source.name} gave no frame to learn from")
    segmenter.rewind()
    return notes


def _as_on_a_camera(segmenter: Segmenter, frames: Iterable[Frame]) -> Iterator[Result]:
    size = None
    for frame in frames:
        size = size or frame.image.shape[:2]
        if size != frame.image.shape[:2]:
            return
        yield segmenter.process(frame.image, frame.time, frame.number)
        if segmenter.ready:
            return


def _pick(lumas: np.ndarray) -> dict[int, str]:
    """By rank of spread, short of the extremes, which are mostly saturated pixels and burnt-in clocks."""
    order = np.argsort(lumas.std(axis=1), kind="stable")
    ranks = {"quiet": 0.1, "typical": 0.55, "busy": 0.97}
    return {int(order[int(rank * len(order))]): why for why, rank in ranks.items()}
