import subprocess
import sys
from pathlib import Path

import pytest

from tests.pipeline.conftest import clip, scratch_folder  # noqa: F401

APP = Path(__file__).parents[2] / "app.py"
QUICK = ("--set", "warmup.mode=paper", "--set", "warmup.max_frames=20")


class Command(subprocess.Popen):
    """The command in a process of its own, with all that it prints in one file."""

    def __init__(self, arguments, log, program=APP, **options):
        self.log = log
        with log.open("wb") as file:
            super().__init__(
                [sys.executable, program, *map(str, arguments)], stdout=file, stderr=file, **options
            )

    @property
    def output(self):
        return self.log.read_text(errors="replace")

    def ends_with(self, status, seconds=120):
        assert self.wait(seconds) == status, self.output
        assert "Traceback" not in self.output
        return self.output


@pytest.fixture
def start(tmp_path_factory, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    started = []

    def start(*arguments, quick=True, **options):
        log = tmp_path_factory.mktemp("log") / "output"
        started.append(Command([*arguments, *QUICK * quick], log, **options))
        return started[-1]

    yield start
    for command in started:
        command.kill()
        command.wait()
