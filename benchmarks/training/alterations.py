"""Other cameras and other weather, put on a clip."""

import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from qos.evaluation.measures import FOREGROUND, OUTSIDE, UNKNOWN
from qos.pyav import av
from training.clips import Clip, Random, smooth_noise
from training.props import with_props

_LARGEST = 300 * 400  # pixels


def resized(clip: Clip, size: tuple[int, int]) -> Clip:
    how = cv2.INTER_AREA if size[0] < clip.size[0] else cv2.INTER_CUBIC
    return clip.mapped(
        lambda frame: cv2.resize(frame, size[::-1], interpolation=how),
        lambda labels: cv2.resize(labels, size[::-1], interpolation=cv2.INTER_NEAREST_EXACT),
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
        stream.height, stream.width = height + height % 2, width + width % 2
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


def _on_water(clip: Clip, random: Random) -> Clip:
    """Ripples over the background of a part of the view."""
    height, width = clip.size
    waves = [
        cv2.resize(smooth_noise(random, (3 * height, width), random.uniform(0.6, 5)), (3 * width, 3 * height))
        for _ in range(2)
    ]
    depth = random.uniform(2, 20) * np.clip(
        1.5 * smooth_noise(random, clip.size, 60) + random.uniform(0, 2), 0, 1
    )
    speeds, frames = np.exp(random.uniform(-1.6, 1.5, 2)) * (1, -1), []
    for index, (frame, known, gust) in enumerate(
        zip(clip.frames, clip.labels, _gusts(clip, random), strict=True)
    ):
        tops = (index * speeds).astype(int) % (2 * height)
        ripple = sum(
            wave[top : top + height, top % width :][:, :width] for wave, top in zip(waves, tops, strict=True)
        )
        ripple *= depth * (0.5 + gust) * (known != FOREGROUND)
        frames.append(cv2.add(frame, cv2.merge([ripple.astype(np.float32)] * 3), dtype=cv2.CV_8U))
    return replace(clip, frames=frames)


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


def altered(clip: Clip, random: Random, is_drawn: bool) -> Clip:
    def chance(share: float) -> bool:
        return bool(random.random() < share)

    was_gray, (height, width) = _is_gray(clip), clip.size
    if len(clip.frames) > 150 and chance(0.3):
        clip = slowed(clip, int(random.choice([2, 2, 3, 5])))
    zoom = min(
        np.exp(random.uniform(-0.5, 0.45)), max((_LARGEST / height / width) ** 0.5, 1 if height < 480 else 0)
    )
    if height >= 480 or (chance(0.6) and not is_drawn):
        clip = resized(clip, (round(height * zoom), round(width * zoom)))
    gain = (
        np.exp(random.uniform(np.log(0.2), 0)) if chance(0.3) and not was_gray else random.uniform(0.8, 1.2)
    )
    sigma = random.uniform(0.5, 1 + 5 * min(gain, 1)) if is_drawn or chance(0.1 if was_gray else 0.4) else 0.0
    if was_gray and chance(0.4):  # thermal video is shown both ways round
        clip = clip.mapped(cv2.bitwise_not)
    mixing = np.eye(3)[random.permutation(3)] if chance(0.25) else np.eye(3)
    saturation = 0 if chance(0.3) else random.uniform(0.5, 1.4)
    mixing = gain * (saturation * mixing + (1 - saturation) / 3)
    colours = np.column_stack([mixing, [random.uniform(0, 60) * max(1 - gain, 0)] * 3])
    clip = clip.mapped(lambda frame: cv2.transform(frame, colours))
    has_wind, props_are_in_front = chance(0.1 * (1 + is_drawn)), chance(0.6)
    if has_wind and props_are_in_front:
        clip = _in_wind(clip, random)
    if is_drawn or chance(0.4):
        clip = with_props(clip, random, max(sigma, 0 if is_drawn else 2.5))
    if has_wind and not props_are_in_front:
        clip = _in_wind(clip, random)
    for weather, share in ((_on_water, 0.1), (_under_clouds, 0.07)):
        if chance(share * (1 + is_drawn)):
            clip = weather(clip, random)
    if was_gray or not saturation:
        clip = clip.mapped(lambda frame: cv2.merge([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)] * 3))
    if chance(0.12):
        clip = swaying(clip, *random.uniform(0, (4, 1, 0.015)), period=random.uniform(0.3, 3))
    if sigma:
        clip = _noisy(clip, random, sigma, was_gray or not saturation)
    if chance(0.4):
        return as_h264(
            clip,
            int(random.integers(18, 29)),
            str(random.choice(["ultrafast", "veryfast"])),
            int(random.choice([25, 50, 250])),
        )
    return as_jpeg(clip, int(random.integers(55, 95))) if chance(0.25) else clip
