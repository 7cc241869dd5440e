import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import qos
from qos.cli import main
from qos.errors import QosError, SettingsError
from qos.evaluation import footage, trial
from qos.evaluation.evaluate import evaluate, evaluate_masks
from qos.settings.load import with_changes
from tests.programs import require

VIBE = with_changes(None, {"method": "vibe", "warmup": {"mode": "paper", "max_frames": 20}})
ROOT = Path(__file__).parents[2]


def score(folder, settings=VIBE, **options):
    return evaluate(folder, {"it": settings}, **options)[0].scenes[0]


@pytest.mark.parametrize("lookahead", [True, False])
def test_it_scores_the_masks_that_a_run_gives(write_scene, tmp_path, lookahead):
    scene, settings = write_scene(scored="1 80"), with_changes(VIBE, {"warmup.lookahead": lookahead})
    (tmp_path / "masks").mkdir()
    for result in qos.segment(scene / "input", settings):
        cv2.imwrite(str(tmp_path / f"masks/bin{result.number:06d}.png"), result.mask)
    found = score(scene, settings)
    assert found.counts == evaluate_masks(scene, tmp_path / "masks").scenes[0].counts
    assert found.counts.frames == 80
    assert found.measures["f_measure"] > 0.95
    assert found.convergent_frame == result.warmup.convergent_frame
    assert bool(found.warming_up) != lookahead


def test_after_warmup_scores_only_ready_frames(write_scene):
    found = score(write_scene(scored="1 80"), after_warmup=True)
    assert found.warming_up in (19, 20)
    assert found.counts.frames == 80 - found.warming_up


def test_a_late_start_sees_no_earlier_frame(write_scene):
    scene, first_frame = write_scene(), with_changes(VIBE, {"warmup.mode": "none"})
    assert score(scene, first_frame).measures["precision"] > 0.95
    ghosted = score(scene, first_frame, start=50, max_frames=15)
    assert ghosted.counts.frames == 15
    assert ghosted.measures["precision"] < 0.8
    with pytest.raises(SettingsError, match="scored from frame 31 to 80"):
        score(scene, max_frames=30)


def test_configurations_share_one_decoding_and_do_not_disturb_each_other(write_scene, monkeypatch):
    scene, reads, read_image = write_scene(), [], footage.read_image
    monkeypatch.setattr(footage, "read_image", lambda path: reads.append(path.name) or read_image(path))
    several = {str(radius): with_changes(VIBE, {"vibe.radius": radius}) for radius in (1, 2, 20)}
    together = [result.scenes[0].counts for result in evaluate(scene, several)]
    assert reads.count("in000080.bmp") == reads.count("gt000080.png") == 1
    assert together[0] != together[2]
    monkeypatch.setattr(trial, "MODEL_BYTES", 1)
    assert [result.scenes[0].counts for result in evaluate(scene, several)] == together
    assert reads.count("in000080.bmp") == 4


def test_a_gap_in_the_input_shifts_no_label(write_scene):
    scene = write_scene(scored="\ufeff31\t80\r\n")
    for number in range(21, 30):
        (scene / f"input/in{number:06d}.bmp").unlink()
    assert score(scene).measures["f_measure"] > 0.95


def test_videos_in_place_of_folders(write_scene):
    scene = write_scene()
    expected = score(scene).counts
    for pattern, video in (("input/in%06d.bmp", "yard.mkv"), ("groundtruth/gt%06d.png", "../masks.mkv")):
        encode = [require("ffmpeg"), "-v", "error", "-i", pattern, "-c:v", "ffv1", video]
        subprocess.run(encode, cwd=scene, check=True)
    shutil.rmtree(scene / "input")
    assert score(scene).counts == expected
    assert evaluate_masks(scene, scene.parent / "masks.mkv").overall["f_measure"] == 1
    shutil.copy(scene / "groundtruth/gt000080.png", scene / "groundtruth/gt000081.png")
    (scene / "temporalROI.txt").unlink()
    with pytest.raises(QosError, match=r"yard\.mkv ends before frame 81"):
        score(scene)


@pytest.mark.parametrize(
    ("name", "damage", "words"),
    [
        ("groundtruth/gt000050.png", Path.unlink, "is missing"),
        ("input/in000050.bmp", Path.unlink, "is missing"),
        ("groundtruth/gt000050.png", lambda p: cv2.imwrite(str(p), np.zeros((6, 8), np.uint8)), "is 8x6"),
        ("groundtruth/gt000050.png", lambda p: p.write_bytes(b"junk"), "is damaged"),
        ("temporalROI.txt", lambda p: p.write_text("80 31"), "first and last"),
        ("groundtruth", shutil.rmtree, "cannot read"),
    ],
)
def test_an_error_names_the_file(write_scene, name, damage, words):
    scene = write_scene()
    damage(scene / name)
    with pytest.raises(QosError, match=words) as caught:
        score(scene)
    assert str(scene / name) in str(caught.value)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        with pytest.raises(SystemExit) as caught:
            main(["evaluate", *line.split()])
        return caught.value.code, *capsys.readouterr()

    return run


def test_the_command_compares_every_combination(write_scene, command):
    write_scene("tree/day/yard")
    write_scene("tree/night/lane")
    Path("a.yaml").write_text("source: rtsp://me:hunter2@127.0.0.1/cam\nwarmup.max_frames: 20")
    Path("b.yaml").write_text("seed: 1\nwarmup.max_frames: 20")
    line = "tree -c a.yaml -c b.yaml -m ViBe --vary warmup.mode=none,paper"
    status, out, _ = command(f"{line} --json")
    results = json.loads(out)["results"]
    assert status == 0
    assert "hunter2" not in out
    assert [(r["settings"]["seed"], r["settings"]["warmup"]["mode"]) for r in results] == [
        (seed, mode) for seed in (0, 1) for mode in ("none", "paper")
    ]
    assert list(results[0]["categories"]) == ["day", "night"]
    assert results[0]["scenes"][0]["fps"] > 0
    last_row = command(line)[1].splitlines()[-1]
    assert "vibe warmup.mode=paper (b.yaml)" in last_row
    assert last_row.endswith(f"{min(each['overall']['f_measure'] for each in results):.4f} |")


def test_the_command_scores_masks_alone(write_scene, command):
    write_scene()
    status, out, _ = command("yard --masks yard/groundtruth --json")
    assert (status, [result["overall"]["f_measure"] for result in json.loads(out)["results"]]) == (0, [1])


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [(".", 1, "no scene"), (". -m vibee", 2, "Did you mean vibe?"), (". --vary seed", 2, "KEY=A,B")],
)
def test_the_commands_errors(command, line, status, words):
    code, _, err = command(line)
    assert code == status
    assert words in err


def test_the_papers_experiment(write_scene):
    folders = write_scene("highway"), write_scene("Board", scored="1 80")
    script = [sys.executable, ROOT / "benchmarks/paper_experiment.py", *folders, "-m", "vibe"]
    cdnet, sbi = subprocess.check_output(script, encoding="utf-8").split("## SBI")
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in cdnet.splitlines() if "|" in line]
    assert float(rows[2][3]) > 0.95
    assert rows[8][4:] == ["+8.42%", "+22.14%", "+20.46%"]  # the paper's own last row
    assert (rows[-1][0], rows[-1][2]) == ("highway", "64")
    assert "look-ahead" in sbi
    assert "Board" in sbi
