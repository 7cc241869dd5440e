"""--from and --to."""

import click
import cv2
import pytest

import qos
from qos.cli.options import seconds
from tests.clips import H264, index_of, numbered, write_clip, write_stills
from tests.pipeline.runs import QUICK
from tests.scenes import crossing

B_FRAMES = ("-c:v", "libx264", "-pix_fmt", "yuv420p", "-g", "25", "-x264-params", "open-gop=1")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "stills"])
def test_frames_keep_their_numbers_and_times(tmp_path, name, caplog):
    path = tmp_path / name
    path = (
        write_stills(path, numbered(100)) if name == "stills" else write_clip(path, numbered(100), *B_FRAMES)
    )
    results = list(qos.segment(path, input={"start": 1.96, "end": 3}, **QUICK))
    assert [(index_of(each.image), each.number) for each in results] == [(n, n + 1) for n in range(49, 75)]
    assert [each.time for each in results] == pytest.approx([n / 25 for n in range(49, 75)])
    assert not caplog.records


def test_a_stretch_can_loop(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", numbered(60))
    results = qos.segment(clip, input={"start": 2, "loop": True}, **QUICK)
    first = [next(results) for _ in range(25)]
    assert [index_of(each.image) for each in first] == [50 + n % 10 for n in range(25)]
    assert [each.time for each in first] == pytest.approx([2 + n / 25 for n in range(25)])


def test_a_clip_can_begin_before_the_stretchs_first_key_frame(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", crossing(110, start=60), *H264[:-1], "200")
    list(qos.segment(clip, input={"start": 1}, clips={"path": str(tmp_path / "clips")}, **QUICK))
    [written] = (tmp_path / "clips").glob("*.mp4")
    assert cv2.VideoCapture(str(written)).get(cv2.CAP_PROP_FRAME_COUNT) == 110


def test_a_stretch_that_cannot_be_is_an_error(tmp_path):
    clip = write_clip(tmp_path / "a.mp4", numbered(10))
    with pytest.raises(qos.QosError, match="has no frame from 9 s on"):
        list(qos.segment(clip, input={"start": 9}, **QUICK))
    with pytest.raises(qos.SettingsError, match="must be later"):
        qos.segment(clip, input={"start": 2, "end": 1})
    with pytest.raises(qos.SettingsError, match="for files"):
        qos.segment("rtsp://127.0.0.1:1/a", input={"end": 1})


def test_times_are_seconds_or_timecodes():
    assert [seconds(text) for text in ("90", "1:30", "00:01:30.5", "75:00", "0.25")] == [
        90,
        90,
        90.5,
        4500,
        0.25,
    ]
    for wrong in ("1:75", "1,5", "-1", "nan", "1:2:3:4", ""):
        with pytest.raises(click.BadParameter):
            seconds(wrong)
