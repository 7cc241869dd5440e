import json
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from qos import QosError, Segmenter, read_recording
from qos.commands import Action, Change, Notice
from qos.pipeline.runner import Runner
from qos.pipeline.timing import Pacer
from qos.sink import Sink, View
from qos.views import wording
from tests.pipeline.runs import quick_settings, wait_until


class Spy(View):
    def __init__(self):
        self.shown, self.status = [], None

    def show(self, result, status):
        if result:
            self.shown.append((result, status, time.monotonic()))
        self.status = status


def run_with(commands, settings, view=None):
    """Send each frame's commands once its result is out. Gives each result and its status, by frame."""
    runner, view, seen = Runner(settings), view or Spy(), {}
    for result in runner.results(view):
        seen[result.number] = result, view.status
        for command in commands.get(result.number, ()):
            runner.send(command)
    return seen


@contextmanager
def running(settings, *commands):
    runner, view = Runner(settings), Spy()
    for command in commands:
        runner.send(command)
    thread = threading.Thread(target=lambda: sum(1 for _ in runner.results(view)))
    thread.start()
    try:
        yield runner, view
    finally:
        runner.send(Action.QUIT)
        thread.join()


def test_views_see_the_look_ahead_and_play_at_the_files_speed(clip):
    view = Spy()
    view.plays_in_real_time = True
    assert len(list(Runner(quick_settings(clip), max_frames=15).results(view))) == 15
    assert [status.looking_ahead for _, status, _ in view.shown] == [True] * 20 + [False] * 15
    assert view.shown[0][0].image.shape == (120, 160, 3)
    assert view.shown[-1][2] - view.shown[0][2] > 30 / 25


def test_the_look_ahead_is_paced_only_until_the_warm_up_has_ended(clip, monkeypatch):
    paced, view = [], Spy()
    monkeypatch.setattr(Pacer, "due", lambda _, seconds: paced.append(round(seconds * 25)) or 0.0)
    view.plays_in_real_time = True
    settings = quick_settings(clip, warmup={"mode": "robust", "lookahead_frames": 60})
    list(Runner(settings, max_frames=5).results(view))
    shown = [result.number for result, status, _ in view.shown if status.looking_ahead]
    assert shown[:60] == list(range(1, 61))
    assert 0 < len(shown[60:]) < (shown[-1] - 60) / 2  # further on, most frames are skipped
    assert paced == [*range(20), *range(5)]


def test_a_change_holds_from_the_next_frame_and_is_noted(clip):
    seen = run_with({70: [Change({"boxes.min_area": 5000})]}, quick_settings(clip, output={"path": "out"}))
    assert (bool(seen[70][0].boxes), bool(seen[71][0].boxes)) == (True, False)
    assert json.loads(Path("out/run.json").read_text())["changes"] == [
        {"frame": 71, "time": pytest.approx(2.8), "values": {"boxes.min_area": 5000}}
    ]


def test_an_error_stays_until_a_valid_change(clip):
    commands = {
        5: [Change({"scale": 7, "freeze": True})],
        9: [Change({})],
        12: [Notice("bad", is_error=True)],
    }
    seen = run_with(commands, quick_settings(clip))
    assert "scale" in seen[9][1].error
    assert not seen[9][1].settings.freeze
    assert (seen[10][1].error, seen[100][1].error) == (None, "bad")


def test_an_error_in_the_file_stays_until_the_file_is_mended(clip):
    commands = {5: [Notice("bad", True, "file")], 9: [Change({"freeze": True})], 12: [Change({}, "file")]}
    seen = run_with(commands, quick_settings(clip))
    assert (seen[12][1].error, seen[13][1].error) == ("bad", None)


def test_a_key_that_needs_a_restart_says_so_and_the_rest_applies(clip, caplog):
    caplog.set_level("INFO")
    change = Change({"source": "rtsp://a:hunter2@127.0.0.1/x", "freeze": True})
    _, status = run_with({5: [change]}, quick_settings(clip))[6]
    assert "source needs a restart" in status.notice
    assert (status.settings.freeze, status.settings.source) == (True, str(clip))
    assert "hunter2" not in caplog.text


def test_freezing_holds_and_relearning_keeps_giving_masks(clip):
    seen = run_with(
        {5: [Change({"freeze": True})], 7: [Change({"freeze": False})], 9: [Action.RELEARN]},
        quick_settings(clip),
    )
    assert [seen[n][0].frozen for n in (5, 6, 8)] == [False, True, False]
    assert (seen[12][0].relearning, seen[12][0].state, seen[45][0].relearning) == (True, "ready", False)


def test_frames_go_on_while_the_next_method_compiles(clip, monkeypatch):
    compiled, prepare = threading.Event(), Segmenter.prepare
    with running(quick_settings(clip, input={"loop": True, "live": True})) as (runner, view):
        wait_until(lambda: view.shown)
        monkeypatch.setattr(Segmenter, "compiled", False)
        monkeypatch.setattr(Segmenter, "prepare", lambda self: compiled.wait() and prepare(self))
        runner.send(Change({"method": "kde"}))
        wait_until(lambda: "Compiling" in (view.status.notice or ""))
        count = len(view.shown)
        wait_until(lambda: len(view.shown) > count + 3)
        assert wording.method(view.shown[-1][0], view.status) == "Learning kde; masks from steady"
        compiled.set()
        wait_until(lambda: view.shown[-1][0].method == "kde")


@pytest.mark.parametrize(
    ("path", "first", "second"), [(None, "recording-*Z", "recording-*"), ("m.mkv", "m.mkv", "m-*Z.mkv")]
)
def test_recording_stops_and_starts_without_replacing_anything(clip, path, first, second):
    toggles = [10, 20, 30] if path else [5, 10, 20, 30]
    seen = run_with({n: [Action.RECORD] for n in toggles}, quick_settings(clip, output={"path": path}))
    one, two = Path(seen[10][1].recording), Path(seen[21][1].recording)
    assert (one.match(first), two.match(second), seen[11][1].recording) == (True, True, None)
    assert [m.number for m in read_recording(one)] == list(range(1 if path else 6, 11))
    assert [m.number for m in read_recording(two)] == list(range(21, 31))


def test_a_paused_file_steps_one_frame_at_a_time(clip):
    with running(quick_settings(clip), Action.PAUSE) as (runner, view):
        wait_until(lambda: view.status and view.status.paused)
        for count in (1, 2):
            runner.send(Action.STEP)
            wait_until(lambda count=count: len(view.shown) >= count)
            time.sleep(0.15)
            assert len(view.shown) == count
        runner.send(Action.PAUSE)
        wait_until(lambda: len(view.shown) == 120)


def test_a_paused_live_source_drops_frames_and_resumes_with_a_fresh_one(clip):
    with running(quick_settings(clip, input={"live": True, "loop": True})) as (runner, view):
        runner.send(Action.PAUSE)
        wait_until(lambda: view.status and view.status.paused and view.status.counts.dropped > 10)
        count, received = len(view.shown), view.status.counts.received
        runner.send(Action.PAUSE)
        wait_until(lambda: len(view.shown) > count)
    assert view.shown[count][0].number >= received


@pytest.mark.parametrize("wanted", [False, True])
def test_the_background_is_made_only_when_wanted_and_not_for_every_frame(clip, wanted):
    view = Spy()
    view.wants_background, view.plays_in_real_time = wanted, True
    list(Runner(quick_settings(clip, warmup={"max_frames": 3}), max_frames=20).results(view))
    made = {id(status.background) for _, status, _ in view.shown if status.background is not None}
    assert 0 < len(made) < 15 if wanted else not made


def test_every_sink_gets_every_result_and_is_finished_though_another_fails(clip):
    class Noting(Sink):
        def __init__(self):
            self.numbers, self.endings = [], []

        def add(self, result, status):
            self.numbers.append(result.number)

        def finish(self, ended_by, unfinished):
            self.endings.append(ended_by)
            raise QosError(f"sink {sinks.index(self)} failed")

    sinks = [Noting(), Noting()]
    with pytest.raises(QosError, match="sink 0 failed"):
        list(Runner(quick_settings(clip), max_frames=5).results(*sinks))
    assert [sink.numbers for sink in sinks] == [[1, 2, 3, 4, 5]] * 2
    assert [sink.endings for sink in sinks] == [["max_frames"], ["error"]]
