"""What the network is told about each pixel: how it differs from the model, and what is normal there."""

from typing import NamedTuple

import numpy as np

from subtractors.lanes.jit import step
from subtractors.lanes.memory import load, prefetch, store
from subtractors.lanes.ops import absdiff, add_sat, bits, f32, i16, maximum, minimum, u8, where
from subtractors.lanes.planes import blocks, inside, prefetch_planes
from subtractors.lanes.vector import LANES, Lanes
from subtractors.steady.attention import TILE, recent_luma
from subtractors.steady.features import (
    CHROMA,
    LUMA,
    NEUTRAL,
    SPREAD,
    TEXTURE,
    Sample,
    differences,
    light_on,
    nearest,
    read,
    relit,
)

CUES = (
    "luma",
    "luma in noises",
    "light",
    "chroma",
    "chroma in noises",
    "tint",
    "texture",
    "texture in noises",
    "edge gained",
    "background's edge",
    "luma against the scene",
    "that in spreads",
    "spread",
    "activity",
    "background's luma",
    "colourfulness",
    "motion",
    "recent luma against the scene",
    "chroma against the scene",
    "edge in noises",
)
FULL = 127  # a cue is a signed byte, and this stands for 1
# The bits of a pixel's marks: it has not matched a sample since it last stood out; it stands out; it is
# foreground whatever the network says, being of quite another colour, far brighter, or too dark for a shadow.
UNMATCHED, STANDS_OUT, IS_GLARING = 1, 2, 4
_GLARING_CHROMA, _GLARING_LUMA, _GLARING_NOISES = 30.0, 50.0, 6.0
_MATCH_NOISES = 1.0
_LEAST_NOISE = 0.5  # levels
# A pixel stands out beyond so many levels, plus so many of its noises.
_PLAIN_LEVELS, _PLAIN_NOISES = 12.0, 4.0


class Planes(NamedTuple):
    """The frame and the model."""

    features: np.ndarray
    recent: np.ndarray
    valid: np.ndarray
    samples: np.ndarray
    noise: np.ndarray
    scene: np.ndarray
    activity: np.ndarray


class Evidence(NamedTuple):
    cues: np.ndarray  # [y, cue, x], of the active tiles; empty unless they are to be kept
    marks: np.ndarray  # what each pixel says by itself
    blinks: np.ndarray  # 255 where it has become unmatched, or has matched again, since the last update


class Options(NamedTuple):
    sensitivity: float
    darkest_shadow: float  # a share of the light
    colourfulness: float  # levels by which the scene's chroma varies
    counts_blinks: bool
    takes_all_that_stands_out: bool
    width: int


@step
def _squashed(value: Lanes, half: Lanes) -> Lanes:
    """Between −1 and 1, and half way there at `half`."""
    return value / (absdiff(value, 0) + half)


@step
def _edge(sample: Sample) -> Lanes:
    return f32(add_sat(absdiff(sample.across, NEUTRAL), absdiff(sample.down, NEUTRAL)))


@step
def _with_colour_of(planes: np.ndarray, x: int, pixel: Sample) -> Sample:
    if len(planes) == 1:
        return pixel
    return Sample(load(planes, (0, x)), load(planes, (1, x)), load(planes, (2, x)), pixel.across, pixel.down)


@step
def weigh(model: Planes, y: int, x: int, evidence: Evidence, options: Options, out: np.ndarray) -> None:
    """Put a block's cues one after another in `out`, and set its marks."""
    features, recent, valid, samples, noise, scene, activity = model
    pixel, gain = read(features[y], x), options.sensitivity
    sample = nearest(pixel, samples[y], x)[0]
    (luma, chroma, texture), light = differences(pixel, sample), light_on(pixel, sample)
    now, usual, spread = f32(pixel.luma), f32(sample.luma), load(noise, (y, SPREAD, x))
    luma_noise, chroma_noise = load(noise, (y, LUMA, x)), load(noise, (y, CHROMA, x))
    texture_noise, ground = load(noise, (y, TEXTURE, x)), f32(load(scene, (y, 0, x)))
    departure, lately = (now - ground) * gain, recent_luma(recent, y, x)
    cues = (
        _squashed((now - usual) * gain, 12),
        _squashed(luma * gain, 8 * (luma_noise + _LEAST_NOISE)),
        (now - usual) / (now + usual + 8),
        _squashed(chroma * gain, 8),
        _squashed(chroma * gain, 6 * (chroma_noise + _LEAST_NOISE)),
        _squashed((relit(pixel.blue, sample.blue, light) - relit(pixel.red, sample.red, light)) * gain, 12),
        _squashed(texture * gain, 8),
        _squashed(texture * gain, 6 * (texture_noise + _LEAST_NOISE)),
        _squashed((_edge(pixel) - _edge(sample)) * gain, 6),
        _squashed(_edge(sample), 10),
        _squashed(departure, 32),
        _squashed(absdiff(departure, 0), 6 * (spread + _LEAST_NOISE)),
        _squashed(spread, 4),
        _squashed(load(activity, (y, x)), 3),
        usual * (1 / 255),
        _squashed(f32(options.colourfulness), 3),
        _squashed(absdiff(now, lately) * gain, 6),
        _squashed((lately - ground) * gain, 4 * (spread + _LEAST_NOISE)),
        _squashed(differences(pixel, _with_colour_of(scene[y], x, pixel))[1] * gain, 10),
        _squashed(_edge(pixel), 2 * (texture_noise + _LEAST_NOISE)),
    )
    counts = inside(x, options.width) & (load(valid, (y, x)) != 0)
    for index, cue in enumerate(cues):
        store(out, (index * LANES,), where(counts, i16(cue * FULL), 0))
    excess = maximum(luma - luma_noise * _PLAIN_NOISES, chroma - chroma_noise * _PLAIN_NOISES)
    stands_out = counts & (excess * gain > _PLAIN_LEVELS)
    is_glaring = (chroma - chroma_noise * _GLARING_NOISES) * gain > _GLARING_CHROMA
    is_glaring |= minimum((now - usual) * gain, departure) - spread * _GLARING_NOISES > _GLARING_LUMA
    is_too_dark = (light < options.darkest_shadow) & (departure + spread * _GLARING_NOISES < 0)
    is_glaring = stands_out & (is_glaring | is_too_dark)
    matches = (
        luma + chroma + texture < (luma_noise + chroma_noise + texture_noise) * _MATCH_NOISES + _PLAIN_LEVELS
    )
    is_unmatched = stands_out | (~matches & (load(evidence.marks, (y, x)) & UNMATCHED != 0))
    marks = where(stands_out, STANDS_OUT, 0) | where(is_glaring, IS_GLARING, 0)
    _set_marks(evidence, y, x, marks | where(is_unmatched, UNMATCHED, 0), options)


@step
def _set_marks(evidence: Evidence, y: int, x: int, marks: Lanes, options: Options) -> None:
    before = load(evidence.marks, (y, x))
    if bits((marks | before) != 0):
        blinked = ((marks ^ before) & UNMATCHED != 0) & options.counts_blinks
        store(evidence.blinks, (y, x), where(blinked, 255, load(evidence.blinks, (y, x))))
        store(evidence.marks, (y, x), marks)


@step
def clear_quiet_marks(active: np.ndarray, y: int, evidence: Evidence, options: Options) -> None:
    for x in blocks(options.width):
        if not active[y // TILE, x // LANES]:
            _set_marks(evidence, y, x, u8(0), options)


@step
def fetch_early(model: Planes, y: int, x: int, evidence: Evidence) -> None:
    """What `weigh` will need. Active blocks are too scattered for the processor to foresee."""
    prefetch_planes(model.samples[y], x)
    prefetch_planes(model.features[y], x)
    prefetch_planes(model.scene[y], x)
    for half in (x, x + LANES // 2):
        prefetch_planes(model.noise[y], half)
        prefetch(model.activity, (y, half))
    prefetch(model.recent, (y, x))
    prefetch(model.valid, (y, x))
    prefetch(evidence.marks, (y, x))
    prefetch(evidence.blinks, (y, x))
