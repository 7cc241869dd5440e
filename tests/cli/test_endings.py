"""Runs that are interrupted, killed or out of disk."""

import json
import os
import resource
import signal
import socket
from pathlib import Path

import cv2
import pytest

import qos
from qos.recording.layout import Layout
from tests.pipeline.runs import wait_until

ENDLESS = ("--set", "input.loop=true", "--view", "none")
FORMATS = pytest.mark.parametrize("name", ["masks", "masks.mkv"])
# Far above the two seconds promised, for a busy machine, and far below the waits that must be cut short.
PROMPTLY = 8


def indexed(name):
    index = Layout(Path(name)).index("frames.jsonl")
    return index.read_bytes().count(b"\n") if index.exists() else 0


@pytest.mark.parametrize(("name", "number"), [("masks", signal.SIGINT), ("masks.mkv", signal.SIGTERM)])
def test_a_signal_loses_nothing_and_a_service_starts_again(start, clip, name, number):
    model = ("--load-model", "m.npz", "--save-model", "m.npz")
    command = start(clip, *ENDLESS, *model, "-o", name)
    wait_until(lambda: indexed(name) > 100)
    command.send_signal(number)
    output = command.ends_with(0, PROMPTLY)
    run = json.loads(Layout(Path(name)).index("run.json").read_text())
    count = len(list(qos.read_recording(name)))
    assert (run["ended_by"], run["counts"]["recorded"], run["counts"]["received"]) == (
        "stopped",
        count,
        count,
    )
    assert f"{count} frames with vibe" in output
    assert "Model from m.npz" in start(clip, *model, "--max-frames", 1).ends_with(0)


@FORMATS
def test_a_killed_recording_is_whole_and_its_index_is_never_ahead(start, clip, name):
    command = start(clip, *ENDLESS, "-o", name)
    wait_until(lambda: indexed(name) > 100)
    command.kill()
    command.wait()
    assert [m.number for m in qos.read_recording(name)] == list(range(1, indexed(name) + 1))
    files = list(Path(name).glob("bin*.png"))
    assert all(cv2.imread(str(file)) is not None for file in files)
    assert len(files) <= indexed(name) + 1


@FORMATS
def test_a_failed_write_stops_the_run_and_keeps_what_was_written(start, clip, name):
    list(qos.segment(clip, method="vibe", warmup={"mode": "paper"}))  # numba's cache must not meet the limit
    command = start(clip, *ENDLESS, "-o", name)
    resource.prlimit(command.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    assert f"Cannot record to {name}: File too large" in command.ends_with(1)
    assert len(list(qos.read_recording(name))) == indexed(name) > 100


def test_a_signal_ends_the_first_compilation(start, clip, tmp_path):
    command = start(clip, "--save-model", "m.npz", env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    wait_until(lambda: "Compiling" in command.output)
    command.send_signal(signal.SIGINT)
    assert "not saved" in command.ends_with(0, PROMPTLY)


def test_a_signal_ends_the_wait_for_a_silent_camera(start):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        url = f"rtsp://127.0.0.1:{server.getsockname()[1]}/cam"
        command = start(url, "--view", "none", "--set", "input.timeout=600")
        with server.accept()[0]:
            command.terminate()
            assert "0 frames" in command.ends_with(0, PROMPTLY)


STUCK_AT_FRAME_80 = """
import hashlib
import qos.cli
from qos import Segmenter

def process(self, frame, time=None, number=None, process=Segmenter.process):
    if number == 80:
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # like LLVM, it never looks at signals
    return process(self, frame, time, number)

Segmenter.process = process
qos.cli.main()
"""


def test_a_signal_flushes_a_run_that_is_stuck_in_native_code(start, clip):
    Path("stuck.py").write_text(STUCK_AT_FRAME_80)
    command = start(clip, "-o", "m.mkv", program="stuck.py")
    wait_until(lambda: indexed("m.mkv") == 78)
    command.send_signal(signal.SIGINT)
    assert "79 frames" in command.ends_with(0, PROMPTLY)
    assert len(list(qos.read_recording("m.mkv"))) == 79
    assert "motion" in Path("m.events.jsonl").read_text()
