"""The front end's kernels on cells, against plain NumPy."""

import cv2
import numpy as np
import pytest

from qos.frontend import alignment, cells, fit, light
from qos.frontend.cells import BROKEN, INTACT, PLAIN, UNSEEN
from qos.frontend.thumbnail import (
    CELL,
    COUNT,
    DD,
    DX,
    DY,
    ED,
    EE,
    EX,
    EY,
    NOW,
    REFERENCE,
    TERMS,
    XX,
    XY,
    YY,
    Thumbnail,
)
from tests.scenes import backdrop
from tests.subtractors.support import gray_and_colour, pad, randomly

every_grid = pytest.mark.parametrize("size", [(1, 1), (3, 1), (2, 31), (2, 32), (5, 33)], ids=str)


def random_sums(rng, size):
    """Cells of every kind: hardly seen, plain or textured, and alike or not."""
    sums = np.zeros((*size, TERMS))
    count = sums[..., COUNT] = rng.choice([0, 9, 40, 64], size, p=[0.1, 0.1, 0.2, 0.6])
    levels = rng.uniform(20, 200, (*size, 3))
    sums[..., NOW : NOW + 3], sums[..., REFERENCE : REFERENCE + 3] = (
        levels * rng.normal(1, 0.06, levels.shape),
        levels,
    )
    sums[..., EE], sums[..., DD] = 10 ** rng.uniform(-1, 2, (2, *size))
    sums[..., ED] = np.sqrt(sums[..., EE] * sums[..., DD]) * (1 - 1.2 * rng.random(size) ** 2)
    sums[..., 1:] *= count[..., None]
    return sums.astype(np.float32)


def means(sums, first):
    return sums[..., first : first + 3] / np.maximum(sums[..., COUNT, None], 1)


def likeness(sums):
    counts = (sums[..., COUNT] >= cells.FEWEST_PIXELS) & (sums[..., ED] > 0)
    counts &= sums[..., DD] >= cells.FAINTEST_DETAIL * sums[..., COUNT]
    return counts * sums[..., ED] ** 2 / np.maximum(sums[..., EE] * sums[..., DD], 1e-9)


def random_kinds(rng, sums):
    kinds = rng.choice([BROKEN, PLAIN, INTACT], sums.shape[:2], p=[0.1, 0.4, 0.5])
    return np.where(sums[..., COUNT] < cells.FEWEST_PIXELS, UNSEEN, kinds).astype(np.uint8)


def compared(now, usual):
    pair = [Thumbnail(*np.atleast_3d(usual).shape) for _ in range(2)]
    for thumbnail, picture in zip(pair, (now, usual), strict=True):
        thumbnail.take(np.clip(picture + 0.5, 0, 255).astype(np.uint8))
    valid = pad(np.full(usual.shape[:2], 255, np.uint8))
    return pair, pair[0].compare(pair[1], valid), valid


def moved(picture, dx, dy):
    matrix = np.array([[1, 0, dx], [0, 1, dy]], float)
    return cv2.warpAffine(picture, matrix, picture.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


@every_grid
@randomly
def test_the_kind_of_each_cell_and_what_is_usual_for_it(size, rng):
    sums, kinds = random_sums(rng, size), np.empty(size, np.uint8)
    usual = np.dstack([rng.random(size), 10 ** rng.uniform(-1, 2, size)]).astype(np.float32)
    cells.classify(sums, usual, kinds)
    now, reference = (means(sums, first).mean(axis=2) + 8 for first in (NOW, REFERENCE))
    detail = sums[..., EE] / np.maximum(sums[..., COUNT], 1) * (reference / now) ** 2
    more, less = np.maximum(detail, usual[..., 1]), np.minimum(detail, usual[..., 1])
    is_broken = more > cells._USUAL_DETAIL_RATIO * less + cells._PLAIN_DETAIL
    is_broken |= (usual[..., 0] > 0.5) & (sums[..., DD] > cells._PLAIN_DETAIL * sums[..., COUNT])
    tests = [sums[..., COUNT] < cells.FEWEST_PIXELS, likeness(sums) > cells._INTACT_CORRELATION**2, is_broken]
    np.testing.assert_array_equal(kinds, np.select(tests, [UNSEEN, INTACT, BROKEN], PLAIN))

    covered = rng.integers(0, 2, size, np.uint8)
    rate = 0.3 * ((kinds != UNSEEN) & (covered == 0))[..., None]
    expected = usual + rate * (np.dstack([kinds == INTACT, detail]) - usual)
    cells.learn_usual(sums, kinds, covered, usual, 0.3)
    np.testing.assert_allclose(usual, expected, rtol=1e-4)


@every_grid
@randomly
def test_trust_and_the_survey_of_the_light(size, rng):
    sums, covered, trust = (
        random_sums(rng, size),
        rng.integers(0, 2, size, np.uint8),
        np.empty(size, np.float32),
    )
    kinds = random_kinds(rng, sums)
    light._trust(kinds, covered, trust)
    near_broken = cv2.dilate((kinds == BROKEN).view(np.uint8), np.ones((3, 3), np.uint8))
    is_clear = (kinds == PLAIN) & (covered == 0) & (near_broken == 0)
    np.testing.assert_array_equal(trust, np.where(kinds == INTACT, 1, light._PLAIN_TRUST * is_clear))

    gain, offset = exposure = np.array([rng.uniform(0.95, 1.05, 3), rng.uniform(-3, 3, 3)])
    log_gains, off_colour = np.empty(kinds.size, np.float32), np.empty(kinds.size, bool)
    flat, seen = sums.reshape(kinds.size, -1), kinds.ravel() != UNSEEN
    figures = light._survey(flat, kinds.ravel(), trust.ravel(), exposure, (log_gains, off_colour))
    now, usual = means(flat, NOW), means(flat, REFERENCE)
    ratios = (np.maximum((now - offset) / gain, 0) + light._DARK) / (usual + light._DARK)
    change, grain = np.log(ratios.mean(axis=1)) * seen, 1 / (now.mean(axis=1) + 1)
    tint = np.ptp(ratios, axis=1) / (2 * ratios.mean(axis=1))
    np.testing.assert_allclose(log_gains, change, atol=1e-5)
    np.testing.assert_array_equal(
        off_colour, seen & (tint > light._TINT + 2 * grain + light._TINT_PER_CHANGE * abs(change))
    )
    used = (trust.ravel() > 0) & ~off_colour
    swell = light._SWELL * np.sqrt(flat[:, EE] / np.maximum(flat[:, COUNT], 1)) * (kinds.ravel() == PLAIN)
    expected = (
        seen.sum(),
        (abs(change) > light._LOCAL_CHANGE + (1 + swell) * grain)[used].sum() / max(seen.sum(), 1),
        (off_colour & (kinds.ravel() != BROKEN)).sum() / max(seen.sum(), 1),
        np.log((now[used].sum() + 1e-6) / (usual[used].sum() + 1e-6)),
    )
    np.testing.assert_allclose(figures, expected, atol=1e-4)


@every_grid
@randomly
def test_the_counts_that_a_scene_change_is_judged_by(size, rng):
    sums = random_sums(rng, size)
    kinds, flat = random_kinds(rng, sums).ravel(), sums.reshape(-1, TERMS)
    steadiness = rng.random(kinds.size).astype(np.float32)
    with np.errstate(invalid="ignore"):
        has_texture = (flat[:, COUNT] >= cells.FEWEST_PIXELS) & (
            flat[:, DD] >= cells.FAINTEST_DETAIL * flat[:, COUNT]
        )
        is_recognised = has_texture & (
            flat[:, ED] / np.sqrt(flat[:, EE] * flat[:, DD]) > fit._RECOGNISED**0.5
        )
    weights = steadiness * (kinds != UNSEEN)
    expected = [weights.sum(), weights[is_recognised].sum()]
    np.testing.assert_allclose(fit._count_landmarks(flat, kinds, steadiness), expected, atol=5e-3)


@pytest.mark.parametrize(
    ("saturation", "tint", "is_recoloured"), [(1, 0, False), (1, 15, False), (0, 0, True)]
)
def test_a_view_that_loses_its_colour_is_recoloured(saturation, tint, is_recoloured):
    usual = backdrop()
    gray = usual.mean(axis=2, keepdims=True)
    sums = compared(gray + saturation * (usual - gray) + (tint, 0, 0), usual)[1].reshape(-1, TERMS)
    kinds = np.full(len(sums), INTACT, np.uint8)
    assert fit._is_recoloured(sums, kinds, np.zeros(len(sums), bool)) == is_recoloured


@gray_and_colour
@pytest.mark.parametrize("width", [31, 32, 33, 160])
@randomly
def test_the_exposure_is_the_line_through_the_cells_that_no_object_covers(channels, width, rng):
    usual = backdrop(width, 120, rng.integers(99))[..., :channels]
    now = usual * rng.uniform(0.6, 1.2) + rng.uniform(-15, 15)
    now[:24] = rng.uniform(20, 240, channels)
    pair, sums, valid = compared(now, usual)
    kinds = np.full(sums.shape[:2], INTACT, np.uint8)  # even the object's, so that the fit must reject them
    kinds[sums[..., COUNT] < cells.FEWEST_PIXELS] = UNSEEN
    found = light.LightEstimator(*pair).estimate(light.neutral_exposure(), sums, kinds, 0 * kinds, valid)
    before, after = (means(sums, first)[3:].reshape(-1, 3) for first in (REFERENCE, NOW))
    for channel, (gain, offset) in enumerate(found.exposure.T):
        line = np.polyval(np.polyfit(before[:, channel], after[:, channel], 1), before[:, channel])
        assert abs(gain * before[:, channel] + offset - line).mean() < 1.5


@gray_and_colour
@pytest.mark.parametrize("width", [1, 31, 32, 33])
@randomly
def test_a_step_of_the_alignment_solves_the_weighted_normal_equations(channels, width, rng):
    usual = backdrop(width, 24, rng.integers(99))[..., :channels].squeeze(axis=() if channels == 3 else 2)
    sums, centre = compared(0.8 * moved(usual, *rng.uniform(-1, 1, 2)), usual)[1], complex(width - 1, 23) / 2
    matrix, vector, explained = np.zeros((4, 4)), np.zeros(4), likeness(sums)
    for row, column in np.argwhere(explained > alignment._FAINTEST_MATCH):
        cell, share = sums[row, column].astype(float), explained[row, column]
        place = (complex(column, row) * CELL + (CELL - 1) * (0.5 + 0.5j) - centre) / (abs(centre) + 1)
        flow = np.array([[1, 0, place.real, -place.imag], [0, 1, place.imag, place.real]])
        slopes = cell[[[XX, XY], [XY, YY]],] - np.outer(cell[[DX, DY]], cell[[DX, DY]]) / cell[DD]
        weight = share / ((1 - share + 2 * alignment._UNEXPLAINED_FLOOR) * (cell[XX] + cell[YY] + 1e-6))
        matrix += weight * flow.T @ slopes @ flow
        vector += weight * flow.T @ (cell[[DX, DY]] - cell[[EX, EY]] * cell[DD] / cell[ED])
    damping = alignment._DAMPING * (matrix[0, 0] + matrix[1, 1]) + 1e-6
    expected = np.linalg.solve(matrix + damping * np.eye(4), vector).view(complex)
    matched, *step = alignment._solve(sums, centre, np.zeros((4, 5)))
    assert matched == pytest.approx(explained[explained > alignment._FAINTEST_MATCH].sum(), abs=1e-3)
    np.testing.assert_allclose(step, expected, atol=5e-3)


@gray_and_colour
@randomly
def test_a_motion_is_better_only_if_it_is_so_across_the_view(channels, rng):
    usual = backdrop(seed=rng.integers(99))[..., :channels].squeeze(axis=() if channels == 3 else 2)
    shaken, visited = moved(usual, 2, 1), usual.copy()
    visited[:, :64] = shaken[:, :64]  # an object moves only a part
    lined_up, off, partly_off = (compared(picture, usual)[1] for picture in (usual, shaken, visited))
    assert alignment._is_better(lined_up, off)
    assert not alignment._is_better(off, lined_up)
    assert not alignment._is_better(lined_up, lined_up)
    assert not alignment._is_better(lined_up, partly_off)
