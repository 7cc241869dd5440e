"""Ways to read a source in tests."""

import threading
import time
from contextlib import closing, contextmanager, suppress

import psutil

from qos.settings.input import InputSettings
from qos.sources.opening import open_source


def source_of(name, **settings):
    return open_source(name, InputSettings(**settings))


def read_all(source):
    return [frame for frame in source.frames(threading.Event()) if frame]


@contextmanager
def reading(source, loop=False):
    with closing(source.frames(threading.Event(), loop=loop)) as frames:
        yield frames


def until(frames, condition, patience=40):
    """The frames up to the first tick at which `condition(frames so far)` holds."""
    taken, deadline = [], time.monotonic() + patience
    for frame in frames:
        taken += [frame] if frame else []
        if condition(taken):
            return taken
        assert time.monotonic() < deadline, "it never happened"
    raise AssertionError("the source ended first")


def take(frames, count):
    return until(frames, lambda taken: len(taken) == count)


def workers(parent=None):
    """The decoding processes of `parent`, or of this process."""
    children = (parent or psutil.Process()).children()
    found = []
    for child in children:
        with suppress(psutil.NoSuchProcess):
            if "qos.sources.worker" in child.cmdline():
                found.append(child)
    return found
