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
from qos.segmenter.segmenter import Segmenter
from qos.segmenter.training import Training
from qos.settings.schema import Settings
from qos.sources.base import Frame, Source
from qos.sources.opening import open_source
from qos.warmup.trace import PixelTrace, trace_pixel
from subtractors.lanes.team import Team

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
    """Its pictures and its map are at processing size."""

    source: str
    settings: Settings
    report: WarmupReport
    size: Point  # the source's width and height
    first_frame: np.ndarray  # the first one learned
    frame_numbers: np.ndarray  # one for each value of a trace
    convergent_frames: np.ndarray
    background: np.ndarray
    pixels: list[PixelStory]


class _NotingTraining(Training):
    """Notes the lumas that NoIV-1 gets at some points: after scaling, rejection and gain compensation."""

    def __init__(self, settings: Settings, image: np.ndarray, chosen: Sequence[Point]) -> None:
        height, width = image.shape[:2]
        for x, y in chosen:
            if not (0 <= x < width and 0 <= y < height):
                raise SettingsError(f"pixel {x},{y} is outside the picture: 0,0 to {width - 1},{height - 1}")
        super().__init__(settings, image, Team(settings.threads))
        steps = (np.arange(_GRID) + 0.5) / _GRID
        self.size = width, height
        self.points = np.array(chosen or [(x * width, y * height) for y in steps for x in steps], int)
        self.first_frame = image
        self.lumas: dict[int, np.ndarray] = {}  # by frame number

    def note(self, frame: Frame, looking_ahead: bool) -> None:
        warmup, learned, had_ended = self.warmup, self.warmup.frames, self.warmup.ended_by
        self.feed(frame.image, looking_ahead)
        picture = self.latest
        if self.warmup is not warmup or learned == 0:
            self.lumas, self.first_frame = {}, picture.copy()
        elif had_ended or self.warmup.frames == learned:
            return
        gray = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) if picture.ndim == 3 else picture
        columns, rows = (self.points * gray.shape[::-1] // self.size).T
        self.lumas[frame.number] = gray[rows, columns]


def observe(
    source: str | int | os.PathLike[str] | None, settings: Settings, pixels: Sequence[Point] = ()
) -> Inspection:
    """Warm up on a source as a run would. Without `pixels`, a quiet, a typical and a busy one are picked."""
    if settings.warmup.mode == "none":
        raise SettingsError("warmup.mode is none, so there is no warm-up to show; use paper or robust")
    if len(pixels) > MAX_PIXELS:
        raise SettingsError(f"a figure has room for {MAX_PIXELS} pixels, not {len(pixels)}")
    opened = open_source(source, settings.input)
    training = _warm_up(opened, settings, pixels)
    detector = training.finish()
    lumas = np.stack(list(training.lumas.values()), axis=1)
    stories = []
    for index, why in (dict.fromkeys(range(len(pixels)), "") or _pick(lumas)).items():
        x, y = training.points[index].tolist()
        stories.append(PixelStory(x, y, why, trace_pixel(lumas[index], settings.warmup)))
    return Inspection(
        source=opened.name,
        settings=settings,
        report=detector.report,
        size=training.size,
        first_frame=training.first_frame,
        frame_numbers=np.array(list(training.lumas)),
        convergent_frames=detector.convergent_frames,
        background=detector.model.background(),
        pixels=stories,
    )


def _warm_up(source: Source, settings: Settings, pixels: Sequence[Point]) -> _NotingTraining:
    if source.live:
        Segmenter(settings).prepare()  # or frames would be dropped while the kernels compile
    looks_ahead = settings.warmup.lookahead and source.replayable and not source.live
    training = None
    with closing(source.frames(threading.Event())) as frames:
        for frame in filter(None, frames):
            training = training or _NotingTraining(settings, frame.image, pixels)
            if training.size == frame.image.shape[1::-1]:
                training.note(frame, looks_ahead)
            else:
                training.interrupt()
            if training.is_over(looks_ahead):
                break
    if training is None or not training.lumas:
        raise QosError(f"{source.name} gave no frame to learn from")
    return training


def _pick(lumas: np.ndarray) -> dict[int, str]:
    """By rank of spread, short of the extremes, which are mostly saturated pixels and burnt-in clocks."""
    order = np.argsort(lumas.std(axis=1), kind="stable")
    ranks = {"quiet": 0.1, "typical": 0.55, "busy": 0.97}
    return {int(order[int(rank * len(order))]): why for why, rank in ranks.items()}
