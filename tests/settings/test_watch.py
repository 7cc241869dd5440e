import queue
import time

import pytest

from qos.commands import Change
from qos.settings import watch
from qos.settings.keys import KEYS

START = "seed: 1\nvibe:\n  radius: 9\n"


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "c.yaml"
    path.write_text(START)
    return path


@pytest.fixture
def received(path):
    commands = queue.Queue()
    with watch.SettingsWatcher(path, commands.put):
        yield lambda: commands.get(timeout=20)


def test_only_what_changed_in_the_file_is_sent(path, received):
    path.write_text(START.replace("9", "8"))
    assert received() == Change({"vibe.radius": 8})
    # Writing out a default is an edit too: it has to outrank a flag.
    path.write_text("seed: 1\nscale: 1\n")
    assert received() == Change({"vibe.radius": KEYS["vibe.radius"].default, "scale": 1})


def test_a_save_by_rename_with_the_file_briefly_gone(path, received):
    path.rename(path.with_suffix(".bak"))
    time.sleep(0.4)
    path.with_suffix(".new").write_text(START + "freeze: yes\n")
    path.with_suffix(".new").rename(path)
    assert received() == Change({"freeze": True})


def test_a_half_written_file_is_not_read(path, received, monkeypatch):
    monkeypatch.setattr(watch, "SETTLE_SECONDS", 1.5)  # room for a busy machine
    with path.open("w") as file:
        file.write("seed: 2\n")
        file.flush()
        time.sleep(0.25)
        file.write("vibe:\n  radius: 9\n")
    assert received() == Change({"seed": 2})


def test_an_invalid_save_changes_nothing_and_the_next_valid_one_clears_the_error(path, received):
    path.write_text("seed: 2\nscale: 7\n")
    notice = received()
    assert notice.is_error
    assert "line 2: scale" in notice.text
    path.write_text(START)
    assert received() == Change({})


def test_a_deleted_file_is_reported_and_followed_when_it_returns(path, received):
    path.unlink()
    assert "missing" in received().text
    path.write_text(START.replace("1", "5"))
    assert received() == Change({"seed": 5})


def test_a_file_created_during_the_run_ranks_below_the_flags_until_they_are_edited(tmp_path, monkeypatch):
    monkeypatch.setattr(watch, "EMPTY_SECONDS", 0)
    path, commands = tmp_path / "c.yaml", queue.Queue()
    with watch.SettingsWatcher(path, commands.put, {"vibe": {"radius": 30}}):
        path.touch()
        time.sleep(0.3)
        path.write_text(START)
        assert commands.get(timeout=20) == Change({"seed": 1})
        path.write_text(START.replace("9", "8"))
        assert commands.get(timeout=20) == Change({"vibe.radius": 8})


def test_a_save_that_contradicts_a_flag_is_refused_whole(path):
    commands = queue.Queue()
    with watch.SettingsWatcher(path, commands.put, {"vibe.samples": 3}):
        path.write_text(START + "  matches: 4\nfreeze: yes\n")
        assert "matches (4)" in commands.get(timeout=20).text
        path.write_text(START + "freeze: yes\n")
        assert commands.get(timeout=20) == Change({"freeze": True})
