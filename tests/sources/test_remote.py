import os
import sys
import threading

import pytest

from qos.errors import QosError
from tests.clips import H264, index_of, numbered, write_clip
from tests.sources.reading import read_all, reading, source_of, take


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "clip.mkv", numbered(60))


def indices(source):
    return [index_of(frame.image) for frame in read_all(source)]


@pytest.mark.parametrize(
    ("path", "live"),
    [
        ("a.MP4?sig=1", False),
        ("day=1/a.mp4", False),
        ("video.mjpg", True),
        ("stream.mp4?src=door", True),
        ("", True),
    ],
)
def test_the_url_says_whether_it_is_live(path, live):
    assert source_of(f"http://127.0.0.1/{path}").live == live
    assert source_of(f"http://127.0.0.1/{path}", live=not live).live != live


def test_a_file_behind_a_url_gives_every_frame_twice(clip, served):
    source = source_of(f"{served}/clip.mkv")
    assert source.replayable
    assert indices(source) == indices(source) == list(range(60))
    assert source.counts.damaged == 0


def test_a_path_object_in_sys_path_does_not_stop_the_worker(clip, served, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, clip.parent])
    assert len(indices(source_of(f"{served}/clip.mkv"))) == 60


def test_a_playlist_is_played_at_its_own_speed(tmp_path, served, caplog):
    write_clip(tmp_path / "list.m3u8", numbered(60), *H264, "-hls_time", 1)
    with reading(source_of(f"{served}/list.m3u8")) as frames:
        last = take(frames, 6)[-1]
    assert last.time >= (last.number - 3) / 25
    assert not caplog.records


def test_a_missing_or_cut_download_is_reported(clip, served):
    with pytest.raises(QosError, match="no such path"):
        read_all(source_of(f"{served}/other.mkv"))
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    source = source_of(f"{served}/clip.mkv")
    assert 10 < len(read_all(source)) < 60
    assert source.counts.damaged


def test_a_file_taken_for_a_stream_plays_at_its_own_speed_and_says_so(clip, served, caplog):
    clip.rename(clip.with_name("download"))
    with reading(source_of(f"{served}/download")) as frames:
        last = take(frames, 6)[-1]
    assert last.time >= (last.number - 3) / 25
    assert "input.live=false" in caplog.text


def test_a_named_pipe_is_read_once_without_drops(clip, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    source = source_of(pipe)
    assert not source.live and not source.replayable
    threading.Thread(target=pipe.write_bytes, args=(clip.read_bytes(),), daemon=True).start()
    assert indices(source) == list(range(60))
