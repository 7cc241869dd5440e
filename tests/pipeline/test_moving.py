"""Seeking, and tuning on a paused frame."""

from pathlib import Path

import numpy as np
import pytest

import qos
from qos.commands import Action, Change, Seek
from qos.pipeline.runner import Runner
from tests.clips import H264, index_of, numbered, write_clip, write_stills
from tests.pipeline.runs import quick_settings, wait_until
from tests.pipeline.test_commands import Spy, run_with, running

DEFAULT = {"warmup": {"mode": "robust"}}


def results_with(commands, settings):
    """Each command is sent once, after so many results."""
    runner, results = Runner(settings), []
    for result in runner.results(view := Spy()):
        results.append(result)
        for command in commands.get(len(results), ()):
            runner.send(command)
    return results, view


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "stills"])
def test_a_seek_gives_the_files_own_frame_and_number(name):
    path = (
        write_clip(Path(name), numbered(100), *H264)
        if "." in name
        else write_stills(Path(name), numbered(100))
    )
    commands = {2: [Seek(2.8)], 4: [Seek(-1, is_relative=True)], 5: [Seek(-9, True)], 6: [Seek(1e6)]}
    results, _ = results_with(commands, quick_settings(path, input={"fps": 25}))
    assert [result.number for result in results] == [1, 2, 71, 72, 47, 1, 100]
    assert all(index_of(result.image) + 1 == result.number for result in results)


def test_stepping_back_pauses_also_in_a_loop_and_at_the_end(clip):
    with running(quick_settings(clip, input={"loop": True, "start": 2})) as (runner, view):
        wait_until(lambda: view.shown and view.shown[-1][0].number > 120)
        for command, place in ((Action.BACK, None), (Seek(99), 3.96), (Action.BACK, 3.92), (Seek(0), 2)):
            count = len(view.shown)
            runner.send(command)
            wait_until(lambda count=count: view.status.paused and len(view.shown) > count)
            wait_until(lambda place=place: place is None or view.status.position == pytest.approx(place))
        for command in [Seek(3), *[Action.BACK] * 3]:
            runner.send(command)
        wait_until(lambda: view.shown[-1][0].number == 73)


def test_a_restart_gives_the_first_masks_again_and_ends_the_event(clip):
    results, _ = results_with({80: [Action.RESTART]}, quick_settings(clip, **DEFAULT))
    assert [result.number for result in results] == [*range(1, 81), *range(1, 101)]
    assert all(np.array_equal(a.mask, b.mask) for a, b in zip(results[:80], results[80:], strict=False))
    assert [event.end for event in results[80].events] == [results[79].time]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"output": {"path": "out"}}, "Stop the recording"),
        ({"clips": {"path": "clips"}}, "in order"),
        ({"input": {"live": True, "end": 1}}, "Only a file"),
    ],
)
def test_a_seek_that_would_spoil_an_output_is_refused(clip, keys, words):
    results, view = results_with({5: [Seek(0)]}, quick_settings(clip, **keys))
    assert (np.diff([result.number for result in results]) > 0).all()
    assert any(words in (status.notice or "") for _, status, _ in view.shown)


def test_a_change_redraws_the_paused_frame_and_leaves_no_trace(clip):
    settings, results = quick_settings(clip, **DEFAULT), []
    runner, everything = Runner(settings), [[[0, 0], [160, 0], [160, 120], [0, 120]]]
    script = iter([{"regions.exclude": everything}, {"regions.exclude": []}, {"steady.threshold": 1}])

    class Tuning(Spy):
        def idle(self, status, preview):
            if status.paused and (preview or not self.shown):
                self.shown.append(preview)
                values = next(script)
                runner.send(Action.PAUSE if "steady.threshold" in values else Change(values))

        def add(self, result, status):
            results.append(result)
            if result.number == 70:
                runner.send(Action.PAUSE)

    list(runner.results(view := Tuning()))
    _, hidden, again = view.shown
    assert (hidden.number, hidden.foreground, again.boxes) == (70, 0, results[69].boxes)
    pairs = zip(results, qos.segment(settings=settings), strict=True)
    assert all(np.array_equal(ours.mask, plain.mask) for ours, plain in pairs)


def test_stopping_a_recording_names_the_whole_path_and_the_frames(clip):
    seen = run_with({5: [Action.RECORD], 8: [Action.RECORD], 20: [Action.RECORD] * 2}, quick_settings(clip))
    assert f"3 frames written to {Path(seen[6][1].recording).absolute()}" in seen[9][1].notice
    assert f"0 frames were written to {Path.cwd()}" in seen[21][1].notice
