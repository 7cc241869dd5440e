"""steady's kernels against plain NumPy and OpenCV, and what each ingredient is for."""

from itertools import pairwise
from unittest.mock import patch

import cv2
import numpy as np
import pytest

from qos import Segmenter
from subtractors.common.blobs import Blobs
from subtractors.common.outline import measure_outlines
from subtractors.lanes.planes import inner, padded
from subtractors.steady.bridging import bridge
from subtractors.steady.evidence import CUES
from subtractors.steady.model import Model
from subtractors.steady.network import DILATIONS, KEPT_CODES, LARGEST_VALUE, ONE, Weights, shipped_weights
from tests.scenes import backdrop, filmed, with_box
from tests.subtractors.support import (
    every_size,
    gray_and_colour,
    noisy_frames,
    picture_of,
    randomly,
    seeded,
)

SCENE = backdrop()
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


def trained(pictures, **keys):
    return seeded("steady", list(filmed(pictures)), median=1, **keys)


def last_mask(model, pictures):
    return [model.apply(frame) for frame in filmed(pictures, seed=2)][-1] != 0


def test_most_of_a_cast_shadow_is_background_unless_shadows_are_wanted():
    light = np.ones((120, 160), np.float32)
    cv2.fillPoly(light, [np.array([(40, 60), (70, 60), (110, 95), (80, 95)])], 0.55)
    shaded = with_box(
        SCENE * cv2.GaussianBlur(light, (0, 0), 1.5)[..., None], 40, y=30, size=30, value=(40, 60, 220)
    )
    mask = last_mask(trained([SCENE] * 16), [shaded])
    assert mask[32:58, 42:68].all()
    assert mask[light < 1].mean() < 0.3
    assert last_mask(trained([SCENE] * 16, shadows=0), [shaded])[70:90, 76:80].all()


@gray_and_colour
def test_a_dark_box_on_a_plain_wall_is_no_shadow(channels):
    wall = np.full((120, 160, channels), 150, np.float32)
    assert (
        last_mask(trained([wall] * 16), [with_box(wall, 60, size=40, value=90)])[52:88, 62:98].mean() > 0.95
    )


def test_a_flickering_area_learns_its_noise_and_still_shows_colour():
    rng = np.random.default_rng(0)

    def water():
        picture = SCENE.copy()
        picture[40:] += cv2.GaussianBlur(rng.normal(0, 90, (80, 160)), (0, 0), 1)[..., None]
        return picture

    model = trained([water() for _ in range(16)])
    assert last_mask(model, [water() for _ in range(40)]).mean() < 0.005
    assert last_mask(model, [with_box(water(), 60, y=70, value=(40, 60, 220))])[73:87, 63:77].all()


def test_an_outage_does_not_count_as_time_stood_still():
    model = trained([SCENE] * 16)
    first, *rest = filmed([with_box(SCENE, 60)] * 12)
    model.apply(first, seconds=3600)
    assert all(model.apply(frame)[55:65, 65:75].all() for frame in rest)


def test_no_seed_changes_a_mask():
    frames = list(filmed(with_box(SCENE, 3 * t) for t in range(30)))
    one, other = trained([SCENE] * 16), trained([SCENE] * 16)
    other._seed = 99
    assert all((one.apply(frame) == other.apply(frame)).all() for frame in frames)


def watched(pictures, sigma=2.0, **keys):
    segmenter = Segmenter(warmup={"max_frames": 40}, **keys)
    return [segmenter.process(frame) for frame in filmed(pictures, sigma)]


def test_a_flag_is_learned_within_seconds_of_the_wind_rising_and_a_parcel_is_not():
    def picture(t):
        scene = with_box(SCENE, 110, y=80) if t >= 50 else SCENE.copy()
        for row in range(20, 50):
            left = 40 + round(9 * np.sin(t / 2.5 + row / 6) * (t >= 50))
            scene[row, left : left + 12] = 30, 40, 200
        return scene

    results = watched(map(picture, range(400)))
    assert np.mean([np.count_nonzero(result.mask[:70]) for result in results[250:]]) < 25  # of about 480
    assert all(result.mask[82:98, 112:128].all() for result in results[50:])


def test_a_busy_lane_still_shows_its_traffic():
    def picture(t):
        scene = SCENE
        for left in range(3 * t % 40 - 40, 160, 40) if t >= 50 else ():
            scene = with_box(scene, left)
        return scene

    results = watched(map(picture, range(600)))
    assert min(results[t].mask[52:68, 3 * t % 40 + 42 :][:, :16].mean() for t in range(60, 600)) > 0.9 * 255


def test_people_are_seen_where_their_paths_cross():
    rng = np.random.default_rng(0)
    walkers = [(start, 1.5 * (-1) ** (start // 14), rng.uniform(-1.5, 1.5)) for start in range(50, 500, 14)]

    def places(t):
        away = [(speed * (t - start - 25), slope) for start, speed, slope in walkers if 0 <= t - start < 50]
        return [(76 + round(x), 55 + round(slope * x)) for x, slope in away if abs(slope * x) < 50]

    def picture(t):
        scene = SCENE.copy()
        for x, y in places(t):
            scene[y : y + 14, x : x + 7] //= 4
        return scene

    results = watched(map(picture, range(500)))
    found = [results[t].mask[y + 7, x + 3] != 0 for t in range(100, 500) for x, y in places(t)]
    assert np.mean(found) > 0.99


def test_leaves_that_a_gust_holds_aside_are_learned():
    leaves = cv2.GaussianBlur(np.random.default_rng(0).standard_normal((120, 160), np.float32), (0, 0), 2.5)
    tree = np.where(leaves[..., None] > 0, np.uint8([30, 70, 40]), np.uint8([250, 240, 230]))
    y, x = np.indices((120, 160), np.float32)
    bend = np.exp(-(((x - 80) / 45) ** 4) - ((y - 60) / 35) ** 4)
    shifts = (bend * (t >= 50) * (4 + 1.5 * np.sin(t / 2 + y / 7 + x / 9)) for t in range(400))
    results = watched(
        cv2.remap(tree, (x + shift).astype(np.float32), y, cv2.INTER_LINEAR) for shift in shifts
    )
    marked = [np.mean([each.foreground for each in part]) for part in (results[55:75], results[300:])]
    assert marked[1] < marked[0] / 10


@pytest.mark.parametrize("sigma", [1, 2.5])
@pytest.mark.parametrize("sign", [-1, 1])
def test_a_walker_six_times_the_noise_from_a_dim_ground_is_found(sigma, sign):
    ground = backdrop()[..., 0] / 6 + 20
    pictures = [ground.copy() for _ in range(80)]
    for t, picture in enumerate(pictures[50:]):
        picture[40:90, 10 + 4 * t :][:, :18] = ground.mean() + sign * (6 * sigma + ground.std())
    results = watched(pictures, sigma)
    assert not any(result.boxes for result in results[:50])
    assert (
        np.mean([r.mask[40:90, 10 + 4 * t :][:, :18].mean() for t, r in enumerate(results[50:])]) > 0.7 * 255
    )


def test_an_object_with_a_soft_edge_is_not_learned_away():
    y, x = np.indices((120, 160, 1))[:2]
    glows = [60 * np.exp(-((x - 30 - min(t, 80)) ** 2 + (y - 60) ** 2) / (2 * 12**2)) for t in range(200)]
    sizes = [
        result.foreground for result in watched([SCENE / 2] * 50 + [SCENE / 2 + glow for glow in glows])[50:]
    ]
    assert min(sizes) > 0.03
    assert np.median(sizes[100:]) > 0.7 * sizes[0]


@pytest.mark.parametrize(("size", "side"), [((1080, 1920), 5), ((2160, 3840), 8)], ids=["1080p", "4K"])
def test_small_things_are_found_with_the_edges_of_the_source(size, side):
    stills = list(filmed([cv2.resize(SCENE, size[::-1])] * 3))
    segmenter = Segmenter(warmup={"max_frames": 12})
    for t in range(20):
        segmenter.apply(stills[t % 3])
    for t in range(12):
        frame, (y, x) = stills[t % 3].copy(), (300 + 7 * t, 500 + 41 * t)
        frame[y : y + side, x : x + side] = frame[701:790, 902:1000] = 250 if t < 6 else 5
        assert segmenter.process(frame).boxes == [
            pytest.approx((x, y, side, side), abs=1),
            pytest.approx((902, 701, 98, 89), abs=1),
        ]


def test_the_confidence_is_soft_and_agrees_with_the_mask():
    result = watched([SCENE] * 45 + [with_box(SCENE, 60)])[-1]
    assert (result.confidence.dtype, result.confidence.shape) == (np.float32, (120, 160))
    np.testing.assert_array_equal(result.confidence > 0.5, result.mask > 0)
    assert result.confidence[55:65, 65:75].min() > 0.7 > 0.2 > result.confidence[:40].max() >= 0
    assert len(np.unique(result.confidence)) > 10


@pytest.mark.parametrize("phase", range(4))
def test_frozen_frames_do_not_stop_its_clocks(phase):
    segmenter = Segmenter(warmup={"max_frames": 40}, steady={"hold": 2})
    frames = filmed([SCENE] * 50 + [with_box(SCENE, 60)] * 100)
    masks = [
        segmenter.apply(frame, learningRate=-1 if t % 10 == phase else 0) for t, frame in enumerate(frames)
    ]
    assert sum(mask.any() for mask in masks) == pytest.approx(65, abs=15)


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


def test_a_smooth_dark_animal_in_gray_video_is_no_shadow():
    ground, cover = backdrop()[..., :1] / 8 + 140, np.zeros((120, 160), np.float32)
    cv2.ellipse(cover, (80, 60), (22, 11), 0, 0, 360, 1, -1)
    animal = ground + (100 - ground) * cv2.GaussianBlur(cover, (0, 0), 1)[..., None]
    assert last_mask(trained([ground] * 16), [animal])[cover > 0].mean() > 0.7


def rough_water(count, brightness=lambda index: 0):
    rng = np.random.default_rng(3)
    for index in range(count):
        ripples = cv2.GaussianBlur(rng.standard_normal((120, 160), np.float32), (0, 0), 1.6, sigmaY=0.6)
        yield (80 + 40 * ripples / ripples.std() + brightness(index)).clip(0, 255).astype(np.uint8)


def test_a_pale_boat_on_rough_water_is_found():
    segmenter = Segmenter(warmup={"max_frames": 50})
    for index, frame in enumerate(rough_water(120)):
        mask = segmenter.apply(with_box(frame, 2 * (index - 90), size=30, value=150) if index > 60 else frame)
    assert mask[50:80, 58:88].mean() > 0.7 * 255
    assert not mask[:40].any() and not mask[90:].any()


def test_sunlight_that_comes_onto_rough_water_is_learned_within_six_seconds():
    glitter = 45 * np.exp(-((np.arange(160) - 80) ** 2 + (np.arange(120)[:, None] - 60) ** 2) / 25**2)
    segmenter = Segmenter(warmup={"max_frames": 50})
    marked = [
        segmenter.apply(frame).any() for frame in rough_water(300, lambda index: glitter * (index > 80))
    ]
    assert not any(marked[230:])


def test_an_object_that_wobbles_on_the_spot_is_no_flag():
    segmenter = Segmenter(warmup={"max_frames": 30})
    places = [(60 + round(4 * np.sin(t / 2)), 45 + round(2 * np.cos(t / 3))) for t in range(250)]
    for frame in filmed([SCENE] * 40 + [with_box(SCENE, x, y, 24, 60) for x, y in places]):
        mask = segmenter.apply(frame)
    assert np.count_nonzero(mask) == pytest.approx(24**2, rel=0.1)
