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
from typing import NamedTuple

import bench
import cv2
import numpy as np
from training import alterations, clips
from training.examples import Example, examples, f_measure
from training.fitting import Network, fit

from qos.evaluation.scenes import Scene, find_scenes
from subtractors.container import usable_cores
from subtractors.steady.network import ONE, Weights


class Round(NamedTuple):
    copies: int  # of each scene
    steps: int  # of the fit
    # What the copies are, in turn. A still is one frame of the scene, with pasted objects.
    kinds: tuple[str, ...] = ("plain", "still", "altered", "still", "altered", "still", "altered", "still")
    keeps_examples: bool = False  # of the round before
    has_folds: bool = False
    refines: bool = False  # it goes on from the weights of the round before


ROUNDS = (
    Round(2, 1500),
    Round(4, 4000),
    Round(24, 24_000, keeps_examples=True, has_folds=True),
    Round(9, 3500, ("plain", "altered", "still"), has_folds=True, refines=True),
)
CAUTION = 0.5  # taken off the final score, since the loss favours marking and shadows pay for that
DRAWN_SCENES = 8
FOLDS = 3
SAME_EVENT = 8  # scenes whose names share so many letters are left out together

collected: dict[str, list[Example]] = {}  # by scene; forked workers read it


def collect(name: str, folder: Path | None, round_: int, copies: int, weights: Weights) -> list[Example]:
    found = []
    for copy in range(copies):
        random = np.random.default_rng([zlib.crc32(name.encode()), round_, copy])
        kinds = ROUNDS[round_].kinds
        kind, scene = (kinds[copy % len(kinds)], clips.whole(folder)) if folder else ("still", None)
        clip = clips.still(random, scene) if kind == "still" else clips.excerpt(scene, random)
        if kind != "plain":
            clip = alterations.altered(clip, random, is_still=kind == "still")
        found += examples(clip, weights, random, is_untrained=round_ == 0)
    return found


def read(path: Path) -> Weights:
    return Weights(**np.load(path))


def blended(broad: Weights, refined: Weights) -> Weights:
    """Half way keeps most of what refining gains, and half of what it loses on scenes that were left out."""
    mean = Weights(*((a.astype(int) + b) // 2 for a, b in zip(broad, refined, strict=True)))
    mean.score[0, -1] -= round(CAUTION * ONE)
    return Weights(*(each.astype(np.int16) for each in mean))


def fit_without(left_out: Sequence[str], steps: int, path: Path, refines: bool) -> None:
    kept = [each for name, some in collected.items() if name not in left_out for each in some]
    weights = blended(read(path), fit(kept, steps, read(path))) if refines else fit(kept, steps)
    np.savez(path, **weights._asdict())


def score(folder: Path, fitted: Weights, left_out: Weights) -> tuple[float, float]:
    return f_measure(clips.whole(folder), fitted), f_measure(clips.whole(folder), left_out)


def in_parallel(function: object, jobs: Sequence[tuple]) -> list:
    with multiprocessing.get_context("fork").Pool(usable_cores(), cv2.setNumThreads, [0]) as pool:
        return pool.starmap(function, jobs, chunksize=1)


def train(
    scenes: Sequence[Scene], folds: Sequence[Sequence[str]], out: Path, effort: float, first: int
) -> None:
    """Write the weights from all scenes, and those without each fold."""
    sources = {scene.name: scene.folder for scene in scenes} | {
        f"drawn {n}": None for n in range(DRAWN_SCENES)
    }
    silent = Weights(*map(np.zeros_like, Network().weights()))
    silent = silent._replace(score=silent.score - ONE)  # the first round goes by what stands out
    for round_, plan in list(enumerate(ROUNDS))[first:]:
        if not plan.keeps_examples:
            collected.clear()
        weights = read(out / "weights.npz") if round_ else silent
        copies, steps = max(round(plan.copies * effort), 1), max(round(plan.steps * effort), 30)
        jobs = [(*source, round_, copies, weights) for source in sources.items()]
        for name, found in zip(sources, in_parallel(collect, jobs), strict=True):
            collected.setdefault(name, []).extend(found)
        print(f"Round {round_ + 1}: {sum(map(len, collected.values()))} windows", flush=True)
        wanted = {"weights": ()} | {f"fold{n + 1}": fold for n, fold in enumerate(folds) if plan.has_folds}
        in_parallel(
            fit_without, [(fold, steps, out / f"{name}.npz", plan.refines) for name, fold in wanted.items()]
        )


def main() -> None:
    parser = bench.parser(__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("-o", "--out", type=Path, required=True)
    parser.add_argument("--effort", type=float, default=1.0, help="scales the copies and the steps")
    parser.add_argument("--score-only", action="store_true", help="take the weights that are in OUT")
    parser.add_argument("--refine-only", action="store_true", help="do the last round on those weights")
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
        train(scenes, folds, arguments.out, arguments.effort, (len(ROUNDS) - 1) * arguments.refine_only)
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
