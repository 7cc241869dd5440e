import cv2
import numpy as np
import pytest

from qos.warmup.album import PAGES, Album
from qos.warmup.empty_scene import clear_views
from subtractors.base import Shape
from tests.scenes import backdrop, filmed, with_box

SCENE = backdrop()
BOX = np.s_[52:68, 62:78]


def album_of(pictures):
    album = Album(Shape(120, 160, 3))
    for frame in filmed(pictures):
        album.add(frame)
    return album


def views_of(album):
    pages = album.pages()
    return album.numbers[pages], clear_views(album.small[pages], album.motion[pages])


@pytest.mark.parametrize("count", [1, 2, 48, 49, 100, 777])
def test_the_album_spreads_its_pages_over_all_frames(count):
    album = Album(Shape(2, 2, 1))
    for number in range(count):
        album.add(np.full((2, 2), number % 256, np.uint8))
    pages = album.pages()
    numbers = album.numbers[pages]
    assert len(pages) >= min(count, PAGES) - 1 and len(pages) > 0
    assert np.diff([0, *numbers, count]).max() <= 2 * count / PAGES + 2
    np.testing.assert_array_equal(album.frames[pages, 0, 0], numbers % 256)


@pytest.mark.parametrize("stays", [range(160), range(40, 200)], ids=["leaves late", "comes early"])
def test_an_object_that_stands_still_most_of_the_time_is_left_out(stays):
    numbers, clear = views_of(album_of(with_box(SCENE, 60) if t in stays else SCENE for t in range(200)))
    for number, is_clear in zip(numbers, clear, strict=True):
        assert (is_clear[BOX] != (number in stays)).all()
        assert is_clear[:30].all()


def test_a_still_object_in_moving_water_is_left_out():
    rng = np.random.default_rng(0)
    water = (
        SCENE + cv2.GaussianBlur(rng.normal(0, 40, (120, 160)), (0, 0), 1)[..., None] for _ in range(200)
    )
    numbers, clear = views_of(album_of(with_box(p, 60) if t < 40 else p for t, p in enumerate(water)))
    assert not clear[numbers < 40][:, *BOX].any()
    assert clear[numbers >= 40][:, *BOX].mean() > 0.8
