"""Objects and events as a run hands them over and records them."""

import csv
import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import qos
from qos.pyav import av
from tests.clips import write_clip
from tests.pipeline.runs import QUICK, lines_of, wait_until
from tests.scenes import backdrop, filmed, with_box

RELEASED = Path(__file__).parents[1] / "released/files"


@pytest.fixture(scope="module")
def two_visits(tmp_path_factory):
    """Ten seconds, with a box that crosses in the third and in the eighth."""
    scene = backdrop()
    pictures = (with_box(scene, 5 * (t % 25) + 5) if t // 25 in (2, 7) else scene for t in range(250))
    return write_clip(tmp_path_factory.mktemp("visits") / "visits.mkv", filmed(pictures))


def test_the_table_has_a_row_for_each_object_and_frame(two_visits):
    results = list(qos.segment(two_visits, **QUICK, output={"table": "objects.csv"}))
    header, *rows = csv.reader(Path("objects.csv").read_text().splitlines())
    assert ",".join(header) == "frame,time,id,x,y,width,height,cx,cy,area"
    expected = [(r.number, r.time, o.id, *o.box, *o.centroid, o.area) for r in results for o in r.objects]
    np.testing.assert_allclose(np.array(rows, float), expected, atol=0.006)
    assert (len(rows), {row[2] for row in rows}) == (50, {"1", "2"})
    assert [path.name for path in Path().iterdir()] == ["objects.csv"]


def test_a_table_is_replaced_only_on_request(two_visits):
    Path("objects.csv").write_text("mine")
    with pytest.raises(qos.SettingsError, match="--overwrite"):
        qos.segment(two_visits, output={"table": "objects.csv"})
    assert Path("objects.csv").read_text() == "mine"
    with closing(qos.segment(two_visits, **QUICK, output={"table": "objects.csv", "overwrite": True})) as run:
        next(run)
    assert Path("objects.csv").read_text() == "frame,time,id,x,y,width,height,cx,cy,area\n"


@pytest.mark.parametrize("name", ["out.avi", "out.xlsx", "OUT.JSON", "a/out.tar.gz", "out.csv"])
def test_the_name_of_a_format_that_is_not_written_is_no_folder(clip, name):
    with pytest.raises(qos.SettingsError, match=r"folder or a \.mkv"):
        qos.segment(clip, output={"path": name})
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["yard.east", "2027.01.04", "v1.2"])
def test_a_folder_may_have_a_dot(clip, name):
    with closing(qos.segment(clip, **QUICK, output={"path": name})) as run:
        next(run)
    assert Path(name, "bin000001.png").is_file()


@pytest.mark.parametrize("live", [False, True])
@pytest.mark.parametrize("leaves", [False, True])
def test_on_event_gets_the_event_that_the_end_cuts_short(clip, live, leaves):
    events, told = [], set()
    for result in qos.segment(clip, **QUICK, input={"live": live}, on_event=events.append):
        told |= {result.ongoing.id} if result.ongoing else set()
        if leaves and told:
            break
    assert [(event.id, event.kind) for event in events] == [(*told, "motion")]


def test_on_event_gets_what_the_results_bring(two_visits):
    events = []
    results = list(qos.segment(two_visits, **QUICK, on_event=events.append))
    assert events == [event for result in results for event in result.events]
    assert len(events) == 2
    with pytest.raises(qos.SettingsError, match="on_event"):
        qos.segment(two_visits, on_event=events)


def test_an_event_is_on_disk_from_its_start_and_listed_once(two_visits):
    with closing(qos.segment(two_visits, **QUICK, output={"path": "out"})) as run:
        event = next(result.ongoing for result in run if result.ongoing)
        wait_until(lambda: Path("out/frames.jsonl").exists() and qos.read_events("out"))
        shutil.copytree("out", "crashed")
        assert lines_of(Path("crashed/events.jsonl")) == []  # whoever follows the file gets final lines only
        assert [each.as_dict() for each in qos.read_events("crashed")] == [event.as_dict()]
        ended = [each.as_dict() for result in run for each in result.events]
    assert [each.as_dict() for each in qos.read_events("out")] == ended
    assert json.loads(Path("out/run.json").read_text())["ongoing"] is None
    shutil.copy("crashed/run.json", "out")  # as after a crash between the two writes
    assert [each.as_dict() for each in qos.read_events("out")] == ended


@pytest.mark.parametrize("name", ["folder", "video.mkv"])
def test_the_events_of_format_1_are_read(name):
    [line] = lines_of(RELEASED / ("folder/events.jsonl" if name == "folder" else "video.events.jsonl"))
    assert [(*event, event.id) for event in qos.read_events(RELEASED / name)] == [(*line.values(), "")]


def test_a_folder_that_was_named_like_a_table_still_opens():
    shutil.copytree(RELEASED / "folder", "old.csv")
    assert len(list(qos.read_recording("old.csv"))) == 24


def test_only_motion_keeps_whole_events_and_plays_them_without_gaps_under_a_clock(two_visits):
    output = {"path": "out", "annotated": "view.mp4", "only_motion": True}
    results = list(qos.segment(two_visits, **QUICK, output=output))
    numbers = [recorded.number for recorded in qos.read_recording("out")]
    assert numbers == [*range(51, 76), *range(176, 201)]
    with av.open("view.mp4") as video:
        frames = list(video.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(50) / 25, abs=0.002)
    played, plain = frames[0].to_ndarray(format="bgr24").astype(int), results[50].overlay()
    is_changed = np.abs(played - plain).max(axis=2) > 50
    assert is_changed[-25:, :60].mean() > 0.2 > 20 * is_changed[:30].mean()
