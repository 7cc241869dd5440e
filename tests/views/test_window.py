"""The real command's window, driven by xdotool."""

import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest

from qos.drawing.canvas import CARD, ORANGE, SKY, TEXT, VERMILION
from qos.settings.load import load_config
from qos.views.render import MODES
from qos.views.window import LEAST_SIZE, _window_size
from tests.clips import ffmpeg
from tests.programs import require
from tests.views.support import QUICK, command, count_colour, eventually, started


class Window:
    def __init__(self, process, desktop):
        self.process, self._desktop = process, desktop
        self.id = eventually(self._find)
        self.tool("xdotool", "windowactivate", "--sync", self.id)

    def _find(self):
        self.tool("wmctrl", "-s", 0)  # on an idle display, nothing else would wake a stalled window manager
        return self.tool("xdotool", "search", "--onlyvisible", "--name", "^qos-bgs$")

    def tool(self, name, *arguments):
        arguments = [require(name), *map(str, arguments)]
        return subprocess.run(arguments, env=self._desktop, capture_output=True, text=True).stdout.strip()

    def press(self, key):
        self.tool("xdotool", "key", key)

    def press_for_a_new_picture(self, key):
        """Of two keys in quick succession, OpenCV reports only the second."""
        before = self.look()[70:-70]
        self.press(key)
        eventually(lambda: not np.array_equal(self.look()[70:-70], before))

    def click(self, x, y):
        self.tool("xdotool", "mousemove", "--window", self.id, x, y, "click", 1)

    def look(self):
        grab = ("-f", "x11grab", "-draw_mouse", 0, "-window_id", self.id, "-i", self._desktop["DISPLAY"])
        one_bitmap = ("-frames:v", 1, "-c:v", "bmp", "-f", "image2pipe", "-")
        # A grab gives nothing if the window changes its size just then.
        bitmap = eventually(lambda: ffmpeg("-probesize", 32, *grab, *one_bitmap))
        return cv2.imdecode(np.frombuffer(bitmap, np.uint8), cv2.IMREAD_COLOR)

    def wait_for_badge(self, colour):
        eventually(lambda: count_colour(self.look()[10:32, 10:70], colour) > 500)

    def pause_halfway(self):
        """Gives the frame's number."""
        self.press("space")
        self.wait_for_badge(TEXT)
        height, width = self.look().shape[:2]
        self.click(width // 2, height - 60)
        return eventually(lambda: 44 <= (number := self.snapshot()[0]) <= 47 and number)

    def wait_for_log(self, words):
        eventually(lambda: words in Path("log").read_text())

    def snapshot(self):
        """The frame number, mode and picture that the S key saves."""
        self.press("s")
        path = eventually(lambda: next(Path().glob("snapshot-*.png"), None))
        picture = cv2.imread(str(path))
        path.unlink()
        *_, number, mode = path.stem.split("-")
        return int(number), mode, picture


@contextmanager
def opened(desktop, *arguments, **changes):
    arguments = command(*arguments, settings=QUICK | changes)
    with Path("log").open("w") as log, started(arguments, env=desktop, stdout=log, stderr=log) as process:
        yield Window(process, desktop)


@pytest.fixture
def window(clip, desktop):
    with opened(desktop, clip) as window:
        window.wait_for_badge(SKY)
        yield window


def test_pause_step_views_snapshot_and_help(window):
    number = window.pause_halfway()
    assert window.snapshot()[0] == number
    window.press_for_a_new_picture("n")
    assert window.snapshot()[0] == number + 1

    pictures = {}
    for mode in (*MODES[1:], MODES[0]):
        window.press_for_a_new_picture("v")
        if mode == "background":
            eventually(lambda: window.snapshot()[2].mean() > 60)
        _, shown, pictures[mode] = window.snapshot()
        assert shown == mode
    assert set(np.unique(pictures["mask"])) <= {0, 255}
    assert len({picture.tobytes() for picture in pictures.values()}) == len(MODES)

    window.press("h")
    eventually(lambda: count_colour(window.look(), CARD) > 100_000)
    window.press("Escape")
    eventually(lambda: count_colour(window.look(), CARD) < 100_000)
    window.press("Escape")
    assert window.snapshot()[0] == number + 1  # it is still running
    window.press("q")
    assert window.process.wait(30) == 0


def test_seek_zoom_and_full_screen(window):
    number, (height, width) = window.pause_halfway(), window.look().shape[:2]
    window.press_for_a_new_picture("b")
    eventually(lambda: window.snapshot()[0] == number - 1)

    def white():
        return count_colour(window.look()[70:-70, width // 2 :], (255, 255, 255))

    before = white()
    window.tool("xdotool", "mousemove", "--window", window.id, width // 8, height // 2)
    window.press_for_a_new_picture("plus")
    assert white() == pytest.approx(4 * before, rel=0.2)
    window.press("w")
    eventually(lambda: window.look().shape[:2] == (900, 1400))
    window.press("Escape")
    eventually(lambda: window.look().shape[1] < 1400)
    window.press_for_a_new_picture("0")
    eventually(lambda: window.snapshot()[0] == 1)


def test_a_region_is_drawn_saved_and_removed(window):
    def regions():
        window.press("c")
        return load_config("config.yaml").regions.exclude if Path("config.yaml").exists() else None

    window.press("e")
    for x, y in ((100, 200), (400, 200), (400, 400), (100, 200)):
        time.sleep(0.5)  # or it would be a double click
        window.click(x, y)
    [polygon] = eventually(regions)
    assert len(polygon) == 3 and polygon[1][0] - polygon[0][0] == pytest.approx(300 * 160 / 625, abs=3)
    window.tool("xdotool", "mousemove", "--window", window.id, 350, 250)
    window.press("x")
    window.wait_for_log("Saved regions.exclude")
    eventually(lambda: Path("log").read_text().count("regions.exclude changed") >= 2)
    eventually(lambda: regions() == [])


def test_freeze_relearn_record_and_method(window):
    window.press("f")
    window.wait_for_log("freeze = true")
    window.press("Left")  # must not pass for Q
    window.wait_for_badge(TEXT)
    window.press("f")
    window.wait_for_badge(SKY)
    window.press("l")
    window.wait_for_log("Learning the scene again")
    window.press("r")
    eventually(lambda: list(Path().glob("recording-*/bin*.png")))
    window.press("r")
    window.wait_for_log("Stopped recording")
    window.press("m")
    window.wait_for_log("subsense")


def test_a_bad_settings_file_shows_in_the_window(window):
    Path("config.yaml").write_text("vibe:\n  radius: many\n")
    eventually(lambda: count_colour(window.look(), VERMILION) > 10_000)


def test_clicking_a_pixel_during_the_warm_up_charts_it(clip, desktop):
    endless = {
        "warmup.lookahead": False,
        "warmup.max_frames": 5000,
        "warmup.quorum": 1,
        "warmup.epsilon": 1e-9,
    }
    with opened(desktop, clip, **endless) as window:
        eventually(lambda: count_colour(window.look()[-70:-30], ORANGE) > 20)  # the progress bar

        def right_panel():
            return window.look()[70:-70, 660:]

        assert count_colour(right_panel(), CARD) < 1000
        window.click(500, 150)
        eventually(lambda: count_colour(right_panel()[:200], SKY) > 500)  # the histogram
        eventually(lambda: count_colour(right_panel()[280:], SKY) > 50)  # the curve
        window.click(900, 300)
        eventually(lambda: count_colour(right_panel(), CARD) < 1000)


def test_closing_the_window_ends_the_run_with_its_recording_whole(clip, desktop):
    with opened(desktop, clip, "-o", "masks") as window:
        eventually(lambda: list(Path("masks").glob("bin*.png")))
        window.tool("wmctrl", "-i", "-c", window.id)
        assert window.process.wait(30) == 0
    lines = Path("masks/frames.jsonl").read_text().splitlines()
    assert len(lines) == len(list(Path("masks").glob("bin*.png")))
    assert f"masks: {len(lines)}" in Path("log").read_text()


@pytest.mark.parametrize(
    ("platform", "visible", "size"), [("darwin", 0, LEAST_SIZE), ("darwin", -1, None), ("win32", 0, None)]
)
def test_only_on_macos_is_an_invisible_window_still_open(monkeypatch, platform, visible, size):
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.setattr(cv2, "getWindowProperty", lambda *_: visible)
    monkeypatch.setattr(cv2, "getWindowImageRect", lambda _: (0, 0, 0, 0))
    assert _window_size() == size


def test_a_failure_of_the_run_closes_the_window_and_is_reported(clip, desktop):
    failing = QUICK | {"input.loop": False, "warmup.lookahead": False}
    arguments = command(clip, "--max-frames", 3, "--save-model", "early.npz", settings=failing)
    done = subprocess.run(arguments, env=desktop, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "warm-up" in done.stderr
    assert "Traceback" not in done.stderr
