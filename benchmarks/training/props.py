"""Objects pasted into a clip: large and tiny, plain and faint, sharp and soft, with and without a shadow."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from qos.evaluation.measures import FOREGROUND, OUTSIDE, SHADOW, UNKNOWN
from training.clips import Clip, Random, pattern, smooth_noise

_VISIBLE_NOISES, _VISIBLE_LEVELS = 3.5, 6.0  # an object is only labelled where it can be seen
_BLUE_SKY = np.array([-1, 0, 0.6])  # what it does to the depth of a shadow, by channel
_LOOKS_LAST = 12  # frames; the network sees one frame at a time, so each new look is a new example


@dataclass
class _Prop:
    alpha: np.ndarray  # (H, W, 1), with room around it for the shadow
    colour: np.ndarray
    kind: str  # opaque: `colour`; faint: the blurred ground plus `colour`; glow: the ground plus `colour`
    shade: np.ndarray | None  # the light that its shadow leaves


def _silhouette(random: Random, height: int, width: int) -> np.ndarray:
    """A box, an oval or a figure with limbs, amid a canvas three times its size."""
    zoom = 4 if max(height, width) < 40 else 1
    h, w = height * zoom, width * zoom
    canvas, kind = np.zeros((3 * h, 3 * w), np.uint8), random.random()
    if kind < 0.25:
        canvas[h : 2 * h, w : 2 * w] = 255
    elif kind < 0.5 or min(height, width) < 8:
        cv2.ellipse(canvas, (3 * w // 2, 3 * h // 2), (w // 2, h // 2), 0, 0, 360, 255, -1)
    else:
        cv2.ellipse(canvas, (3 * w // 2, h + h * 4 // 10), (w * 4 // 10, h * 3 // 10), 0, 0, 360, 255, -1)
        for top in (0, 1, 1, random.random(), random.random()):
            end = int(w * random.uniform(1, 2)), int(h * (1 + top))
            cv2.line(
                canvas,
                (3 * w // 2, h + h * 4 // 10),
                end,
                255,
                max(int(min(h, w) * random.uniform(0.1, 0.35)), 1),
            )
    return cv2.resize(canvas, (3 * width, 3 * height), interpolation=cv2.INTER_AREA) / np.float32(255)


def _shade(random: Random, alpha: np.ndarray, sun: tuple[float, float, np.ndarray]) -> np.ndarray:
    lean, length, light = sun
    feet = 2 * len(alpha) / 3
    cast = cv2.warpAffine(
        alpha, np.array([[1, lean, -lean * feet], [0, length, feet * (1 - length)]]), alpha.shape[::-1]
    )
    cast[:, [0, -1]] = cast[[0, -1]] = 0
    cast = cv2.GaussianBlur(cast, (0, 0), random.choice([0.6, 1.0, 1.5, 3.5]))
    return 1 - cast[..., None] * (1 - light)


def _path(random: Random, clip: Clip) -> np.ndarray:
    """Its centre in each frame, or NaN while it is away. It moves about, and may stop for a while."""
    count, room = len(clip.frames), np.array(clip.size)
    speed = np.exp(random.uniform(np.log(0.5), np.log(9))) * np.ones(count)
    if random.random() < 0.45:
        stop = random.integers(count)
        speed[stop : stop + random.integers(20, 200)] = 0
    angle = random.uniform(0, 2 * np.pi)
    travelled = random.uniform(0, room) + np.cumsum(speed)[:, None] * (np.sin(angle) / 2, np.cos(angle))
    path = abs((travelled + room) % (2 * room) - room)
    path[: clip.lead_in and clip.lead_in + random.integers(10)] = np.nan
    return path


def _lane(random: Random, clip: Clip, side: float, count: int) -> list[np.ndarray]:
    length, speed = count * side * random.uniform(2, 5), random.uniform(0.1, 0.5) * side**0.8
    angle, middle = random.uniform(0, 2 * np.pi), np.array(clip.size) * random.uniform(0.3, 0.7, 2)
    starts = (np.arange(count) + random.uniform(-0.2, 0.2, count)) * length / count
    along = (starts[:, None] + speed * np.arange(len(clip.frames))) % length - length / 2
    return list(middle + along[..., None] * (np.sin(angle), np.cos(angle)))


def _prop(random: Random, side: float, visible: float, sun: tuple | None) -> _Prop:
    kind = random.choice(["opaque", "faint", "glow"], p=[0.7, 0.24, 0.06] if side > 12 else [0.75, 0.25, 0])
    aspect = np.exp(random.uniform(-0.7, 0.7))
    height, width = max(round(side * aspect), 2), max(round(side / aspect), 2)
    alpha = _silhouette(random, height, width)
    if kind == "glow":
        y, x = np.indices(alpha.shape, np.float32)
        alpha = np.exp(-((y / height - 1.5) ** 2 + (x / width - 1.5) ** 2) / (2 * 0.35**2))
        colour = np.full((1, 1, 3), visible * random.uniform(4, 12), np.float32)
    elif kind == "faint":
        step = visible * random.uniform(1.2, 3.5) * (1 + 5 / side) * random.choice([-1, 1])
        colour = (step + smooth_noise(random, alpha.shape, 1.2) * abs(step) * random.uniform(0, 0.3))[
            ..., None
        ]
    else:
        colour = (random.uniform(10, 245) + random.normal(0, 70, 3) * random.choice([0, 0.15, 0.4, 1]))[
            None, None
        ]
        if texture := random.choice([0, 0, 6, 15, 35]):
            colour = colour + np.tile(pattern(random, (height, width)), (3, 3, 1)) * texture
        colour = np.clip(colour, 0, 255)
    shade = _shade(random, alpha, sun) if sun and kind == "opaque" and side > 8 else None
    if kind != "glow" and random.random() < 0.6:
        alpha = cv2.GaussianBlur(alpha, (0, 0), random.uniform(0.3, 0.9 if side < 12 else 1.6))
    return _Prop(alpha[..., None], colour.astype(np.float32), kind, shade)


def _paste(prop: _Prop, centre: np.ndarray, frame: np.ndarray, labels: np.ndarray, visible: float) -> None:
    height, width = prop.alpha.shape[:2]
    top, left = np.rint(centre - (height / 2, width / 2)).astype(int)
    target = np.s_[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
    ground, known = frame[target].astype(np.float32), labels[target]
    if not ground.size:
        return
    own = np.s_[max(-top, 0) :, max(-left, 0) :]
    alpha, colour = (
        each[own][: len(ground), : ground.shape[1]] if each.size > 3 else each
        for each in (prop.alpha, prop.colour)
    )
    if prop.kind != "opaque":
        colour = colour + (
            ground if prop.kind == "glow" else cv2.blur(ground, (11, 11)).reshape(ground.shape)
        )
    shaded = ground
    if prop.shade is not None:
        shade = prop.shade[own][: len(ground), : ground.shape[1]]
        shaded = ground * shade
        known[(shade[..., 1] < 0.95) & (known == 0)] = SHADOW
    frame[target] = np.clip(shaded + (colour - shaded) * alpha + 0.5, 0, 255)
    cover, change = alpha[..., 0], abs(colour - ground).max(axis=2)
    edge = 2 * visible / change.max() if prop.kind == "glow" else 0.5
    is_seen = (cover > edge).any() and np.mean(change[cover > edge]) > visible * (
        1 + 4 / np.sqrt(alpha.size / 9)
    )
    known[(cover > 0.6 * edge) & (known != FOREGROUND) & (known != OUTSIDE)] = UNKNOWN
    known[(cover > edge) & (known != OUTSIDE)] = FOREGROUND if is_seen else UNKNOWN


def with_props(clip: Clip, random: Random, noise: float) -> Clip:
    """`noise` is the deviation that the frames will have. A clip's objects are of one size."""
    smallest, visible = random.choice([1.7, 15]), max(_VISIBLE_NOISES * noise, _VISIBLE_LEVELS)
    side = np.exp(random.uniform(np.log(smallest), np.log(0.65 * min(clip.size))))
    light = np.exp(random.uniform(np.log(0.28), np.log(0.8))) ** (1 + random.uniform(0, 0.2) * _BLUE_SKY)
    sun = (
        random.uniform(-1, 1),
        random.uniform(0.15, 0.8) * random.choice([-1, 1]),
        light.astype(np.float32),
    )
    has_sun, count = random.random() < 0.6, int(np.clip(110 / side, 1, 6))
    is_lane = side < 50 and random.random() < 0.25
    frames, labels = [frame.copy() for frame in clip.frames], [each.copy() for each in clip.labels]
    for path in (
        _lane(random, clip, side, count + 6) if is_lane else [_path(random, clip) for _ in range(count)]
    ):
        shown, phase = np.flatnonzero(~np.isnan(path[:, 0])), random.integers(_LOOKS_LAST)
        for index in shown:
            if index == shown[0] or (index % _LOOKS_LAST == phase and not is_lane):
                prop = _prop(random, side * random.uniform(0.7, 1.3), visible, sun if has_sun else None)
            _paste(prop, path[index], frames[index], labels[index], visible)
    return replace(clip, frames=frames, labels=labels)
