"""The library's way to do what the command does."""

import os
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from qos.pipeline.runner import Runner
from qos.result import Result
from qos.settings.load import with_changes
from qos.settings.schema import Settings


def segment(
    source: str | int | os.PathLike[str] | None = None, settings: Settings | None = None, **yaml_keys: Any
) -> Generator[Result, None, None]:
    """Yield a result for each frame of a camera, stream, video file or image sequence.

    Keywords are the YAML keys, and outrank `settings`. A file is first read for the warm-up, so that every
    frame gets a real mask. `output` and `model` work as in the command; no view is opened.
    Wrong settings and a missing file raise at the call, not at the first result.
    """
    if isinstance(source, os.PathLike):
        source = str(Path(source).absolute())  # so that a folder called 0 is not a camera
    settings = with_changes(settings, yaml_keys if source is None else yaml_keys | {"source": source})
    results = Runner(settings).results()
    return _copies(results) if settings.output.path or settings.output.annotated else results


def _copies(results: Generator[Result, None, None]) -> Generator[Result, None, None]:
    """The caller may draw on a result while the recorder is still writing it."""
    with closing(results):
        for result in results:
            image = None if result.image is None else result.image.copy()
            yield replace(result, mask=result.mask.copy(), image=image)
