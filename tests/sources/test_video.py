import os
import shutil
import subprocess
import sys
import time
from fractions import Fraction

import numpy as np
import pytest

from qos.errors import FrameError, QosError
from qos.pyav import av
from qos.sources.handoff import MAX_FRAMES
from qos.sources.timeline import Timeline
from tests.clips import H264, ffmpeg, index_of, numbered, write_clip
from tests.scenes import crossing
from tests.sources.reading import read_all, reading, source_of, take, until


def test_a_file_gives_every_frame_exactly_and_again(tmp_path):
    pictures = crossing(40, start=5, width=161, height=121)
    source = source_of(write_clip(tmp_path / "odd.mkv", pictures))
    assert (source.live, source.replayable, source.fps, source.declared_frames) == (False, True, 25, 40)
    for _ in range(2):
        frames = read_all(source)
        assert np.array_equal([frame.image for frame in frames], pictures)
        assert [frame.number for frame in frames] == list(range(1, 41))
        assert [frame.time for frame in frames] == pytest.approx(np.arange(40) / 25)
        assert (source.counts.received, source.counts.dropped, source.counts.damaged) == (40, 0, 0)


def test_a_slow_reader_of_a_file_loses_nothing_and_little_is_decoded_ahead(counter):
    with reading(source_of(counter)) as frames:
        first = take(frames, 1)
        time.sleep(0.3)
        resumed = time.monotonic()
        rest = take(frames, 99)
    assert [index_of(frame.image) for frame in first + rest] == list(range(100))
    assert sum(frame.captured < resumed for frame in rest) <= MAX_FRAMES


@pytest.mark.parametrize(
    ("layout", "codec"), [("gray", "ffv1"), ("gray16le", "ffv1"), ("gray12le", "ffv1"), ("gray16be", "png")]
)
def test_gray_video_keeps_its_counts(tmp_path, layout, codec):
    dtype = {"gray": "u1", "gray16be": ">u2"}.get(layout, "<u2")
    counts = (
        np.random.default_rng(0).integers(0, 256 if layout == "gray" else 4096, (3, 21, 33)).astype(dtype)
    )
    raw = ("-f", "rawvideo", "-pix_fmt", layout, "-s", "33x21", "-i", "-")
    ffmpeg(*raw, "-c:v", codec, tmp_path / "gray.mkv", data=counts.tobytes())
    images = [frame.image for frame in read_all(source_of(tmp_path / "gray.mkv"))]
    assert images[0].dtype == (np.uint8 if layout == "gray" else np.uint16)
    assert np.array_equal(images, counts)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts"])
@pytest.mark.parametrize("harm", ["none", "cut", "hole"])
def test_damage_is_reported_once_and_the_rest_is_read(base, tmp_path, suffix, harm, caplog, capfd):
    path = tmp_path / f"clip{suffix}"
    coding = {".avi": ("-c:v", "mjpeg"), ".mp4": ("-c", "copy", "-movflags", "+faststart")}
    ffmpeg("-i", base, *coding.get(suffix, ("-c", "copy")), path)
    data = path.read_bytes()
    middle, hole = len(data) // 2, len(data) // 20
    harmed = {
        "none": data,
        "cut": data[: middle + 1],
        "hole": data[:middle] + bytes(hole) + data[middle + hole :],
    }
    path.write_bytes(harmed[harm])
    source = source_of(path)
    read_all(source)
    frames = read_all(source)
    assert len(frames) >= {"none": 150, "cut": 60, "hole": 110}[harm]
    assert source.counts.damaged == len(caplog.records) == (harm != "none")
    assert np.all(np.diff([frame.time for frame in frames]) > 0)
    assert capfd.readouterr() == ("", "")


def test_a_long_run_of_other_packets_does_not_end_the_video(tmp_path):
    clip = write_clip(tmp_path / "video.mkv", numbered(6), fps=1)
    audio = ("-f", "lavfi", "-i", "sine=d=9:r=48000:samples_per_frame=8", "-c:a", "pcm_s16le")
    ffmpeg("-i", clip, *audio, "-c:v", "copy", tmp_path / "both.mkv")
    source = source_of(tmp_path / "both.mkv")
    assert [index_of(frame.image) for frame in read_all(source)] == list(range(6))
    assert source.counts.damaged == 0


@pytest.mark.parametrize(
    ("name", "coding", "own_rate"),
    [
        ("raw.h264", ("-c:v", "libx264"), 10),
        ("raw.h265", ("-c:v", "libx265", "-x265-params", "log-level=0"), 10),
        ("raw.mjpeg", ("-f", "mjpeg"), 25),  # which states none
        ("parts.mjpg", ("-f", "mpjpeg"), 25),
    ],
)
def test_a_raw_stream_has_its_own_rate_unless_one_is_set(tmp_path, name, coding, own_rate):
    path = write_clip(tmp_path / name, numbered(12), *coding, fps=10)
    for rate, source in ((own_rate, source_of(path)), (4, source_of(path, fps=4))):
        assert [frame.time for frame in read_all(source)] == pytest.approx(np.arange(12) / rate)
        assert source.counts.damaged == 0


@pytest.mark.parametrize("name", ["clip.avi", "clip.ts", "clip.flv"])
def test_reordered_frames_are_evenly_timed_from_zero(tmp_path, name):
    frames = read_all(source_of(write_clip(tmp_path / name, numbered(30), "-c:v", "libx264", "-bf", 3)))
    assert [index_of(frame.image) for frame in frames] == list(range(30))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 25)


def test_a_cut_costs_no_frame_that_was_whole(tmp_path):
    path = write_clip(tmp_path / "cut.mp4", crossing(40), "-bf", 3, "-movflags", "+faststart")
    path.write_bytes(path.read_bytes()[:-3])
    assert len(read_all(source := source_of(path))) == 39
    assert source.counts.damaged == 1


@pytest.mark.parametrize("still_is_default", [False, True])
def test_a_still_as_first_track_is_passed_over(base, tmp_path, still_is_default):
    ffmpeg("-i", base, "-frames:v", 1, "-s", "320x240", tmp_path / "cover.jpg")
    flags = (
        f"-disposition:v:{int(still_is_default)}",
        0,
        f"-disposition:v:{int(not still_is_default)}",
        "default",
    )
    ffmpeg(
        "-i",
        tmp_path / "cover.jpg",
        "-i",
        base,
        "-map",
        0,
        "-map",
        1,
        "-c",
        "copy",
        *flags,
        tmp_path / "two.mkv",
    )
    assert [frame.image.shape for frame in read_all(source_of(tmp_path / "two.mkv"))] == [(120, 160, 3)] * 150


def as_ffmpeg_shows(path, shape):
    return np.frombuffer(ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "bgr24", "-"), np.uint8).reshape(
        shape
    )


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_turned_mirrored_and_anamorphic_video_is_as_a_player_shows_it(tmp_path, angle, mirrored):
    stored = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    with av.open(tmp_path / "turned.mov", "w") as container:
        track = container.add_stream("png", 25, width=16, height=12, pix_fmt="rgb24")
        track.codec_context.sample_aspect_ratio = Fraction(2)
        track.set_display_rotation(angle, hflip=mirrored)
        container.mux(track.encode(av.VideoFrame.from_ndarray(stored, "bgr24")) + track.encode())
    (frame,) = read_all(source := source_of(tmp_path / "turned.mov"))
    shape, aspect = ((16, 12, 3), 0.5) if angle % 180 else ((12, 16, 3), 2)
    assert np.array_equal(frame.image, as_ffmpeg_shows(tmp_path / "turned.mov", shape))
    assert np.array_equal(frame.image, stored) == (angle == 0 and not mirrored)
    assert source.pixel_aspect == aspect


@pytest.mark.parametrize("matrix", ["bt470bg", "bt709", "bt2020nc"])
@pytest.mark.parametrize("levels", ["tv", "pc"])
def test_colours_follow_the_range_and_matrix(tmp_path, matrix, levels):
    path = tmp_path / "bars.mp4"
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        "testsrc2=s=160x120:d=0.04",
        *H264,
        "-colorspace",
        matrix,
        "-color_range",
        levels,
        path,
    )
    (frame,) = read_all(source_of(path))
    assert np.abs(frame.image.astype(int) - as_ffmpeg_shows(path, (120, 160, 3))).max() <= 2


def test_nonsense_in_the_tags_is_ignored(base, tmp_path):
    tags = ("-bsf:v", "h264_metadata=matrix_coefficients=3", "-metadata", os.fsdecode(b"title=\xff"))
    ffmpeg("-i", base, "-c", "copy", *tags, tmp_path / "odd.mkv")
    assert np.array_equal(
        read_all(source_of(tmp_path / "odd.mkv"))[-1].image, read_all(source_of(base))[-1].image
    )


@pytest.mark.parametrize("start", ["file://", "file://localhost", "FILE:"])
def test_a_file_url_is_a_path(base, tmp_path, start):
    shutil.copy(base, tmp_path / "a b.mp4")
    assert source_of(f"{start}{tmp_path}/a%20b.mp4").files == [tmp_path / "a b.mp4"]


def test_reading_changes_nothing_process_wide(base):
    program = """
import logging, os, signal, sys
import cv2, av
def state():
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    levels = cv2.utils.logging.getLogLevel(), av.logging.get_level(), logging.root.level
    return dict(os.environ), levels, handlers
before = state()
import qos
assert len(list(qos.segment(sys.argv[1], method="vibe"))) == 150
assert state() == before
"""
    subprocess.run([sys.executable, "-c", program, base], check=True, timeout=120)


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([0, 0, 0], [0, 0.1, 0.2]),
        ([0, 0.5, 0, 0.9], [0, 0.5, 0.6, 0.9]),
        ([5, 6, 1, 1.5], [5, 6, 6.1, 6.6]),
        ([1, 1.3, 1.2, 1.6], [1, 1.3, 1.4, 1.6]),
    ],
)
def test_times_rise_whatever_the_stamps_do(stamps, times):
    assert list(map(Timeline(fps=10).place, stamps)) == pytest.approx(times)


@pytest.mark.parametrize(
    "name", ["2027-01-02T08:10.mp4", "a%03d [1]?.mp4", "テスト é.mp4", os.fsdecode(b"\xff.mp4")]
)
def test_any_characters_in_the_name(base, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(base, name)
    assert len(read_all(source_of(name))) == 150


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "No such file"),
        ("empty.mp4", b"", "is empty"),
        ("notes.txt", b"Not a film.\n" * 400, "not a video"),
        ("noise.mp4", bytes(range(256)) * 9, "not a video"),
    ],
    ids=["missing", "empty", "text", "noise"],
)
def test_a_bad_file_gets_one_line(tmp_path, name, content, cause, capfd):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(QosError, match=f"{name}.*{cause}"):
        source_of(tmp_path / name)
    assert capfd.readouterr() == ("", "")


def test_video_over_8k_is_refused_by_its_header(tmp_path):
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W9000 H5000 F25:1 Cmono\nFRAME\n")
    with pytest.raises(FrameError, match=r"9000×5000.*8K"):
        source_of(tmp_path / "huge.y4m")


def test_looping_keeps_numbers_and_times_rising(tmp_path):
    with reading(source_of(write_clip(tmp_path / "short.mkv", numbered(4))), loop=True) as frames:
        taken = take(frames, 10)
    assert [index_of(frame.image) for frame in taken] == [0, 1, 2, 3, 0, 1, 2, 3, 0, 1]
    assert [frame.number for frame in taken] == list(range(1, 11))
    assert [frame.time for frame in taken] == pytest.approx(np.arange(10) / 25)


def test_a_file_treated_as_live_keeps_its_pace_and_drops(counter):
    source = source_of(counter, live=True)
    assert source.live and not source.replayable
    started = time.monotonic()
    with reading(source) as frames:
        taken = until(frames, lambda taken: time.sleep(0.1) or source.counts.dropped >= 5)
    assert taken[-1].time <= time.monotonic() - started
    assert all(index_of(frame.image) == frame.number - 1 for frame in taken)
    assert source.counts.received == len(taken) + source.counts.dropped


def test_python_exits_cleanly_in_the_middle_of_a_reading(counter):
    program = (
        "import sys; from tests.sources.reading import *\n"
        "frames = source_of(sys.argv[1]).frames(threading.Event(), loop=True); take(frames, 20)"
    )
    done = subprocess.run([sys.executable, "-c", program, counter], capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")
