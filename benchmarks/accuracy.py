"""F-measure by scene: of every method and warm-up mode, of the peers, or of the default less one ingredient.

    python benchmarks/accuracy.py methods FOLDER...
    python benchmarks/accuracy.py peers FOLDER... [--peer MOG2] [--peer PAWCS]
    python benchmarks/accuracy.py ingredients FOLDER...

Each folder holds scenes in CDnet's layout and gets its own table. Scenes of the category PTZ are shown, but
left out of the mean. Peers other than MOG2 and KNN need pybgs.
"""

import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import bench
import numpy as np

from qos.evaluation.evaluate import evaluate
from qos.evaluation.measures import Counts
from qos.evaluation.scenes import Scene, as_gray, find_scenes
from qos.evaluation.scores import Evaluation
from qos.settings.load import with_changes
from qos.warmup import empty_scene
from subtractors import METHODS
from subtractors.steady.model import Model
from subtractors.steady.tuning import Cues, Tuning

Rows = Iterator[tuple[str, list[float]]]
IGNORED = 1e9  # as a cue's floor


def tuned(**constants: Any) -> AbstractContextManager[Any]:
    cues = {name: constants.pop(name) for name in Cues._fields if name in constants}
    return patch.object(Model, "tuning", Tuning(Cues(**cues), **constants))


# What each line takes out: by settings, or by replacing a constant.
WITHOUT: dict[str, dict[str, Any] | AbstractContextManager[Any]] = {
    "nothing": {},
    "robust (mode paper)": {"warmup.mode": "paper"},
    "any warm-up (mode none)": {"warmup.mode": "none"},
    "robust's outline test": patch.object(empty_scene, "_MOVING", 0),
    "robust's choice of the stillest frames": patch.object(empty_scene, "_STILLEST", 1),
    "following the scene's light": {"scene.follow": "never"},
    "chroma": tuned(chroma_floor=IGNORED),
    "texture": tuned(texture_floor=IGNORED),
    "noise adaptation": tuned(luma_noise=0.0, chroma_noise=0.0, texture_noise=0.0),
    "shadow suppression": {"steady.shadows": 0},
    "shake compensation": {"steady.shake": False},
    "handling of restless areas": tuned(restless_noise=IGNORED),
    "storing only what is new": tuned(novelty=0.0),
    "bridging": tuned(bridge=1),
    "trimming": tuned(rim=1),
    "pooling and clean-up": {"steady.median": 0},
    "ghost test": {"steady.ghosts": False},
}


def f_measures(evaluation: Evaluation) -> list[float]:
    return [score.measures["f_measure"] or 0.0 for score in evaluation.scenes]


def methods(scenes: list[Scene], _: list[str]) -> Rows:
    grid = {
        f"{method}, {mode}": with_changes(None, {"method": method, "warmup.mode": mode})
        for method in METHODS
        for mode in ("robust", "none")
    }
    yield from ((each.name, f_measures(each)) for each in evaluate(scenes, grid))
    (live,) = evaluate(scenes, {"": with_changes(None, {})}, after_warmup=True)
    yield (
        "steady, robust, no look-ahead",
        [s.measures["f_measure"] if s.counts.frames else np.nan for s in live.scenes],
    )


def ingredients(scenes: list[Scene], _: list[str]) -> Rows:
    for name, change in WITHOUT.items():
        keys, context = (change, nullcontext()) if isinstance(change, dict) else ({}, change)
        with context:
            yield f"without {name}", f_measures(evaluate(scenes, {name: with_changes(None, keys)})[0])


def peers(scenes: list[Scene], names: list[str]) -> Rows:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):  # pybgs writes into ./config
        Path("config").mkdir()
        for name in names:
            yield name, [score_peer(name, scene) for scene in scenes]


def score_peer(name: str, scene: Scene) -> float:
    apply, counts = bench.peer(name), Counts()
    for picture in scene.footage().pictures(range(scene.scored[-1] + 1)):
        frame = picture.read()
        mask = apply(frame)
        if picture.number in scene.scored:  # OpenCV's shadows are 127, and count as background
            counts.add((as_gray(mask) > 127).view(np.uint8), scene.truth(picture, frame))
    return counts.measures()["f_measure"] or 0.0


def main() -> None:
    tables = {"methods": methods, "peers": peers, "ingredients": ingredients}
    parser = bench.parser(__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--peer", action="append", help="default: MOG2 and KNN")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        scenes = find_scenes(folder.resolve())
        rows = []
        for name, scores in tables[arguments.table](scenes, arguments.peer or ["MOG2", "KNN"]):
            fixed = [f for f, scene in zip(scores, scenes, strict=True) if scene.category != "PTZ" and f >= 0]
            rows.append([name, *(f"{f:.3f}" if f >= 0 else "-" for f in (fmean(fixed), *scores))])
        bench.print_table(folder.name, "F-measure.", ["", "Mean", *(scene.name for scene in scenes)], rows)


if __name__ == "__main__":
    main()
