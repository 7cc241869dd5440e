"""How unlike its nearest sample each pixel is, in units of what is normal there.

A sample is blurred luma, two chroma differences (in colour), and the luma's two derivatives.
"""

from typing import NamedTuple

import numpy as np

from subtractors.common.gradients import blur_and_sobel
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, add_sat, bits, f32, maximum, minimum, sqrt, u8, where
from subtractors.lanes.planes import blocks, inside, nearest_row
from subtractors.lanes.team import Share, rows
from subtractors.lanes.vector import Flags, Lanes
from subtractors.steady.binning import NEUTRAL
from subtractors.steady.tuning import Cues

ONE = 64  # the byte that stands for just enough evidence
_CAP = 1.7  # so that a glaring pixel does not drag its neighbours along
_UNSEEN = 0.6  # for the strip that shake has moved out of view
_DIFFERS = 1.1  # the luma difference, in floors, of a pixel that has changed, be it by a shadow
_SOBEL_SCALE = 38  # in 256ths; a step of one level gives a Sobel response of four
_WORTH_A_LOOK = 20  # a distance beyond which the neighbours are asked
# A sunflower's spiral, which covers the unit disc evenly.
_AROUND = np.array([(np.sin(2.4 * n), np.cos(2.4 * n)) * np.sqrt([(n + 2) / 17] * 2) for n in range(16)])
LUMA, CHROMA, TEXTURE = range(3)


class _Sample(NamedTuple):
    luma: Lanes
    blue: Lanes
    red: Lanes
    across: Lanes
    down: Lanes


class Findings(NamedTuple):
    evidence: np.ndarray
    strong: np.ndarray  # 1 where the evidence confirms a blob
    differs: np.ndarray  # 255 where luma has changed, whatever the cause
    cues: np.ndarray  # [y, cue, x]: the differences, from which noise is learned


@kernel
def describe(
    share: Share, picture: np.ndarray, features: np.ndarray, shift: tuple[int, int], width: int
) -> None:
    """The picture's features, moved back by the shift so that they line up with the model."""
    height, channels = picture.shape[:2]
    for y in rows(share):
        here = y + shift[0]
        above, here, below = (
            nearest_row(here - 1, height),
            nearest_row(here, height),
            nearest_row(here + 1, height),
        )
        for channel in range(1, channels):
            window = (picture[above, channel], picture[here, channel], picture[below, channel])
            for x in blocks(width):
                store(features, (y, channel, x), u8((blur_and_sobel(window, x + shift[1])[0] + 8) >> 4))
        window = (picture[above, 0], picture[here, 0], picture[below, 0])
        for x in blocks(width):
            blur, across, down = blur_and_sobel(window, x + shift[1])
            store(features, (y, 0, x), u8((blur + 8) >> 4))
            store(features, (y, channels, x), _as_byte(across))
            store(features, (y, channels + 1, x), _as_byte(down))


@step
def _as_byte(derivative: Lanes) -> Lanes:
    scaled = (derivative * (_SOBEL_SCALE // 2) + 64) >> 7
    return u8(minimum(maximum(scaled + NEUTRAL, 0), 255))


@step
def _read(planes: np.ndarray, x: int) -> _Sample:
    luma, last = load(planes, (0, x)), len(planes) - 1
    across, down = load(planes, (last - 1, x)), load(planes, (last, x))
    if len(planes) == 3:
        return _Sample(luma, u8(NEUTRAL), u8(NEUTRAL), across, down)
    return _Sample(luma, load(planes, (1, x)), load(planes, (2, x)), across, down)


@step
def _distance(one: _Sample, other: _Sample) -> Lanes:
    chroma = add_sat(absdiff(one.blue, other.blue), absdiff(one.red, other.red))
    texture = add_sat(absdiff(one.across, other.across), absdiff(one.down, other.down))
    return add_sat(absdiff(one.luma, other.luma), add_sat(chroma, texture))


@step
def _nearer(
    pixel: _Sample, best: _Sample, least: Lanes, other: _Sample, penalty: Lanes
) -> tuple[_Sample, Lanes]:
    distance = _distance(pixel, other) | penalty
    least = minimum(distance, least)
    wins = (distance == least) & (penalty == 0)
    nearer = _Sample(
        where(wins, other.luma, best.luma),
        where(wins, other.blue, best.blue),
        where(wins, other.red, best.red),
        where(wins, other.across, best.across),
        where(wins, other.down, best.down),
    )
    return nearer, least


@step
def _nearest_around(
    pixel: _Sample,
    nearest: _Sample,
    least: Lanes,
    samples: np.ndarray,
    place: tuple[int, int, int],
    penalty: Lanes,
) -> _Sample:
    """Go on searching among the neighbours' samples: a branch in a gust brings their colours along."""
    y, x, reach = place
    for turn in range(len(_AROUND)):
        dy, dx = int(_AROUND[turn, 0] * reach), int(_AROUND[turn, 1] * reach)
        other = _read(samples[nearest_row(y + dy, len(samples)), turn % samples.shape[1]], x + dx)
        nearest, least = _nearer(pixel, nearest, least, other, penalty)
    return nearest


@step
def _pair_difference(pixel: tuple[Lanes, Lanes], sample: tuple[Lanes, Lanes], light: Lanes) -> Lanes:
    """Between two pairs of signed features, in the sample's light or in the present one."""
    first, second = f32(pixel[0]) - NEUTRAL, f32(pixel[1]) - NEUTRAL
    relit = absdiff(first, (f32(sample[0]) - NEUTRAL) * light) + absdiff(
        second, (f32(sample[1]) - NEUTRAL) * light
    )
    return minimum(relit, f32(add_sat(absdiff(pixel[0], sample[0]), absdiff(pixel[1], sample[1]))))


@step
def _differences(pixel: _Sample, sample: _Sample, darkest: Lanes, cues: Cues) -> tuple[Lanes, Lanes, Lanes]:
    """In luma, chroma and texture, less what a change of light explains: it scales all three alike."""
    now, usual = f32(pixel.luma), f32(sample.luma)
    light = minimum(maximum((now + 4) / (usual + 4), darkest), cues.brightest)
    shade = absdiff(usual * light, usual)
    luma = absdiff(now, usual * light) + minimum(shade * cues.shade_weight, cues.shade_limit)
    chroma = _pair_difference((pixel.blue, pixel.red), (sample.blue, sample.red), light)
    texture = _pair_difference((pixel.across, pixel.down), (sample.across, sample.down), light)
    return luma, chroma, maximum(texture - shade * cues.penumbra, 0)


@step
def _in_view(y: int, x: int, shift: tuple[int, int], height: int, width: int) -> Flags:
    """Where the shifted frame and the model overlap, less the rim at which only one has real neighbours."""
    dy, dx = shift
    rim_y, rim_x = int(dy != 0), int(dx != 0)
    across = inside(x + min(dx, 0) - rim_x, width) & inside(x + max(dx, 0) + rim_x, width)
    return across & (y + min(dy, 0) - rim_y >= 0 and y + max(dy, 0) + rim_y < height)


@kernel
def weigh(
    share: Share,
    model: tuple[np.ndarray, ...],
    findings: Findings,
    cues: Cues,
    shift: tuple[int, int],
    width: int,
) -> None:
    features, samples, noise, restless = model
    for y in rows(share):
        for x in blocks(width):
            pixel = _read(features[y], x)
            nearest, least = pixel, u8(255)
            for index in range(samples.shape[1]):
                nearest, least = _nearer(pixel, nearest, least, _read(samples[y, index], x), u8(0))
            calm = ~load(restless, (y, x))
            if cues.sway and bits((calm == 0) & (least > _WORTH_A_LOOK)):
                nearest = _nearest_around(pixel, nearest, least, samples, (y, x, cues.sway), calm)
            # A restless pixel's samples already span dark and light; with shadows too, anything would match.
            darkest = where(calm == 0, max(cues.darkest, cues.darkest_restless), f32(cues.darkest))
            luma, chroma, texture = _differences(pixel, nearest, darkest, cues)
            store(findings.cues, (y, LUMA, x), u8(luma + 0.5))
            store(findings.cues, (y, CHROMA, x), u8(chroma + 0.5))
            store(findings.cues, (y, TEXTURE, x), u8(texture + 0.5))

            floors = 1 + (f32(nearest.luma) - NEUTRAL) * cues.floor_slope
            luma_unit = floors * cues.luma_floor + load(noise, (y, LUMA, x)) * cues.luma_noise
            luma /= luma_unit
            chroma /= floors * cues.chroma_floor + load(noise, (y, CHROMA, x)) * cues.chroma_noise
            texture /= floors * cues.texture_floor + load(noise, (y, TEXTURE, x)) * cues.texture_noise
            evidence = sqrt(luma * luma + chroma * chroma + texture * texture) * cues.sensitivity
            in_view = _in_view(y, x, shift, len(samples), width)
            strong = evidence > where(calm == 0, cues.strong_restless, f32(cues.strong))
            store(findings.strong, (y, x), u8(strong & in_view))
            evidence = where(in_view, minimum(evidence, _CAP), _UNSEEN)
            store(findings.evidence, (y, x), u8(evidence * ONE))
            differs = f32(absdiff(pixel.luma, nearest.luma)) > luma_unit * _DIFFERS
            store(findings.differs, (y, x), where(differs, 255, 0))


@kernel
def measure_noise(
    share: Share, samples: np.ndarray, held: np.ndarray, noise: np.ndarray, cues: Cues, width: int
) -> None:
    """Start each cue's noise as the mean difference of a seeded sample from the nearest other one."""
    count = samples.shape[1]
    for y in rows(share):
        for x in blocks(width):
            own = load(held, (y, x))
            for cue in range(3):
                store(noise, (y, cue, x), 0)
            for index in range(count):
                pixel = _read(samples[y, index], x)
                nearest, least = pixel, u8(255)
                for other in range(count):
                    is_repeat = where((own <= other) | (other == index), 255, 0)
                    nearest, least = _nearer(pixel, nearest, least, _read(samples[y, other], x), is_repeat)
                weight = f32(own > index) / maximum(f32(own), 1)
                for cue, difference in enumerate(_differences(pixel, nearest, f32(cues.darkest), cues)):
                    store(noise, (y, cue, x), load(noise, (y, cue, x)) + difference * weight)
