"""Runs that are interrupted, killed or out of disk."""

import json
import os
import pty
import resource
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path

import cv2
import pytest

import qos
from qos.recording.layout import Layout
from tests.cli.conftest import APP, QUICK
from tests.pipeline.runs import quick_settings, wait_until
from tests.programs import require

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
    assert f"{count} frames with steady" in output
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
    list(qos.segment(clip, quick_settings(clip), output={"path": name, "overwrite": True}))  # no stale lock
    assert indexed(name) == 100


@FORMATS
def test_a_failed_write_stops_the_run_and_keeps_what_was_written(start, clip, name):
    list(qos.segment(clip, warmup={"mode": "paper"}))  # numba's cache must not meet the limit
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


def finished(name):
    """How the recording ended, its kinds of event, and whether there is a model."""
    index = Layout(Path(name)).index
    kinds = {json.loads(line)["kind"] for line in index("events.jsonl").read_text().splitlines()}
    return json.loads(index("run.json").read_text())["ended_by"], kinds, qos.Segmenter.load("m.npz").ready


def test_closing_the_terminal_loses_nothing(clip):
    terminal, inside = pty.openpty()
    command = [require("setsid"), "--ctty", require("env"), "--default-signal=HUP", sys.executable, APP, clip]
    arguments = [*QUICK, *ENDLESS, "-o", "out", "--save-model", "m.npz"]
    run = subprocess.Popen([*command, *arguments], stdin=inside, stdout=inside, stderr=inside)
    try:
        os.close(inside)
        while indexed("out") < 70:
            os.read(terminal, 1 << 16)  # the progress bar
        os.close(terminal)
        assert run.wait(PROMPTLY) == 0
    finally:
        run.kill()
    assert finished("out") == ("stopped", {"motion"}, True)


def test_a_run_under_nohup_goes_on(start, clip):
    ignore = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN)
    command = start(clip, *ENDLESS, "-o", "out.mkv", preexec_fn=ignore)
    wait_until(lambda: indexed("out.mkv"))
    command.send_signal(signal.SIGHUP)
    count = indexed("out.mkv")
    wait_until(lambda: indexed("out.mkv") > count + 300)
    assert command.poll() is None


@pytest.mark.parametrize("how", ["closed", "reader gone"])
def test_a_run_needs_no_stdout_or_stderr(clip, how):
    outlet, inlet = os.pipe()
    os.close(outlet)
    command = [sys.executable, APP, clip, *QUICK, "--view", "none", "-o", "out", "--save-model", "m.npz"]
    close = partial(os.closerange, 0, 3) if how == "closed" else None
    assert subprocess.run(command, stdout=inlet, stderr=inlet, preexec_fn=close).returncode == 0
    os.close(inlet)
    assert finished("out") == ("end_of_input", {"motion"}, True)


LEAVES_THE_LOOP = """
import sys, qos
keys = {"warmup.mode": "paper", "output.path": "out.mkv", "model.save": "m.npz"}
results = qos.segment(sys.argv[1], **keys)
for result in results:
    if result.number == 80:
        break
"""


def test_a_script_that_leaves_the_loop_and_exits_loses_nothing(start, clip):
    Path("script.py").write_text(LEAVES_THE_LOOP)
    assert start(clip, program="script.py", quick=False).ends_with(0) == ""
    assert (indexed("out.mkv"), *finished("out.mkv")) == (80, "stopped", {"motion"}, True)


def test_a_model_that_cannot_be_saved_at_a_stop_is_a_failure(start, clip):
    Path("models").mkdir()
    command = start(clip, *ENDLESS, "-o", "out", "--save-model", "models/m.npz")
    wait_until(lambda: indexed("out"))
    Path("models").rename("gone")
    command.terminate()
    assert "not saved" in command.ends_with(1)
