"""Labelled clips in memory: real scenes, and drawn ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from qos.evaluation.measures import FOREGROUND, OUTSIDE
from qos.evaluation.scenes import Scene, as_gray

Random = np.random.Generator
_LEAD_IN, _STRETCH, _RUN_UP = 90, 150, 30  # frames of a long scene that one clip takes
_LONG = 660  # frames; such a scene starts with a stretch that is fit for a warm-up
_STILL_FRAMES = 50  # after the lead-in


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
    ) -> Clip:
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
    return Clip(frames, labels, fps, lead_in=scene.scored[0] - 1 if len(frames) > _LONG else 0)


def excerpt(clip: Clip, random: Random) -> Clip:
    """Of a long clip, the start and some scored stretch; of another, as many frames in a row."""
    if not clip.lead_in:
        first = int(random.integers(max(len(clip.frames) - _LEAD_IN - _STRETCH, 0) + 1))
        chosen = slice(first, first + _LEAD_IN + _STRETCH)
        return Clip(clip.frames[chosen], clip.labels[chosen], clip.fps)
    busy = [index for index in range(0, len(clip.labels), 10) if (clip.labels[index] == FOREGROUND).any()]
    first = max(int(random.choice(busy) - random.integers(_STRETCH)), clip.lead_in)
    numbers = [*range(_LEAD_IN), *range(first - _RUN_UP, min(first + _STRETCH, len(clip.frames)))]
    labels = [clip.labels[index if index >= first else 0] for index in numbers]
    return Clip([clip.frames[index] for index in numbers], labels, clip.fps, _LEAD_IN)


def patch(picture: np.ndarray, random: Random, size: tuple[int, int]) -> np.ndarray:
    """Some part of a picture, at this size."""
    zoom = max(np.exp(random.uniform(-0.6, 0.7)), size[0] / picture.shape[0], size[1] / picture.shape[1])
    height, width = (max(int(side / zoom), 1) for side in size)
    top, left = random.integers(picture.shape[0] - height + 1), random.integers(picture.shape[1] - width + 1)
    how = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    return cv2.resize(picture[top : top + height, left : left + width], size[::-1], interpolation=how)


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


def still(random: Random, clip: Clip | None) -> Clip:
    """A scene in which nothing happens: a part of one frame of the clip, or a drawing."""
    size = ((96, 128), (120, 160), (160, 224), (192, 256))[random.integers(4)]
    if clip:
        frame = patch(clip.frames[random.integers(len(clip.frames))], random, size)
    else:
        picture = random.uniform(50, 200) + pattern(random, size) * random.choice([0, 4, 10, 20, 35])
        frame = np.clip(picture, 5, 250).astype(np.uint8)
    lead_in = int(random.choice([0, 0, 12, 30, 50]))
    count = lead_in + _STILL_FRAMES
    return Clip([frame] * count, [np.zeros(size, np.uint8)] * count, 25.0, lead_in)
