"""Fit the weights of steady's network, and score them on scenes that were left out.

    python benchmarks/train.py FOLDER... -o OUT

Each folder holds scenes in CDnet's layout. The product runs over them, over altered copies and over drawn
scenes; the network is fitted to what it was told there, and the product runs again with the new weights. OUT
gets `weights.npz`, for subtractors/steady, and the weights of each fold.
"""

import multiprocessing
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each core has a process of its own

import bench
import cv2
import numpy as np
from training import alterations, clips
from training.examples import Example, examples, f_measure
from training.fitting import SHAPES, fit

from qos.evaluation.scenes import Scene, find_scenes
from subtractors.container import usable_cores
from subtractors.steady.network import ONE, Weights


class Round(NamedTuple):
    copies: int  # of each scene
    steps: int  # of the fit


ROUNDS = (Round(2, 1000), Round(6, 3000), Round(60, 32_000))
# What the copies are, in turn. A still is one frame of the scene, with pasted objects.
KINDS = ("plain", "still", "still", *("altered", "still", "still") * 4)
WINDOWS = {"plain": 48, "altered": 20, "still": 12}  # that a copy gives, and so its weight
DRAWN_SCENES = 8
FOLDS = 3
SAME_EVENT = 8  # scenes whose names share so many letters are left out together

collected: dict[str, list[Example]] = {}  # by scene; forked workers read it


def collect(name: str, folder: Path | None, round_: int, copies: int, weights: Weights) -> list[Example]:
    found = []
    for copy in range(copies):
        random = np.random.default_rng([zlib.crc32(name.encode()), round_, copy])
        kind, scene = (KINDS[copy % len(KINDS)], clips.whole(folder)) if folder else ("still", None)
        clip = clips.still(random, scene) if kind == "still" else clips.excerpt(scene, random)
        if kind != "plain":
            clip = alterations.altered(clip, random, is_still=kind == "still")
        found += examples(clip, weights, random, WINDOWS[kind], is_untrained=round_ == 0)
    return found


def read(path: Path) -> Weights:
    return Weights(**np.load(path))


def fit_without(left_out: Sequence[str], steps: int, path: Path) -> None:
    kept = [each for name, some in collected.items() if name not in left_out for each in some]
    np.savez(path, **fit(kept, steps)._asdict())


def score(folder: Path, fitted: Weights, left_out: Weights) -> tuple[float, float]:
    return f_measure(clips.whole(folder), fitted), f_measure(clips.whole(folder), left_out)


def in_parallel(function: object, jobs: Sequence[tuple]) -> list:
    with multiprocessing.get_context("fork").Pool(usable_cores(), cv2.setNumThreads, [0]) as pool:
        return pool.starmap(function, jobs, chunksize=1)


def train(scenes: Sequence[Scene], folds: Sequence[Sequence[str]], out: Path, effort: float) -> None:
    """Write the weights from all scenes, and those without each fold."""
    sources = {scene.name: scene.folder for scene in scenes} | {
        f"drawn {n}": None for n in range(DRAWN_SCENES)
    }
    weights = Weights(*(np.zeros(shape, np.int16) for shape in SHAPES))
    weights.score[0, -1] = -ONE  # the first round goes by what stands out
    for round_, plan in enumerate(ROUNDS):
        copies, steps = (max(round(each * effort), 1) for each in plan)
        jobs = [(*source, round_, copies, weights) for source in sources.items()]
        collected.update(zip(sources, in_parallel(collect, jobs), strict=True))
        print(f"Round {round_ + 1}: {sum(map(len, collected.values()))} windows", flush=True)
        wanted = {"weights": ()} | {
            f"fold{n + 1}": fold for n, fold in enumerate(folds) if plan is ROUNDS[-1]
        }
        in_parallel(fit_without, [(fold, steps, out / f"{name}.npz") for name, fold in wanted.items()])
        weights = read(out / "weights.npz")


def main() -> None:
    parser = bench.parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the copies and the steps")
    parser.add_argument("--score-only", action="store_true", help="take the weights that are in OUT")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    groups = {
        folder: [s for s in find_scenes(folder.resolve()) if bench.counts(s)] for folder in arguments.folders
    }
    scenes = [scene for group in groups.values() for scene in group]
    events = list(dict.fromkeys(scene.name[:SAME_EVENT] for scene in scenes))
    fold_of = {scene.name: events.index(scene.name[:SAME_EVENT]) % FOLDS for scene in scenes}
    folds = [[name for name, fold in fold_of.items() if fold == each] for each in range(FOLDS)]
    if not arguments.score_only:
        train(scenes, folds, arguments.out, arguments.effort)
    names = ["weights", *(f"fold{n + 1}" for n in range(FOLDS))]
    weights, *without = (read(arguments.out / f"{name}.npz") for name in names)
    for folder, group in groups.items():
        scores = in_parallel(
            score, [(scene.folder, weights, without[fold_of[scene.name]]) for scene in group]
        )
        rows = [
            [name, *(f"{f:.3f}" for f in (fmean(row), *row))]
            for name, row in zip(("fitted", "left out"), zip(*scores, strict=True), strict=True)
        ]
        bench.print_table(folder.name, "F-measure.", ["", "Mean", *(scene.name for scene in group)], rows)


if __name__ == "__main__":
    main()
