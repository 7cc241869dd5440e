import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import qos
from qos.objects import find_blobs
from qos.settings.output import MotionSettings
from qos.tracking.tracker import MAX_OBJECTS, Tracker
from tests.pipeline.runs import QUICK
from tests.scenes import crossing
from tests.tracking.support import ids_of, play, rain, together, walker

RATES = pytest.mark.parametrize("fps", [1, 5, 25, 60])


@settings(deadline=None)
@given(st.integers(1, 70), st.integers(1, 30), st.integers(0, 99))
def test_blobs_are_measured_as_opencv_does(width, height, seed):
    mask = 255 * (np.random.default_rng(seed).random((height, width)) < 0.35).astype(np.uint8)
    _, _, stats, centroids = cv2.connectedComponentsWithStats(mask)
    expected = [
        (x, y, x + w, y + h, area, *centroid)
        for (x, y, w, h, area), centroid in zip(stats[1:], centroids[1:], strict=True)
        if area >= 3
    ]
    np.testing.assert_allclose(sorted(find_blobs(mask, 3).tolist()), sorted(expected))


def test_an_object_has_its_blobs_measures_and_a_short_trail():
    [found] = play(walker(0, 6, speed=50), 5.04)[-1].objects
    assert found[:4] == (1, (270, 150, 30, 80), (284.5, 189.5), 2400)
    assert found.trail[-1] == found.centroid
    assert found.trail[0] == pytest.approx((184.5, 189.5), abs=8)  # two seconds ago


@RATES
def test_an_id_lasts_through_a_short_gap(fps):
    whole = walker(0, 9)
    assert ids_of(play(lambda time: [] if 4 <= time < 5 else whole(time), 9, fps)) == {1}


@RATES
def test_what_comes_long_after_gets_a_new_id(fps):
    assert ids_of(play(together(walker(0, 4), walker(8, 12, x=260)), 12, fps)) == {1, 2}


@pytest.mark.parametrize("fps", [5, 25, 60])
def test_two_who_pass_each_other_keep_their_ids(fps):
    results = play(together(walker(0, 8), walker(0.5, 8, x=560, speed=-60)), 8, fps)
    assert min(len(result.objects) for result in results[fps:]) == 1  # they did merge
    rightward, leftward = results[-1].objects
    assert (rightward.id, leftward.id) == (1, 2)
    assert rightward.box.x > leftward.box.x


def test_one_who_enters_as_another_leaves_is_not_taken_for_them():
    assert ids_of(play(together(walker(0, 3, x=500), walker(3, 6, x=0)), 6)) == {1, 2}


def test_raindrops_seldom_share_an_id():
    results = play(rain(5), 10)
    assert len(ids_of(results)) > 0.9 * sum(len(result.objects) for result in results)


def test_thousands_of_blobs_leave_a_bounded_state_and_the_largest_is_followed():
    tracker, rng, sizes, ids = Tracker(), np.random.default_rng(0), [], set()
    for index in range(40):
        mask = 255 * (rng.random((360, 640)) < 0.03).astype(np.uint8)
        mask[100:200, 5 * index : 5 * index + 50] = 255
        objects = tracker.update(find_blobs(mask, 1), (640, 360), index / 25, MotionSettings())
        assert len({each.id for each in objects}) == len(objects) == MAX_OBJECTS
        ids.add(max(objects, key=lambda each: each.area).id)
        sizes.append(len(pickle.dumps(tracker)))
    assert len(ids) == 1
    assert sizes[-1] < 1.5 * sizes[9]


def test_a_new_size_or_an_earlier_time_starts_over_with_new_ids():
    tracker, blobs = Tracker(), np.array([[10.0, 10, 30, 30, 400, 19.5, 19.5]])
    frames = [((64, 48), 0.0), ((64, 48), 0.1), ((64, 48), 0.1), ((96, 48), 0.2), ((96, 48), 0.0)]
    assert [tracker.update(blobs, *frame, MotionSettings())[0].id for frame in frames] == [1, 1, 1, 2, 3]


def test_process_gives_objects_and_a_copy_goes_on_with_the_same():
    segmenter, frames = qos.Segmenter(**QUICK), crossing(90)
    for frame in frames[:70]:
        segmenter.process(frame)
    twin = pickle.loads(pickle.dumps(segmenter))
    objects = [segmenter.process(frame).objects for frame in frames[70:]]
    assert objects == [twin.process(frame).objects for frame in frames[70:]]
    assert [[each.id for each in found] for found in objects] == [[1]] * 20


def test_the_overlay_shows_the_trail_and_the_id_and_leaves_the_frame():
    result = play(walker(0, 4), 3)[-1]
    result.image = np.zeros((360, 640, 3), np.uint8)
    marked, (x, y, *_) = result.overlay(), result.objects[0].box
    assert marked[188:192, x - 60].any()
    assert marked[y - 12 : y - 3, x : x + 8].any()
    assert not marked[:100].any()
    assert not result.image.any()
