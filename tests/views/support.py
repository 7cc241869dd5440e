"""Real runs to look at, and waiting for them."""

import http.client
import json
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import numpy as np

from qos.commands import Action
from qos.pipeline.runner import Runner
from qos.result import Result, WarmupReport
from qos.settings.load import load_config, with_changes
from qos.sink import Status
from qos.sources.base import SourceCounts
from qos.views.choose import open_view

QUICK = {"warmup.mode": "paper", "warmup.max_frames": 15, "input.loop": True}


def eventually(probe, seconds=60):
    """The first true value that `probe` gives. The deadline allows for compiling on a busy machine."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def count_colour(image, colour):
    return int((np.abs(image.astype(int) - colour).max(axis=2) <= 3).sum())


def status_of(settings=None, **fields):
    fields = {"source": "yard.mp4", "live": False, "counts": SourceCounts()} | fields
    return Status(with_changes(None, settings or {}), **fields)


def result_of(image, **fields):
    """A result whose foreground is the middle ninth of the picture."""
    height, width = image.shape[:2]
    mask = np.zeros((height, width), np.uint8)
    mask[height // 3 : 2 * height // 3, width // 3 : 2 * width // 3] = 255
    usual = {"state": "ready", "number": 7, "time": 0.28, "method": "vibe", "warmup": WarmupReport("paper")}
    return Result(mask, pixels=image, **(usual | fields))


def command(*arguments, settings=QUICK):
    assignments = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    return [sys.executable, "-c", "from qos.cli import main; main()", *map(str, arguments), *assignments]


@contextmanager
def started(arguments, **options):
    with subprocess.Popen(arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Served:
    """A run with the page, as the command would make it."""

    def __init__(self, source, config=None, variants=None, **changes):
        flags = QUICK | {"source": str(source), "view.kind": "web", "view.port": 0} | changes
        settings = load_config(config, flags)
        self.runner = Runner(settings, variants=variants)
        self.view = open_view(settings, self.runner.source, self.runner.send, config)
        self.port = urlsplit(self.view.url).port
        self.results = deque(maxlen=10)
        self._thread = threading.Thread(target=self._run)

    def _run(self):
        for result in self.runner.results(self.view):
            self.results.append(result)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.runner.send(Action.QUIT)
        self._thread.join()
        self.view.close()

    def wait_for(self, condition, count=1):
        """Wait until the last `count` results all meet the condition, and return the newest."""

        def probe():
            latest = list(self.results.copy())[-count:]
            return len(latest) == count and all(map(condition, latest)) and latest[-1]

        return eventually(probe)

    def ask(self, path, body=None, **headers):
        if body is not None:
            headers.setdefault("Content-Type", "application/json")
            body = body if isinstance(body, bytes) else json.dumps(body)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.body = response.read()
        return response

    def state(self):
        return json.loads(self.ask("/state").body)
