import os
import subprocess

import pytest

from tests.clips import write_stills
from tests.programs import require
from tests.scenes import backdrop, filmed, with_box
from tests.views.support import eventually, started


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """After 15 empty frames, a box moves to and fro in the left half for three seconds."""
    scene = backdrop()
    pictures = (with_box(scene, 5 + abs(2 * t % 80 - 40)) if t >= 15 else scene for t in range(90))
    return write_stills(tmp_path_factory.mktemp("clip"), filmed(pictures))


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("QOS_BGS_TOKEN", raising=False)


@pytest.fixture(scope="session")
def desktop():
    """The environment of a display of our own, with a window manager."""
    server = [
        require("Xvfb"),
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1400x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with started(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        environment = os.environ | {"DISPLAY": f":{xvfb.stdout.readline().strip()}"}
        with started([require("openbox")], env=environment, stderr=subprocess.DEVNULL):
            ask = [require("wmctrl"), "-m"]
            eventually(lambda: subprocess.run(ask, env=environment, capture_output=True).returncode == 0)
            yield environment
        xvfb.terminate()  # so that it removes its socket
        xvfb.wait()
