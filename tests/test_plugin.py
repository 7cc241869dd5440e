"""The manual's example of a method, built and installed as a package of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clips import write_stills
from tests.scenes import crossing

MANUAL = (Path(__file__).parents[1] / "docs/plugins.md").read_text()


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    (folder / "source/nearest").mkdir(parents=True)
    (folder / "source/nearest/__init__.py").touch()
    for name, text in re.findall(r"^`(\S+)`[^`]*(?:`[^`\n]+`[^`]*)*```\w+\n(.*?)```", MANUAL, re.M | re.S):
        (folder / "source" / name).write_text(text)
    pip = ["-m", "pip", "install", "-q", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, *pip, "--target", folder / "site", folder / "source"], check=True)

    def run(*arguments, is_installed=True):
        environment = os.environ | ({"PYTHONPATH": str(folder / "site")} if is_installed else {})
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        return done.stdout or done.stderr

    write_stills(folder / "scene/input", frames := crossing(80), "in{:06d}.png")
    truths = [255 * (frame[..., 0] > 220).astype("uint8") for frame in frames]
    write_stills(folder / "scene/groundtruth", truths, "gt{:06d}.png")
    return run


def test_it_has_settings_and_controls(python):
    assert "nearest:\n" in python("-m", "qos", "config")
    assert "nearest.radius" in python("-c", "from qos.views.web.form import form; print(form())")
    assert "from 1 to 255" in python("-m", "qos", "--set", "nearest.radius=0")


def test_it_is_evaluated_and_its_best_settings_are_written(python):
    choice = "-m", "nearest", "--vary", "nearest.radius=1,30,250", "--write-best", "best.yaml"
    results = json.loads(python("-m", "qos", "evaluate", "scene", *choice, "--json"))["results"]
    assert results[1]["overall"]["f_measure"] > 0.9 and results[1]["rank"] == 1
    best = "import qos; print(qos.load_config('best.yaml').model_dump(exclude_unset=True))"
    assert python("-c", best) == "{'method': 'nearest', 'nearest': {'radius': 30}}\n"


def test_its_model_is_saved_and_says_what_it_needs(python):
    run = "-m", "qos", "scene/input", "--view", "none"
    assert "Model saved" in python(*run, "-m", "nearest", "--save-model", "model.npz")
    assert "Found 1 motion event" in python(*run, "-m", "nearest", "--load-model", "model.npz")
    assert "nearest, which is not installed" in python(*run, "--load-model", "model.npz", is_installed=False)
