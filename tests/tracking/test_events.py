import math
import pickle
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.tracking.support import events_of, play, rain, together, walker

RATES = pytest.mark.parametrize("fps", [1, 5, 25, 60])


def spans(*arguments, **options):
    return [tuple(event) for event in events_of(play(*arguments, **options))]


def motion(start, end, slack):
    return "motion", pytest.approx(start, abs=slack), pytest.approx(end, abs=slack)


@RATES
@pytest.mark.parametrize("scale", [0.25, 1, 2])
def test_a_walk_of_four_seconds_is_one_event(fps, scale):
    assert spans(walker(1, 5, speed=140), 7, fps, scale) == [motion(1, 5 - 1 / fps, 1e-6)]


def test_four_frames_of_someone_far_off_are_an_event():
    assert spans(walker(3, 7, speed=25, size=(6, 14)), 10, fps=1) == [("motion", 3, 6)]


def test_large_traffic_that_is_too_fast_to_follow_is_an_event():
    def cars(time):
        return [((20, 500, 250)[int(time) % 3], (10, 270, 130, 270)[int(time) % 4], 110, 70)] * (
            3 <= time < 9
        )

    assert spans(cars, 12, fps=1) == [("motion", 3, 8)]


def test_something_large_in_one_frame_is_an_event_only_on_request():
    moth = walker(3, 4, size=(110, 70))
    assert spans(moth, 8, fps=1) == []
    assert spans(moth, 8, fps=1, min_frames=1) == [("motion", 3, 3)]


@RATES
def test_a_slow_walker_is_one_event(fps):
    assert spans(walker(1, 11, x=200, speed=3), 13, fps) == [motion(1, 11, 1)]


@pytest.mark.parametrize("fps", [15, 30, 60])
@pytest.mark.parametrize("speed", [900, 2500])
def test_a_small_fast_bird_is_an_event(fps, speed):
    def bird(time):
        flown = speed * (time - 1)
        return [(flown, 100 + 20 * math.sin(8 * time), 10, 6 + 4 * math.sin(50 * time) ** 2)] * (flown >= 0)

    assert spans(bird, 3, fps) == [motion(1, 1 + 630 / speed, 0.1)]


@RATES
@pytest.mark.parametrize("drops", [0.3, 2, 10])
def test_rain_starts_no_event(fps, drops):
    assert spans(rain(drops, start=20 / fps), 300 / fps, fps) == []


@pytest.mark.parametrize("fps", [5, 25])
def test_a_walk_through_rain_is_one_event_that_ends(fps):
    assert spans(together(rain(10), walker(3, 7, speed=140)), 11, fps) == [motion(3, 7, 0.5)]


@RATES
def test_a_fluttering_speck_and_a_blinking_lamp_start_no_event(fps):
    rng = np.random.default_rng(0)

    def specks(time):
        leaf, lamp = (300 + 4 * math.sin(5 * time), 150, 8, 8), (100, 50, 12, 12)
        return [leaf] * (rng.random() < 0.7) + [lamp] * (time % 2 >= 1)

    assert spans(specks, 15, fps) == []


@RATES
def test_a_parcel_keeps_its_object_but_not_its_event(fps):
    rng = np.random.default_rng(0)

    def parcel(time):
        return [(100 + 60 * min(time - 1, 3), 200, 40 + rng.integers(3), 30 + rng.integers(2))] * (time >= 1)

    results = play(parcel, 15, fps)
    assert events_of(results) == [("motion", 1, pytest.approx(5, abs=1))]
    assert [(each.id, each.moving_since) for each in results[-1].objects] == [(1, None)]


@RATES
def test_one_who_stops_and_goes_on_makes_two_events_and_keeps_the_id(fps):
    def person(time):
        return [(20 + 50 * (min(time, 4) + max(time - 10, 0)), 150, 30, 80)]

    results = play(person, 14, fps)
    assert events_of(results) == [motion(0, 4.5, 1), motion(10, 14, 1)]
    assert results[-1].objects[0].id == 1


def test_the_settings_decide_what_is_brief_and_what_is_one_event():
    two = together(walker(1, 3), walker(6, 7, y=20))
    assert spans(two, 9) == [motion(1, 3, 0.05), motion(6, 7, 0.05)]
    assert spans(two, 9, quiet_seconds=4) == [motion(1, 7, 0.05)]
    assert spans(two, 9, min_seconds=1.5) == spans(two, 9, min_frames=30) == [motion(1, 3, 0.05)]


def test_a_gap_cuts_an_event():
    assert spans(walker(0, 9, speed=20), 9, gaps=[(3, 5)]) == [
        ("motion", 0, 3),
        ("gap", 3, 5),
        motion(5, 9, 0.05),
    ]


def test_an_event_is_told_soon_after_its_start_under_the_id_that_it_ends_with():
    results = play(walker(1, 4), 6)
    [event], told = events_of(results), [result for result in results if result.ongoing]
    assert told[0].time < 1.4
    assert {(result.ongoing.id, result.ongoing.utc) for result in told} == {(event.id, event.utc)}
    assert abs(datetime.now(UTC) - event.utc) < timedelta(hours=1)
    assert pickle.loads(pickle.dumps(event)).as_dict() == event.as_dict()


def test_the_best_frame_shows_the_object_whole_and_the_peak_is_its_largest():
    results = play(lambda time: [(400 + 100 * time, 100, 40, 40 + 25 * time)], 2.16)
    [event] = events_of(results)
    assert event.peak_area == max(result.objects[0].area for result in results)
    assert event.best_frame == 50  # the last before it touches the border
