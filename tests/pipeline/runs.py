"""What the tests of whole runs share."""

import json
import time
from pathlib import Path

from qos.settings.load import with_changes

QUICK = {"warmup": {"mode": "paper", "max_frames": 20}}


def quick_settings(source, **changes):
    return with_changes(with_changes(None, QUICK), {"source": str(source), **changes})


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def contents():
    """Everything below the working folder."""
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.01)
