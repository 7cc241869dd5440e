"""The front end's kernels on pixels, against plain NumPy and OpenCV."""

import cv2
import numpy as np
import pytest

from qos.frontend import light, relighting
from qos.frontend import thumbnail as terms
from qos.frontend.binning import binned
from qos.frontend.edges import _COLOUR_WEIGHT, _FAINT, enlarged
from qos.frontend.glance import unusual_shares
from qos.frontend.thumbnail import CELL, CLIPPED, Thumbnail
from subtractors.lanes.planes import inner, padded
from subtractors.lanes.thread_pool import ThreadPool
from tests.subtractors.support import every_size, gray_and_colour, pad, randomly

REPEAT = {"borderType": cv2.BORDER_REPLICATE}


def picture_for(rng, size, channels):
    return rng.integers(0, 256, (*size, 3) if channels == 3 else size, np.uint8)


def thumbnail_of(picture):
    thumbnail = Thumbnail(*np.atleast_3d(picture).shape)
    thumbnail.take(picture)
    return thumbnail


def detail_of(picture):
    luma = np.atleast_3d(picture).mean(axis=2)
    return cv2.blur(luma, (3, 3), **REPEAT) - cv2.blur(luma, (7, 7), **REPEAT)


@every_size
@gray_and_colour
@pytest.mark.parametrize("side", [2, 3, 4, 5, 16])
@randomly
def test_binning_averages_whole_squares(size, channels, side, rng):
    height, width = size
    frame = picture_for(rng, (height * side + side - 1, width * side + side - 1), channels)
    squares = frame[: height * side, : width * side].reshape(height, side, width, side, -1)
    stride = 2 if side > 15 else 1  # a large square is sampled
    means = squares[:, ::stride, :, ::stride].mean(axis=(1, 3))
    np.testing.assert_allclose(np.atleast_3d(binned(frame, side, ThreadPool(1))), means, atol=0.501)


@every_size
@gray_and_colour
@randomly
def test_the_sums_of_each_cell(size, channels, rng):
    now, usual, valid = (
        picture_for(rng, size, channels),
        picture_for(rng, size, channels),
        rng.random(size) < 0.8,
    )
    sums = thumbnail_of(now).compare(thumbnail_of(usual), pad(valid * np.uint8(255)))
    e, d = detail_of(now), detail_of(usual)
    y, x = (slope[1:-1, 1:-1] for slope in np.gradient(np.pad(d, 1, "edge")))
    colours = np.dstack([np.broadcast_to(np.atleast_3d(each), (*size, 3)) for each in (now, usual)])
    products = {"e": e, "d": d, "x": x, "y": y}
    planes = np.zeros((*size, terms.TERMS))
    planes[..., terms.COUNT], planes[..., terms.NOW : terms.REFERENCE + 3] = 1, colours
    for name in ("ee", "ed", "dd", "ex", "ey", "dx", "dy", "xx", "xy", "yy"):
        planes[..., getattr(terms, name.upper())] = products[name[0]] * products[name[1]]
    planes[~valid | (colours.max(axis=2) >= CLIPPED)] = 0
    for axis in (0, 1):
        planes = np.add.reduceat(planes, range(0, size[axis], CELL), axis)
    np.testing.assert_allclose(sums, planes, rtol=1e-4, atol=0.05)


@every_size
@gray_and_colour
@pytest.mark.parametrize("side", [2, 3])
@randomly
def test_an_enlarged_mask_follows_shape_and_colour(size, channels, side, rng):
    (height, width), thread_pool = size, ThreadPool(1)
    frame = picture_for(rng, (height * side + 1, width * side + 1), channels)
    picture, mask = binned(frame, side, thread_pool), rng.random(size) < rng.choice([0.1, 0.5, 0.9])
    score = cv2.resize(mask.astype(float), None, fx=side, fy=side) - 0.5
    colours = np.pad(np.broadcast_to(np.atleast_3d(picture), (*size, 3)), ((1, 1), (1, 1), (0, 0)), "edge")
    for y, x in np.ndindex(size):
        around, near = np.pad(mask, 1, "edge")[y : y + 3, x : x + 3], colours[y : y + 3, x : x + 3]
        if around.any() and not around.all():
            front, back = near[around].mean(axis=0), near[~around].mean(axis=0)
            square, step = np.s_[y * side : (y + 1) * side, x * side : (x + 1) * side], front - back
            lean = (np.atleast_3d(frame)[square] - (front + back) / 2) @ step / (step @ step + 3 * _FAINT**2)
            score[square] += _COLOUR_WEIGHT * lean
    score = np.pad(score, ((0, 1), (0, 1)), "edge")
    out, is_clear = enlarged(mask * np.uint8(255), frame, picture, side, thread_pool), abs(score) > 1e-3
    np.testing.assert_array_equal(out[is_clear], 255 * (score[is_clear] > 0))


@every_size
@gray_and_colour
@randomly
def test_each_pixels_gain_and_the_rows_that_changed_as_one(size, channels, rng):
    usual, valid = picture_for(rng, size, channels) // 2 + 40, rng.random(size) < 0.9
    exposure = np.array([rng.uniform(0.8, 1.2, 3), rng.uniform(-9, 9, 3)])
    gain, offset = exposure[:, :channels]
    rows = rng.choice([0.7, 1, 1.4], (size[0], 1, 1))
    now = np.clip(np.atleast_3d(usual) * rows * gain + offset + 0.5, 0, 255).astype(np.uint8)
    gains, planes = padded(*size, dtype=np.float32), (thumbnail_of(now).planes, thumbnail_of(usual).planes)
    banded = light._pixel_gains(planes, pad(valid * np.uint8(255)), exposure, gains, size[1])
    undone = np.maximum(now - offset, 0) / gain
    weights = np.where(now < CLIPPED, 1, light._CLIPPED_WEIGHT)
    expected = np.divide(
        *(np.sum(weights * (np.atleast_3d(each) + light._DARK), 2) for each in (undone, usual))
    )
    np.testing.assert_allclose(inner(gains, size[1]), expected, rtol=1e-4)
    valid &= now.max(axis=2) < CLIPPED
    changed = np.max(
        [(valid & (sign * (expected - 1) > light._BAND_CHANGE)).sum(axis=1) for sign in (1, -1)], 0
    )
    assert banded == np.count_nonzero(changed > light._BAND_MAJORITY * valid.sum(axis=1) + CELL)


@pytest.mark.parametrize("width", [1, 31, 32, 33, 70])
@randomly
def test_a_band_is_the_median_gain_of_a_row_whose_stretches_agree(width, rng):
    rows = rng.uniform(0.7, 1.4, (8, 1))
    gains = (rows + rng.normal(0, 0.005, (8, width))).astype(np.float32)
    gains[6], gains[7] = np.linspace(0.6, 1.7, width), 3  # a lamp at one side, and too deep for a band
    bands, trust = np.empty(8, np.float32), np.ones((1, -(-width // CELL)), bool)
    light._find_bands(pad(gains), pad(np.full((8, width), 255, np.uint8)), trust, bands, width)
    known = 6 if width >= 3 * CELL else 0
    np.testing.assert_allclose(bands[:known], np.median(gains, axis=1)[:known], atol=0.01)
    assert set(bands[known:].tolist()) <= {0, 1}  # no gain


@every_size
@gray_and_colour
@pytest.mark.parametrize("side", [1, 2])
@randomly
def test_undoing_the_light_believes_the_scene_where_a_value_is_clipped(size, channels, side, rng):
    height, width = size[0] * side, size[1] * side
    frame, scene = (picture_for(rng, (height, width), channels) for _ in range(2))
    exposure = np.array([[rng.uniform(0.5, 1.6)] * 3, rng.uniform(-20, 20, 3)])
    field = rng.uniform(0.7, 1.4, size).astype(np.float32)
    for local in (None, field):
        out = np.atleast_3d(relighting.undo(exposure, local, frame, scene, side, ThreadPool(1)))
        values, known, (gain, offset) = np.atleast_3d(frame), np.atleast_3d(scene), exposure[:, :channels]
        factor = 1 if local is None else cv2.resize(1 / local, (width, height))[..., None]
        expected = np.clip((values - offset) / gain * factor, 0, 255)
        expected = np.where(values >= CLIPPED, np.maximum(expected, known), expected)
        expected = np.where(values == 0, np.minimum(expected, known), expected)
        # A row that is shorter than a block is left as it is.
        np.testing.assert_allclose(out, expected if width * channels >= 32 else values, atol=0.6)


@pytest.mark.parametrize("width", [32, 33, 70])
@gray_and_colour
@randomly
def test_a_glance_counts_the_stretches_that_differ(width, channels, rng):
    usual = rng.integers(20, 230, (16, width, channels), np.uint8)
    change = rng.integers(-3, 4, (16, 1, 1)) + rng.integers(-5, 6, usual.shape)
    valid, covered = np.full((16, width), 255, np.uint8), np.zeros((2, -(-width // CELL)), np.uint8)
    valid[:4], covered[1] = 0, 1
    stretches = change[4:8:2].reshape(2, -1)[:, : width * channels // 32 * 32].reshape(-1, 32)
    expected = np.mean(abs(stretches).mean(axis=1) > 3), np.mean(abs(stretches.mean(axis=1)) > 1.5)
    exposure = np.array([np.ones(3), rng.integers(-9, 10, 3)])
    now = (usual + change + exposure[1, :channels]).astype(np.uint8)
    assert (
        unusual_shares(now, usual, relighting.for_each_value(exposure, now), pad(valid), covered) == expected
    )
