"""Awkward starts, lighting changes and pasted objects, applied to real footage with ground truth.

    python benchmarks/scene_changes.py SCENE [-m METHOD] [--case NAME] [--set KEY=VALUE]

SCENE is in CDnet's layout, with unscored frames before the scored ones. Frames go through
`Segmenter.process` as from a camera, without look-ahead, and each case is held against the unaltered clip.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import bench
import cv2
import numpy as np

import qos
from qos.evaluation.measures import BACKGROUND, FOREGROUND, OUTSIDE, Counts, Truth
from qos.evaluation.report import figure
from qos.evaluation.scenes import Scene, as_gray
from qos.settings.load import parse_assignments
from subtractors import OWN_METHODS

TOLERANCE = 0.02  # of the frame: wrong pixels beyond the unaltered clip's that make a mask bad
SETTLING = 50  # frames after the change that F leaves out
LARGE_OBJECT_FRAMES = 40

# A case alters a frame and its labels. `t` counts frames from the change, and `age` from the clip's start.
Alter = Callable[[np.ndarray, np.ndarray, int, int], tuple[np.ndarray, np.ndarray]]


def dimmed(gain: Callable[[int, int], float]) -> Alter:
    return lambda frame, labels, t, age: (cv2.convertScaleAbs(frame, alpha=gain(t, age)), labels)


def from_the_change(change: Callable[[np.ndarray], np.ndarray]) -> Alter:
    return lambda frame, labels, t, age: (change(frame) if t >= 0 else frame, labels)


def lamp(frame: np.ndarray) -> np.ndarray:
    gain = np.interp(np.linspace(0, 1, frame.shape[1]), (0.4, 0.6), (1.5, 1.0)).astype(np.float32)
    return np.minimum(frame * gain[:, None], 255).astype(np.uint8)


def knock(frame: np.ndarray, labels: np.ndarray, t: int, age: int) -> tuple[np.ndarray, np.ndarray]:
    if t < 0:
        return frame, labels
    size = labels.shape[::-1]
    move = np.array([[1, 0, size[0] // 16], [0, 1, size[1] // 24]], np.float32)
    return (
        cv2.warpAffine(frame, move, size, borderMode=cv2.BORDER_REFLECT),
        cv2.warpAffine(labels, move, size, borderValue=OUTSIDE),
    )


def spot(labels: np.ndarray, large: bool) -> tuple[slice, slice]:
    height, width = labels.shape[:2]
    if large:
        return np.s_[:, : width * 6 // 10]
    return np.s_[height // 2 : height // 2 + height // 6, width // 8 : width // 8 + height // 6]


def pasted(when: Callable[[int, int], bool], large: bool = False) -> Alter:
    """An orange thing with a pattern of its own, and a camera's noise."""

    def alter(frame: np.ndarray, labels: np.ndarray, t: int, age: int) -> tuple[np.ndarray, np.ndarray]:
        if not when(t, age):
            return frame, labels
        frame, labels, where = frame.copy(), labels.copy(), spot(labels, large)
        shape = frame[where].shape
        pattern = cv2.resize(np.random.default_rng(0).uniform(-25, 25, (8, 8, 3)), shape[1::-1])
        frame[where] = np.clip(np.random.default_rng(age).normal((40, 110, 220), 2, shape) + pattern, 0, 255)
        labels[where] = FOREGROUND
        return frame, labels

    return alter


class Case(NamedTuple):
    alter: Alter
    at_start: bool = False  # it concerns the clip's first frames, so it counts from the first mask
    watch: str = ""  # what to say about the pasted object's place: "kept", "large" or "ghost"
    freeze: bool = False


UNALTERED = Case(lambda frame, labels, t, age: (frame, labels))
CASES = {
    "object-at-start": Case(pasted(lambda t, age: age <= 20), at_start=True, watch="ghost"),
    "black-and-ramp": Case(
        dimmed(lambda t, age: (age >= 3) * (1 - 0.8 * np.exp(-(age - 3) / 15))), at_start=True
    ),
    "ir-switch": Case(from_the_change(lambda frame: cv2.merge([cv2.subtract(240, frame[..., 2])] * 3))),
    "light-off": Case(dimmed(lambda t, age: 0.6 if t >= 0 else 1)),
    "light-off-in-3": Case(dimmed(lambda t, age: np.interp(t, (-1, 2), (1, 0.6)))),
    "brighter": Case(dimmed(lambda t, age: 1.5 if t >= 0 else 1)),
    "half-lamp": Case(from_the_change(lamp)),
    "cloud": Case(dimmed(lambda t, age: np.interp(t, (0, 50), (1, 0.7)))),
    "knock": Case(knock),
    "large-object": Case(pasted(lambda t, age: 0 <= t < LARGE_OBJECT_FRAMES, large=True), watch="large"),
    "stopped-object": Case(pasted(lambda t, age: t >= 0), watch="kept"),
    "ghost": Case(pasted(lambda t, age: t < 0), watch="ghost"),
    "freeze": Case(pasted(lambda t, age: t >= 0), watch="kept", freeze=True),
}


class Clip:
    def __init__(self, folder: Path, change: int | None, before: int, after: int) -> None:
        scene = Scene(folder, folder)
        self.change = change or scene.scored[0]
        self.first, last = max(self.change - before, 1), min(self.change + after - 1, scene.scored[-1])
        self.frames = bench.decode(folder, last - self.first + 1, self.first - 1)
        unknown = np.full(self.frames[0].shape[:2], OUTSIDE, np.uint8)
        self.labels = [
            as_gray(scene.labels.picture(number).read()) if number in scene.scored else unknown
            for number in range(self.first, last + 1)
        ]

    def altered(self, case: Case) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for age, (frame, labels) in enumerate(zip(self.frames, self.labels, strict=True)):
            t = self.first + age - self.change
            yield t, *case.alter(frame, labels, t, age)


class Outcome(NamedTuple):
    """Of one frame; areas are shares of it."""

    blind: bool
    motion: bool
    false: float  # where there is no ground truth, all foreground
    missed: float
    spot: float  # foreground in the pasted object's place, for a ghost without what really moves there


@dataclass
class Run:
    frames: dict[int, Outcome] = field(default_factory=dict)  # the ready ones, by `t`
    changes: list[int] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)


def play(clip: Clip, case: Case, keys: dict[str, Any]) -> Run:
    segmenter, run = qos.Segmenter(**keys), Run()
    for (t, frame, labels), original in zip(clip.altered(case), clip.labels, strict=True):
        if case.freeze and t == 0:
            segmenter.configure(freeze=True)
        result = segmenter.process(frame)
        run.changes += [t for event in result.events if event.kind == "scene_change"]
        if result.state != "ready":
            continue
        truth, now, where = Truth(labels), Counts(), spot(labels, case.watch == "large")
        now.add(result.mask, truth)
        if t >= SETTLING:
            run.counts.add(result.mask, truth)
        still = np.isin(original[where], (BACKGROUND, OUTSIDE)) | (case.watch != "ghost")
        run.frames[t] = Outcome(
            result.examined == 0,
            any(each.moving_since is not None for each in result.objects),
            now.fp / labels.size if truth.negatives else result.foreground,
            now.fn / labels.size,
            np.count_nonzero(result.mask[where][still]) / still.size,
        )
    return run


def about_the_object(case: Case, frames: dict[int, Outcome], start: int) -> str:
    if case.watch == "ghost":
        gone = next((t for t, outcome in frames.items() if outcome.spot < 0.1), None)
        return "never clears" if gone is None else f"clear after {gone - start}"
    if case.watch:
        shown = [o for t, o in frames.items() if case.watch == "kept" or t < LARGE_OBJECT_FRAMES]
        return f"found in {sum(outcome.spot > 0.4 for outcome in shown)} of {len(shown)}"
    return ""


def verdict(case: Case, run: Run, plain: Run) -> list[str]:
    start = min(run.frames, default=0) if case.at_start else 0
    frames = {t: outcome for t, outcome in run.frames.items() if t >= start}
    pairs = [(t, outcome, plain.frames[t]) for t, outcome in frames.items() if t in plain.frames]
    bad = [t for t, a, b in pairs if a.blind > b.blind or a.false + a.missed > b.false + b.missed + TOLERANCE]
    good_after = bad[-1] + 1 - start if bad else 0
    return [
        ", ".join(map(str, run.changes)) or "none",
        "-" if case.watch in ("kept", "large") else str(sum(a.motion > b.motion for _, a, b in pairs)),
        str(sum(a.motion and a.false > b.false + TOLERANCE for _, a, b in pairs)),
        str(len(bad)),
        "never" if not frames or (bad and bad[-1] == max(frames)) else str(good_after),
        figure(run.counts.measures()["f_measure"], 3),
        about_the_object(case, frames, start),
    ]


def main() -> None:
    parser = bench.parser(__doc__)
    parser.add_argument("scene", type=Path)
    bench.add_settings_options(parser)
    parser.add_argument("--case", action="append", choices=CASES, help="default: all")
    parser.add_argument("--at", type=int, help="the frame of the change; default: the first scored one")
    parser.add_argument("--before", type=int, default=450, help="frames before it, for the warm-up")
    parser.add_argument("--after", type=int, default=300, help="frames from it on")
    arguments = parser.parse_args()
    clip = Clip(arguments.scene, arguments.at, arguments.before, arguments.after)
    bench.print_hardware()
    bench.print_section(
        f"{arguments.scene.name}, changed at frame {clip.change}. Times are frames from the change or, for "
        "the cases at the start, from the first mask. *Extra motion*: frames of motion where the unaltered "
        f"clip has none. *False alarms*: frames of motion with {TOLERANCE:.0%} of the view more false "
        "foreground than it has. *Bad*: frames that are not examined or that much more wrong. "
        f"F is from {SETTLING} frames after the change."
    )
    headings = ["Case", "scene_change at", "Extra motion", "False alarms", "Bad", "Good after", "F", "Object"]
    for method in arguments.method or OWN_METHODS:
        keys = {"method": method} | parse_assignments(arguments.set)
        plain = play(clip, UNALTERED, keys)
        if 0 not in plain.frames:
            raise SystemExit("The warm-up was not over at the change: raise --at or --before.")
        rows = [["unaltered", *verdict(UNALTERED, plain, plain)]]
        for name in arguments.case or CASES:
            rows.append([name, *verdict(CASES[name], play(clip, CASES[name], keys), plain)])
        bench.print_table(method, f"Unaltered, the first mask is at {min(plain.frames)}.", headings, rows)


if __name__ == "__main__":
    main()
