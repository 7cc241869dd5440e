"""Which view the command picks, seen from outside."""

import os
import subprocess
import sys
import urllib.request
from contextlib import suppress

import pytest

from tests.views.support import QUICK, command, free_port, started

ONCE = QUICK | {"input.loop": False}
NO_DISPLAY = {name: value for name, value in os.environ.items() if name != "DISPLAY"}


def run(*arguments, **environment):
    return subprocess.run(
        command(*arguments, settings=ONCE), env=NO_DISPLAY | environment, capture_output=True, text=True
    )


def test_without_a_display_a_file_gets_a_bar_on_a_terminal(clip):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    environment = NO_DISPLAY | {"TERM": "xterm"}
    with started(command(clip, settings=ONCE), stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how a terminal says that its program has ended
            while part := os.read(ours, 4096):
                shown += part
        assert process.wait() == 0
    os.close(ours)
    assert "━" in shown.decode()
    assert "frame 90" in shown.decode()


def test_a_display_that_cannot_be_used_aborts_nothing_and_a_log_gets_no_bar(clip, desktop):
    done = run(clip, DISPLAY=desktop["DISPLAY"], QT_QPA_PLATFORM="offscreen")
    assert done.returncode == 0
    assert "No window" in done.stderr
    assert "━" not in done.stderr


def test_a_second_opencv_wheel_is_named_with_the_cure(clip, tmp_path):
    (record := tmp_path / "opencv_contrib_python-4.12.0.88.dist-info").mkdir()
    (record / "METADATA").write_text("Name: opencv-contrib-python\nVersion: 4.12.0.88\n")
    done = run(clip, PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]))
    assert done.returncode == 0
    assert "opencv-contrib-python are installed together" in done.stderr
    assert 'opencv-contrib-python && pip install "opencv-contrib-python>=5.1' in done.stderr


def test_asking_for_a_window_that_cannot_open_is_a_clear_error(clip):
    done = run(clip, "--view", "window")
    assert done.returncode == 1
    assert "DISPLAY is not set. Use --view web" in done.stderr


def test_without_a_display_a_live_source_gets_the_page(clip):
    port = free_port()
    arguments = command(clip, settings=QUICK | {"input.live": True, "view.port": port})
    with started(arguments, env=NO_DISPLAY, stderr=subprocess.PIPE, text=True) as process:
        url = next(line.split()[-1] for line in process.stderr if "http://" in line)
        assert url == f"http://127.0.0.1:{port}/"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            assert b"<canvas" in page.read()
        process.terminate()
        assert process.wait(30) == 0
