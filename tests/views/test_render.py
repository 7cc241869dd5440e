import cv2
import numpy as np
import pytest

from qos.drawing.canvas import GROUND, SKY, VERMILION
from qos.result import WarmupReport
from qos.views import wording
from qos.views.history import GRID_POINTS, MAX_FRAMES, LumaHistory
from qos.views.render import MODES, ViewState, annotate, fitting_size, render
from qos.views.render.screen import HEADER
from qos.views.window import KEY_HELP, LEAST_SIZE
from tests.views.support import count_colour, result_of, status_of

GRAY = np.full((120, 160, 3), 100, np.uint8)


def shown_of(image=GRAY, status=None, **fields):
    return ViewState(LumaHistory(), result=result_of(image), status=status or status_of(), **fields)


def learn(history, images):
    for count, image in enumerate(images, 1):
        history.add(result_of(image, learned=image, warmup=WarmupReport("paper", count)))


def test_the_overlay_tints_only_the_foreground_and_boxes_it():
    picture = annotate(result_of(GRAY), status_of())
    assert picture.shape == GRAY.shape
    assert picture[10, 10].tolist() == [100, 100, 100]
    assert picture[60, 80, 2] > picture[60, 80, 0] + 80
    assert tuple(picture[39, 80]) == SKY
    assert (GRAY == 100).all()


def test_converged_pixels_are_lighter_so_no_hue_is_needed():
    levels = np.repeat(np.array([[0, 128, 255]], np.uint8), 20, axis=1)
    picture = annotate(result_of(GRAY, state="warming_up", convergence_levels=levels), status_of())
    low, middle, high = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)[100, [10, 80, 150]].tolist()
    assert low + 30 < middle < high - 30


def test_what_is_not_watched_is_dimmed_where_regions_overlap_too():
    squares = [[[x, 0], [x + 30, 0], [x + 30, 30], [x, 30]] for x in (0, 10)]
    picture = annotate(result_of(GRAY), status_of({"regions.exclude": squares}))
    assert picture[15, [5, 20, 100], 0].tolist() == [40, 40, 100]


def test_16_bit_video_is_stretched_once_and_does_not_flicker():
    cool = np.tile(np.linspace(7950, 8050, 160).astype(np.uint16), (120, 1))
    hot = cool.copy()
    hot[100:] = 9000
    first, second = (annotate(result_of(image), status_of(source="thermal")) for image in (cool, hot))
    assert np.ptp(first[10]) > 50
    assert np.array_equal(first[10], second[10])


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (2000, 3), (121, 161, 3), (1920, 1080, 3)])
@pytest.mark.parametrize("size", [LEAST_SIZE, (240, 240), (1280, 680)])
def test_any_source_fits_any_room(shape, size):
    image, history = np.full(shape, 100, np.uint8), LumaHistory()
    learn(history, [image] * 2)
    status = status_of(error="wrong\n" * 50, notice="x" * 5000, source="caf\udce9" * 99, recording="out")
    for mode in MODES:
        for pixel in (None, (0, 0)):
            shown = ViewState(history, 0, result_of(image), status, mode, pixel, KEY_HELP, shows_help=True)
            assert render(shown, *size).image.shape == (size[1], size[0], 3)
    assert all(0 < fitted <= room for fitted, room in zip(fitting_size(shown, *size), size, strict=True))


def test_text_is_the_same_from_160x120_to_4k():
    small, large = (
        render(shown_of(np.zeros(shape, np.uint8)), 1280, 680) for shape in [(120, 160), (2160, 3840)]
    )
    assert np.array_equal(small.image[:HEADER], large.image[:HEADER])
    assert small.image[:HEADER].max() > 200


def test_an_error_is_shown():
    quiet, failing = (
        render(shown_of(status=status_of(error=text)), 900, 500) for text in (None, "line 3: no")
    )
    assert count_colour(quiet.image, VERMILION) == 0
    assert count_colour(failing.image, VERMILION) > 10_000


@pytest.mark.parametrize(("size", "zoom"), [((1280, 680), 1), ((780, 1500), 2)])
def test_a_click_maps_to_the_pixel_drawn_there(size, zoom):
    image = GRAY.copy()
    image[20:23, 130:133] = (255, 0, 255)
    drawing = render(shown_of(image), *size, zoom)
    rows, columns = np.nonzero((drawing.image == (255, 0, 255)).all(axis=2))
    assert drawing.source_pixel(columns.mean(), rows.mean()) == pytest.approx((131.5, 21.5), abs=0.5)
    assert drawing.source_pixel(1, 1) is None


def test_anamorphic_video_is_shown_at_its_displayed_shape():
    drawing = render(shown_of(status=status_of(pixel_aspect=2.0)), 1280, 680)
    x, y, width, height = drawing.panels[0]
    assert width / height == pytest.approx(2 * GRAY.shape[1] / GRAY.shape[0], abs=0.02)
    assert drawing.source_pixel(x + width / 2, y + height / 2) == (GRAY.shape[1] / 2, GRAY.shape[0] / 2)


def test_the_history_holds_the_true_lumas_of_the_nearest_grid_point():
    images, history = np.random.default_rng(0).integers(0, 256, (5, 240, 320, 3), np.uint8), LumaHistory()
    learn(history, images)
    x, y, lumas = history.near(101, 239)
    assert max(abs(x - 101), abs(y - 239)) <= 320 / GRID_POINTS
    assert lumas.tolist() == [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[y, x] for image in images]


def test_the_history_skips_unlearned_frames_and_starts_over_with_the_warm_up():
    history, seen = LumaHistory(), []
    for value, count in enumerate([0, 1, 2, 2, 1, 2, 1], 1):
        image = np.full((8, 8), value, np.uint8)
        learned, report = None if value in (1, 4) else image, WarmupReport("paper", count)
        history.add(result_of(image, learned=learned, warmup=report, recovering=value == 7))
        pixel = history.near(0, 0)
        seen.append(pixel and pixel.lumas.tolist())
    assert seen == [None, [2], [2, 3], [2, 3], [5], [5, 6], [5, 6]]


def test_the_history_is_bounded():
    history = LumaHistory()
    learn(history, [GRAY[:8, :8]] * (MAX_FRAMES + 50))
    assert len(history.near(0, 0).lumas) == MAX_FRAMES


@pytest.mark.parametrize(
    ("fields", "phase", "caveat"),
    [
        ({}, "Ready", ""),
        ({"examined": 0.98}, "Ready", ""),
        ({"examined": 0.7}, "Ready", "Partly examined: 70% of the view"),
        ({"relearning": True}, "Relearning", ""),
        ({"state": "warming_up", "examined": 0}, "Warming up", "Not examined: warming up"),
        ({"state": "warming_up"}, "Warming up", "Provisional mask"),
        (
            {"recovering": True, "unsettled": True, "examined": 0},
            "Scene change",
            "Not examined: the view is changing",
        ),
        ({"recovering": True, "recovery": WarmupReport("robust", 12)}, "Recovering", "Provisional mask"),
    ],
)
def test_what_was_not_examined_is_said_on_the_screen_and_in_the_video(fields, phase, caveat):
    result, status = result_of(GRAY, **fields), status_of()
    assert (wording.phase(result, status), wording.caveat(result, status)) == (phase, caveat)
    drawing = render(ViewState(LumaHistory(), result=result, status=status), 900, 500)
    x, y, width, _ = drawing.panels[0]
    for corner in (annotate(result, status)[:30], drawing.image[y : y + 30, x : x + width]):
        assert (count_colour(corner, GROUND) > 200) == bool(caveat)
    assert not count_colour(annotate(result, status, "mask"), GROUND)
    assert not wording.caveat(result, status_of(looking_ahead=True))


def test_a_provisional_mask_and_its_box_are_drawn_over_the_convergence_map():
    levels = np.zeros((4, 4), np.uint8)
    warming = annotate(result_of(GRAY, state="warming_up", convergence_levels=levels), status_of())
    ready, (height, width) = annotate(result_of(GRAY), status_of()), GRAY.shape[:2]
    assert (warming[height // 2, width // 2] == ready[height // 2, width // 2]).all()
    assert (warming[-1, -1] != ready[-1, -1]).any()
    assert count_colour(warming, SKY) == count_colour(ready, SKY) > 0


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)], ids=str)
def test_a_label_fits_any_video(shape):
    assert annotate(result_of(np.zeros(shape, np.uint8), examined=0), status_of()).shape == (*shape, 3)
