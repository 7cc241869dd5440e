"""steady's kernels against plain NumPy and OpenCV."""

from itertools import pairwise
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from subtractors.common.blobs import Blobs
from subtractors.common.outline import measure_outlines
from subtractors.lanes.planes import inner, padded
from subtractors.steady.bridging import bridge
from subtractors.steady.evidence import CUES
from subtractors.steady.model import Model
from subtractors.steady.network import DILATIONS, KEPT_CODES, LARGEST_VALUE, ONE, Weights, shipped_weights
from tests.subtractors.support import (
    every_size,
    gray_and_colour,
    noisy_frames,
    picture_of,
    randomly,
    seeded,
)

REPEAT = {"borderType": cv2.BORDER_REPLICATE}


def luma_and_chroma(frame):
    if frame.shape[2] == 1:
        return frame
    luma = (frame @ (29, 150, 77) + 128) >> 8
    return np.dstack([luma, frame[..., 0] - luma + 128, frame[..., 2] - luma + 128]).clip(0, 255)


def features_of(frame):
    picture = luma_and_chroma(frame.astype(int)).astype(float)
    blurred = np.atleast_3d(cv2.sepFilter2D(picture, -1, (1, 2, 1), (1, 2, 1), **REPEAT))
    slopes = [cv2.Sobel(picture[..., 0], -1, dx, 1 - dx, **REPEAT) for dx in (1, 0)]
    return np.dstack([(blurred + 8) // 16, *((19 * slope + 64) // 128 + 128 for slope in slopes)]).clip(
        0, 255
    )


def nearest(pixel, samples):
    distances = np.minimum(np.abs(samples - pixel).sum(axis=1), 255)
    return samples[np.flatnonzero(distances == distances.min())[-1]]


def differences(pixel, sample):
    light = np.clip((pixel[0] + 4) / (sample[0] + 4), 0.2, 1.5)
    plain, relit = np.abs(pixel - sample), np.abs(pixel - 128 - (sample - 128) * light)
    chroma, texture = (min(plain[cue].sum(), 255, relit[cue].sum()) for cue in (np.s_[1:-2], np.s_[-2:]))
    return np.array([plain[0], chroma, texture])


def disturbed(rng, size, channels):
    """A model, and its frames. In the last one, a patch has changed."""
    frames = noisy_frames(rng, 6, size, channels, 4)
    top, left = rng.integers(size[0]), rng.integers(size[1])
    frames[-1, top : top + 9, left : left + 20] ^= 64
    with patch.object(Model, "keeps_cues", True):
        model = seeded("steady", frames[:-1])
    model.apply(frames[-1], learn=False)
    return model, frames


def active_pixels(model):
    return model.active[:, 1:-1].repeat(4, axis=0).repeat(32, axis=1)[: model.height, : model.width] != 0


@every_size
@gray_and_colour
@randomly
def test_noise_and_cues_follow_the_formulas(size, channels, rng):
    model, (*training, frame) = disturbed(rng, size, channels)
    samples, features = np.stack([features_of(f) for f in training]), features_of(frame)
    np.testing.assert_array_equal(picture_of(model.samples, size[1]), samples)
    noise, cues, active = (
        picture_of(model.noise, size[1]),
        picture_of(model.cues, size[1]),
        active_pixels(model),
    )
    lately = features_of(training[0])[..., 0] * 64
    for each in (*samples, features):
        lately += (each[..., 0] * 64 - lately) // 4
    lately /= 64
    for y, x in np.ndindex(size):
        own, pixel = samples[:, y, x], features[y, x]
        apart = [differences(each, nearest(each, np.delete(own, k, axis=0))) for k, each in enumerate(own)]
        spread = np.abs(own[:, 0] - np.median(own[:, 0])).mean()
        np.testing.assert_allclose(noise[y, x], [*np.mean(apart, axis=0), spread], atol=1e-3)
        sample, departure = nearest(pixel, own), pixel[0] - np.median(own[:, 0])
        luma, chroma, texture = differences(pixel, sample)
        expected = {
            "luma": (pixel[0] - sample[0], 12),
            "luma in noises": (luma / (noise[y, x, 0] + 0.5), 8),
            "chroma": (chroma, 8),
            "chroma in noises": (chroma / (noise[y, x, 1] + 0.5), 6),
            "texture": (texture, 8),
            "texture in noises": (texture / (noise[y, x, 2] + 0.5), 6),
            "luma against the scene": (departure, 32),
            "that in spreads": (abs(departure) / (spread + 0.5), 6),
            "chroma against the scene": (differences(pixel, np.median(own, axis=0))[1], 10),
            "edge in noises": (min(abs(pixel[-2:] - 128).sum(), 255) / (noise[y, x, 2] + 0.5), 2),
            "motion": (abs(pixel[0] - lately[y, x]), 6),
            "recent luma against the scene": ((lately[y, x] - np.median(own[:, 0])) / (spread + 0.5), 4),
        }
        for name, (value, half) in expected.items() if active[y, x] else ():
            assert cues[y, x, CUES.index(name)] == pytest.approx(127 * value / (abs(value) + half), abs=1.01)


@pytest.mark.parametrize("size", [(1, 1), (9, 31), (40, 33), (50, 200)], ids=str)
@randomly
def test_tiles_are_active_around_changed_squares_and_nowhere_else(size, rng):
    model, frames = disturbed(rng, size, 1)
    scene, spread = inner(model.scene, size[1])[:, 0], inner(model.noise, size[1])[:, 3]
    changed = abs(features_of(frames[-1])[..., 0] - scene) > np.minimum(3 * spread + 2.5, 0.7 * spread + 8)
    wide = np.pad(np.pad(changed, ((0, 1), (0, 0)), "edge"), ((0, 0), (0, 1)))
    expected = np.zeros_like(model.active[:, 1:-1])
    for y, x in np.argwhere(wide[:-1, :-1] & wide[1:, :-1] & wide[:-1, 1:] & wide[1:, 1:]):
        expected[max(y - 6, 0) // 4 : (y + 6) // 4 + 1, max(x - 6, 0) // 32 : (x + 6) // 32 + 1] = 1
    np.testing.assert_array_equal(model.active[:, 1:-1], expected)


def plain_network(cues, active, weights):
    """The scores, from (H, W, cue) cues whose sides are whole tiles."""

    def mixed(values, matrix):
        return values @ matrix[:, :-1].T + matrix[:, -1]

    def filtered(values, filters, step):
        wide, (height, width) = np.pad(values, ((step, step), (step, step), (0, 0))), values.shape[:2]
        return sum(
            wide[dy * step :, dx * step :][:height, :width] * filters[:, dy, dx]
            for dy, dx in np.ndindex(3, 3)
        )

    def limited(values, least=0):
        return np.clip(values, least, LARGEST_VALUE)

    (height, width), weights = cues.shape[:2], Weights(*(each / ONE for each in weights))
    codes = limited(mixed(cues / 128, weights.encode)) * active[..., None]
    cells = active.reshape(height // 4, 4, width // 4, 4).any(axis=(1, 3))[..., None]
    means = codes.reshape(height // 4, 4, width // 4, 4, -1).mean(axis=(1, 3))
    context = limited(mixed(means, weights.pool)) * cells
    for step, filters, mix in zip(DILATIONS, weights.context_filters, weights.context_mixes, strict=True):
        around = limited(filtered(context, filters, step), -LARGEST_VALUE)
        context = limited(context + np.maximum(mixed(around, mix), 0)) * cells
    reports = limited(mixed(context, weights.report), -LARGEST_VALUE)
    reports = np.pad(reports * cells, ((1, 1), (1, 1), (0, 0)))
    reports = np.dstack(
        [cv2.resize(plane, None, fx=4, fy=4)[4:-4, 4:-4] for plane in reports.transpose(2, 0, 1)]
    )
    hidden = limited(filtered(codes[..., :KEPT_CODES], weights.filters, 1) + reports)
    return mixed(limited(mixed(hidden, weights.mix)), weights.score)[..., 0]


@pytest.mark.parametrize("size", [(2, 2), (7, 31), (8, 32), (41, 33), (70, 300)], ids=str)
@randomly
def test_the_network_against_numpy(size, rng):
    model, _ = disturbed(rng, size, 3)
    active, rest = active_pixels(model), ((0, -size[0] % 4), (0, -size[1] % 32))
    cues = np.pad(picture_of(model.cues, size[1]), (*rest, (0, 0)))
    scores = plain_network(cues, np.pad(active, rest), shipped_weights())[: size[0], : size[1]]
    expected = active * np.floor(128 + 127.9 * scores / (abs(scores) + 2))
    errors = abs(model.confidence() - expected)  # of rounding in fixed point
    assert errors.max() <= 12 and errors.mean() < 4


def test_an_outline_has_a_step_only_in_the_picture_with_the_object():
    empty = np.full((30, 1, 40), 100, np.uint8)
    mask, full = np.zeros((30, 40), np.uint8), empty.copy()
    mask[10:20, :8], full[10:20, 0, :8] = 255, 160  # against the left border, which is no outline
    outlines = measure_outlines(Blobs(mask), mask, (full, empty), 2)
    assert [int(each[0]) for each in outlines] == [26, 26, 26 * 60, 0]


@every_size
@randomly
def test_gaps_within_a_blob_are_bridged_where_all_stands_out(size, rng):
    mask, marks = padded(*size), padded(*size)
    inner(mask, size[1])[:], inner(marks, size[1])[:] = (
        255 * (rng.random(size) < 0.45),
        2 * (rng.random(size) < 0.8),
    )
    expected = inner(mask, size[1]).copy()
    labels = cv2.connectedComponents(expected)[1]
    for y in range(size[0]):
        for left, right in pairwise(np.flatnonzero(labels[y])):
            if labels[y, left] == labels[y, right] and inner(marks, size[1])[y, left + 1 : right].all():
                expected[y, left:right] = 255
    bridge(mask, marks, size[1])
    np.testing.assert_array_equal(inner(mask, size[1]), expected)
