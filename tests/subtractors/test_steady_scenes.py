"""What each ingredient of steady is for."""

import cv2
import numpy as np
import pytest

from qos import Segmenter
from tests.scenes import backdrop, filmed, with_box
from tests.subtractors.support import (
    gray_and_colour,
    seeded,
)

SCENE = backdrop()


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
