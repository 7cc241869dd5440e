"""Objects pasted into a clip: large and tiny, plain and faint, sharp and soft, with and without a shadow."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from qos.evaluation.measures import FOREGROUND, OUTSIDE, SHADOW, UNKNOWN
from training.clips import Clip, Random, patch, pattern, smooth_noise

_VISIBLE_NOISES, _VISIBLE_LEVELS = 3.5, 6.0  # an object is only labelled where it can be seen
_BLUE_SKY = np.array([-1, 0, 0.6])  # what it does to the depth of a shadow, by channel
_LOOKS_LAST = 12  # frames; while it moves, each new look is a new example
_LEAST_WAY = 2.5  # in its own sizes; what is in view from the start must show what lies behind it
_ROOM = 6  # pixels around a silhouette, for its blur


class _Sun(NamedTuple):
    lean: float  # a shadow's tip, in heights of its caster: sideways
    length: float  # and upwards
    light: np.ndarray  # what it leaves of each channel
    softness: float


class _Prop(NamedTuple):
    alpha: np.ndarray  # (H, W, 1)
    colour: np.ndarray
    kind: str  # opaque: `colour`; faint: the blurred ground plus `colour`; glow: the ground plus `colour`
    shade: np.ndarray | None = None  # the light that its shadow leaves
    shade_offset: np.ndarray = np.zeros(2)  # between their centres


def _silhouette(random: Random, height: int, width: int) -> np.ndarray:
    """A box, an oval, a vehicle or a figure with limbs."""
    zoom = 4 if max(height, width) < 40 else 1
    h, w = height * zoom, width * zoom
    canvas, kind = np.zeros((h, w), np.uint8), random.random()
    if kind < 0.15:
        canvas[:] = 255
    elif kind < 0.3 or min(height, width) < 6:
        cv2.ellipse(canvas, (w // 2, h // 2), (w // 2, h // 2), 0, 0, 360, 255, -1)
    elif kind < 0.5:
        roof, back, front = random.uniform((0.3, 0.05, 0.7), (0.55, 0.3, 0.95))
        corners = [(0, 0.9), (0, roof), (back, 0), (front, 0), (1, roof), (1, 0.9)]
        cv2.fillPoly(canvas, [(np.array(corners) * (w, h)).astype(np.int32)], 255)
        for x in (w // 5, 4 * w // 5):
            cv2.circle(canvas, (x, h - min(h, w) // 7), min(h, w) // 7, 255, -1)
    else:
        trunk = w // 2, h * 4 // 10
        cv2.ellipse(canvas, trunk, (w * 4 // 10, h // 4), random.normal(0, 12), 0, 360, 255, -1)
        for top in (0.1, 1, 1, random.random(), random.random()):
            end = int(w * random.uniform(0.15, 0.85)), int(h * top)
            cv2.line(canvas, trunk, end, 255, max(int(min(h, w) * random.uniform(0.08, 0.35)), 1))
    return np.pad(cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255), _ROOM)


def _paint(random: Random) -> np.ndarray:
    """Clothes, fur and cars are mostly dull, and often dark."""
    level = random.uniform(8, 80) if random.random() < 0.4 else random.uniform(30, 245)
    return level * np.exp(random.normal(0, 0.5, 3) * random.choice([0, 0.15, 0.4, 1]))


def _surface(random: Random, size: tuple[int, int], photo: np.ndarray) -> np.ndarray:
    """One paint, a part of a photograph, or patches of paint with folds and shading."""
    kind, colour = random.random(), np.zeros((*size, 3)) + _paint(random)
    if kind < 0.15:
        return colour
    if kind < 0.35:
        return patch(photo, random, size) * random.uniform(0.3, 1.2)
    down = np.linspace(-2, 2, size[0])[:, None]
    for _ in range(random.integers(0, 4)):
        field = smooth_noise(random, size, max(min(size) / 6, 1)) + down * random.normal(0, 2)
        colour[field > random.uniform(0, 2.5)] = _paint(random)
    colour *= np.exp(smooth_noise(random, size, max(min(size) / 8, 1)) * random.uniform(0.02, 0.25))[
        ..., None
    ]
    return colour + pattern(random, size) * random.choice([1, 3, 8, 20])


def _with_shadow(prop: _Prop, sun: _Sun, depth: float) -> _Prop:
    """The silhouette, laid on the ground from its feet. `depth` thickens it, as a body has sides."""
    (height, width), blur = prop.alpha.shape[:2], _ROOM + 2 * sun.softness
    feet = np.array([width / 2, height - _ROOM])
    cast = np.array([[1, -sun.lean], [depth * np.sign(sun.lean * sun.length), sun.length]])
    corners = (np.array([(0, 0), (width, 0), (0, height), (width, height)]) - feet) @ cast.T
    first, last = corners.min(axis=0) - blur, corners.max(axis=0) + blur
    size = tuple((last - first).astype(int))
    cover = cv2.warpAffine(prop.alpha, np.column_stack([cast, -cast @ feet - first]), size)
    shade = 1 - cv2.GaussianBlur(cover, (0, 0), sun.softness)[..., None] * (1 - sun.light)
    return prop._replace(
        shade=shade, shade_offset=(feet + (first + last) / 2 - (width / 2, height / 2))[::-1]
    )


def _path(random: Random, clip: Clip, side: float) -> np.ndarray:
    """Its centre in each frame, or NaN while it is away. It moves about, and may stop for a while."""
    count, room = len(clip.frames), np.array(clip.size)
    slowest = 0.3 if clip.lead_in else max(_LEAST_WAY * side / count, 0.3)
    speed = np.exp(random.uniform(np.log(slowest), np.log(10 + slowest))) * np.ones(count)
    if random.random() < 0.5 and clip.lead_in:
        stop = random.integers(max(clip.lead_in - 20, 0), count)
        speed[stop : stop + random.integers(30, 200)] = 0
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


def _prop(random: Random, side: float, visible: float, sun: _Sun | None, photo: np.ndarray) -> _Prop:
    kind = random.choice(["opaque", "faint", "glow"], p=[0.78, 0.18, 0.04] if side > 12 else [0.7, 0.3, 0])
    aspect = np.exp(random.uniform(-0.6, 0.7))
    height, width = max(round(side * aspect), 2), max(round(side / aspect), 2)
    if kind == "glow":
        y, x = np.indices((3 * height, 3 * width, 1), np.float32)[:2]
        alpha = np.exp(-((y / height - 1.5) ** 2 + (x / width - 1.5) ** 2) / (2 * 0.35**2))
        return _Prop(alpha, np.full_like(alpha, visible * random.uniform(4, 12)), kind)
    alpha = _silhouette(random, height, width)
    if kind == "faint":
        step = visible * random.uniform(1.2, 3.5) * (1 + 5 / side) * random.choice([-1, 1])
        colour = step * (1 + smooth_noise(random, alpha.shape, 1.2)[..., None] * random.uniform(0, 0.6))
    else:
        colour = np.clip(_surface(random, alpha.shape, photo), 0, 255)
    blur = random.uniform(0.2, 0.9 if side < 12 else 1.4)
    alpha, colour = (np.atleast_3d(cv2.GaussianBlur(each, (0, 0), blur)) for each in (alpha, colour))
    prop = _Prop(alpha, colour.astype(np.float32), kind)
    return _with_shadow(prop, sun, random.uniform(0, 0.4)) if sun and kind == "opaque" and side > 8 else prop


def _placed(sprite: np.ndarray, centre: np.ndarray, size: tuple[int, ...]) -> tuple[tuple, tuple]:
    """Where the sprite lies in a frame, and which part of it that is."""
    corner = np.rint(centre - np.array(sprite.shape[:2]) / 2).astype(int)
    first = np.clip(corner, 0, size)
    last = np.clip(corner + sprite.shape[:2], first, size)
    in_frame = tuple(map(slice, first, last, strict=True))
    return in_frame, tuple(map(slice, first - corner, last - corner, strict=True))


def _cast(prop: _Prop, centre: np.ndarray, frame: np.ndarray, labels: np.ndarray) -> None:
    if prop.shade is not None:
        target, own = _placed(prop.shade, centre + prop.shade_offset, labels.shape)
        frame[target] = frame[target] * prop.shade[own] + 0.5
        labels[target][(prop.shade[own][..., 1] < 0.95) & (labels[target] == 0)] = SHADOW


def _paste(prop: _Prop, centre: np.ndarray, frame: np.ndarray, labels: np.ndarray, visible: float) -> None:
    target, own = _placed(prop.alpha, centre, labels.shape)
    ground, known, alpha, colour = (
        frame[target].astype(np.float32),
        labels[target],
        prop.alpha[own],
        prop.colour[own],
    )
    if not ground.size:
        return
    if prop.kind != "opaque":
        colour = colour + (
            ground if prop.kind == "glow" else cv2.blur(ground, (11, 11)).reshape(ground.shape)
        )
    frame[target] = np.clip(ground + (colour - ground) * alpha + 0.5, 0, 255)
    cover, change = alpha[..., 0], abs(colour - ground).max(axis=2)
    edge = 2 * visible / change.max() if prop.kind == "glow" else 0.4
    area = np.count_nonzero(cover > edge)
    is_seen = area and np.mean(change[cover > edge]) > visible * (1 + 4 / np.sqrt(area))
    known[(cover > edge / 3) & (known != FOREGROUND) & (known != OUTSIDE)] = UNKNOWN
    known[(cover > edge) & (known != OUTSIDE)] = FOREGROUND if is_seen else UNKNOWN


def _sun(random: Random) -> _Sun:
    """Or a lamp or an overcast sky, whose shadows are soft and light."""
    is_hard = random.random() < 0.7
    left = np.exp(random.uniform(np.log(0.22), np.log(0.7))) if is_hard else random.uniform(0.65, 0.9)
    return _Sun(
        lean=random.uniform(-1.5, 1.5),
        length=random.uniform(0.1, 1.1) * random.choice([-1, -1, 1]),
        light=(left ** (1 + random.uniform(0, 0.2) * _BLUE_SKY)).astype(np.float32),
        softness=random.uniform(0.6, 1.8) if is_hard else random.uniform(2, 7),
    )


def with_props(clip: Clip, random: Random, noise: float, ripples: float) -> Clip:
    """`noise` and `ripples` are deviations that the frames will have. A clip's objects are of one size."""
    smallest = max(random.choice([1.7, 8, 20]), min(ripples, 20))
    visible = max(_VISIBLE_NOISES * noise, _VISIBLE_LEVELS, ripples)
    side = np.exp(random.uniform(np.log(smallest), np.log(0.6 * min(clip.size))))
    sun, count = (
        _sun(random) if random.random() < 0.5 else None,
        int(np.clip(0.5 * min(clip.size) / side, 1, 5)),
    )
    is_lane = side < 40 and random.random() < 0.2
    paths = (
        _lane(random, clip, side, count + 5) if is_lane else [_path(random, clip, side) for _ in range(count)]
    )
    frames, labels = [frame.copy() for frame in clip.frames], [each.copy() for each in clip.labels]
    props: dict[int, _Prop] = {}
    for index, (frame, known) in enumerate(zip(frames, labels, strict=True)):
        shown = {number: path[index] for number, path in enumerate(paths) if not np.isnan(path[index, 0])}
        for number, centre in shown.items():
            has_moved = not is_lane and (centre != paths[number][index - 1]).any()
            if number not in props or (has_moved and (index + 5 * number) % _LOOKS_LAST == 0):
                props[number] = _prop(random, side * random.uniform(0.7, 1.3), visible, sun, clip.frames[0])
            _cast(props[number], centre, frame, known)
        for number, centre in shown.items():
            _paste(props[number], centre, frame, known, visible)
    return replace(clip, frames=frames, labels=labels)
