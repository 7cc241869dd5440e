"""Other cameras and other weather, put on a clip."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from qos.evaluation.measures import FOREGROUND, OUTSIDE, SHADOW, UNKNOWN
from qos.pyav import av
from training.clips import Clip, Random, smooth_noise
from training.props import with_props

_LARGEST = (216, 288)  # of an altered clip


def _framed(clip: Clip, random: Random, zoom: float) -> Clip:
    """Enlarged or reduced, and cropped around one of its objects."""
    size = np.minimum(np.rint(np.array(clip.size) * zoom).astype(int), _LARGEST)
    part = np.minimum(np.rint(size / zoom).astype(int), clip.size)
    objects = np.concatenate([np.argwhere(labels == FOREGROUND) for labels in clip.labels[::5]])
    middle = random.choice(objects) if len(objects) else part / 2
    top, left = np.clip(middle - part * random.uniform(0.2, 0.8, 2), 0, clip.size - part).astype(int)
    where, how = (
        np.s_[top : top + part[0], left : left + part[1]],
        cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR,
    )
    return clip.mapped(
        lambda frame: cv2.resize(frame[where], size[::-1], interpolation=how),
        lambda labels: cv2.resize(labels[where], size[::-1], interpolation=cv2.INTER_NEAREST_EXACT),
    )


class _Enlarged(Sequence[np.ndarray]):
    """Each picture is made when it is asked for, since all of them would not fit in memory."""

    def __init__(self, pictures: Sequence[np.ndarray], zoom: float, interpolation: int) -> None:
        self._pictures, self._zoom, self._interpolation = pictures, zoom, interpolation

    def __len__(self) -> int:
        return len(self._pictures)

    def __getitem__(self, index: Any) -> Any:
        return cv2.resize(self._pictures[index], None, None, self._zoom, self._zoom, self._interpolation)


def enlarged(clip: Clip, height: int) -> Clip:
    zoom = height / clip.size[0]
    frames, labels = (
        _Enlarged(clip.frames, zoom, cv2.INTER_LINEAR),
        _Enlarged(clip.labels, zoom, cv2.INTER_NEAREST_EXACT),
    )
    return replace(clip, frames=frames, labels=labels)


def slowed(clip: Clip, stride: int) -> Clip:
    """It keeps the first labelled frame."""
    first = next(index for index, labels in enumerate(clip.labels) if (labels != OUTSIDE).any()) % stride
    return Clip(
        clip.frames[first::stride], clip.labels[first::stride], clip.fps / stride, clip.lead_in // stride
    )


def as_jpeg(clip: Clip, quality: int) -> Clip:
    return clip.mapped(
        lambda frame: cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1)
    )


def as_h264(clip: Clip, crf: int, preset: str = "veryfast", key_every: int = 250) -> Clip:
    (height, width), file = clip.size, io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        stream = container.add_stream(
            "libx264", 25, {"crf": str(crf), "preset": preset, "g": str(key_every), "threads": "1"}
        )
        stream.codec_context.height, stream.codec_context.width = height + height % 2, width + width % 2
        for frame in clip.frames:
            even = cv2.copyMakeBorder(frame, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "bgr24")))
        container.mux(stream.encode())
    with av.open(io.BytesIO(file.getvalue())) as container:
        frames = [frame.to_ndarray(format="bgr24")[:height, :width] for frame in container.decode(video=0)]
    return replace(clip, frames=frames)


def swaying(clip: Clip, shift: float, degrees: float, zoom: float, period: float = 2.0) -> Clip:
    """The camera sways by so much each way, in about `period` seconds."""
    (height, width), frames, labels = clip.size, [], []
    for index, (frame, known) in enumerate(zip(clip.frames, clip.labels, strict=True)):
        x, y, roll, near = np.sin(2 * np.pi * index / clip.fps / period * np.array([1, 1.37, 0.81, 0.59]))
        move = cv2.getRotationMatrix2D((width / 2, height / 2), degrees * roll, 1 + zoom * near)
        move[:, 2] += shift * x, shift * y
        frames.append(cv2.warpAffine(frame, move, (width, height), borderMode=cv2.BORDER_REFLECT))
        labels.append(
            cv2.warpAffine(
                known, move, (width, height), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT
            )
        )
    return replace(clip, frames=frames, labels=labels)


def _is_gray(clip: Clip) -> bool:
    return bool(np.diff(clip.frames[0][::8, ::8].astype(int), axis=2).std(axis=(0, 1)).max() < 2)


def _noisy(clip: Clip, random: Random, sigma: float, is_gray: bool) -> Clip:
    height, width = clip.size
    noise = random.standard_normal(
        (2 * height, 2 * width, 1 if is_gray or random.random() < 0.5 else 3), np.float32
    )
    noise = np.atleast_3d(cv2.GaussianBlur(noise, (0, 0), random.choice([0.1, 0.1, 0.7])))
    noise = np.ascontiguousarray(
        np.broadcast_to(np.rint(noise * sigma / noise.std()), (*noise.shape[:2], 3)), np.int8
    )

    def add(frame: np.ndarray) -> np.ndarray:
        y, x = random.integers(height), random.integers(width)
        return cv2.add(frame, noise[y : y + height, x : x + width], dtype=cv2.CV_8U)

    return clip.mapped(add)


def _gusts(clip: Clip, random: Random) -> np.ndarray:
    """The wind's strength in each frame, from 0 to 1."""
    return np.clip(0.5 + 0.35 * smooth_noise(random, (1, len(clip.frames)), 30)[0], 0.05, 1)


def _in_wind(clip: Clip, random: Random) -> Clip:
    """Leaves in front of a part of the view."""
    size, grid = clip.size, np.indices(clip.size, np.float32)
    crown = smooth_noise(random, size, 45) > random.uniform(0.2, 0.9)
    leaves = (
        (smooth_noise(random, size, random.uniform(1, 3.5)) > random.uniform(-0.5, 0.7)) & crown
    ).astype(np.float32)
    colour = (
        random.uniform(30, 150) * random.uniform(0.6, 1.3, 3)
        + 22 * smooth_noise(random, size, 1.5)[..., None]
    )
    layer = np.dstack([np.clip(colour, 0, 255), 255 * leaves]).astype(np.uint8)
    modes = np.stack([smooth_noise(random, size, sigma) for sigma in (30, 12, 5, 30, 12, 5)])
    reach, rates = random.uniform(1, 6), random.uniform(0.1, 0.35, 6) * (1, 2, 4, 1, 2, 4)
    frames, labels = [], []
    for index, (frame, known, gust) in enumerate(
        zip(clip.frames, clip.labels, _gusts(clip, random), strict=True)
    ):
        swing = (gust * reach * np.sin(index * rates) * (1, 0.5, 0.3, 0.5, 0.3, 0.2)).astype(np.float32)
        across, down = (np.tensordot(swing[part], modes[part], 1) for part in (slice(3), slice(3, 6)))
        moved = cv2.remap(
            layer, grid[1] + across, grid[0] + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        )
        cover = moved[..., 3] / np.float32(255)
        frames.append(cv2.blendLinear(np.ascontiguousarray(moved[..., :3]), frame, cover, 1 - cover))
        labels.append(np.where(crown & (known == FOREGROUND), np.uint8(UNKNOWN), known))
    return replace(clip, frames=frames, labels=labels)


def _on_water(clip: Clip, random: Random, depth: float) -> Clip:
    """Ripples of about `depth` levels, swell, glints or surf over the background of a part of the view."""
    height, width = clip.size
    sizes = random.uniform(0.5, 1.3), random.uniform(1.3, 4), random.uniform(5, 14)
    waves = [
        cv2.resize(smooth_noise(random, (3 * height, width), size), (3 * width, 3 * height)) for size in sizes
    ]
    # Only short waves are steep enough to differ much in brightness.
    depths = np.minimum(depth * random.uniform((0.6, 0.2, 0), 1), (np.inf, 14 / sizes[1] ** 0.5, 5))
    shore = np.clip(1.5 * smooth_noise(random, clip.size, 60) + random.uniform(0, 2), 0, 1)
    roll = random.uniform(-0.12, 0.12)
    tide = np.arange(height)[:, None] / random.uniform(8, 40) + 0.4 * smooth_noise(random, clip.size, 25)
    foam, crest = random.choice([0, 0, random.uniform(15, 50)]), random.uniform(-0.2, 0.8)
    glint = random.uniform(-0.2, 0.2)  # crests or troughs are narrow and strong
    speeds, frames = np.exp(random.uniform(-1.6, 1.5, 3)) * (1, -1, 0.5), []
    for index, (frame, known, gust) in enumerate(
        zip(clip.frames, clip.labels, _gusts(clip, random), strict=True)
    ):
        tops = (index * speeds).astype(int) % (2 * height)
        fine, coarse, slow = (
            wave[top : top + height, top % width :][:, :width] for wave, top in zip(waves, tops, strict=True)
        )
        ripple = np.tensordot(depths.astype(np.float32), [fine + glint * fine * fine, coarse, slow], 1)
        ripple *= 0.5 + gust
        ripple += foam * np.clip((slow + fine + coarse) * 0.25 + np.sin(tide + index * roll) - crest, 0, 1)
        ripple *= shore * (known != FOREGROUND)
        frames.append(cv2.add(frame, cv2.merge([ripple.astype(np.float32)] * 3), dtype=cv2.CV_8U))
    return replace(clip, frames=frames)


def _shimmering(clip: Clip, random: Random) -> Clip:
    """Hot air, or interlacing and a trembling mast: edges move by a pixel or so."""
    (height, width), grid = clip.size, np.indices(clip.size, np.float32)
    field = smooth_noise(random, (2 * height, 2 * width), random.uniform(4, 30)) * random.uniform(0.15, 0.8)

    def shimmer(frame: np.ndarray) -> np.ndarray:
        down, across = (
            field[random.integers(height) :, random.integers(width) :][:height, :width] for _ in "yx"
        )
        return cv2.remap(
            frame, grid[1] + across, grid[0] + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        )

    return clip.mapped(shimmer)


def _under_clouds(clip: Clip, random: Random) -> Clip:
    """The sun comes and goes, and lights some things far more than others."""
    luma = cv2.GaussianBlur(cv2.cvtColor(clip.frames[0], cv2.COLOR_BGR2GRAY), (0, 0), 1).astype(np.float32)
    facing = (luma - luma.mean()) / (luma.std() + 1) + smooth_noise(random, clip.size, 15)
    sunlit = (1 / (1 + np.exp(-facing * random.uniform(1, 6))))[..., None] * np.float32((0.8, 1, 1.1))
    cloud = np.clip(
        smooth_noise(random, (1, len(clip.frames)), random.uniform(6, 25))[0], 0, 1
    ) * random.uniform(0.1, 0.45)
    frames = [
        cv2.multiply(frame, 1 - sunlit * each, dtype=cv2.CV_8U)
        for frame, each in zip(clip.frames, cloud, strict=True)
    ]
    return replace(clip, frames=frames)


def _recoloured(clip: Clip, random: Random, gain: float, saturation: float) -> Clip:
    mixing = np.eye(3)[random.permutation(3)] if random.random() < 0.25 else np.eye(3)
    mixing = gain * (saturation * mixing + (1 - saturation) / 3)
    colours = np.column_stack([mixing, [random.uniform(0, 120) * max(1 - gain, 0)] * 3])
    return clip.mapped(lambda frame: cv2.transform(frame, colours))


def _negative(clip: Clip) -> Clip:
    """Thermal video is shown both ways round, and what is dark in one scene is pale in the next."""
    return clip.mapped(cv2.bitwise_not, lambda labels: np.where(labels == SHADOW, np.uint8(UNKNOWN), labels))


def _compressed(clip: Clip, random: Random) -> Clip:
    if random.random() < 0.35:
        preset, key_every = random.choice(["ultrafast", "veryfast"]), random.choice([25, 50, 250])
        return as_h264(clip, int(random.integers(18, 29)), str(preset), int(key_every))
    return as_jpeg(clip, int(random.integers(55, 95))) if random.random() < 0.25 else clip


def altered(clip: Clip, random: Random, is_still: bool) -> Clip:
    """A clip that `is_still` always gets objects and noise, and more often weather."""

    def chance(share: float) -> bool:
        return bool(random.random() < share)

    was_gray, weather = _is_gray(clip) and not is_still, 0.2 if is_still else 0.07
    if len(clip.frames) > 150 and chance(0.3):
        clip = slowed(clip, int(random.choice([2, 2, 3, 5])))
    if not is_still:
        clip = _framed(clip, random, np.exp(random.uniform(-0.5, 0.75)) / (1 + (clip.size[0] >= 480)))
    gain = np.exp(random.uniform(-1.5, 0)) if chance(0.25) and not was_gray else random.uniform(0.8, 1.3)
    ripples = random.uniform(1.5, 6) ** 2 * chance(1.5 * weather)
    is_gray, sigma = was_gray or chance(0.5 if ripples else 0.35), 0.0
    if is_still or chance(0.1 if was_gray else 0.3):
        sigma = np.exp(random.uniform(np.log(0.5), np.log(2 + 5 * min(gain, 1))))
    if is_gray and chance(0.3):
        clip = _negative(clip)
    clip = _recoloured(clip, random, gain, 0 if is_gray else random.uniform(0.4, 1.4))
    has_wind, props_are_in_front = chance(weather), chance(0.6)
    if has_wind and props_are_in_front:
        clip = _in_wind(clip, random)
    if is_still or chance(0.4):
        clip = with_props(clip, random, max(sigma, 0 if is_still else 2.5), ripples)
    if has_wind and not props_are_in_front:
        clip = _in_wind(clip, random)
    if ripples:
        clip = _on_water(clip, random, ripples)
    for change, share in ((_under_clouds, weather / 1.5), (_shimmering, weather / 2)):
        if chance(share):
            clip = change(clip, random)
    if is_gray:
        clip = clip.mapped(lambda frame: cv2.merge([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)] * 3))
    if chance(0.1):
        clip = swaying(clip, *random.uniform(0, (4, 1, 0.015)), period=random.uniform(0.3, 3))
    if is_still and chance(0.3):  # a soft lens, or enlarged video
        softness = random.uniform(0.6, 1.5)
        clip = clip.mapped(lambda frame: cv2.GaussianBlur(frame, (0, 0), softness))
    return _compressed(_noisy(clip, random, sigma, is_gray) if sigma else clip, random)
