from pathlib import Path

import cv2
import numpy as np
import pytest

import qos
from qos.cli import main
from qos.inspection.figure import draw
from qos.inspection.observe import observe
from qos.settings.load import with_changes
from tests.scenes import crossing

PAPER = with_changes(None, {"method": "vibe", "warmup": {"mode": "paper", "window": 10}})
PIXELS = [(30, 60), (159, 0), (0, 119)]


@pytest.fixture(scope="module")
def frames():
    return crossing(90, start=5)


def write(folder, frames):
    folder.mkdir(exist_ok=True)
    for number, frame in enumerate(frames, 1):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    return folder


@pytest.fixture(scope="module")
def clip(tmp_path_factory, frames):
    return write(tmp_path_factory.mktemp("clip"), frames)


def assert_traces_agree_with_the_map(inspection):
    full_size = cv2.resize(inspection.convergent_frames, inspection.size, interpolation=cv2.INTER_NEAREST)
    for pixel in inspection.pixels:
        assert pixel.trace.convergent_frame == full_size[pixel.y, pixel.x]


@pytest.mark.parametrize(
    "changes",
    [{}, {"warmup.lookahead": False}, {"scale": 0.5}, {"scale": 0.3}, {"warmup.mode": "robust"}],
    ids=str,
)
def test_the_traces_are_what_the_warmup_saw(clip, changes):
    points = [(x, x * 3 // 4) for x in range(3, 160, 14)]
    settings = with_changes(PAPER, changes)
    inspection = observe(clip, settings, points)
    assert inspection.report == next(r for r in qos.segment(clip, settings) if r.state == "ready").warmup
    assert any(pixel.trace.converged for pixel in inspection.pixels)
    assert_traces_agree_with_the_map(inspection)


def test_the_figure_shows_the_pixels_own_values(clip, frames):
    inspection = observe(clip, PAPER, PIXELS)
    lumas = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)[60, 30] for frame in frames[: inspection.report.frames]]
    intensity, _, _, bivariance = draw(inspection).subfigs[1].axes
    assert list(intensity.lines[0].get_ydata()) == lumas
    marks = [text.get_text() for text in bivariance.get_legend().texts]
    assert marks == ["ε = 0.05", f"cf = {inspection.convergent_frames[60, 30]}"]


def test_rejected_frames_are_left_out(tmp_path, frames):
    clip = write(tmp_path, [np.zeros_like(frames[0])] * 3 + frames)
    inspection = observe(clip, with_changes(PAPER, {"warmup.mode": "robust"}), PIXELS)
    assert inspection.frame_numbers[0] == inspection.report.rejected + 1 > 3
    assert_traces_agree_with_the_map(inspection)


def test_the_busy_pixel_is_on_the_boxs_path(clip):
    picked = {pixel.why: pixel for pixel in observe(clip, PAPER).pixels}
    assert 50 <= picked["busy"].y < 70
    assert picked["quiet"].trace.values.max() < 200 < picked["busy"].trace.values.max()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, line):
        with pytest.raises(SystemExit) as caught:
            main(["inspect", str(source), "-m", "vibe", "--set", "warmup.mode=paper", *line.split()])
        return caught.value.code, capsys.readouterr().err

    return run


def test_the_command_writes_a_figure(clip, command):
    assert command(clip, "--pixel 30,60 -o figure.png")[0] == 0
    assert cv2.imread("figure.png").std() > 20


@pytest.mark.filterwarnings("error")
def test_one_16_bit_frame_with_an_awkward_name(command, frames):
    clip = write(Path("$テスト_^$"), [frames[0][..., 0].astype(np.uint16) + 8000])
    assert command(clip, "--pixel 1,1 -o figure.SVG")[0] == 0
    assert "never filled" in Path("figure.SVG").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--pixel 160,0 -o f.png", "0,0 to 159,119"),
        ("--pixel 5 -o f.png", "X,Y"),
        ("-o f.txt", ".png"),
        ("-o nowhere/f.png", "no folder"),
        ("--set warmup.mode=none -o f.png", "paper or robust"),
    ],
)
def test_wrong_usage(clip, command, line, words):
    status, err = command(clip, line)
    assert status == 2
    assert words in err
    assert not list(Path().iterdir())
