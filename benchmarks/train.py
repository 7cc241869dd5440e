"""Fit the weights of steady's network, and score them on scenes that were left out.

    python benchmarks/train.py FOLDER... -o OUT

Each folder holds scenes in CDnet's layout. The product runs over them, over altered copies and over drawn
scenes; the network is fitted to what it was told there, and the product runs again with the new weights. OUT
gets `weights.npz`, for subtractors/steady, and the weights of each fold. It needs PyTorch.
"""

import multiprocessing
import zlib
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import bench
import cv2
import numpy as np
from training import alterations, clips
from training.examples import Example, examples, f_measure
from training.fitting import Network, fit

from qos.evaluation.scenes import Scene, find_scenes
from subtractors.container import usable_cores
from subtractors.steady.network import Weights

ROUNDS = ((2, 1500), (3, 3000), (13, 26_000))  # copies of each scene, and steps of the fit
DRAWN_SCENES = 13
FOLDS = 3
SAME_EVENT = 8  # scenes whose names share so many letters are left out together

collected: dict[str, list[Example]] = {}  # by scene; forked workers read it


def collect(name: str, folder: Path | None, round_: int, copies: int, weights: Weights) -> list[Example]:
    found = []
    for copy in range(copies):
        random = np.random.default_rng([zlib.crc32(name.encode()), round_, copy])
        clip = clips.excerpt(clips.whole(folder), random) if folder else clips.drawn(random)
        if copy or not folder:
            clip = alterations.altered(clip, random, is_drawn=not folder)
        found += examples(clip, weights, random, is_untrained=round_ == 0)
    return found


def fit_without(left_out: Sequence[str], steps: int, path: Path) -> Weights:
    weights = fit([each for name, some in collected.items() if name not in left_out for each in some], steps)
    np.savez(path, **weights._asdict())
    return weights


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
    silent = Weights(*map(np.zeros_like, Network().weights()))
    fitted = [silent._replace(score=silent.score - 1)]  # the first round goes by what stands out
    for round_, (copies, steps) in enumerate(ROUNDS):
        if round_ == 1:
            collected.clear()
        jobs = [(*source, round_, max(round(copies * effort), 1), fitted[0]) for source in sources.items()]
        for name, found in zip(sources, in_parallel(collect, jobs), strict=True):
            collected.setdefault(name, []).extend(found)
        print(f"Round {round_ + 1}: {sum(map(len, collected.values()))} windows", flush=True)
        wanted = {"weights": ()} | {
            f"fold{n + 1}": fold for n, fold in enumerate(folds) if round_ == len(ROUNDS) - 1
        }
        steps = max(round(steps * effort), 30)
        fitted = in_parallel(
            fit_without, [(fold, steps, out / f"{name}.npz") for name, fold in wanted.items()]
        )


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
    weights, *without = (Weights(**np.load(arguments.out / f"{name}.npz")) for name in names)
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
