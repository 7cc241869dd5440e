"""Regions, light and the camera's motion: a visitor is found through each, and nothing else is marked."""

import cv2
import numpy as np
import pytest

from qos import Segmenter
from qos.tracking.finder import EventFinder
from tests.scenes import backdrop, crossing, filmed, with_box
from tests.segmenter.support import box_is_found, every_method, masks_of, quick

WORLD = backdrop(520, 200) + 0.5 * (cv2.resize(backdrop(1040, 400, seed=1), (520, 200)) - 120)
SCENE = WORLD[40:160, 40:200]
ROWS, COLUMNS = np.indices((120, 160, 1), np.float32)[:2]
LEARNED = 50  # frames, after which `quick` is ready
RIGHT = [[80, 0], [159, 0], [159, 119], [80, 119]]


def seen(dx=0.0, dy=0.0, degrees=0.0, zoom=1.0, world=WORLD):
    """The scene from a camera that has moved."""
    matrix = cv2.getRotationMatrix2D((119.5, 99.5), degrees, zoom) + np.array(
        [[0, 0, dx - 40], [0, 0, dy - 40]]
    )
    return cv2.warpAffine(world, matrix, (160, 120), flags=cv2.INTER_CUBIC)


def visited(t, picture=SCENE):
    return with_box(picture, 20 + 2 * t, value=(40, 60, 200))


def run(method, pictures, **keys):
    """The results for these pictures, after a warm-up on the still scene."""
    segmenter = quick(method, **keys)
    return [segmenter.process(frame) for frame in filmed([SCENE] * LEARNED + pictures)][LEARNED:]


def changes(results):
    return sum(event.kind == "scene_change" for result in results for event in result.events)


def share_found(results, start=0):
    return np.mean([box_is_found(result.mask, 20 + 2 * t) for t, result in enumerate(results)][start:])


LIGHTS = {
    "gain and offset": lambda t: visited(t) * (1 - 0.008 * t) + 0.8 * t,
    "a lamp on half the view": lambda t: visited(t) * (1 + 0.3 / (1 + np.exp((80 - COLUMNS) / 10))),
    "rolling bands": lambda t: visited(t) * (1 + 0.15 * np.sin((ROWS + 3 * t) / 9)),
    "flicker": lambda t: visited(t) * (1 + 0.15 * np.sin(2.1 * t)),
}
SWAYS = {
    "shift": lambda t: seen(2.6 * np.sin(t / 2), 1.7 * np.sin(t / 3)),
    "roll": lambda t: seen(degrees=1.5 * np.sin(t / 3)),
    "zoom": lambda t: seen(zoom=1 + 0.02 * np.sin(t / 3)),
}


@every_method
@pytest.mark.parametrize("light", LIGHTS)
def test_light_is_followed(method, light):
    results = run(method, [LIGHTS[light](t) for t in range(40)])
    assert {result.examined for result in results} == {1}
    assert share_found(results) >= 0.9
    assert changes(results) <= ("lamp" in light)


@every_method
@pytest.mark.parametrize("sway", SWAYS)
def test_a_swaying_camera_is_followed(method, sway):
    results = run(method, [visited(t, SWAYS[sway](t)) for t in range(40)])
    assert min(result.examined for result in results) > 0.93
    assert share_found(results) >= 0.9
    assert changes(results) == 0


@pytest.mark.parametrize("motion", [(0.4, -0.7, 0, 1), (3.3, 1.5, 1, 1), (-1.2, 0.3, -0.6, 1.015)], ids=str)
def test_the_motion_is_found_to_a_fraction_of_a_pixel(motion):
    segmenter, (dx, dy, degrees, zoom) = quick(), motion
    masks_of(segmenter, filmed([SCENE] * LEARNED + [seen(*motion)]))
    turn, shift = segmenter._engine.detector.front.motion
    assert abs(shift - complex(dx, dy)) < 0.15
    assert abs(turn - zoom * np.exp(-1j * np.radians(degrees))) * 100 < 0.25  # pixels at the corner


@every_method
def test_a_stopped_object_is_kept_through_a_nudge(method):
    world = with_box(WORLD, 100, 90, value=(40, 60, 200))
    results = run(method, [seen(world=world)] * 10 + [seen(7, -4, world=world)] * 50)
    assert all(box_is_found(result.mask, 67, 46) for result in results[10:])
    assert (results[10].coverage, results[-1].coverage) == ("partly_examined", "examined")
    assert not any(result.recovering for result in results)


@every_method
def test_a_pan_is_one_scene_change_that_is_not_examined_and_marks_nothing(method):
    panning = [seen(-6 * t) for t in range(50)]
    results = run(method, panning + [panning[-1]] * 25 + [visited(t, panning[-1]) for t in range(10)])
    assert changes(results) == 1
    assert {result.examined for result in results[15:50]} == {0}
    assert not any(result.boxes for result in results[:75])
    assert share_found(results[75:]) == 1


@every_method
@pytest.mark.parametrize("outside", ["light", "motion", "another view"])
def test_what_happens_outside_the_regions_changes_no_mask(method, outside):
    other = {
        "light": lambda t: SCENE * 0.4,
        "motion": lambda t: seen(3 * t),
        "another view": lambda t: 240 - SCENE,
    }
    calm = [visited(t) for t in range(18)]
    busy = [np.where(COLUMNS >= 88, other[outside](t), picture) for t, picture in enumerate(calm)]
    results = run(method, busy, regions={"exclude": [RIGHT]})
    assert {(result.examined, result.events) for result in results} == {(1, ())}
    assert share_found(results) == 1
    expected = run(method, calm, regions={"exclude": [RIGHT]})
    differing = np.mean([a.mask != b.mask for a, b in zip(results, expected, strict=True)])
    assert differing <= 0.001 * (method in ("pbas", "subsense"))  # these measure the whole frame's texture


@every_method
@pytest.mark.parametrize(
    "counts", [lambda t: 12 * t, lambda t: 900 * (t // 15)], ids=["drift", "shutter steps"]
)
def test_16_bit_input_keeps_its_precision(method, counts):
    scene, rng, segmenter = 8000 + 2 * SCENE[..., 1], np.random.default_rng(0), quick(method)
    pictures = [scene] * LEARNED + [scene + counts(t) for t in range(60)]
    pictures += [with_box(scene, 20 + 2 * t, value=8480) + counts(60 + t) for t in range(30)]
    results = [
        segmenter.process((picture + rng.normal(0, 2, scene.shape)).astype(np.uint16)) for picture in pictures
    ]
    assert {result.examined for result in results[LEARNED:]} == {1}
    assert not any(result.boxes for result in results[:-30])
    assert share_found(results[-30:]) >= 0.9


@every_method
def test_a_visitor_who_stands_through_a_change_is_found_and_leaves_no_ghost(method):
    def infrared(picture):
        return (0.8 * picture.mean(axis=2, keepdims=True) + 20).repeat(3, axis=2)

    standing = with_box(SCENE, 60, value=(215, 240, 240))
    results = run(method, [standing] * 10 + [infrared(standing)] * 70 + [infrared(SCENE)] * 10)
    assert changes(results) == 1
    assert sum(not result.examined for result in results) <= 15
    assert all(box_is_found(result.mask, 60) for result in results[25:80])
    assert not results[79].recovering
    assert not any(result.boxes for result in results[80:])


@every_method
def test_a_files_first_frames_get_masks_while_the_exposure_settles(method):
    pictures = [(visited(t) if t < 20 else SCENE) * (1 - 0.45 * np.exp(-t / 12)) for t in range(110)]
    frames, segmenter = [np.zeros((120, 160, 3), np.uint8), *filmed(pictures, sigma=1)], quick(method)
    for frame in frames:
        segmenter.preview(frame)
    segmenter.rewind()
    black, *results = (segmenter.process(frame) for frame in frames[:40])
    assert (black.examined, {result.examined for result in results}) == (0, {1})
    assert share_found(results[:20]) == 1
    assert not any(result.boxes for result in results[20:])


@every_method
@pytest.mark.parametrize("fps", [5, 25])
def test_provisional_masks_start_within_a_second(method, fps):
    segmenter = Segmenter(method=method, input={"fps": fps})
    pictures = [SCENE] * fps + [visited(t) for t in range(10)]
    results = [segmenter.process(frame) for frame in filmed(pictures)]
    assert {(result.state, result.examined) for result in results[fps - 1 :]} == {("warming_up", 1)}
    assert share_found(results[fps:]) == 1


@every_method
def test_the_ghost_of_what_stood_there_at_first_is_no_motion(method):
    segmenter, finder, events = Segmenter(method=method), EventFinder(), []
    for frame in filmed([visited(20)] * 15 + [SCENE] * 40):
        result = segmenter.process(frame)
        events += finder.update(result, None, segmenter.settings.motion)
    assert (result.state, result.examined) == ("warming_up", 1)
    assert events + finder.finish() == []


def test_kde_learns_though_nine_frames_of_ten_are_frozen():
    segmenter = quick("kde", "none", kde={"window": 40})
    frames = crossing(40, start=40)
    masks_of(segmenter, frames)
    before = segmenter.background().mean()
    for index in range(500):
        segmenter.apply(frames[index % 40] + 4, learningRate=-1 if index % 10 == 0 else 0)
    assert segmenter.background().mean() > before + 3


@every_method
def test_false_colour_under_an_automatic_range_stays_examined(method):
    def coloured(heat, t):
        stretch = 1 + 0.5 * (t >= 5) * (1 + np.sin(t / 6)) / 2
        return cv2.applyColorMap(cv2.convertScaleAbs(heat - 50, alpha=stretch), cv2.COLORMAP_VIRIDIS)

    heat, segmenter = SCENE[..., 1], quick(method)
    pictures = [coloured(heat, 0)] * LEARNED + [coloured(with_box(heat, 20 + 2 * t), t) for t in range(50)]
    results = [segmenter.process(frame) for frame in filmed(pictures)][LEARNED:]
    assert min(result.examined for result in results) == 1
    assert share_found(results) > 0.8


def test_a_swell_is_no_lamp():
    rng = np.random.default_rng(0)

    def waves(sigma, depth):
        noise = cv2.GaussianBlur(rng.normal(0, 1, (120, 160)), (0, 0), sigma)
        return depth * noise / noise.std()

    frames = list(filmed([120 + waves(1.5, 12) + waves(8, 4) for _ in range(80)]))
    segmenter = quick("steady")
    masks_of(segmenter, frames[:LEARNED])
    front = segmenter._engine.settled.front
    assert not any(front(frame, 0.04).is_lamp_switched for frame in frames[LEARNED:])
    assert abs(front.trends.pattern).mean() < 1e-4


@every_method
def test_a_lamp_that_comes_on_is_learned_and_a_parcel_is_not(method):
    scene = with_box(backdrop(), 120, y=80)
    lit = scene * np.interp(np.arange(160), (60, 100), (1.35, 1))[:, None]
    lit[10:22, 20:44] = 245
    segmenter = quick(method)
    masks = masks_of(segmenter, filmed([backdrop()] * 70 + [scene] * 5 + [lit] * 90))
    assert not masks[77:, :60].any()
    assert masks[77:, 82:98, 122:138].mean(axis=(1, 2)).min() > 0.5 * 255


@every_method
def test_a_dark_car_that_comes_in_as_a_lamp_is_switched_is_shown(method):
    lit = SCENE * np.interp(np.arange(160), (60, 100), (1.35, 1))[:, None]
    results = run(method, [lit] * 2 + [with_box(lit, 146 - 4 * t, size=40, value=10) for t in range(6)])
    assert min(result.mask[55:85, 150:157].mean() for result in results[2:]) > 0.7 * 255


def test_what_a_nudge_brings_into_view_under_a_lamp_is_learned_in_the_scenes_light():
    lamp, segmenter = np.interp(np.arange(160), (60, 100), (1.35, 1))[:, None], quick("steady")
    masks_of(segmenter, filmed([SCENE] * LEARNED + [SCENE * lamp] * 5 + [seen(7) * lamp] * 45))
    assert abs(segmenter.background()[:, :6].mean() - seen(7)[:, :6].mean()) < 8
