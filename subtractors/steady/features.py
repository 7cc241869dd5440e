"""A pixel as `steady` sees it: blurred luma, two chroma differences (in colour), and the luma's slopes."""

from typing import NamedTuple

import numpy as np

from subtractors.common.gradients import blur_and_sobel
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, add_sat, f32, i16, maximum, minimum, u8, u16, where
from subtractors.lanes.planes import blocks, extend_edges, nearest_row, split_row
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import Flags, Lanes

NEUTRAL = 128  # the zero of a signed feature
LUMA, CHROMA, TEXTURE, SPREAD, NOISES = range(5)  # the planes of the noise; SPREAD is about the scene's luma
_BLUE, _GREEN, _RED = 29, 150, 77  # luma's weights, in 256ths
TO_BGR = np.array(  # from luma and chroma, for cv2.transform
    [
        (1, 1, 0, -NEUTRAL),
        (1, -_BLUE / _GREEN, -_RED / _GREEN, NEUTRAL * (_BLUE + _RED) / _GREEN),
        (1, 0, 1, -NEUTRAL),
    ]
)
_SOBEL_SCALE = 38  # in 256ths; a step of one level gives a Sobel response of four
_DARKEST, _BRIGHTEST = 0.2, 1.5  # times a sample's light


class Sample(NamedTuple):
    luma: Lanes
    blue: Lanes
    red: Lanes
    across: Lanes
    down: Lanes


@step
def _as_byte(signed: Lanes) -> Lanes:
    return u8(minimum(maximum(signed + NEUTRAL, 0), 255))


@kernel
def convert(share: Share, pixels: np.ndarray, picture: np.ndarray, width: int) -> None:
    """Split a frame into planes of luma and, for colour, blue and red less luma."""
    for y in rows(share):
        row = picture[y]
        split_row(pixels, y, row)
        if len(row) == 3:
            for x in blocks(width):
                blue, green, red = u16(load(row, (0, x))), u16(load(row, (1, x))), u16(load(row, (2, x)))
                luma = (blue * _BLUE + green * _GREEN + red * _RED + 128) >> 8
                store(row, (0, x), u8(luma))
                store(row, (1, x), _as_byte(i16(blue) - i16(luma)))
                store(row, (2, x), _as_byte(i16(red) - i16(luma)))
            for channel in range(3):
                extend_edges(row, channel, width)


@step
def describe_row(picture: np.ndarray, features: np.ndarray, y: int, width: int) -> None:
    height, channels = picture.shape[:2]
    above, below = nearest_row(y - 1, height), nearest_row(y + 1, height)
    for channel in range(1, channels):
        window = (picture[above, channel], picture[y, channel], picture[below, channel])
        for x in blocks(width):
            store(features, (y, channel, x), u8((blur_and_sobel(window, x)[0] + 8) >> 4))
    window = (picture[above, 0], picture[y, 0], picture[below, 0])
    for x in blocks(width):
        blur, across, down = blur_and_sobel(window, x)
        store(features, (y, 0, x), u8((blur + 8) >> 4))
        store(features, (y, channels, x), _as_byte((across * (_SOBEL_SCALE // 2) + 64) >> 7))
        store(features, (y, channels + 1, x), _as_byte((down * (_SOBEL_SCALE // 2) + 64) >> 7))


@kernel
def describe(share: Share, picture: np.ndarray, features: np.ndarray, width: int) -> None:
    for y in rows(share):
        describe_row(picture, features, y, width)


@step
def read(planes: np.ndarray, x: int) -> Sample:
    luma, last = load(planes, (0, x)), len(planes) - 1
    across, down = load(planes, (last - 1, x)), load(planes, (last, x))
    if len(planes) == 3:
        return Sample(luma, u8(NEUTRAL), u8(NEUTRAL), across, down)
    return Sample(luma, load(planes, (1, x)), load(planes, (2, x)), across, down)


@step
def nearer(pixel: Sample, best: Sample, least: Lanes, other: Sample, counts: Flags) -> tuple[Sample, Lanes]:
    """The nearer of two samples and its distance. `other` takes part only where it `counts`."""
    chroma = add_sat(absdiff(pixel.blue, other.blue), absdiff(pixel.red, other.red))
    texture = add_sat(absdiff(pixel.across, other.across), absdiff(pixel.down, other.down))
    distance = add_sat(absdiff(pixel.luma, other.luma), add_sat(chroma, texture))
    wins = (distance <= least) & counts
    winner = Sample(
        where(wins, other.luma, best.luma),
        where(wins, other.blue, best.blue),
        where(wins, other.red, best.red),
        where(wins, other.across, best.across),
        where(wins, other.down, best.down),
    )
    return winner, where(wins, distance, least)


@step
def nearest(pixel: Sample, slots: np.ndarray, x: int) -> tuple[Sample, Lanes]:
    best, least = pixel, u8(255)
    for index in range(len(slots)):
        best, least = nearer(pixel, best, least, read(slots[index], x), u8(0) == 0)
    return best, least


@step
def light_on(pixel: Sample, sample: Sample) -> Lanes:
    return minimum(maximum((f32(pixel.luma) + 4) / (f32(sample.luma) + 4), _DARKEST), _BRIGHTEST)


@step
def relit(now: Lanes, usual: Lanes, light: Lanes) -> Lanes:
    """The change of a signed feature, beyond what the light explains."""
    return f32(now) - NEUTRAL - (f32(usual) - NEUTRAL) * light


@step
def _pair_difference(pixel: tuple[Lanes, Lanes], sample: tuple[Lanes, Lanes], light: Lanes) -> Lanes:
    in_new_light = absdiff(relit(pixel[0], sample[0], light), 0) + absdiff(
        relit(pixel[1], sample[1], light), 0
    )
    return minimum(in_new_light, f32(add_sat(absdiff(pixel[0], sample[0]), absdiff(pixel[1], sample[1]))))


@step
def differences(pixel: Sample, sample: Sample) -> tuple[Lanes, Lanes, Lanes]:
    """In luma, chroma and texture. A shadow scales all three alike, so it leaves the last two small."""
    light = light_on(pixel, sample)
    chroma = _pair_difference((pixel.blue, pixel.red), (sample.blue, sample.red), light)
    texture = _pair_difference((pixel.across, pixel.down), (sample.across, sample.down), light)
    return f32(absdiff(pixel.luma, sample.luma)), chroma, texture


def colourfulness(planes: np.ndarray) -> float:
    """The levels by which a picture's chroma varies. A tint adds nothing, so gray video has about 0."""
    return float(planes[::4, 1:, ::4].std(axis=(0, 2)).sum())
