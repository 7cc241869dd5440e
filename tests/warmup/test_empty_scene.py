import cv2
import numpy as np
import pytest

from qos.warmup.empty_scene import Hints, find_objects
from qos.warmup.frame_buffer import CAPACITY, FrameBuffer
from subtractors.base import Shape
from subtractors.lanes.thread_pool import ThreadPool
from tests.scenes import backdrop, filmed, with_box

SCENE = backdrop()
BOX = np.s_[52:68, 62:78]


def views_of(pictures):
    """The numbers of the frames that are kept, and where each shows the empty scene."""
    buffer, objects = FrameBuffer(Shape(120, 160, 3), ThreadPool(1)), []
    for frame in filmed(pictures):
        buffer.add(frame)
    list(find_objects(buffer.kept, Hints(purified=np.zeros((1, 1), np.uint8)), objects))
    return np.array([kept.number for kept in buffer.kept]), np.stack(objects) == 0


@pytest.mark.parametrize("count", [1, 2, 48, 49, 100, 777])
def test_the_buffer_spreads_what_it_keeps_over_all_frames(count):
    buffer = FrameBuffer(Shape(2, 2, 1), ThreadPool(1))
    for number in range(count):
        buffer.add(np.full((2, 2), number % 256, np.uint8))
    numbers = [kept.number for kept in buffer.kept]
    assert len(numbers) == min(count, CAPACITY)
    assert np.diff([0, *numbers, count]).max() <= 2 * count / CAPACITY + 2
    assert [kept.frame[0, 0] for kept in buffer.kept] == [number % 256 for number in numbers]


@pytest.mark.parametrize("stays", [range(160), range(40, 200)], ids=["leaves late", "comes early"])
def test_an_object_that_stands_still_most_of_the_time_is_left_out(stays):
    numbers, clear = views_of(with_box(SCENE, 60) if t in stays else SCENE for t in range(200))
    for number, is_clear in zip(numbers, clear, strict=True):
        assert (is_clear[BOX] != (number in stays)).all()
        assert is_clear[:30].all()


def test_a_still_object_in_moving_water_is_left_out():
    rng = np.random.default_rng(0)
    water = (
        SCENE + cv2.GaussianBlur(rng.normal(0, 40, (120, 160)), (0, 0), 1)[..., None] for _ in range(200)
    )
    numbers, clear = views_of(with_box(p, 60) if t < 40 else p for t, p in enumerate(water))
    assert not clear[numbers < 40][:, *BOX].any()
    assert clear[numbers >= 40][:, *BOX].mean() > 0.8
