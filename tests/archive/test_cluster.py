"""A real Dask scheduler and workers, on loopback."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

import qos
from tests.archive.conftest import report
from tests.pipeline.runs import wait_until
from tests.views.support import started

ROOT = Path(__file__).parents[2]
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def dask(*arguments, folder):
    folder.mkdir()
    options = {"cwd": folder, "stderr": subprocess.DEVNULL, "env": os.environ | {"PYTHONPATH": str(ROOT)}}
    return started([sys.executable, "-m", "dask", *arguments, *LOOPBACK], **options)


def test_with_a_worker_killed_midway_the_report_equals_the_local_one(card, reference, tmp_path):
    def kill_one(progress):
        busy = [each for each in workers if each.poll() is None and psutil.Process(each.pid).children()]
        if len(busy) == 2 and progress.done and progress.share < 0.7:
            busy[0].kill()

    with ExitStack() as running:
        note = tmp_path / "scheduler.json"
        scheduler = running.enter_context(
            dask("scheduler", "--port", "0", "--scheduler-file", note, folder=tmp_path / "scheduler")
        )
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        workers = [
            running.enter_context(
                dask("worker", address, "--nthreads", "1", "--no-nanny", folder=tmp_path / name)
            )
            for name in "ab"
        ]
        qos.scan(card, "out", cluster=address, on_progress=kill_one)
        assert sorted(each.poll() or 0 for each in workers) == [-9, 0]
        assert report("out") == report(reference)
        with pytest.raises(qos.QosError, match="The same command carries on"):
            qos.scan(card, "other", cluster=address, on_progress=lambda progress: scheduler.kill())
