"""The library's way to do what the command does."""

import atexit
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, cast

import numpy as np

from qos.errors import SettingsError
from qos.event_sink import EventSink, Phase
from qos.pipeline.runner import Runner
from qos.result import Event, Result
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.sink import Sink
from qos.sources.iterable import FrameIterable


def segment(
    source: str | int | os.PathLike[str] | Iterable[np.ndarray] | None = None,
    settings: Settings | None = None,
    *,
    max_frames: int | None = None,
    on_event: Callable[[Event], object] | None = None,
    **yaml_keys: Any,
) -> Generator[Result]:
    """Yield a result for each frame of a camera, stream, video file, image sequence or iterable of frames.

    Keywords are the YAML keys, and outrank `settings`. A file, a list or an array is first read for the
    warm-up, so that every frame gets a real mask. `output` and `model` work as in the command; no view is
    opened. It ends after `max_frames` results, if that is given.
    Wrong settings and a missing file raise at the call, not at the first result.
    The recording and the model are finished when the generator ends, is closed or dropped, or at exit.
    `on_event` is called once with each event, when it has ended. That includes one which is still under way
    when the run finishes, and which no result can bring.
    """
    if on_event is not None and not callable(on_event):
        raise SettingsError(f"on_event must be a function that takes an event, not {on_event!r}.")
    if max_frames is not None and not (isinstance(max_frames, Integral) and max_frames >= 1):
        raise SettingsError(f"max_frames must be a whole number from 1, not {max_frames!r}.")
    images = None
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping):
        images, source = source, None
    if isinstance(source, os.PathLike):
        source = str(Path(source).absolute())  # so that a folder called 0 is not a camera
    settings = with_changes(settings, yaml_keys if source is None else yaml_keys | {"source": source})
    runner = Runner(settings, None if images is None else FrameIterable(images, settings.input), max_frames)
    results = _results(runner, [_EventCallback(on_event)] if on_event else [])
    next(results)
    return cast(Generator[Result], results)


class _EventCallback(EventSink):
    def __init__(self, call: Callable[[Event], object]) -> None:
        self._call = call

    def announce(self, phase: Phase, event: Event, best: Result | None) -> None:
        if phase == "end":
            self._call(event)

    def keeps(self, result: Result) -> bool:
        return False


def _results(runner: Runner, sinks: list[Sink]) -> Generator[Result | None]:
    """Starts with None: only a generator that has begun can free its outputs when it is closed or dropped."""
    # One that is still referred to at exit would be closed too late, when the recorder's thread is gone.
    finish = atexit.register(partial(runner.finish, "stopped"))
    try:
        yield None
        with closing(runner.results(*sinks)) as results:
            for result in results:
                yield _copy(result) if runner.keeps(result) else result
    finally:
        atexit.unregister(finish)
        runner.abandon()


def _copy(result: Result) -> Result:
    """The caller may draw on a result while a sink is still writing it."""
    return replace(
        result, mask=result.mask.copy(), pixels=None if result.pixels is None else result.pixels.copy()
    )
