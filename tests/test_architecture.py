"""Packages import one way, and the library leaves the process as it found it."""

import ast
import os
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]


def imported_by(path):
    """Every module that a file imports, also inside functions and for type checking."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_of(package):
    """For each subpackage or top module, such as ("qos", "views"), those that it imports."""
    graph = defaultdict(set)
    for path in (ROOT / package).rglob("*.py"):
        own = path.relative_to(ROOT).with_suffix("").parts[:2]
        graph[own] |= {tuple(name.split(".")[:2]) for name in imported_by(path)} - {own}
    return graph


def test_subtractors_import_nothing_from_qos():
    packages = {name[0] for names in imports_of("subtractors").values() for name in names}
    assert "numpy" in packages
    assert "qos" not in packages


def test_the_parts_of_qos_import_one_way():
    graph = imports_of("qos")
    # `from qos import Segmenter` would hide where a name comes from.
    assert {name for names in graph.values() for name in names if name[0] == "qos"} <= set(graph)
    order = list(TopologicalSorter(graph).static_order())  # raises for a cycle, and names it
    assert order.index(("qos", "frontend")) < order.index(("qos", "segmenter")) < order.index(("qos", "cli"))


USE = """
import logging, os, signal, sys
import av, cv2, numba  # what they do on import is not ours

def state():
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        "environment": dict(os.environ),
        "signals": {number: signal.getsignal(number) for number in signal.valid_signals()},
        "levels": {each.name: each.level for each in loggers if getattr(each, "level", 0)},
        "handlers": list(logging.root.handlers),
        "others": (cv2.utils.logging.getLogLevel(), av.logging.get_level(), cv2.getNumThreads()),
    }

before = state()
import qos
keys = {"method": "vibe", "warmup": {"max_frames": 9, "lookahead_frames": 9}, "model": {"save": "model.npz"}}
results = qos.segment(sys.argv[1], output={"path": "masks.mkv", "annotated": "shown.mp4"}, **keys)
image = [next(results) for _ in range(5)][-1].image
during = state()
results.close()
qos.Segmenter.load("model.npz").process(image).boxes
print(len(list(qos.read_recording("masks.mkv"))))
for now in (during, state()):
    for name in before:
        assert now[name] == before[name], (name, before[name], now[name])
"""


def test_using_the_library_changes_nothing_process_wide(tmp_path):
    # Few variables, or one that importing qos had set in this process would be there from the start.
    kept = {
        name: os.environ[name]
        for name in ("PATH", "HOME", "SYSTEMROOT", "NUMBA_CACHE_DIR")
        if name in os.environ
    }
    environment = kept | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", USE, ROOT / "samples/street.mp4"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stdout) == (0, "5\n"), done.stderr
