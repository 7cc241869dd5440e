"""F-measure by scene: of the methods, the peers, the default less one ingredient, or on altered footage.

    python benchmarks/accuracy.py methods FOLDER...
    python benchmarks/accuracy.py peers FOLDER... [--only MOG2] [--only PAWCS]
    python benchmarks/accuracy.py ingredients FOLDER... [--busy VIDEO]
    python benchmarks/accuracy.py altered FOLDER...

Each folder holds scenes in CDnet's layout and gets its own table. The category PTZ and SBI's Foliage are
shown, but left out of the mean. `--only` picks the rows that contain a text. Peers other than MOG2 and KNN
need pybgs. `--busy` names a video of a road that is never empty, whose median is the empty road.
"""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, chdir, nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

import bench
import cv2
import numpy as np
from training import alterations, clips
from training.examples import f_measure, play

from qos.evaluation.evaluate import evaluate
from qos.evaluation.measures import Counts
from qos.evaluation.scenes import Scene, as_gray, find_scenes
from qos.evaluation.scores import Evaluation
from qos.frontend import light
from qos.segmenter.segmenter import Segmenter
from qos.settings.load import with_changes
from qos.warmup import empty_scene, robust
from qos.warmup.convergence import Convergence
from subtractors import OWN_METHODS
from subtractors.steady import dynamic, model, ripples

Rows = Iterator[tuple[str, list[float]]]
NEVER = 1e9  # as a threshold
FIRST_PROVISIONAL = 26  # the frame from which masks through `apply` are scored
STRAY_LEVELS = 30  # from the median, of a background pixel that holds a vehicle

# What each line takes out: by settings, or by replacing a constant.
WITHOUT: dict[str, dict[str, Any] | AbstractContextManager[Any]] = {
    "nothing": {},
    "robust (mode paper)": {"warmup.mode": "paper"},
    "any warm-up (mode none)": {"warmup.mode": "none"},
    "the search for small things": patch.object(empty_scene, "_find_small", lambda *_: iter(())),
    "NoIV-1 (a median of 7 frames)": patch.object(Convergence, "purified", lambda self: 0 * self.levels()),
    "looking further when unsettled": patch.object(robust, "_DOUBLINGS", 0),
    "the outline test": patch.object(empty_scene, "_MOVING", 0),
    "following the light": {"scene.follow": "never"},
    "light that varies over the view": patch.object(light, "_LOCAL_FROM", NEVER),
    "alignment": {"steady.shake": False},
    "learning under a detection": patch.object(dynamic, "_MOSTLY_BLINKING", NEVER),
    "filling gaps within a blob": patch.object(model, "bridge", lambda *_: None),
    "patches of rough water": patch.object(ripples, "_ROUGH", NEVER),
    "the ghost test": {"steady.ghosts": False},
}
ALTERATIONS: dict[str, Callable[[clips.Clip], clips.Clip]] = {
    "unaltered": lambda clip: clip,
    "JPEG 90": lambda clip: alterations.as_jpeg(clip, 90),
    "H.264 at CRF 23": lambda clip: alterations.as_h264(clip, 23),
    "half the frame rate": lambda clip: alterations.slowed(clip, 2),
    "1080 lines": lambda clip: alterations.enlarged(clip, 1080),
    "swaying": lambda clip: alterations.swaying(clip, shift=5, degrees=1.5, zoom=0.02),
}


def f_measures(evaluation: Evaluation) -> list[float]:
    return [score.measures["f_measure"] or 0.0 for score in evaluation.scenes]


def chosen(rows: dict[str, Any], only: list[str]) -> dict[str, Any]:
    return {name: row for name, row in rows.items() if not only or any(text in name for text in only)}


def methods(scenes: list[Scene], only: list[str]) -> Rows:
    grid = {
        f"{method}, {mode}": with_changes(None, {"method": method, "warmup.mode": mode})
        for method in OWN_METHODS
        for mode in ("robust", "none")
    }
    yield from ((each.name, f_measures(each)) for each in evaluate(scenes, chosen(grid, only)))
    for name in chosen({f"steady, robust, one pass from frame {FIRST_PROVISIONAL}": None}, only):
        yield name, [f_measure(clips.whole(s.folder), first=FIRST_PROVISIONAL, as_file=False) for s in scenes]


def without(only: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each ingredient's name and settings, while its constants are replaced."""
    for name, change in chosen(WITHOUT, only).items():
        with nullcontext() if isinstance(change, dict) else change:
            yield f"without {name}", change if isinstance(change, dict) else {}


def ingredients(scenes: list[Scene], only: list[str]) -> Rows:
    scores = [
        {name: f_measure(clips.whole(s.folder), **keys) for name, keys in without(only)} for s in scenes
    ]
    yield from ((name, [each[name] for each in scores]) for name in scores[0])


def print_backgrounds(video: Path, only: list[str]) -> None:
    frames, rows = bench.decode(video, 2400), []
    median = cv2.blur(np.median(frames[:300:6], axis=0).astype(np.uint8), (5, 5))
    for name, keys in without(only):
        segmenter = Segmenter(**keys)
        for frame in frames:
            if segmenter.looking_ahead:
                segmenter.preview(frame)
        segmenter.rewind()
        stray = cv2.absdiff(cv2.blur(segmenter.background(), (3, 3)), median).max(axis=2) > STRAY_LEVELS
        rows.append([name, str(np.count_nonzero(stray))])
    bench.print_table(
        video.name, "Pixels of the learned background that are not the road.", ["", "Pixels"], rows
    )


def altered(scenes: list[Scene], only: list[str]) -> Rows:
    wanted = chosen(ALTERATIONS, only)
    scores = [[f_measure(alter(clips.whole(scene.folder))) for alter in wanted.values()] for scene in scenes]
    yield from zip(wanted, map(list, zip(*scores, strict=True)), strict=True)
    for scene in scenes:
        if scene.category == "PTZ":
            marked = fmean(result.foreground for result in play(clips.whole(scene.folder)))
            bench.print_section(f"{marked:.2%} of {scene.name} is marked.")


def peers(scenes: list[Scene], only: list[str]) -> Rows:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):  # pybgs writes into ./config
        Path("config").mkdir()
        for name in only or ["MOG2", "KNN"]:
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
    tables = {"methods": methods, "peers": peers, "ingredients": ingredients, "altered": altered}
    parser = bench.parser(__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--only", action="append", default=[], metavar="TEXT")
    parser.add_argument("--busy", type=Path, metavar="VIDEO")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        scenes, rows = find_scenes(folder.resolve()), []
        for name, scores in tables[arguments.table](scenes, arguments.only):
            mean = fmean(
                [f for f, scene in zip(scores, scenes, strict=True) if bench.counts(scene)] or scores
            )
            rows.append([name, *(f"{f:.3f}" for f in (mean, *scores))])
        bench.print_table(folder.name, "F-measure.", ["", "Mean", *(scene.name for scene in scenes)], rows)
    if arguments.busy:
        print_backgrounds(arguments.busy, arguments.only)


if __name__ == "__main__":
    main()
