import io
import json
import logging
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from qos import QosError, Result, SettingsError, read_recording
from qos.protected import Protected
from qos.recording.layout import Layout
from qos.recording.png import PngFolder, encode_png
from qos.recording.recorder import Recorder
from qos.result import WarmupReport
from qos.settings.load import with_changes
from qos.sink import Status
from qos.sources.base import SourceCounts
from tests.clips import ffmpeg

FORMATS = pytest.mark.parametrize("name", ["masks", "masks.mkv"])


def random_masks(count, width=161, height=121):
    return list(np.random.default_rng(0).integers(0, 2, (count, height, width), np.uint8) * 255)


def result_of(mask, number, seconds):
    image = np.full((*mask.shape, 3), 90, np.uint8)
    return Result(mask, "ready", number, seconds, "vibe", WarmupReport("paper"), min_area=500, pixels=image)


def start(path, source="clip.mp4", live=False, aspect=Fraction(1), **output):
    settings = with_changes(None, {"output": {"path": path and str(path), **output}})
    status = Status(settings, source, live, SourceCounts(), captured=time.monotonic())
    opened = SimpleNamespace(name=source, files=(), fps=25.0, pixel_aspect=aspect, counts=SourceCounts())
    return Recorder(settings.output, opened, Protected(opened), SourceCounts()), status


def record(path, masks, numbers=None, times=None, **options):
    recorder, status = start(path, **options)
    for i, mask in enumerate(masks):
        result = result_of(mask, numbers[i] if numbers else i + 1, times[i] if times else i / 25)
        counts = SourceCounts(received=result.number, dropped=result.number - i - 1)
        recorder.add(result, replace(status, counts=counts))
    recorder.close("end_of_input")


def counts_in(path):
    return json.loads(Layout(path).index("run.json").read_text())["counts"]


@given(st.integers(1, 70), st.integers(1, 20))
def test_opencv_and_pillow_read_the_png_exactly(width, height):
    [mask] = random_masks(1, width, height)
    decoded = cv2.imdecode(np.frombuffer(encode_png(mask), np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(decoded, mask)
    assert np.array_equal(Image.open(io.BytesIO(encode_png(mask))), mask)


@FORMATS
@pytest.mark.parametrize("size", [(161, 121), (1, 1), (33, 2)])
def test_masks_and_uneven_times_come_back_exactly(tmp_path, name, size):
    path = tmp_path / "テスト é 100%d 08:10" / name
    masks, times = random_masks(5, *size), [0.0, 0.2, 0.2004, 0.24, 7.5]
    record(path, masks, times=times)
    found = list(read_recording(path))
    assert [(m.number, m.time) for m in found] == list(enumerate(times, 1))
    assert np.array_equal([m.mask for m in found], masks)


def test_ffmpeg_finds_the_same_masks_and_times_in_the_video(tmp_path):
    path, masks = tmp_path / "m.mkv", random_masks(3)
    record(path, masks, times=[0.0, 0.2, 1.234])
    same = ("-i", path, "-fps_mode", "passthrough", "-enc_time_base", "1/1000")
    assert ffmpeg(*same, "-f", "rawvideo", "-pix_fmt", "gray", "-") == np.stack(masks).tobytes()
    lines = [line for line in ffmpeg(*same, "-f", "framecrc", "-").splitlines() if line[:1] != b"#"]
    assert [int(line.split(b",")[2]) for line in lines] == [0, 200, 1234]


@FORMATS
def test_numbers_past_999999_and_a_new_size_read_back_in_order(tmp_path, name):
    masks, numbers = random_masks(2) + random_masks(2, 120, 120), [999_998, 999_999, 1_000_000, 1_000_001]
    record(tmp_path / name, masks, numbers)
    found = list(read_recording(tmp_path / name))
    assert [m.number for m in found] == numbers
    assert all(np.array_equal(m.mask, mask) for m, mask in zip(found, masks, strict=True))


def test_video_is_cut_into_segments(tmp_path):
    masks = random_masks(60, 16, 16)
    record(tmp_path / "m.mkv", masks, segment_seconds=1)
    assert sorted(p.name for p in tmp_path.glob("*.mkv")) == ["m.mkv", "m.part0002.mkv", "m.part0003.mkv"]
    assert np.array_equal([m.mask for m in read_recording(tmp_path / "m.mkv")], masks)


@FORMATS
def test_overwrite_is_needed_and_removes_only_the_recording(tmp_path, name):
    path = tmp_path / name
    record(path, random_masks(60, 8, 8), segment_seconds=1)
    folder = Layout(path).folder
    others = [folder / n for n in ("notes.txt", "bin1.png", "binary.png", "masks.old.mkv", "masks.mp4")]
    for other in others:
        other.write_text("mine")
    with pytest.raises(SettingsError, match="--overwrite"):
        start(path)
    record(path, random_masks(1), overwrite=True)
    assert len(list(read_recording(path))) == 1
    assert all(other.read_text() == "mine" for other in others)
    assert len(list(folder.iterdir())) == len(others) + 4


@FORMATS
def test_a_run_without_frames_leaves_the_earlier_recording(tmp_path, name):
    record(tmp_path / name, random_masks(3))
    record(tmp_path / name, [], overwrite=True)
    assert len(list(read_recording(tmp_path / name))) == 3


def test_a_name_with_the_start_time_never_collides(tmp_path):
    name, moment = str(tmp_path / "yard-{start}"), datetime(2030, 5, 6, 7, 8, 9, tzinfo=UTC)
    first = next(Layout.candidates(name, moment)).path
    record(first, random_masks(1))
    assert first.name == "yard-20300506T070809Z"
    assert next(Layout.candidates(name, moment)).path.name == "yard-20300506T070809Z-2"


def test_a_live_recording_counts_drops_and_forecasts_its_disk_use(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("qos.recording.recording._CHECK_SECONDS", 0)
    with caplog.at_level(logging.INFO):
        record(tmp_path, random_masks(3, 8, 8), [2, 3, 9], [0, 1, 3], live=True)
    assert counts_in(tmp_path).items() >= {"received": 9, "recorded": 3, "dropped": 6}.items()
    assert "0.36 GB a day" in caplog.text  # three disk blocks and their lines in three seconds


def test_recording_stops_at_the_floor_of_free_space(tmp_path):
    with pytest.raises(QosError, match="min_free_mb"):
        start(tmp_path, min_free_mb=10**9)
    recorder, status = start(tmp_path)
    status = Status(with_changes(status.settings, {"output.min_free_mb": 10**9}), "", False, SourceCounts())
    with suppress(QosError):  # the writer's thread may be quick enough to fail this already
        recorder.add(result_of(random_masks(1)[0], 1, 0), status)
    with pytest.raises(QosError, match="min_free_mb"):
        recorder.close("stopped")
    assert len(list(read_recording(tmp_path))) == 1


def test_a_stalled_disk_holds_up_the_producer(tmp_path, monkeypatch):
    disk_is_free, write, added = threading.Event(), PngFolder.write, []
    monkeypatch.setattr(PngFolder, "write", lambda *a: disk_is_free.wait() and write(*a))
    recorder, status = start(tmp_path)

    def produce():
        for number, mask in enumerate(random_masks(50, 8, 8), 1):
            recorder.add(result_of(mask, number, number), status)
            added.append(number)

    producer = threading.Thread(target=produce)
    producer.start()
    producer.join(0.3)
    backlog = len(added)
    disk_is_free.set()
    producer.join()
    recorder.close("stopped")
    assert backlog < 10
    assert len(list(read_recording(tmp_path))) == 50


def test_the_annotated_view_is_h264_that_browsers_play(tmp_path):
    import av

    record(None, random_masks(4), times=[5.0, 5.04, 5.5, 6.0], annotated=str(tmp_path / "view.mp4"))
    with av.open(tmp_path / "view.mp4") as video:
        frames = list(video.decode(video=0))
        assert (video.streams[0].codec_context.name, frames[0].format.name) == ("h264", "yuv420p")
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.5, 1])
    assert [p.name for p in tmp_path.iterdir()] == ["view.mp4"]


def test_the_reader_names_what_is_wrong(tmp_path):
    with pytest.raises(QosError, match="not a recording"):
        read_recording(tmp_path)
    record(tmp_path, random_masks(3))
    with (tmp_path / "frames.jsonl").open("a") as index:
        index.write('{"frame": 4, "ti')
    assert len(list(read_recording(tmp_path))) == 3
    (tmp_path / "bin000002.png").unlink()
    with pytest.raises(QosError, match="bin000002"):
        list(read_recording(tmp_path))
    (tmp_path / "run.json").write_text('{"format_version": 3}')
    with pytest.raises(QosError, match="format 3"):
        read_recording(tmp_path)


@FORMATS
@pytest.mark.parametrize("content", [None, b"", bytes(300), b'{"format_ver'])
def test_masks_are_read_without_run_json(tmp_path, name, content):
    record(tmp_path / name, masks := random_masks(2))
    run = Layout(tmp_path / name).index("run.json")
    run.unlink() if content is None else run.write_bytes(content)
    assert np.array_equal([m.mask for m in read_recording(tmp_path / name)], masks)


def test_a_renamed_recording_reads_its_own_masks(tmp_path):
    record(tmp_path / "yard.mkv", masks := random_masks(30, 8, 8), segment_seconds=1)
    for path in list(tmp_path.iterdir()):
        path.rename(path.with_name(path.name.replace("yard", "monday")))
    record(tmp_path / "yard.mkv", masks[::-1], segment_seconds=1)
    assert np.array_equal([m.mask for m in read_recording(tmp_path / "monday.mkv")], masks)
    (tmp_path / "yard.mkv").replace(tmp_path / "monday.mkv")
    with pytest.raises(QosError, match="frame 1 "):
        list(read_recording(tmp_path / "monday.mkv"))


@pytest.mark.parametrize("version", [1, 2])
def test_a_flipped_bit_never_gives_a_wrong_mask(tmp_path, version):
    path = tmp_path / "video.mkv"
    for file in (Path(__file__).parents[1] / "released/files").glob("video.*"):
        shutil.copy(file, tmp_path)
    masks = [m.mask for m in read_recording(path)]
    if version == 2:
        record(path, masks, overwrite=True, segment_seconds=1)
        assert "crc32" in (tmp_path / "video.frames.jsonl").read_text()
    refused = 0
    for video in tmp_path.glob("*.mkv"):
        data = video.read_bytes()
        for at in range(0, len(data), 13):
            video.write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
            try:
                for recorded, mask in zip(read_recording(path), masks, strict=True):
                    assert np.array_equal(recorded.mask, mask), at
            except QosError:
                refused += 1
        video.write_bytes(data)
    assert refused > 10


def test_a_run_json_that_cannot_be_replaced_ends_no_run(tmp_path, monkeypatch):
    def replace_as_on_windows(path, target, replace=Path.replace):
        if target.name == "run.json" and target.exists():
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", replace_as_on_windows)
    record(tmp_path, random_masks(3))
    assert counts_in(tmp_path)["recorded"] == 3
    assert not list(tmp_path.glob(".*"))


def test_the_annotated_view_has_the_shape_of_the_sources_pixels(tmp_path):
    import av

    record(None, random_masks(2, 60, 90), annotated=str(tmp_path / "view.mp4"), aspect=Fraction(2))
    with av.open(tmp_path / "view.mp4") as video:
        assert video.streams.video[0].display_aspect_ratio == Fraction(4, 3)
