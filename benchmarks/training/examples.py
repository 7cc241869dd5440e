"""Running the product over a clip, and keeping windows of what its network was told."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from unittest.mock import patch

import cv2
import numpy as np

import qos
from qos.evaluation.measures import FOREGROUND, SHADOW, Counts, Truth
from qos.frontend.prepared import PreparedFrame
from qos.segmenter.detector import Detector
from subtractors.lanes.planes import inner
from subtractors.lanes.vector import LANES
from subtractors.steady.attention import TILE
from subtractors.steady.model import Model
from subtractors.steady.network import Weights
from training.clips import Clip, Random

WINDOW = (96, 128)
GROUND, OBJECT, SHADED, IGNORED = range(4)  # what a pixel is known to be
_FRAMES = 24  # of a clip, that its windows are drawn from
_FEWEST_POSITIVES = 30  # pixels a frame; so that a nearly empty clip does not outweigh the rest


class Example(NamedTuple):
    cues: np.ndarray  # [y, cue, x]
    active: np.ndarray  # for each cell
    target: np.ndarray
    weight: float  # such that the weighted errors of a clip's windows average about 1 − F


def play(
    clip: Clip, weights: Weights | None = None, as_file: bool = True, **keys: Any
) -> Iterator[qos.Result]:
    with patch.object(Model, "weights", weights):
        segmenter = qos.Segmenter(threads=1, **keys)
        for index, frame in enumerate(clip.frames if as_file else ()):
            if not segmenter.looking_ahead:
                break
            segmenter.preview(frame, index / clip.fps)
        segmenter.rewind()
        for index, frame in enumerate(clip.frames):
            yield segmenter.process(frame, index / clip.fps)


def f_measure(
    clip: Clip, weights: Weights | None = None, first: int = 1, as_file: bool = True, **keys: Any
) -> float:
    counts = Counts()
    for result, labels in zip(play(clip, weights, as_file, **keys), clip.labels, strict=True):
        if result.number >= first and labels.min() <= SHADOW:
            counts.add(result.mask, Truth(labels))
    return counts.measures()["f_measure"] or 0.0


def _frame_example(detector: Detector, prepared: PreparedFrame, labels: np.ndarray) -> tuple[np.ndarray, ...]:
    model: Any = detector.model
    size, nearest = (model.width, model.height), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
    labels = cv2.warpAffine(
        labels, prepared.geometry.matrix(prepared.motion), size, flags=nearest, borderValue=SHADOW + 1
    )
    active = model.active[:, 1:-1].repeat(TILE, 0).repeat(LANES, 1)[: model.height, : model.width]
    target = np.select(
        [labels == FOREGROUND, labels == SHADOW, labels < SHADOW], [OBJECT, SHADED, GROUND], IGNORED
    ).astype(np.uint8)
    cues = inner(model.cues, model.width).swapaxes(1, 2) * active[..., None].view(np.int8)
    return cues, active, target, detector.mask != 0


def examples(clip: Clip, weights: Weights, random: Random, count: int, is_untrained: bool) -> list[Example]:
    """Windows are drawn by how much there is to get wrong in them, and weighted to make up for that."""
    labelled = [
        index for index, labels in enumerate(clip.labels) if index >= clip.lead_in and labels.min() <= SHADOW
    ]
    chosen, frames, index = set(random.permutation(labelled)[:_FRAMES].tolist()), [], 0
    detect = Detector.detect

    def noting(detector: Detector, prepared: PreparedFrame, *arguments: Any, **options: Any) -> Any:
        detection = detect(detector, prepared, *arguments, **options)
        if index in chosen and prepared.examined:
            frames.append(_frame_example(detector, prepared, clip.labels[index]))
        return detection

    keys = {"steady.median": 0 if is_untrained else 1, "warmup.lookahead_frames": 0 if clip.lead_in else 300}
    keys["warmup.max_frames"] = max(clip.lead_in, 10) if clip.lead_in else 250
    with patch.object(Detector, "detect", noting), patch.object(Model, "keeps_cues", True):
        for result in play(clip, weights, as_file=not clip.lead_in, **keys):
            index = result.number
    windows = [window for frame in frames for window in _windows(frame, random)]
    interest = np.array([_interest(*window[1:]) for window in windows])
    if not interest.sum():
        return []
    positives = sum(np.count_nonzero(target == OBJECT) for _, _, target, _ in frames)
    false = sum(np.count_nonzero(mask & np.isin(target, (GROUND, SHADED))) for _, _, target, mask in frames)
    scale = 2 * max(positives, _FEWEST_POSITIVES * len(frames)) + false
    odds = interest / interest.sum()
    return [
        Example(*_padded(*windows[drawn][:3]), 1 / (odds[drawn] * scale))
        for drawn in random.choice(len(windows), count, p=odds)
    ]


def _windows(planes: tuple[np.ndarray, ...], random: Random) -> Iterator[tuple[np.ndarray, ...]]:
    (height, width), (rows, columns) = planes[1].shape, WINDOW
    for top in range(-TILE * random.integers(rows // TILE), height, rows):
        for left in range(-TILE * random.integers(columns // TILE), width, columns):
            yield tuple(plane[max(top, 0) : top + rows, max(left, 0) : left + columns] for plane in planes)


def _interest(active: np.ndarray, target: np.ndarray, mask: np.ndarray) -> float:
    counts, is_object = (active != 0) & (target != IGNORED), target == OBJECT
    wrong, objects = np.count_nonzero(counts & (mask != is_object)), np.count_nonzero(counts & is_object)
    return float(wrong + 0.3 * objects + 0.02 * np.count_nonzero(counts)) ** 0.8


def _padded(cues: np.ndarray, active: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, ...]:
    rest = [(0, whole - part) for whole, part in zip(WINDOW, active.shape, strict=True)]
    target = np.pad(np.where(active, target, IGNORED), rest, constant_values=IGNORED)
    cues = np.pad(cues, [*rest, (0, 0)]).swapaxes(1, 2).copy()
    return cues, np.pad(active, rest)[::TILE, ::TILE].copy(), target
