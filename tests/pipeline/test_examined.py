"""What was not examined is told everywhere."""

import json
from pathlib import Path

import numpy as np
import pytest

import qos
from qos.pipeline.runner import Runner
from qos.pipeline.summary import Summary
from qos.result import Event, Result, WarmupReport
from qos.sources.base import SourceCounts
from tests.clips import write_clip
from tests.pipeline.runs import lines_of, quick_settings
from tests.scenes import backdrop, crossing, filmed


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """40 calm frames, 4 with the camera knocked aside, 20 calm, and 12 of another view."""
    wide = backdrop(200, 120)
    pictures = [wide[:, :160]] * 40 + [wide[:, 16:176]] * 4 + [wide[:, :160]] * 20 + [backdrop(seed=5)] * 12
    return write_clip(tmp_path_factory.mktemp("troubled") / "clip.mkv", filmed(pictures))


@pytest.mark.parametrize("only_motion", [False, True])
def test_the_index_the_counts_and_the_summary_agree_with_the_results(troubled, only_motion):
    output = {"path": "out", "only_motion": only_motion}
    runner = Runner(quick_settings(troubled, warmup={"lookahead": False}, output=output))
    examined = [result.examined for result in runner.results()]
    assert examined[:64] == pytest.approx([0] * 20 + [1] * 20 + [0.9] * 4 + [1] * 20, abs=0.01)
    assert (examined[64], examined[-1]) == (0, 1)
    blind, run = examined.count(0), json.loads(Path("out/run.json").read_text())
    assert (run["counts"]["unexamined"], run["counts"]["partly_examined"]) == (blind, 4)
    assert (
        f"Not examined: {blind / 25:.2f} s ({blind} frames)\nPartly examined: 0.16 s (4 frames)"
        in runner.summary()
    )
    # The recovery that is under way at the end does not replace the warm-up's report.
    assert (run["warmup"]["mode"], run["warmup"]["ended_by"]) == ("paper", "max_frames")
    assert "Warm-up (paper): 20 frames, ended" in runner.summary()
    if not only_motion:
        indexed = [line["examined"] for line in lines_of(Path("out/frames.jsonl"))]
        assert indexed == [each.examined for each in qos.read_recording("out")]
        assert indexed == pytest.approx(examined, abs=1e-6)


def test_a_run_that_examined_everything_has_nothing_to_add(clip):
    runner = Runner(quick_settings(clip))
    assert {result.examined for result in runner.results()} == {1}
    assert "examined" not in runner.summary()


def test_format_1_gives_examined_from_the_state(clip):
    list(qos.segment(settings=quick_settings(clip, warmup={"lookahead": False}, output={"path": "out"})))
    index = Path("out/frames.jsonl")
    lines = [{key: value for key, value in line.items() if key != "examined"} for line in lines_of(index)]
    index.write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert [each.examined for each in qos.read_recording("out")] == [0] * 20 + [1] * 80


def test_an_outage_is_not_counted_as_the_time_of_a_blind_frame():
    summary, mask = Summary("camera", "vibe"), np.zeros((2, 2), np.uint8)
    for number, (time, examined) in enumerate([(0, 0), (1, 1), (2, 0), (60, 1), (61, 0)], 1):
        events = (Event("gap", 2, 60),) if time == 60 else ()
        summary.add(
            Result(mask, "ready", number, time, "vibe", WarmupReport("none"), examined, events=events), None
        )
    assert "Not examined: 3.00 s (3 frames)" in summary.text(SourceCounts())


def test_a_clip_that_is_read_once_and_ends_within_the_warm_up_has_masks_and_motion(tmp_path):
    short = write_clip(tmp_path / "short.mkv", crossing(45, start=25))
    results = list(qos.segment(short, warmup={"lookahead": False}))
    assert {result.state for result in results} == {"warming_up"}
    assert results[-1].boxes == [pytest.approx((38, 50, 20, 20), abs=5)]
    assert [event.kind for result in results for event in result.events] == ["motion"]
