"""Labelled clips in memory: real scenes, and drawn ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from qos.evaluation.measures import OUTSIDE
from qos.evaluation.scenes import Scene, as_gray

Random = np.random.Generator
_LEAD_IN, _STRETCH = 130, 330  # frames of a long scene that one clip takes


@dataclass
class Clip:
    frames: Sequence[np.ndarray]
    labels: Sequence[np.ndarray]  # CDnet's; all OUTSIDE where a frame has none
    fps: float
    lead_in: int = 0  # first frames that are fit for a warm-up; 0 if it must look through the whole clip

    @property
    def size(self) -> tuple[int, int]:
        return self.frames[0].shape[:2]

    def mapped(
        self,
        frames: Callable[[np.ndarray], np.ndarray],
        labels: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> "Clip":
        return replace(
            self,
            frames=list(map(frames, self.frames)),
            labels=list(map(labels, self.labels)) if labels else self.labels,
        )


@lru_cache(maxsize=1)
def whole(folder: Path) -> Clip:
    scene = Scene(folder, folder)
    pictures = list(scene.footage().pictures(range(scene.scored[-1] + 1)))
    frames = [picture.read() for picture in pictures]
    frames = [cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if frame.ndim == 2 else frame for frame in frames]
    unlabelled, scored = np.full(frames[0].shape[:2], OUTSIDE, np.uint8), set(scene.scored)
    labels = [
        as_gray(scene.labels.picture(each.number).read()) if each.number in scored else unlabelled
        for each in pictures
    ]
    fps = 1 / (pictures[1].time - pictures[0].time) if pictures[1].time else 25.0
    return Clip(frames, labels, fps, lead_in=scene.scored[0] - 1 if len(frames) > 2 * _STRETCH else 0)


def excerpt(clip: Clip, random: Random) -> Clip:
    """Of a long clip, the start and some scored stretch."""
    if not clip.lead_in:
        return clip
    first = int(random.integers(clip.lead_in, max(len(clip.frames) - _STRETCH, clip.lead_in + 1)))
    chosen = [*range(_LEAD_IN), *range(first - 30, min(first + _STRETCH, len(clip.frames)))]
    labels = [clip.labels[index if index >= first else 0] for index in chosen]
    return Clip([clip.frames[index] for index in chosen], labels, clip.fps, _LEAD_IN)


def smooth_noise(random: Random, size: tuple[int, int], sigma: float) -> np.ndarray:
    """Of unit deviation."""
    coarse = max(int(sigma / 2), 1)
    noise = random.standard_normal((size[0] // coarse + 2, size[1] // coarse + 2), np.float32)
    noise = cv2.resize(
        cv2.GaussianBlur(noise, (0, 0), sigma / coarse), size[::-1], interpolation=cv2.INTER_CUBIC
    )
    return (noise - noise.mean()) / (noise.std() + 1e-6)


def pattern(random: Random, size: tuple[int, int]) -> np.ndarray:
    """Shading, patches and fine texture in random measure, about 0, as (H, W, 3)."""
    height, width = size
    saturation = random.uniform(0, 0.7)
    picture = np.dstack([smooth_noise(random, size, random.uniform(8, 50)) for _ in range(4)])
    picture = (picture[..., :1] + saturation * picture[..., 1:]) * random.uniform(0.1, 1)
    for _ in range(random.integers(0, 25)):
        y, x = random.integers(height), random.integers(width)
        patch = picture[
            y : y + random.integers(1, height // 3 + 2), x : x + random.integers(1, width // 3 + 2)
        ]
        patch += random.normal(0, 0.8) + saturation * random.normal(0, 0.5, 3)
    fine = smooth_noise(random, size, random.uniform(0.6, 3.5)) * random.uniform(0, 0.9) ** 2
    return cv2.GaussianBlur(picture + fine[..., None], (0, 0), random.uniform(0.3, 0.9))


def drawn(random: Random) -> Clip:
    size = ((120, 160), (180, 320), (240, 320))[random.integers(3)]
    picture = np.clip(
        random.uniform(60, 190) + pattern(random, size) * random.choice([0, 4, 10, 20, 35]), 5, 250
    )
    frame, lead_in = picture.astype(np.uint8), int(random.choice([12, 30, 60]))
    count = lead_in + 110
    return Clip([frame] * count, [np.zeros(size, np.uint8)] * count, 25.0, lead_in)
