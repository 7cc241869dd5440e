"""`qos-bgs scan` beside DVR-Scan and beside decoding alone, and what a task costs a Dask scheduler.

    python benchmarks/scan.py VIDEO [--dvr-scan PROGRAM] [--only clips|long|scheduler]

VIDEO is a fixed camera's, enlarged to 1080p: 20 s of it, forwards and backwards, make all the files. Install
dvr-scan-headless in a venv of its own, since it brings another OpenCV. Needs ffmpeg and the extra `cluster`.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import bench
import cv2
import psutil

import qos
from qos.pyav import av
from subtractors.container import usable_cores

FPS, CLIP_SECONDS, CLIPS, LONG_SECONDS = 25, 10, 20, 600
SMALL_FILES = 500
SECTIONS = ("clips", "long", "scheduler")


def seconds_of(*commands: Sequence[object]) -> float:
    began = time.perf_counter()
    for command in commands:
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - began


def decode(path: Path, threads: int) -> None:
    with av.open(path) as container:
        codec = container.streams.video[0].codec_context
        codec.thread_type, codec.thread_count = "AUTO", threads
        for _ in container.decode(video=0):
            pass


def race(name: str, files: Sequence[Path], dvr_scan: str | None) -> list[str]:
    """Whole processes. DVR-Scan gets one for each file, since it takes several files for one video."""
    ours = seconds_of([sys.executable, "-m", "qos", "scan", *files, "-o", f"report-{len(files)}"])
    began, threads = time.perf_counter(), max(usable_cores() // len(files), 1)
    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(decode, files, [threads] * len(files)))
    decoding = time.perf_counter() - began
    row = [name, f"{ours:.1f}", f"{decoding:.1f} ({ours / decoding:.1f}×)"]
    if dvr_scan:
        theirs = seconds_of(*([dvr_scan, "-i", file, "-so"] for file in files))
        row.append(f"{theirs:.1f} ({theirs / ours:.1f}×)")
    return row


def footage(video: Path) -> tuple[list[Path], Path]:
    count = CLIP_SECONDS * FPS
    frames = (cv2.resize(frame, bench.FULL_HD) for frame in bench.to_and_fro(bench.decode(video, count + 1)))
    halves = [bench.encode(Path(f"half{n}.mp4"), frames, count, FPS) for n in range(2)]
    clips = [Path(shutil.copy(halves[n % 2], f"clip{n}.mp4")) for n in range(CLIPS)]
    Path("list").write_text("".join(f"file {halves[n % 2]}\n" for n in range(LONG_SECONDS // CLIP_SECONDS)))
    seconds_of(["ffmpeg", "-f", "concat", "-i", "list", "-c", "copy", "long.mp4"])
    return clips, Path("long.mp4")


def print_cost_of_tasks() -> None:
    """Files that are no videos take two tasks each, and next to no work."""
    Path("small").mkdir()
    for number in range(SMALL_FILES):
        Path(f"small/{number}.mp4").write_text("no video")
    dask, note = [sys.executable, "-m", "dask"], Path("scheduler.json")
    options = [
        "--scheduler-file",
        note,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    processes = [psutil.Popen([*dask, *each, *options], stderr=subprocess.DEVNULL) for each in commands]
    try:
        while not (note.exists() and note.read_text().endswith("}")):
            time.sleep(0.1)
        address, watched = json.loads(note.read_text())["address"], (processes[0], psutil.Process())
        qos.scan("small/0.mp4", "first", cluster=address)
        before = [sum(each.cpu_times()[:2]) for each in watched]
        qos.scan("small", "small-report", cluster=address)
        spent = [sum(each.cpu_times()[:2]) - then for each, then in zip(watched, before, strict=True)]
    finally:
        for process in processes:
            process.kill()
    row = [bench.milliseconds(each / (2 * SMALL_FILES)) for each in spent]
    bench.print_table("A task", "Milliseconds of CPU.", ["The scheduler", "The scanning process"], [row])


def main() -> None:
    parser = bench.parser(__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument(
        "--dvr-scan", metavar="PROGRAM", type=lambda name: str(Path(shutil.which(name)).absolute())
    )
    parser.add_argument("--only", action="append", choices=SECTIONS)
    arguments = parser.parse_args()
    video, sections = arguments.video.resolve(), arguments.only or SECTIONS
    bench.print_hardware()
    qos.Segmenter().prepare()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        if "scheduler" in sections:
            print_cost_of_tasks()
        if {"clips", "long"} & set(sections):
            clips, long = footage(video)
            jobs = {"clips": ("Twenty clips of 10 s", clips), "long": ("One file of 10 minutes", [long])}
            rows = [race(*job, arguments.dvr_scan) for key, job in jobs.items() if key in sections]
            headings = ["1080p H.264", "qos-bgs", "Decoding alone", "DVR-Scan"][: len(rows[0])]
            note = "Seconds. The ratios are ours over decoding, and DVR-Scan's over ours."
            bench.print_table("Scanning", note, headings, rows)


if __name__ == "__main__":
    main()
