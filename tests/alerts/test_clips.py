"""What a clip shows, from every kind of source."""

import time
from itertools import groupby, pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest

import qos
from qos.clip_files import is_complete, parts_of
from qos.clips import cutter, writer
from qos.drawing.canvas import SKY
from qos.pyav import av
from qos.settings.alerts import ClipSettings
from tests.alerts.support import clips, cut, indices, played
from tests.clips import H264, ffmpeg, index_of, numbered, write_clip, write_stills
from tests.pipeline.runs import QUICK, quick_settings, wait_until
from tests.rtsp import RtspServer
from tests.sources.test_webcam import mock  # noqa: F401

X264 = ("-c:v", "libx264", "-pix_fmt", "yuv420p", "-sc_threshold", "0")
X265 = ("-c:v", "libx265", "-preset", "ultrafast", "-pix_fmt", "yuv420p", "-x265-params")
B_FRAMES = (*X264, "-g", "100", "-bf", "3", "-b_strategy", "0")
OPEN_H265 = (*X265, "log-level=0:keyint=40:scenecut=0")
COPIED = {
    "plain.mp4": H264,
    "b-frames.mp4": B_FRAMES,
    "one-key-frame.mkv": (*X264, "-g", "1000"),
    "open-gop.mp4": (*X264, "-x264-params", "open-gop=1:keyint=42:b-adapt=0"),
    "interlaced.ts": (*B_FRAMES, "-flags", "+ildct+ilme"),
    "b-frames.avi": B_FRAMES,
    "raw.h264": B_FRAMES,
    "h265.mp4": OPEN_H265,
    "h265.ts": OPEN_H265,
}
SLACK = 5  # frames that a clip may run on, to include those that its last ones refer to


def assert_shows(path, first, last, fps=25):
    times, images = zip(*played(path), strict=True)
    shown = list(map(index_of, images))
    assert shown == list(range(shown[0], shown[-1] + 1))
    assert first - 1 <= shown[0] <= first
    assert last - 1 <= shown[-1] <= last + SLACK
    assert times == pytest.approx(np.arange(len(times)) / fps, abs=2e-3)
    with av.open(str(path)) as video:
        assert video.duration / av.time_base == pytest.approx(len(times) / fps, abs=1.1 / fps)
    assert is_complete(path)


@pytest.mark.parametrize("name", COPIED)
def test_h264_and_h265_are_copied_with_the_seconds_before_and_after(name):
    source = write_clip(Path(name), numbered(300), *COPIED[name])
    cut(source, (6.2, 7.4))
    (clip,) = clips()
    assert_shows(clip, 80, 235)
    original = [image for _, image in played(source)]
    assert all(np.array_equal(image, original[index_of(image)]) for _, image in played(clip))
    # Another FFmpeg than the one that wrote it.
    gray = ffmpeg("-xerror", "-i", clip, "-f", "rawvideo", "-pix_fmt", "gray", "-")
    assert len(gray) == 160 * 120 * len(played(clip))


@pytest.mark.parametrize("name", ["lossless.mkv", "mjpeg.avi", "stills"])
def test_other_sources_are_encoded_for_browsers(name):
    frames = list(numbered(300, 161, 121))
    if name == "stills":
        write_stills(Path(name), frames)
    else:
        write_clip(Path(name), frames, *("-c:v", "mjpeg") * name.endswith("avi"))
    cut(name, (6.2, 7.4), input={"fps": 25})
    assert_shows(clips()[0], 80, 235)
    with av.open(str(clips()[0])) as video:
        context = video.streams.video[0].codec_context
        assert (context.name, context.pix_fmt, context.width, context.height) == ("h264", "yuv420p", 162, 122)


def test_encoding_keeps_colours_and_stretches_16_bits():
    colour = np.full((64, 64, 3), (40, 90, 200), np.uint8)
    cut(write_stills(Path("colour"), [colour] * 5), (0, 1))
    assert played(clips()[0])[0][1][30, 30] == pytest.approx(colour[0, 0], abs=4)
    counts = np.tile(np.linspace(3000, 3400, 64).astype(np.uint16), (64, 1))
    cut(write_stills(Path("thermal"), [counts] * 5), (0, 1))
    assert np.ptp(played(clips()[1])[0][1]) > 100


@pytest.mark.parametrize("options", [B_FRAMES, ("-c:v", "ffv1")], ids=["copied", "encoded"])
def test_one_frame_a_second(options):
    cut(write_clip(Path("slow.mkv"), numbered(40), *options, fps=1), (10, 14))
    assert_shows(clips()[0], 7, 16, fps=1)


@pytest.mark.parametrize("kept", ["lt(n,100)+not(mod(n,25))", "gt(n,200)+not(mod(n,25))"])
def test_a_frame_rate_that_varies_is_kept(kept):
    varying = ("-vf", f"select='{kept}'", "-fps_mode", "vfr")
    source = write_clip(Path("a.mkv"), numbered(301), *B_FRAMES, *varying)
    cut(source, (1, 11))
    assert [time for time, _ in played(clips()[0])] == pytest.approx([time for time, _ in played(source)])


def test_rotation_and_the_shape_of_pixels_are_kept():
    write_clip(Path("flat.mp4"), numbered(50), *H264, "-vf", "setsar=2")
    with av.open("flat.mp4") as flat, av.open("turned.mp4", "w") as turned:
        stream = turned.add_stream_from_template(flat.streams.video[0])
        stream.set_display_rotation(90)
        for packet in flat.demux():
            if packet.size:
                packet.stream = stream
                turned.mux(packet)
    cut("turned.mp4", (0.5, 1))
    shown = [ffmpeg("-i", path, "-frames:v", 1, "-f", "apng", "-") for path in ("turned.mp4", clips()[0])]
    source, clip = (cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR) for png in shown)
    assert clip.shape == (160, 120, 3)
    assert np.array_equal(clip, source)
    with av.open(str(clips()[0])) as video:
        assert video.streams.video[0].sample_aspect_ratio == 2


def test_a_trimmed_file_shows_nothing_from_before_its_start():
    ffmpeg("-ss", 2, "-i", write_clip(Path("whole.mp4"), numbered(200), *B_FRAMES), "-c", "copy", "part.mp4")
    cut("part.mp4", (1, 2))
    assert_shows(clips()[0], 50, 150)


def test_events_whose_clips_overlap_get_one_each():
    cut(write_clip(Path("a.mp4"), numbered(300), *B_FRAMES), (1, 2), (3.2, 4), (11, 20))
    for clip, span in zip(clips(), [(0, 100), (5, 150), (200, 299)], strict=True):
        assert_shows(clip, *span)
        assert clip.with_suffix(".jpg").exists()


def test_a_clip_goes_on_where_a_file_loops():
    cut(write_clip(Path("a.mp4"), numbered(100), *B_FRAMES), (3.6, 4.4), until=8, input={"loop": True})
    assert indices(clips()[0])[:140] == [*range(15, 100), *range(55)]


@pytest.mark.parametrize("options", [H264, OPEN_H265], ids=["h264", "open h265"])
def test_a_long_event_comes_in_parts_that_lose_no_frame(monkeypatch, options):
    monkeypatch.setattr(writer, "PART_SECONDS", 3)
    sink = cut(write_clip(Path("a.mp4"), numbered(300), *options), (0, 20))
    parts = parts_of(ClipSettings(path="clips"), clips()[0].stem)
    assert len(parts) == 4
    shown = [index for part in parts for index in indices(part)]
    assert [index for index, _ in groupby(shown)] == list(range(300))  # two parts may share a key frame
    assert sink.summary() == ["Clips written to clips: 1"]


def test_a_new_picture_size_starts_a_new_part():
    halves = [write_clip(Path(f"{w}.h264"), numbered(50, w), *H264).read_bytes() for w in (160, 320)]
    Path("both.h264").write_bytes(b"".join(halves))
    cut("both.h264", (0, 9))
    assert [(len(played(clip)), played(clip)[0][1].shape[1]) for clip in clips()] == [(50, 160), (50, 320)]


def test_the_past_that_is_kept_is_bounded(monkeypatch):
    source = write_clip(Path("a.mp4"), numbered(500))
    monkeypatch.setattr(cutter, "MAX_BYTES", source.stat().st_size // 4)
    cut(source, (18, 19), clips={"before": 600})
    assert 250 < indices(clips()[0])[0] < 450


def test_a_clip_is_complete_while_the_source_goes_on():
    def wait_for_it(result):
        if result.time >= 4.5:  # half a second after its end
            wait_until(lambda: clips() and is_complete(clips()[0]))
            return True

    cut(write_clip(Path("a.mp4"), numbered(900), *B_FRAMES), (1, 2), each=wait_for_it)
    assert_shows(clips()[0], 0, 100)


@pytest.mark.parametrize(("codec", "options"), [("h264", B_FRAMES), ("h265", (*OPEN_H265, "-tag:v", "hvc1"))])
def test_a_camera_is_copied_with_the_frames_that_the_segmenter_drops(codec, options):
    source = write_clip(Path("a.mp4"), numbered(500), *options)
    with RtspServer(source, codec=codec) as server:
        cut(server.url, (1.5, 2), until=3.5, clips={"before": 1, "after": 1}, each=lambda _: time.sleep(0.2))
    shown, original = indices(clips()[0]), played(source)
    assert len(shown) > 25
    assert all(b == a + 1 for a, b in pairwise(shown))
    assert all(np.array_equal(image, original[index_of(image)][1]) for _, image in played(clips()[0]))


def test_a_lost_camera_ends_the_clip_and_the_next_event_gets_its_own(visit, start, receiver):
    with RtspServer(visit) as server:
        start(server.url, "--view", "none", "--set", "clips.path=clips", "--set", "clips.after=60", "--set",
              f"notify.webhook={receiver.url}")  # fmt: skip
        wait_until(lambda: receiver.messages)
        server.kill()
        wait_until(lambda: len(receiver.messages) == 2 and clips() and is_complete(clips()[0]))
        server.start()
        wait_until(lambda: len(receiver.messages) >= 6)
    said = [(message["kind"], message["phase"]) for message in receiver.messages[:6]]
    assert said == [(kind, phase) for kind in ("motion", "gap", "motion") for phase in ("start", "end")]
    wait_until(lambda: len(clips()) == 2 and is_complete(clips()[1]))
    assert all(any(image.max() > 220 for _, image in played(clip)) for clip in clips())


def test_a_webcam_is_encoded(mock, monkeypatch):  # noqa: F811
    Path("frames").mkdir()
    Path("frames/0").write_bytes(bytes([128]) * (640 * 360 * 2))
    for name, value in {"LD_PRELOAD": mock, "WEBCAM_FORMATS": "YUYV", "WEBCAM_FRAMES": "frames"}.items():
        monkeypatch.setenv(name, str(value))
    cut("/dev/video88", (0.2, 0.5), until=1.5)
    assert len(frames := played(clips()[0])) > 5
    assert frames[0][1].mean() == pytest.approx(130, abs=3)


def test_the_command_writes_a_clip_and_a_snapshot_for_the_event(visit, start, receiver):
    keys = ("--set=clips.path=my clips: é", f"--set=notify.webhook={receiver.url}")
    output = start(visit, *keys).ends_with(0)
    assert "Clips written to my clips: é: 1" in output
    event = receiver.messages[-1]
    clip, snapshot = (Path("my clips: é", event["id"] + suffix) for suffix in (".mp4", ".jpg"))
    assert set(clip.parent.iterdir()) == {clip, snapshot}
    assert (event["clip"], event["snapshot"]) == (str(clip.absolute()), str(snapshot.absolute()))
    assert len(played(clip.absolute())) / 25 == pytest.approx(3 + event["end"] - event["start"] + 2, abs=0.15)
    assert (np.abs(cv2.imread(str(snapshot)).astype(int) - SKY).max(axis=2) < 70).sum() > 20


@pytest.mark.parametrize("is_encoded", [False, True])
def test_what_a_caller_draws_on_results_reaches_no_clip(visit, is_encoded):
    source = write_stills(Path("stills"), (image for _, image in played(visit))) if is_encoded else visit
    for result in qos.segment(source, clips={"path": Path("clips")}, **QUICK):
        result.image[:] = 0
    assert min(image.mean() for _, image in played(clips()[0])) > 80
    assert cv2.imread(str(clips()[0].with_suffix(".jpg"))).mean() > 80


def test_leaving_the_loop_finishes_the_clip(visit):
    for result in qos.segment(settings=quick_settings(visit, clips={"path": "clips"})):
        if result.ongoing:
            break
    assert is_complete(clips()[0])
    assert len(played(clips()[0])) >= 75
