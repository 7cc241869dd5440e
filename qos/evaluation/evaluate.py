"""Scoring configurations, or recorded masks, on one scene or a tree of them."""

import logging
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from qos.errors import QosError, SettingsError
from qos.evaluation.footage import Footage, Picture, batches
from qos.evaluation.measures import Truth
from qos.evaluation.scenes import Scene, as_gray, find_scenes
from qos.evaluation.scores import Evaluation, SceneScore
from qos.settings.load import with_changes
from qos.settings.schema import Settings
lazy from qos.evaluation.trial import run_trials  # loads numba, which recorded masks do not need

log = logging.getLogger(__name__)

Scenes = str | os.PathLike[str] | Iterable[Scene]


def evaluate(
    scenes: Scenes,
    configurations: Mapping[str, Settings],
    *,
    start: int | None = None,
    max_frames: int | None = None,
    after_warmup: bool = False,
) -> list[Evaluation]:
    """Segment the scenes of a folder with each named configuration, and score the masks.

    The segmenter sees `max_frames` frames from frame `start`. A warm-up frame's empty mask is scored like any
    other, unless `after_warmup` is set, which also turns look-ahead off, as on a camera.
    """
    changes = {"warmup.lookahead": False} if after_warmup else {}
    settings = [with_changes(each, changes) for each in configurations.values()]
    evaluations = [Evaluation(name, each) for name, each in zip(configurations, settings, strict=True)]
    span, plan = _plan(scenes, start, max_frames)
    footages = [scene.footage() for scene in plan]
    for footage, scored in zip(footages, plan.values(), strict=True):
        footage.require(scored)
    for index, (scene, footage) in enumerate(zip(plan, footages, strict=True), 1):
        log.info("Scoring %s (%d of %d)", scene.name, index, len(plan))
        scores = run_trials(scene, footage, settings, span, plan[scene], after_warmup)
        for evaluation, score in zip(evaluations, scores, strict=True):
            evaluation.scenes.append(score)
    return evaluations


def evaluate_masks(
    scenes: Scenes, masks: str | os.PathLike[str], *, start: int | None = None, max_frames: int | None = None
) -> Evaluation:
    """Score recorded masks: numbered images or a video, or for a tree of scenes a tree of the same shape."""
    _, plan = _plan(scenes, start, max_frames)
    recordings = {scene: Footage(Path(masks, scene.relative)) for scene in plan}
    for scene, recording in recordings.items():
        recording.require(plan[scene])
    scores = [_score_recording(scene, recording, plan[scene]) for scene, recording in recordings.items()]
    return Evaluation(str(masks), None, scores)


def _plan(scenes: Scenes, start: int | None, max_frames: int | None) -> tuple[range, dict[Scene, list[int]]]:
    """The frames to be seen, and for each scene those to be scored."""
    span = range(start or 0, sys.maxsize if max_frames is None else (start or 1) + max_frames)
    plan = {}
    for scene in find_scenes(scenes) if isinstance(scenes, str | os.PathLike) else scenes:
        plan[scene] = [number for number in scene.scored if number in span]
        if not plan[scene]:
            raise SettingsError(
                f"{scene.folder} is scored from frame {scene.scored[0]} to {scene.scored[-1]}, "
                "and the chosen frames are all outside that"
            )
        scene.labels.require(plan[scene])
    return span, plan


def _score_recording(scene: Scene, recording: Footage, scored: list[int]) -> SceneScore:
    def load(picture: Picture, image: np.ndarray) -> tuple[int, np.ndarray, Truth]:
        return picture.number, _binary(picture, as_gray(image)), scene.truth(picture, image)

    score, pending = SceneScore(scene.name, scene.category), set(scored)
    with closing(recording.pictures(range(scored[0], scored[-1] + 1))) as pictures:
        wanted = (picture for picture in pictures if picture.number in pending)
        for number, mask, truth in chain.from_iterable(batches(wanted, load)):
            score.counts.add(mask, truth)
            pending.discard(number)
    if pending:
        raise recording.missing(min(pending))
    return score


def _binary(picture: Picture, mask: np.ndarray) -> np.ndarray:
    """Foreground is above 127, which leaves out OpenCV's shadows, or 1 in a lossless mask of 0 and 1."""
    if mask.dtype != np.uint8:
        raise QosError(f"{picture.path} has 16 bits; masks must have 8")
    return mask if picture.decoded is None and mask.max() == 1 else (mask > 127).view(np.uint8)
