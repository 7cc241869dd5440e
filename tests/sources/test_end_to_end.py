"""Awkward input through the whole pipeline."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest

import qos
from tests.clips import H264, ffmpeg, index_of, write_clip, write_stills
from tests.pipeline.runs import wait_until
from tests.rtsp import RtspServer
from tests.scenes import backdrop, crossing, filmed, with_box
from tests.sources.reading import workers

APP = Path(__file__).parents[2] / "app.py"
QUICK = {"warmup": {"mode": "paper", "max_frames": 20}}
QUICK_FLAGS = ("--set", "warmup.mode=paper", "--set", "warmup.max_frames=20", "--view", "none")


def segment(source, **keys):
    return list(qos.segment(source, **(QUICK | keys)))


def share(mask):
    return np.count_nonzero(mask) / mask.size


@contextmanager
def command(folder, *arguments, **options):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with psutil.Popen(
        [sys.executable, APP, *arguments, *QUICK_FLAGS], cwd=folder, **output, **options
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def test_a_stream_that_hangs_comes_back_with_a_gap_and_its_model(tmp_path):
    with RtspServer(write_clip(tmp_path / "camera.mp4", crossing(25) * 40)) as server:
        keys = QUICK | {"input": {"timeout": 1.5}}
        with closing(qos.segment(server.url, **keys)) as results:
            next(result for result in results if result.state == "ready")
            server.freeze()
            restart = threading.Timer(2.5, server.start)
            restart.start()
            resumed = next(result for result in results if any(e.kind == "gap" for e in result.events))
            restart.join()
    (gap,) = resumed.events
    assert gap.end - gap.start >= 1.5
    assert resumed.state == "ready" and share(resumed.mask) < 0.01


def test_a_slow_consumer_of_a_stream_skips_ahead(counter):
    with RtspServer(counter) as server, closing(qos.segment(server.url, **QUICK)) as results:
        shown = [time.sleep(0.2) or index_of(result.image) for result in islice(results, 8)]
    assert np.all(np.diff(shown) > 0)
    assert shown[-1] - shown[0] > 2 * len(shown)


def test_masks_are_clean_again_after_lost_packets(tmp_path, caplog):
    path = write_clip(tmp_path / "lossy.ts", crossing(250, start=250))
    data = path.read_bytes()
    middle = len(data) // 188 // 2 * 188
    path.write_bytes(data[:middle] + data[middle + 3 * 188 :])
    results = segment(path)
    assert len(results) >= 245
    assert max(share(result.mask) for result in results[200:]) < 0.01
    assert "damaged" in caplog.text


def test_a_change_of_resolution_keeps_the_masks_coming(tmp_path):
    wide = write_clip(tmp_path / "wide.ts", crossing(50))
    square = write_clip(tmp_path / "square.ts", crossing(100, 100, 120), *H264, "-output_ts_offset", "2")
    (tmp_path / "both.ts").write_bytes(wide.read_bytes() + square.read_bytes())
    results = segment(tmp_path / "both.ts", warmup={"mode": "robust"}, output={"path": str(tmp_path / "out")})
    assert len(results) == len(list((tmp_path / "out").glob("bin*.png"))) == 150
    assert results[-1].state == "ready" and share(results[-1].mask) < 0.01


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_masks_line_up_with_the_rotated_picture(base, tmp_path, angle):
    path = tmp_path / "turned.mp4"
    if b"-display_rotation" in ffmpeg("-h", "full"):
        ffmpeg("-display_rotation", angle, "-i", base, "-c", "copy", path)
    else:
        ffmpeg("-i", base, "-c", "copy", "-metadata:s:v", f"rotate={angle}", path)
    shape = (120, 160) if angle == 180 else (160, 120)
    upright = np.frombuffer(ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "gray", "-"), np.uint8)
    box = upright.reshape(150, *shape)[70] > 220
    assert not np.array_equal(box, crossing()[70][..., 0] > 220), "the rotation did not stick"
    mask = segment(path)[70].mask > 0
    assert mask.shape == shape
    assert (mask & box).sum() / (mask | box).sum() > 0.7


def test_a_variable_frame_rate_keeps_its_timestamps(base, tmp_path):
    slowed = ("-vf", "setpts='if(lt(N,40),N*5,N+160)/25/TB'", "-fps_mode", "passthrough")
    ffmpeg("-i", base, *slowed, *H264, tmp_path / "slow.mp4")
    expected = [(5 * index if index < 40 else index + 160) / 25 for index in range(150)]
    assert [result.time for result in segment(tmp_path / "slow.mp4")] == pytest.approx(expected, abs=1e-3)


def test_a_wrong_frame_count_is_not_damage(base, tmp_path, caplog):
    ffmpeg("-ss", "0.6", "-i", base, "-c", "copy", tmp_path / "trimmed.mp4")
    assert len(segment(tmp_path / "trimmed.mp4")) == 135
    assert "damaged" not in caplog.text


def test_a_cut_file_is_processed_and_the_cut_is_recorded(tmp_path):
    path = write_clip(tmp_path / "cut.mkv", crossing(100))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert 45 <= len(segment(path, output={"path": str(tmp_path / "out")})) <= 55
    assert json.loads((tmp_path / "out/run.json").read_text())["counts"]["damaged"] == 1


@pytest.mark.parametrize("name", ["thermal.mkv", "stills"])
def test_a_faint_box_in_16_bit_input_is_found(tmp_path, name):
    counts = np.random.default_rng(0).normal(8000, 3, (40, 120, 160))
    counts[35:, 50:70, 40:60] += 60
    write = write_clip if name.endswith(".mkv") else write_stills
    mask = segment(write(tmp_path / name, counts.astype(np.uint16)))[36].mask
    assert share(mask[50:70, 40:60]) > 0.9
    assert share(mask) < 0.03


@pytest.mark.parametrize("count", [1, 5])
def test_a_clip_shorter_than_the_warm_up_gets_real_masks(tmp_path, count):
    results = segment(write_clip(tmp_path / "short.mkv", crossing(count, width=161, height=121)))
    assert [(result.state, result.mask.shape) for result in results] == [("ready", (121, 161))] * count


def test_a_stray_still_does_not_cost_the_model(tmp_path):
    frames = list(filmed([backdrop()] * 30 + [with_box(backdrop(), 40)]))
    frames[27] = cv2.resize(frames[27], (80, 60))
    results = segment(write_stills(tmp_path, frames))
    assert [result.state for result in results] == ["ready"] * 31
    assert share(results[-1].mask[50:70, 40:60]) > 0.9


@pytest.mark.parametrize("name", ["clip.mkv", "%06d.png"])
def test_a_path_in_any_script(tmp_path, name):
    folder = write_stills(tmp_path / "テスト é 100%", crossing(30))
    write_clip(folder / "clip.mkv", crossing(30))
    assert len(segment(str(folder / name))) == 30


def test_standard_input_is_read_once_without_drops(tmp_path):
    video = write_clip(tmp_path / "clip.mkv", crossing(60)).read_bytes()
    with command(tmp_path, "-", "-o", "out", stdin=subprocess.PIPE) as process:
        output = process.communicate(video, 120)[0]
    assert process.returncode == 0, output
    lines = [json.loads(line) for line in (tmp_path / "out/frames.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines] == list(range(1, 61))
    assert (lines[0]["state"], lines[-1]["state"]) == ("warming_up", "ready")


def test_a_refused_password_is_named_as_the_cause_but_never_shown(counter, tmp_path):
    with RtspServer(counter, login=("me", "right")) as server:
        url = server.url.replace("//", "//me:wr0ng@s3cret#w0rd%@")
        debugging = os.environ | {"QOS_DEBUG": "1", "OPENCV_VIDEOIO_DEBUG": "1", "OPENCV_LOG_LEVEL": "DEBUG"}
        with command(tmp_path, url, env=debugging) as process:
            output = process.communicate(timeout=120)[0].decode()
    assert process.returncode == 1
    assert "password was refused" in output
    assert not any(part in output for part in ("wr0ng", "s3cret", "w0rd"))


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_blocked_decoder_ends_with_the_command(tmp_path, ending, status):
    os.mkfifo(tmp_path / "silent")
    with command(tmp_path, "silent") as process:
        wait_until(lambda: workers(process))
        (worker,) = workers(process)
        process.send_signal(ending)
        assert process.wait(30) == status
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE, 30)
