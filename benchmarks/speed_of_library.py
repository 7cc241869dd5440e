"""The sections of speed.py that time a `Segmenter` on decoded frames."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from statistics import fmean

import bench
import cv2
import numpy as np
from bench import FULL_HD, Plan, milliseconds

import qos

ROUNDS = 5
SIZES = ((160, 120), (640, 480), FULL_HD, (3840, 2160))


def quickly_warmed(plan: Plan, frames: Iterator[np.ndarray], method: str | None) -> qos.Segmenter:
    return bench.warmed_up(frames, {"warmup.max_frames": plan.scaled(50)} | plan.keys(method))


def frame_time(plan: Plan, frames: Iterator[np.ndarray], method: str, batch: int = 20) -> float:
    segmenter = quickly_warmed(plan, frames, method)
    return bench.race({method: segmenter.apply}, frames, plan.scaled(batch), ROUNDS)[method]


def threads(plan: Plan) -> None:
    rows = []
    for method in plan.methods:
        frames = plan.frames(FULL_HD)
        quickly_warmed(plan, frames, method).save("twin.npz")
        twins = {str(count): qos.Segmenter.load("twin.npz", threads=count).apply for count in (1, 2)}
        one, two = bench.race(twins, frames, plan.scaled(8), ROUNDS).values()
        rows.append([method, milliseconds(one), milliseconds(two), f"{one / two:.2f}×"])
    bench.print_table(
        "Two threads over one", "Milliseconds a 1080p frame.", ["Method", "One", "Two", "Gain"], rows
    )


def colour(plan: Plan) -> None:
    rows = []
    for method in plan.methods:
        gray = (cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in plan.frames())
        rows.append([method, *(milliseconds(frame_time(plan, f, method)) for f in (gray, plan.frames()))])
    bench.print_table(
        "Gray and colour", "Milliseconds a frame at the video's size.", ["Method", "Gray", "Colour"], rows
    )


def _costs(plan: Plan, method: str) -> list[str]:
    """Sizes rise, so the process's peak is always the latest size's."""
    quickly_warmed(plan, plan.frames((64, 48)), method)
    idle, cells = bench.resident_mb(), []
    for size in SIZES:
        pixels = size[0] * size[1]
        seconds = frame_time(plan, plan.frames(size), method, 20 if pixels < 1e6 else 3)
        memory = bench.resident_mb("VmHWM") - idle
        cells.append(
            f"{milliseconds(seconds)} ms, {1e9 * seconds / pixels:.1f} ns, {1e6 * memory / pixels:.0f} B"
        )
    return cells


def sizes(plan: Plan) -> None:
    lean = copy(plan)
    lean.footage = plan.footage[:80]
    bench.print_table(
        "Frame sizes",
        "Time for a frame, then time and peak memory for a pixel. Memory is beyond the idle process's and "
        "includes the warm-up and the frames in hand.",
        ["Method", *(f"{width}×{height}" for width, height in SIZES)],
        ([method, *bench.in_own_process(_costs, lean, method)] for method in plan.methods),
    )


def _noisy(frames: Iterator[np.ndarray], sigma: float) -> Iterator[np.ndarray]:
    first, rng = next(frames), np.random.default_rng(0)
    noise = rng.normal(0, sigma, 2 * first.size).astype(np.int16)
    for frame in frames:
        part = noise[rng.integers(first.size) :][: first.size].reshape(first.shape)
        yield cv2.add(frame, part, dtype=cv2.CV_8U)


def _crowded(frames: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Patches of the inverted picture drift over a quarter of it."""
    for step, frame in enumerate(frames):
        side = frame.shape[0] // 8
        columns = (np.arange(frame.shape[1]) + step * side // 8) // side % 2
        cover = np.outer(np.arange(frame.shape[0]) // side % 2, columns).astype(np.uint8)
        yield cv2.bitwise_not(frame, frame.copy(), cover)


def scenes(plan: Plan) -> None:
    empty = np.median(plan.footage[:: max(len(plan.footage) // 9, 1)], axis=0).astype(np.uint8)
    kinds = {
        "Quiet": lambda: _noisy(bench.to_and_fro([empty]), 1),
        "The video": plan.frames,
        "Busy": lambda: _crowded(plan.frames()),
        "Very noisy": lambda: _noisy(plan.frames(), 25),
    }
    bench.print_table(
        "Kinds of scene",
        "Milliseconds a frame. Quiet: the empty scene with noise of σ 1. Busy: moving patches over a quarter "
        "of the video. Very noisy: the video with noise of σ 25.",
        ["Method", *kinds],
        (
            [method, *(milliseconds(frame_time(plan, frames(), method, 10)) for frames in kinds.values())]
            for method in plan.methods
        ),
    )


def warmup(plan: Plan) -> None:
    rows = []
    for mode in ("none", "paper", "robust"):
        segmenter, frames, times = (
            qos.Segmenter(**plan.keys() | {"warmup.mode": mode}),
            plan.frames(FULL_HD),
            [],
        )
        segmenter.prepare()
        while not segmenter.ready:
            times.append(bench.seconds(segmenter.apply, next(frames)))
        figures = (fmean(times[:-1] or times), times[-1], sum(times))
        rows.append([mode, str(len(times)), *map(milliseconds, figures)])
    bench.print_table(
        "Warm-up",
        "Milliseconds at 1080p.",
        ["Mode", "Frames", "A frame", "Last, with seeding", "In all"],
        rows,
    )


def models(plan: Plan) -> None:
    rows, path = [], Path("model.npz")
    for method in plan.methods:
        segmenter = quickly_warmed(plan, plan.frames(), method)
        times = (bench.seconds(segmenter.save, path), bench.seconds(qos.Segmenter.load, path))
        rows.append([method, *map(milliseconds, times), f"{path.stat().st_size / 1e6:.0f}"])
    bench.print_table(
        "Saved models", "At the video's size.", ["Method", "Save, ms", "Load, ms", "File, MB"], rows
    )
