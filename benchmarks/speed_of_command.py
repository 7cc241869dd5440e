"""The sections of speed.py that time whole processes. They work in the current folder."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import bench
from bench import Plan

import qos
from qos.sample import sample_path

ROOT = Path(__file__).resolve().parents[1]
QOS = (sys.executable, ROOT / "app.py")
PLAIN_LOOP = """
import os, sys, cv2
os.mkdir("out")
video, mog2, number = cv2.VideoCapture(sys.argv[1]), cv2.createBackgroundSubtractorMOG2(), 0
while (frame := video.read()[1]) is not None:
    number += 1
    cv2.imwrite(f"out/bin{number:06d}.png", mog2.apply(frame))
"""


def output_of(*command: Any, **environment: str) -> str:
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, text=True
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout


def timed(*command: Any, **environment: str) -> float:
    """Seconds from start to exit. The command may write to ./out."""
    shutil.rmtree("out", ignore_errors=True)
    return bench.seconds(partial(output_of, *command, **environment))


def time_and_peak(*command: Any) -> tuple[str, str]:
    """Seconds, and the most resident megabytes."""
    started, peak = time.monotonic(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):  # it has just ended
                peak = bench.resident_mb("VmHWM", process.pid)
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed.")
    return f"{time.monotonic() - started:.1f}", f"{peak:.0f}"


def unwatched(plan: Plan, source: Path, *options: Any, method: str | None = None) -> tuple[Any, ...]:
    return (*QOS, source, "--view", "none", *plan.options(method), *options)


def clip(plan: Plan, count: int, size: bench.Size | None = None) -> Path:
    path = Path(f"{count}-{size and size[1]}.mp4")
    return path if path.exists() else bench.encode(path, plan.frames(size), count)


def whole_file(plan: Plan) -> None:
    count = plan.scaled(1200)
    source = clip(plan, count, bench.FULL_HD)
    timed(*unwatched(plan, sample_path()))  # fills numba's cache
    sides = {
        "qos-bgs": partial(timed, *unwatched(plan, source, "-o", "out")),
        "OpenCV: read, MOG2, imwrite": partial(timed, sys.executable, "-c", PLAIN_LOOP, source),
    }
    times = bench.alternate(sides, plan.rounds)
    *_, plain = times.values()
    bench.print_table(
        "A 1080p H.264 file to PNG masks",
        f"{count} frames, whole process, median of {plan.rounds}.",
        ["Program", "Seconds", "fps", "Speed"],
        ([name, f"{t:.1f}", f"{count / t:.0f}", f"{plain / t:.2f}×"] for name, t in times.items()),
    )


def start(plan: Plan) -> None:
    first_mask = unwatched(plan, sample_path(), "--max-frames", 1)
    first_frame = (*first_mask, "--set", "warmup.lookahead=false")
    commands = {
        "--help": (*QOS, "--help"),
        "config": (*QOS, "config"),
        "First frame, compiled code cached": first_frame,
        "First mask, after the look-ahead": first_mask,
    }
    times = bench.alternate(
        {name: partial(timed, *line) for name, line in commands.items()}, 2 * plan.rounds - 1
    )
    with tempfile.TemporaryDirectory() as cache:
        times["First frame of the first run ever"] = timed(*first_frame, NUMBA_CACHE_DIR=cache)
    bench.print_table(
        "Starting",
        "Whole process, with its exit, on the sample. The first run ever is timed once.",
        ["Until", "Seconds"],
        ([name, f"{seconds:.2f}"] for name, seconds in times.items()),
    )


def live(plan: Plan) -> None:
    source, rows = clip(plan, plan.scaled(400), bench.FULL_HD), []
    for method in plan.methods:
        results = qos.segment(source, **plan.keys(method), input={"live": True})
        states = {result.number: result.state for result in results}
        ready = min((number for number, state in states.items() if state == "ready"), default=max(states) + 1)
        stretches = range(min(states), ready), range(ready, max(states) + 1)
        rows.append([method, *(f"{len(set(each) - set(states))} of {len(each)}" for each in stretches)])
    bench.print_table(
        "Dropped frames",
        "A 1080p H.264 file played as a camera at 25 fps, through `qos.segment`.",
        ["Method", "Warming up", "Ready"],
        rows,
    )


def memory(plan: Plan) -> None:
    count = plan.scaled(400)
    rows = [
        [
            f"{size[0]}×{size[1]}",
            *time_and_peak(*unwatched(plan, clip(plan, count, size), "-o", f"peak-{size[1]}")),
        ]
        for size in (bench.FULL_HD, (3840, 2160))
    ]
    bench.print_table(
        "Memory", f"Whole process, {count} frames to PNG masks.", ["Size", "Seconds", "Peak MB"], rows
    )


def doors(plan: Plan) -> None:
    count = plan.scaled(400)
    source, rows = clip(plan, count), []
    for method in plan.methods:
        frames = plan.frames()
        segmenter = bench.warmed_up(frames, plan.keys(method))
        apply = bench.race({method: segmenter.apply}, frames, plan.scaled(30), 5)[method]
        segment = bench.seconds(deque, qos.segment(source, **plan.keys(method)), 0)
        times = (apply, segment / count, timed(*unwatched(plan, source, method=method)) / count)
        rows.append([method, *(f"{1 / seconds:.0f}" for seconds in times)])
    bench.print_table(
        "Each way in",
        f"Frames a second at the video's size. `apply` is warmed up and gets decoded frames. The others read "
        f"{count} frames of H.264 and include the look-ahead, and the command its start as well.",
        ["Method", "apply", "qos.segment", "qos-bgs"],
        rows,
    )


def recording(plan: Plan) -> None:
    count = plan.scaled(400)
    rows = []
    for name, path in {"Nothing": "", "PNG": "out", "MKV": "out/m.mkv", "Annotated MP4": "out/a.mp4"}.items():
        seconds = timed(*unwatched(plan, clip(plan, count), *(("-o", path) if path else ())))
        written = sum(file.stat().st_size for file in Path("out").glob("*"))
        rows.append([name, f"{seconds:.2f}", f"{written / count / 1e3:.1f}"])
    bench.print_table(
        "Recording",
        f"Whole process on {count} frames at the video's size. Sizes include the index.",
        ["Format", "Seconds", "kB a frame"],
        rows,
    )


def views(plan: Plan) -> None:
    rows = []
    for view, display in {"window": ("xvfb-run", "-a", "-s", "-screen 0 1920x1080x24"), "web": ()}.items():
        script = (sys.executable, ROOT / "benchmarks/view_latency.py", plan.video, "--view", view)
        options = ("--seconds", max(5 * plan.effort, 1), "--set", "warmup.max_frames=30", *plan.options())
        *_, frames, latency = output_of(*display, *script, *options).splitlines()
        rows.append([view, frames.partition(": ")[2], latency.partition(": ")[2]])
    bench.print_table(
        "Views", "One viewer of live 720p at 30 fps.", ["View", "Frames", "Capture to drawn"], rows
    )


def tools(plan: Plan) -> None:
    output_of(sys.executable, ROOT / "samples/render.py", "--cdnet", "street")
    commands = {
        "evaluate, the sample as stills": ("evaluate", "street"),
        "inspect, the video": ("inspect", plan.video, "-o", "figure.png"),
    }
    rows = [[name, f"{timed(*QOS, *line, *plan.options()):.1f}"] for name, line in commands.items()]
    bench.print_table("evaluate and inspect", "Whole process.", ["Command", "Seconds"], rows)


def length(plan: Plan) -> None:
    rows, short = [], plan.scaled(400)
    looped = ("ffmpeg", "-y", "-stream_loop", 9, "-i", clip(plan, short), "-c", "copy", "long.mp4")
    output_of(*looped)
    for count, source in ((short, clip(plan, short)), (10 * short, Path("long.mp4"))):
        rows.append([str(count), *time_and_peak(*unwatched(plan, source, "-o", f"length-{count}"))])
    bench.print_table(
        "Ten times as long", "Whole process, to PNG masks.", ["Frames", "Seconds", "Peak MB"], rows
    )
