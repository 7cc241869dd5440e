"""Ghosts, changes of light and stopped objects: what users of other subtractors report most."""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

import qos
from qos.tracking.finder import EventFinder
from tests.clips import write_clip
from tests.scenes import backdrop, filmed, with_box
from tests.segmenter.support import box_is_found, every_method

SCENE = backdrop()
WIDE = backdrop(200, 160)
TRAINED = 150  # frames, after which a warm-up on the empty scene is over


def then(count, picture, before=SCENE):
    return [before] * TRAINED + [picture(t) for t in range(count)]


def changed_and_crossed(picture, before=SCENE):
    """A change, and a box that crosses from 80 frames later."""
    return then(110, lambda t: with_box(picture(t), 2 * (t - 80)) if t >= 80 else picture(t), before)


def night(picture):
    return (240 - picture[..., 2:]).repeat(3, axis=2)


CHANGES = {
    "light off": lambda: changed_and_crossed(lambda t: SCENE * 0.6),
    "light off over three frames": lambda: changed_and_crossed(
        lambda t: SCENE * max(0.6, 1 - (t + 1) * 0.4 / 3)
    ),
    "light on": lambda: changed_and_crossed(lambda t: SCENE, SCENE * 0.6),
    "infrared on": lambda: changed_and_crossed(lambda t: night(SCENE)),
    "infrared off": lambda: changed_and_crossed(lambda t: SCENE, night(SCENE)),
    "knocked": lambda: changed_and_crossed(lambda t: WIDE[9:129, 14:174], WIDE[:120, :160]),
}
FILMS = CHANGES | {
    "empty": lambda: [SCENE] * TRAINED,
    "leaving": lambda: [with_box(SCENE, 40 + 4 * max(t - 20, 0)) for t in range(280)],
    "never empty": lambda: [
        with_box(with_box(SCENE, 40 + 4 * max(t - 20, 0)), 3 * t % 140, y=90) for t in range(280)
    ],
    "exposure": lambda: [SCENE * 0] * 3 + [SCENE * (1 - 0.8 * np.exp(-t / 15)) for t in range(277)],
    "cloud": lambda: then(80, lambda t: SCENE * max(0.7, 1 - 0.006 * t)),
    "crossing under a cloud": lambda: then(60, lambda t: with_box(SCENE, 2 * t) * max(0.7, 1 - 0.006 * t)),
    "large object": lambda: then(40, lambda t: with_box(SCENE, 20, y=5, size=108)),
    "stopping": lambda: then(100, lambda t: with_box(SCENE, 60)),
    "dot": lambda: then(40, lambda t: with_box(SCENE, 20 + t, size=2, value=255)),
}


@cache
def frames_of(film):
    frames = list(filmed(FILMS[film]()))
    if film.startswith("infrared"):  # a camera's night picture has no colour noise either
        dark = slice(TRAINED, None) if film == "infrared on" else slice(TRAINED)
        frames[dark] = [frame[..., :1].repeat(3, axis=2) for frame in frames[dark]]
    return frames


def watch(frames, **keys):
    """Without look-ahead, as on a camera."""
    segmenter, finder = qos.Segmenter(**keys), EventFinder()
    results, events = [segmenter.process(frame) for frame in frames], []
    for result in results:
        events += [*result.events, *finder.update(result, None, segmenter.settings.motion)]
    return SimpleNamespace(results=results, events=events + finder.finish())


@pytest.fixture(scope="module", params=["live", "file"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")

    def run(film, **keys):
        if request.param == "live":
            return watch(frames_of(film), **keys)
        path = folder / f"{film}.mkv"
        if not path.exists():
            write_clip(path, frames_of(film), "-c:v", "ffvhuff")
        results = list(qos.segment(path, **keys))
        return SimpleNamespace(results=results, events=[event for each in results for event in each.events])

    return run


def kinds(outcome):
    return [event.kind for event in outcome.events]


def once_ready(results):
    assert results[-1].state == "ready"
    return [result for result in results if result.state == "ready"]


@every_method
@pytest.mark.parametrize("film", ["leaving", "never empty"])
def test_what_stood_there_at_the_start_leaves_no_ghost(run, method, film):
    for result in once_ready(run(film, method=method).results[30:]):
        assert result.mask[50:70, 40:60].mean() < 0.01 * 255


@every_method
def test_black_frames_and_an_exposure_ramp_are_not_learned(run, method):
    outcome = run("exposure", method=method)
    report = outcome.results[-1].warmup
    assert report.rejected > 10
    assert report.rejected_because == "black frames, exposure settling"
    assert [result.examined for result in outcome.results[:3]] == [0] * 3
    assert all(result.examined == 1 for result in once_ready(outcome.results[3:]))
    # Before that, undoing the gain more than doubles the noise.
    assert max(result.foreground for result in outcome.results[10:]) < 0.01
    assert all(event.kind == "motion" and event.end < 0.3 for event in outcome.events)
    assert method != "steady" or not outcome.events


@every_method
def test_an_empty_scene_has_no_detections(run, method):
    outcome = run("empty", method=method)
    assert once_ready(outcome.results)
    assert not any(result.boxes for result in outcome.results)
    assert kinds(outcome) == []


@every_method
@pytest.mark.parametrize("film", CHANGES)
def test_an_abrupt_change_is_one_event_and_no_motion(run, method, film):
    outcome = run(film, method=method)
    assert kinds(outcome) == ["scene_change", "motion"]
    change, motion = outcome.events
    assert change.start == pytest.approx(TRAINED / 25, abs=0.2)
    assert motion.start >= (TRAINED + 80) / 25 - 0.001
    after = outcome.results[TRAINED:]
    assert all(result.state == "ready" for result in after)
    assert all(result.foreground < 0.01 and not result.unsettled for result in after[50:80])
    assert box_is_found(after[-1].mask, 58)


@every_method
def test_a_cloud_is_no_event_and_hides_no_box(run, method):
    outcome = run("cloud", method=method)
    assert kinds(outcome) == []
    assert max(result.foreground for result in outcome.results) < 0.02
    outcome = run("crossing under a cloud", method=method)
    assert kinds(outcome) == ["motion"]
    assert all(box_is_found(outcome.results[TRAINED + t].mask, 2 * t) for t in range(5, 60))


@every_method
def test_a_box_over_most_of_the_view_is_still_an_object(run, method):
    outcome = run("large object", method=method)
    assert kinds(outcome) == ["motion"]
    assert all(box_is_found(result.mask, 20, 5, 108) for result in outcome.results[TRAINED:])


def test_a_change_soon_after_a_false_alarm_is_still_no_motion():
    blink = [night(SCENE)] * 2 + [SCENE] * 80
    segmenter, finder, kinds = qos.Segmenter(), EventFinder(), []
    for frame in filmed([SCENE] * TRAINED + blink + [night(SCENE)] * 80):
        result = segmenter.process(frame)
        kinds += [e.kind for e in (*result.events, *finder.update(result, None, segmenter.settings.motion))]
    assert [*kinds, *finder.finish()] == ["scene_change"]


@pytest.mark.parametrize("method", ["vibe", "subsense", "pbas", "kde"])
def test_a_published_method_in_mode_none_follows_no_change(method):
    outcome = watch(frames_of("infrared on")[: TRAINED + 10], method=method, warmup={"mode": "none"})
    assert "scene_change" not in kinds(outcome)
    assert outcome.results[TRAINED].foreground > 0.05


@every_method
@pytest.mark.parametrize(
    ("film", "reason"),
    [("light off", "exposure settling"), ("infrared on", "scene change"), ("knocked", None)],
)
def test_a_change_during_a_live_warm_up_restarts_it_or_is_followed(method, film, reason):
    frames = frames_of(film)
    outcome = watch(frames[:35] + frames[TRAINED : TRAINED + 80] * 3 + frames[-30:], method=method)
    report = outcome.results[-1].warmup
    assert (report.rejected >= 35, report.rejected_because) == (bool(reason), reason)
    assert kinds(outcome) == ["motion"]
    assert box_is_found(outcome.results[-1].mask, 58)


@pytest.mark.parametrize(("hold", "kept"), [(0, 100), (2, 50)])
def test_a_stopped_object_stays_for_the_time_set(hold, kept):
    results = watch(frames_of("stopping"), steady={"hold": hold}).results[TRAINED:]
    assert sum(box_is_found(result.mask, 60) for result in results) == pytest.approx(kept, abs=6 * bool(hold))


def test_a_stopped_object_stays_a_minute_by_default():
    frames = frames_of("stopping")
    results = watch(frames + frames[TRAINED:] * 14).results[TRAINED:]
    assert all(box_is_found(result.mask, 60) for result in results)


def test_a_ghost_clears_within_25_frames():
    results = watch(filmed(then(30, lambda t: SCENE, with_box(SCENE, 60)))).results
    assert box_is_found(results[TRAINED].mask, 60)
    assert not any(result.boxes for result in results[TRAINED + 25 :])


@every_method
def test_a_frozen_model_keeps_a_stopped_object(method):
    results = watch(frames_of("stopping"), method=method, freeze=True).results[TRAINED:]
    assert all(box_is_found(result.mask, 60) for result in results)


@every_method
def test_a_tiny_dot_is_found_without_clean_up(method):
    results = watch(frames_of("dot"), method=method, **{method: {"median": 0}}).results[TRAINED:]
    assert all(result.mask[50:52, 20 + t : 22 + t].any() for t, result in enumerate(results))
    assert max(result.foreground for result in results) < 0.01
