import json
import time
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np
import psutil
import pytest

import qos
from qos.pipeline.runner import Runner
from qos.recording.png import PngFolder
from qos.settings.input import InputSettings
from qos.sources.opening import open_source
from subtractors import METHODS
from tests.clips import write_clip
from tests.pipeline.runs import QUICK, lines_of, quick_settings
from tests.scenes import backdrop, crossing, filmed, with_box


def test_a_file_is_replayed_so_that_every_frame_gets_a_mask(clip):
    results = list(qos.segment(clip, **QUICK))
    assert [r.number for r in results] == list(range(1, 101))
    assert [r.time for r in results] == pytest.approx(np.arange(100) / 25)
    assert {r.state for r in results} == {"ready"}
    assert not results[0].boxes
    assert results[70].boxes[0] == pytest.approx((40, 50, 20, 20), abs=2)


def test_without_lookahead_the_first_frames_warm_up(clip):
    results = list(qos.segment(clip, quick_settings(clip), warmup={"lookahead": False}))
    assert (len(results), results[0].state, results[30].state) == (100, "warming_up", "ready")


@pytest.mark.parametrize("count", [1, 7])
def test_a_file_shorter_than_the_warmup_gets_masks(tmp_path, count):
    results = list(qos.segment(write_clip(tmp_path / "short.mkv", crossing(count)), **QUICK))
    assert [r.state for r in results] == ["ready"] * count


def test_motion_at_the_end_comes_with_the_last_result(clip):
    events = [
        event for result in qos.segment(clip, **QUICK, output={"path": "out"}) for event in result.events
    ]
    assert events == [("motion", pytest.approx(2.0, abs=0.1), pytest.approx(3.96))]
    assert lines_of(Path("out/events.jsonl")) == [events[0].as_dict()]


@pytest.mark.parametrize("fails", [False, True])
def test_the_last_event_comes_however_the_source_ends(clip, fails):
    source = open_source(clip, InputSettings())

    def slow_to_end(stop, loop, frames=source.frames):
        yield from frames(stop, loop)
        yield None
        if fails:
            raise qos.QosError("unplugged")

    source.frames, events = slow_to_end, []
    with pytest.raises(qos.QosError) if fails else nullcontext():
        for result in Runner(quick_settings(clip), source).results():
            events += result.events
    assert [(event.kind, event.end) for event in events] == [("motion", pytest.approx(3.96))]


def test_a_long_run_saves_its_model_on_the_way(clip):
    results = qos.segment(clip, **QUICK, model={"save": "m.npz", "save_seconds": 0.05})
    with closing(results):
        next(results)
        time.sleep(0.06)
        next(results)
        assert qos.Segmenter.load("m.npz").ready


def test_mistakes_raise_at_the_call(clip):
    with pytest.raises(qos.SettingsError, match="method"):
        qos.segment(clip, method="nope")
    with pytest.raises(qos.QosError, match="missing"):
        qos.segment("missing.mp4")


def test_leaving_the_loop_closes_a_recording_that_drawing_cannot_spoil(clip):
    masks = []
    for result in qos.segment(clip, **QUICK, output={"path": "m.mkv"}):
        masks.append(result.mask.copy())
        result.mask[:] = 255
        if result.number == 70:
            break
    assert np.array_equal([m.mask for m in qos.read_recording("m.mkv")], masks)
    assert [event["kind"] for event in lines_of(Path("m.events.jsonl"))] == ["motion"]


def test_a_slow_consumer_of_a_live_source_accounts_for_every_frame(clip):
    runner = Runner(
        quick_settings(clip, input={"live": True, "loop": True}, output={"path": "o"}), max_frames=8
    )
    for _ in runner.results():
        time.sleep(0.1)
    counts = json.loads(Path("o/run.json").read_text())["counts"]
    assert counts["recorded"] == len(list(Path("o").glob("bin*.png"))) == 8
    assert 0 < counts["dropped"] == counts["received"] - 8 <= runner.source.counts.dropped


def test_a_model_of_the_empty_arena_finds_what_never_moves(tmp_path):
    arena = write_clip(tmp_path / "arena.mkv", filmed([backdrop()] * 30))
    trial = write_clip(tmp_path / "trial.mkv", filmed([with_box(backdrop(), 40)] * 30))
    list(qos.segment(arena, **QUICK, model={"save": "arena.npz"}))
    results = list(qos.segment(trial, **QUICK, freeze=True, model={"load": "arena.npz"}))
    assert [len(result.boxes) for result in results] == [1] * 30


def test_a_model_that_cannot_be_used_is_not_overwritten(clip, tmp_path):
    both = {"load": "m.npz", "save": "m.npz"}
    list(qos.segment(clip, **QUICK, model=both))
    saved = Path("m.npz").read_bytes()
    with pytest.raises(qos.QosError):
        list(qos.segment(write_clip(tmp_path / "small.mkv", crossing(3, width=64)), **QUICK, model=both))
    assert Path("m.npz").read_bytes() == saved


def test_a_model_that_cannot_be_saved_is_an_error(clip):
    with pytest.raises(qos.SettingsError, match="folder"):
        qos.segment(clip, **QUICK, model={"save": "nowhere/m.npz"})
    settings = quick_settings(clip, warmup={"lookahead": False}, model={"save": "m.npz"})
    with pytest.raises(qos.QosError, match="warm-up"):
        list(Runner(settings, max_frames=3).results())


@pytest.mark.parametrize("method", METHODS)
def test_memory_is_flat_behind_a_slow_writer(tmp_path, monkeypatch, method):
    monkeypatch.setattr(PngFolder, "write", lambda *_: time.sleep(0.0003) or {})
    tiny = write_clip(tmp_path / "tiny.mkv", (frame[40:88, :64] for frame in crossing(100)))
    settings = quick_settings(tiny, method=method, input={"loop": True}, output={"path": "out"})
    process = psutil.Process()
    results = Runner(settings, max_frames=4000).results()
    before, after = (process.memory_info().rss for result in results if result.number in (500, 4000))
    assert after - before < 3e6
