"""Making room, and what a bad disk or a crash leaves."""

import os
import shutil
import signal
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import qos
from qos.clip_files import is_complete
from qos.clips import writer
from qos.clips.mp4 import Mp4
from tests.alerts.support import clips, cut, indices, played
from tests.clips import numbered, write_clip, write_stills
from tests.mounts import mounted
from tests.pipeline.runs import QUICK, wait_until

SHORT = {"before": 0.2, "after": 0.2}
SPANS = [(start, start + 1) for start in range(1, 12, 2)]


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("counter") / "counter.mp4", numbered(350))


def size_of(folder):
    return sum(path.stat().st_size for path in Path(folder).iterdir())


def test_the_oldest_clips_make_room(counter):
    cut(counter, *SPANS, clips=SHORT)
    earlier, budget = clips(), size_of("clips") * 0.6
    assert len(earlier) == 6
    sink = cut(counter, SPANS[0], clips=SHORT | {"keep_gb": budget / 1e9})
    assert clips()[:-1] == earlier[-2:]
    assert set(Path("clips").iterdir()) == {c.with_suffix(end) for c in clips() for end in (".mp4", ".jpg")}
    assert size_of("clips") <= budget
    assert sink.summary() == ["Clips written to clips: 1; 4 deleted to make room"]


def test_nothing_but_its_own_clips_is_deleted(counter):
    cut(counter, *SPANS[:4], clips=SHORT)
    renamed, replaced, linked, source = clips()
    kept = [
        renamed.rename("clips/burglar.mp4"),
        shutil.copy(counter, replaced),
        shutil.copy(counter, "clips/20200101T000000000Z-0123abcd.mp4"),
        shutil.copy(source.with_suffix(".jpg"), "clips/20200101T000000000Z-0123abcd.jpg"),
        write_stills(Path("clips/holiday"), numbered(1)) / "000001.png",
        linked.rename(linked.name),
        linked,
        source,
    ]
    linked.symlink_to(Path(linked.name).absolute())
    cut(source, (0, 0.1), (0.8, 1), clips=SHORT | {"keep_gb": 1e-9})
    assert all(map(os.path.exists, kept))
    assert len(clips()) == 6  # five of those, and the newest
    assert not renamed.with_suffix(".jpg").exists()


def test_a_clip_that_another_run_is_writing_is_spared(counter):
    def run_another(result):
        if result.number == 150:
            wait_until(lambda: clips() and clips()[0].stat().st_size)
            cut(counter, *SPANS, clips=SHORT | {"keep_gb": 1e-9})

    cut(counter, (0, 20), each=run_another)
    assert indices(clips()[0]) == list(range(350))
    assert len(clips()) == 2


@pytest.mark.parametrize(
    ("path", "cause"), [("file", "not a folder"), ("stills", "is the source"), ("a.mp4", "must be a folder")]
)
def test_an_unusable_folder_is_refused_at_once(path, cause):
    Path("file").touch()
    with pytest.raises(qos.SettingsError, match=cause):
        qos.segment(write_stills(Path("stills"), numbered(2)), clips={"path": path})


def test_a_folder_that_is_cleared_away_is_made_again(counter):
    cut(counter, (4, 5), each=lambda result: result.number == 1 and shutil.rmtree("clips"))
    assert len(clips()) == 1


def test_the_floor_of_free_space_costs_clips_but_not_the_run(visit, caplog):
    results = qos.segment(visit, clips={"path": "clips"}, output={"min_free_mb": 10**9}, **QUICK)
    assert len(list(results)) == 300
    assert caplog.text.count("output.min_free_mb") == 1
    assert not list(Path("clips").iterdir())


def test_clips_go_on_once_a_full_disk_has_room(counter, caplog):
    def make_room(result):
        if result.number == 150:
            wait_until(lambda: "No space left" in caplog.text)
            Path("clips/other").unlink()

    Path("clips").mkdir()
    with mounted("clips", "-t", "tmpfs", "-o", "size=200k", "tmpfs"):
        with suppress(OSError):
            Path("clips/other").write_bytes(bytes(10**6))
        cut(counter, (1, 2), (10, 11), each=make_room, clips=SHORT, output={"min_free_mb": 0})
        assert all(map(played, clips()))
        assert 260 in indices(clips()[-1])
        assert not list(Path("clips").glob(".*"))


def test_a_disk_that_hangs_holds_up_no_frame_and_fills_no_memory(counter, monkeypatch, caplog):
    disk, write = threading.Event(), Mp4.write
    monkeypatch.setattr(Mp4, "write", lambda *arguments: disk.wait(90) and write(*arguments))
    monkeypatch.setattr(writer, "MAX_QUEUED_BYTES", 200_000)
    sink = cut(counter, (0, 20), each=lambda result: result.number == 350 and disk.set())
    assert "too slow" in caplog.text
    assert sink.summary() == ["Clips written to clips: 0; 1 lost or cut short"]
    assert 0 < len(indices(clips()[0])) < 350


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_midway_leaves_a_clip_that_plays(visit, start, counter, ending):
    keys = ("input.live=true", "input.loop=true", "motion.quiet_seconds=600", "clips.path=clips")
    command = start(visit, "--view", "none", *(f"--set={key}" for key in keys))
    wait_until(lambda: clips() and clips()[0].read_bytes().count(b"moof") > 2)
    command.send_signal(ending)
    command.ends_with(0 if ending == signal.SIGINT else -ending)
    (clip,) = clips()
    assert is_complete(clip) == (ending == signal.SIGINT)
    assert len(played(clip)) > 40
    assert clip.with_suffix(".jpg").exists()
    cut(counter, (1, 2), clips={"keep_gb": 1e-9})
    assert not list(Path("clips").glob(f"*{clip.stem}*"))
