import json
import os
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
import yaml

import qos
from qos.extras import require
from tests.clips import write_stills
from tests.pipeline.runs import QUICK, contents, lines_of, wait_until
from tests.scenes import crossing


def test_a_file_becomes_masks_an_index_and_a_summary(start, clip):
    output = start("run", clip, "-o", "out", "-o", "view.mp4").ends_with(0)
    assert all(words in output for words in ("100 frames with steady", "Warm-up (paper)", "motion from 2."))
    assert sorted(p.name for p in Path("out").iterdir()) == [
        *(f"bin{n:06d}.png" for n in range(1, 101)),
        *("events.jsonl", "frames.jsonl", "run.json"),
    ]
    results = list(qos.segment(clip, **QUICK))
    assert np.array_equal([m.mask for m in qos.read_recording("out")], [r.mask for r in results])
    assert lines_of(Path("out/frames.jsonl"))[70] == {
        "frame": 71,
        "time": 2.8,
        "state": "ready",
        "examined": 1,
        "foreground": pytest.approx(results[70].foreground),
        "boxes": [list(box) for box in results[70].boxes],
        "file": "bin000071.png",
    }
    run = json.loads(Path("out/run.json").read_text())
    assert (run["format_version"], run["ended_by"], run["settings"]["method"]) == (
        2,
        "end_of_input",
        "steady",
    )
    assert datetime.fromisoformat(run["start"]).utcoffset() == timedelta(0)
    assert run["warmup"]["ended_by"] == "max_frames"
    assert run["counts"].items() >= {"received": 100, "recorded": 100, "dropped": 0, "damaged": 0}.items()
    assert Path("view.mp4").stat().st_size > 1000

    assert "--overwrite" in start(clip, "-o", "out").ends_with(2)
    start(clip, "-o", "out", "--overwrite", "--max-frames", 3).ends_with(0)
    assert len(list(Path("out").glob("*.png"))) == 3


def test_the_sample_plays_with_the_settings_in_the_folder(start):
    Path("config.yaml").write_text("seed: 5\nmethod: kde\noutput: {path: out}\n")
    assert "config.yaml" in start("-m", "vibe", "--max-frames", 2).ends_with(0)
    run = json.loads(Path("out/run.json").read_text())
    assert (Path(run["source"]).name, run["settings"]["seed"]) == ("street.mp4", 5)
    assert run["settings"]["method"] == "vibe"


@pytest.mark.parametrize("name", ["テスト é 100%", os.fsdecode(b"caf\xe9")])
def test_any_characters_in_paths(start, name):
    folder = Path(name)
    write_stills(folder / "in", crossing(3))
    (folder / "c.yaml").write_text("seed: 1")
    start(folder / "in", "-c", folder / "c.yaml", "-o", folder / "out").ends_with(0)
    assert len(list(qos.read_recording(folder / "out"))) == 3


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["missing.mp4"], 1, "missing.mp4"),
        (["--nope"], 2, "--help"),
        (["-m", "vibes"], 2, "vibe"),
        (["-m", "vibe", "-m", "kde"], 2, "one method"),
        (["--view", "screen"], 2, "window"),
        (["--max-frames", "0"], 2, "--max-frames"),
        (["-c", "missing.yaml"], 2, "missing.yaml"),
        (["-o", "masks.avi"], 2, ".mkv"),
        (["--load-model", "missing.npz"], 1, "missing.npz"),
        (["a.mp4", "rtsp://me:hunter2@127.0.0.1/x"], 2, "me:***@"),
    ],
)
def test_a_mistake_gets_a_message_and_its_status(start, arguments, status, words):
    output = start(*arguments, quick=False).ends_with(status)
    assert words in output
    assert "Unexpected" not in output
    assert not list(Path().iterdir())


def test_a_saved_file_outranks_a_flag_while_running(start, clip):
    Path("c.yaml").write_text("seed: 0\n")
    live = ("--set", "input.live=true", "--set", "input.loop=true", "--view", "none")
    command = start(clip, *live, "-c", "c.yaml", "--set", "vibe.radius=30", "-o", "out")
    wait_until(Path("out/run.json").exists)
    Path("c.yaml").write_text("vibe: {radius: banana}\n")
    wait_until(lambda: "banana" in command.output)
    Path("c.yaml").write_text("vibe: {radius: 11}\nview: {port: 0}\n")
    wait_until(lambda: "view.port needs a restart" in command.output)
    wait_until(lambda: json.loads(Path("out/run.json").read_text())["changes"])
    assert json.loads(Path("out/run.json").read_text())["changes"][0]["values"] == {"vibe.radius": 11}


def test_a_name_that_stdout_cannot_encode(start):
    write_stills(Path("двор"), crossing(3))
    output = start("двор", env=os.environ | {"PYTHONIOENCODING": "cp1252"}).ends_with(0)
    assert r"\u0434\u0432\u043e\u0440: 3 frames" in output


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
def test_a_name_that_the_locale_cannot_encode(start):
    Path("config.yaml").write_text("source: café.mp4\n", "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "PYTHONUTF8=1" in start(env=os.environ | ascii_only).ends_with(2)


def test_another_programs_settings_file_can_be_left_out(start, clip):
    Path("config.yaml").write_text("database: {host: db}\n")
    assert f"add -c {os.devnull}" in start(clip).ends_with(2)
    start(clip, "-c", os.devnull, "--max-frames", 1).ends_with(0)


@pytest.mark.parametrize(
    ("arguments", "role"),
    [
        (["-", "-o", "v.mkv", "--overwrite"], "the source"),
        (["v.mkv", "-c", "out/run.json", "-o", "out", "--overwrite"], "the settings file"),
        (["v.mkv", "--save-model", "config.yaml"], "the settings file"),
        (["inspect", "stills", "-o", "link.png"], "the source"),
    ],
)
def test_an_output_cannot_replace_what_the_command_reads(start, clip, arguments, role):
    Path("v.mkv").write_bytes(clip.read_bytes())
    os.link(write_stills(Path("stills"), crossing(2)) / "000002.png", "link.png")
    Path("out").mkdir()
    Path("out/run.json").write_text('{"seed": 1}')
    before = contents()
    with Path("v.mkv").open("rb") as stdin:
        assert role in start(*arguments, stdin=stdin).ends_with(2)
    assert contents() == before


@pytest.mark.parametrize(
    ("argument", "unwanted"),
    [("--help", {"cv2", "numba", "numpy", "pydantic"}), ("config", {"cv2", "numba", "numpy"})],
)
def test_quick_commands_import_nothing_slow(argument, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "qos", argument]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & unwanted
    if argument == "config":
        assert yaml.safe_load(done.stdout)["output"]["path"] is None
    else:
        assert all(word in done.stdout for word in ("--overwrite", "evaluate", "inspect", "config"))


def test_a_missing_libgl_gets_its_cure(start, tmp_path):
    Path("cv2.py").write_text("raise ImportError('libGL.so.1: cannot open shared object file')")
    output = start(env=os.environ | {"PYTHONPATH": str(tmp_path)}).ends_with(1)
    assert "apt-get install libgl1" in output
    assert "pip install opencv-python-headless" in output


def test_a_missing_extra_gets_its_cure(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(qos.QosError, match=r"pip install matplotlib$"):
        require("matplotlib", "plot")


def test_the_summary_leads_with_what_was_found_and_a_first_run_says_what_to_try(clip, start):
    output = start(clip, "-o", "masks", "--save-model", "m.npz", "--set", "clips.path=clips").ends_with(0)
    assert output.index("Found 1 motion event; wrote masks, m.npz, clips\n") < output.index("100 frames")
    assert output.index("100 frames") < output.index("Frames recorded to masks: 100")
    assert "Nothing was shown" not in output
