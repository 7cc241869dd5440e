"""What the benchmarks share: workloads, timing that resists noise, and Markdown output."""

import argparse
import multiprocessing
import platform
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import numpy as np
import psutil

import qos
from qos.evaluation.footage import Footage
from qos.evaluation.report import table
from qos.evaluation.scenes import Scene
from qos.settings.load import parse_assignments
from subtractors import OWN_METHODS

FULL_HD = (1920, 1080)
H264 = ("-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p")
Size = tuple[int, int]


def parser(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def add_settings_options(arguments: argparse.ArgumentParser) -> None:
    arguments.add_argument("-m", "--method", action="append", choices=OWN_METHODS, help="default: all")
    arguments.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting")


class Plan:
    """What a script was asked to measure, and the footage for it, decoded beforehand."""

    def __init__(self, arguments: argparse.Namespace, video: Path, rounds: int) -> None:
        self.video, self.rounds, self.effort = video, rounds, arguments.effort
        self.methods, self._assignments = arguments.method or OWN_METHODS, arguments.set
        self.footage = decode(video, max(self.scaled(400), 3))

    def scaled(self, frames: int) -> int:
        return max(round(frames * self.effort), 1)

    def frames(self, size: Size | None = None) -> Iterator[np.ndarray]:
        return to_and_fro(self.footage, size)

    def keys(self, method: str | None = None) -> dict[str, Any]:
        return {"method": method or self.methods[0]} | parse_assignments(self._assignments)

    def options(self, method: str | None = None) -> list[str]:
        """The same for a command line."""
        return [f"--set={text}" for text in (f"method={method or self.methods[0]}", *self._assignments)]


def counts(scene: Scene) -> bool:
    """Whether a scene belongs in a mean. SBI's Foliage labels waving leaves as foreground."""
    return scene.category != "PTZ" and scene.name != "Foliage"


def print_section(*parts: str) -> None:
    print(*parts, sep="\n\n", end="\n\n", flush=True)


def print_table(title: str, note: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print_section(f"## {title}", note, table(headings, list(rows)))


def print_hardware() -> None:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    print_section(
        f"{next(names, platform.processor())}, {psutil.cpu_count()} logical cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB; {platform.system()}, "
        f"Python {platform.python_version()}, numba {version('numba')}, OpenCV {cv2.__version__}."
    )


def decode(path: Path, count: int, skip: int = 0) -> list[np.ndarray]:
    """Frames of a video, a folder of stills or a scene in CDnet's layout."""
    footage = Footage(path / "input" if (path / "input").is_dir() else path)
    return [picture.read() for picture in footage.pictures(range(skip + 1, skip + count + 1))]


def tiled(frame: np.ndarray, size: Size) -> np.ndarray:
    """The frame repeated or cropped to a size, so that its detail and noise stay as they were filmed."""
    width, height = size
    repeats = cv2.repeat(frame, -(-height // frame.shape[0]), -(-width // frame.shape[1]))
    return np.ascontiguousarray(repeats[:height, :width])


def to_and_fro(frames: Sequence[np.ndarray], size: Size | None = None) -> Iterator[np.ndarray]:
    """An endless clip with no cut in it. Frames are tiled as they are asked for, to bound the memory."""
    for frame in cycle(chain(frames, frames[-2:0:-1])):
        yield tiled(frame, size) if size else frame


def encode(path: Path, frames: Iterator[np.ndarray], count: int, fps: int = 25) -> Path:
    first = next(frames)
    raw = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{first.shape[1]}x{first.shape[0]}", "-r", str(fps)]
    command = ["ffmpeg", "-v", "error", "-y", *raw, "-i", "-", *H264, str(path)]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as ffmpeg:
        ffmpeg.stdin.writelines(frame.data for frame in chain([first], islice(frames, count - 1)))
    if ffmpeg.returncode:
        raise SystemExit(f"ffmpeg could not write {path}")
    return path


def peer(name: str) -> Callable[[np.ndarray], np.ndarray]:
    """The `apply` of a new subtractor of OpenCV's or of pybgs's, with its defaults."""
    if name in ("MOG2", "KNN"):
        return getattr(cv2, f"createBackgroundSubtractor{name}")().apply
    import pybgs

    return getattr(pybgs, name)().apply


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def warmed_up(frames: Iterator[np.ndarray], keys: Mapping[str, Any]) -> qos.Segmenter:
    segmenter = qos.Segmenter(**keys)
    segmenter.prepare()
    while not segmenter.ready:
        segmenter.apply(next(frames))
    return segmenter


def alternate(sides: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """The median of what each side returns. The sides take turns, and the order flips every round."""
    results: dict[str, list[float]] = {name: [] for name in sides}
    for turn in range(rounds):
        for name in reversed(sides) if turn % 2 else sides:
            results[name].append(sides[name]())
    return {name: median(values) for name, values in results.items()}


def race(
    sides: Mapping[str, Callable[[np.ndarray], Any]], frames: Iterator[np.ndarray], batch: int, rounds: int
) -> dict[str, float]:
    """Each side's seconds a frame: the median over rounds, in each of which all get the same new frames."""
    results: dict[str, list[float]] = {name: [] for name in sides}
    for turn in range(rounds):
        pictures = list(islice(frames, batch))
        for name in reversed(sides) if turn % 2 else sides:
            results[name].append(sum(seconds(sides[name], picture) for picture in pictures) / batch)
    return {name: median(values) for name, values in results.items()}


def in_own_process(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def resident_mb(field: str = "VmRSS", process: int | str = "self") -> float:
    """Linux's count for a process; VmHWM is the peak."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def milliseconds(value: float) -> str:
    return f"{1000 * value:.{2 if value < 0.01 else 1}f}"
