"""Running several configurations over one decoding of a scene."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from time import perf_counter
from typing import NamedTuple

import numpy as np

from qos.evaluation.footage import Footage, Picture, batches
from qos.evaluation.measures import Truth
from qos.evaluation.scenes import Scene
from qos.evaluation.scores import SceneScore
from qos.memory import available_memory
from qos.pipeline.models import starting_segmenter
from qos.segmenter.lookahead import look_ahead, wants_look_ahead
from qos.settings.schema import Settings

log = logging.getLogger(__name__)

MODEL_BYTES = 2 << 30  # for all the models that run side by side
# Upper estimates for each pixel: a colour sample with its descriptors, and the warm-up's counters and window.
_SAMPLE_BYTES, _WARMUP_BYTES = 9, 400


class Shot(NamedTuple):
    image: np.ndarray
    time: float | None
    truth: Truth | None


class _Glimpse:
    """A picture of the look-ahead, which is read only if some warm-up wants it."""

    def __init__(self, picture: Picture) -> None:
        self._picture, self.time = picture, picture.time
        self.reading_seconds = 0.0

    @cached_property
    def decoded(self) -> np.ndarray:
        started = perf_counter()
        image = self._picture.read()
        self.reading_seconds = perf_counter() - started
        return image


class Trial:
    """One configuration on one scene."""

    def __init__(self, scene: Scene, settings: Settings, after_warmup: bool) -> None:
        self.segmenter = starting_segmenter(settings)
        if not self.segmenter.compiled:
            log.info("Compiling %s for this machine; later runs skip this.", settings.method)
        self.segmenter.prepare()
        self.score = SceneScore(scene.name, scene.category)
        self._after_warmup = after_warmup
        self._seconds = 0.0
        self._frames = 0

    def preview(self, glimpse: _Glimpse) -> None:
        started = perf_counter() - glimpse.reading_seconds
        for _ in look_ahead(self.segmenter, [glimpse]):
            pass
        self._seconds += perf_counter() - glimpse.reading_seconds - started

    def rewind(self) -> None:
        started = perf_counter()
        self.segmenter.rewind()
        self._seconds += perf_counter() - started

    def process(self, shots: list[Shot]) -> None:
        score = self.score
        for image, time, truth in shots:
            started = perf_counter()
            result = self.segmenter.process(image, time)
            self._seconds += perf_counter() - started
            if score.convergent_frame is None:  # of the first warm-up, should a scene change bring another
                score.convergent_frame = result.warmup.convergent_frame
            if truth:
                score.warming_up += result.state != "ready"
                if result.state == "ready" or not self._after_warmup:
                    score.counts.add(result.mask, truth)
        self._frames += len(shots)
        score.fps = self._frames / self._seconds


def run_trials(
    scene: Scene,
    footage: Footage,
    configurations: Sequence[Settings],
    span: range,
    scored: list[int],
    after_warmup: bool,
) -> Iterator[SceneScore]:
    """A score for each configuration, in order. `span` is the part of the scene that they may see."""
    pixels = scene.labels.picture(scored[0]).read().shape[:2]
    largest = max(
        s.scale**2 * pixels[0] * pixels[1] * (s.method_settings.samples * _SAMPLE_BYTES + _WARMUP_BYTES)
        for s in configurations
    )
    at_once = max(int(min(MODEL_BYTES, available_memory() / 2) / largest), 1)
    for first in range(0, len(configurations), at_once):
        trials = [Trial(scene, s, after_warmup) for s in configurations[first : first + at_once]]
        _look_ahead(footage, span, trials)
        _segment(scene, footage, range(span.start, scored[-1] + 1), set(scored), trials)
        yield from [trial.score for trial in trials]
        del trials


def _look_ahead(footage: Footage, span: range, trials: list[Trial]) -> None:
    looking = [t for t in trials if wants_look_ahead(t.segmenter)]
    if not looking:
        return
    with closing(footage.pictures(span, skim=True)) as pictures:
        for glimpse in map(_Glimpse, pictures):
            for trial in looking:
                trial.preview(glimpse)
            if not any(trial.segmenter.looking_ahead for trial in looking):
                break
    for trial in looking:
        trial.rewind()


def _segment(scene: Scene, footage: Footage, span: range, pending: set[int], trials: list[Trial]) -> None:
    def load(picture: Picture, image: np.ndarray) -> Shot:
        truth = scene.truth(picture, image) if picture.number in pending else None
        pending.discard(picture.number)
        return Shot(image, picture.time, truth)

    with closing(footage.pictures(span)) as pictures:
        for shots in batches(pictures, load):
            for trial in trials:
                trial.process(shots)
    if pending:
        raise footage.missing(min(pending))
