"""Speed against BGSLibrary (pybgs) and OpenCV's MOG2, side by side, and memory at 1080p.

    python benchmarks/peers.py HIGHWAY VTEST [-m METHOD] [--only SECTION] [--effort 1]

HIGHWAY is CDnet's scene of that name, and VTEST is vtest.avi from Debian's opencv-doc.
pybgs builds from PyPI once libopencv-dev is installed.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean, geometric_mean, median
from typing import Any

import bench
import numpy as np

import qos
from qos.frontend.front_end import geometry_for
from subtractors import model_class

ROUNDS = 5
SHORTEST_WARMUP = 15  # pybgs's KDE aborts the process if it is freed while it is still learning
WORKLOADS = ("320×240", "768×576", "1920×1080")
HIGHWAY_START = 220  # so that the longest warm-up ends where its scored frames begin


@dataclass(frozen=True)
class Match:
    peer: str
    keys: dict[str, Any]
    # For each workload, frames of warm-up and of each round. Slow peers get fewer, to bound the time.
    frames: tuple[tuple[int, int], ...] = ((250, 100), (250, 30), (250, 20))


MATCHES = {
    "vibe, median off": Match("ViBe", {"method": "vibe", "vibe.median": 0}),
    "kde": Match("KDE", {"method": "kde"}, ((250, 60), (100, 20), (60, 10))),
    "pbas": Match("PixelBasedAdaptiveSegmenter", {"method": "pbas"}, ((250, 40), (70, 14), (45, 8))),
    "subsense": Match("SuBSENSE", {"method": "subsense"}, ((150, 30), (60, 10), (30, 6))),
    "steady": Match("MOG2", {"method": "steady"}),
    "steady, binning 1": Match("MOG2", {"method": "steady", "steady.binning": 1}),
}


class Contest(bench.Plan):
    def __init__(self, arguments: Any) -> None:
        super().__init__(arguments, arguments.vtest.resolve(), ROUNDS)
        self.highway = bench.decode(arguments.highway, self.scaled(750), HIGHWAY_START)

    def workloads(self) -> list[Iterator[np.ndarray]]:
        return [bench.to_and_fro(self.highway), self.frames(), self.frames(bench.FULL_HD)]

    def play(self, match: Match, frames: Iterator[np.ndarray], lead: int, batch: int) -> dict[str, float]:
        lead = max(lead, SHORTEST_WARMUP)
        ours = qos.Segmenter(**{"warmup.max_frames": lead} | self.keys() | match.keys)
        ours.prepare()
        theirs, seen = bench.peer(match.peer), 0
        while seen < lead or not ours.ready:
            frame, seen = next(frames), seen + 1
            ours.apply(frame)
            theirs(frame)
        return bench.race({"ours": ours.apply, "theirs": theirs}, frames, batch, ROUNDS)

    def play_all(self, match: Match) -> list[dict[str, float]]:
        return [
            self.play(match, frames, *map(self.scaled, counts))
            for frames, counts in zip(self.workloads(), match.frames, strict=True)
        ]

    def speed(self) -> None:
        rows = []
        for name, match in MATCHES.items():
            if match.keys["method"] in self.methods:
                times = bench.in_own_process(self.play_all, match)  # or one match slows the next
                ratios = [time["theirs"] / time["ours"] for time in times]
                cells = [
                    f"{' / '.join(map(bench.milliseconds, time.values()))} ({ratio:.1f}×)"
                    for time, ratio in zip(times, ratios, strict=True)
                ]
                rows.append([name, match.peer, *cells, f"{geometric_mean(ratios):.1f}×"])
                print(*rows[-1], sep=" | ", file=sys.stderr)
        bench.print_table(
            "Speed against the peers",
            "Milliseconds a colour frame through `apply`, ours / theirs. Both sides warm up on the same "
            f"frames (30 to 250, fewer for slow peers), then take turns for {ROUNDS} rounds; medians. "
            "Both may use every core, though pybgs uses one.",
            ["Method", "Peer", *WORKLOADS, "Geometric mean"],
            rows,
        )

    def unbinned(self) -> None:
        times = self.play(MATCHES["steady"], self.frames((640, 360)), self.scaled(250), self.scaled(60))
        row = [*map(bench.milliseconds, times.values()), f"{times['theirs'] / times['ours']:.1f}×"]
        bench.print_table(
            "640×360", "Milliseconds. Both model every pixel.", ["steady", "MOG2", "Speed"], [row]
        )

    def warmup(self) -> None:
        rows = []
        for method in self.methods:
            frames, theirs = self.frames(bench.FULL_HD), bench.peer("MOG2")
            ours = qos.Segmenter(**{"warmup.max_frames": self.scaled(250)} | self.keys(method))
            ours.prepare()
            times, reference = [], []
            while not ours.ready:
                batch = list(islice(frames, 10))
                times += [bench.seconds(ours.apply, frame) for frame in batch if not ours.ready]
                reference += [bench.seconds(theirs, frame) for frame in batch[:4]]
            first, *learning = times
            mog2 = median(reference)
            figures = (fmean(learning), max(learning), first)
            cells = [f"{bench.milliseconds(time)} ({time / mog2:.2f}×)" for time in figures]
            rows.append([method, str(len(times)), bench.milliseconds(mog2), *cells])
        bench.print_table(
            "A warm-up frame at 1080p",
            "Milliseconds, and as a multiple of MOG2's median frame. The first frame allocates the model. "
            "The others give provisional masks, and do the seedings.",
            ["Method", "Frames", "MOG2", "Mean", "Worst", "First"],
            rows,
        )

    def memory(self) -> None:
        rows = [
            bench.in_own_process(memory_row, self.video, self.keys(method), self.scaled(50))
            for method in self.methods
        ]
        bench.print_table(
            "Memory at 1080p",
            "Resident megabytes of a process of its own, from its start, with 40 MB of decoded frames in it. "
            f"The last columns are {self.scaled(50)} and {3 * self.scaled(50)} frames after the warm-up.",
            ["Method", "Samples", "Peak", "Peak − samples", "After warm-up", "Later", "Growth"],
            rows,
        )


def memory_row(vtest: Path, keys: dict[str, Any], stretch: int) -> list[str]:
    frames = bench.to_and_fro(bench.decode(vtest, 30), bench.FULL_HD)
    segmenter, resident = bench.warmed_up(frames, keys), []
    for count in (stretch, 2 * stretch):
        for frame in islice(frames, count):
            segmenter.apply(frame)
        resident.append(bench.resident_mb())
    model, settings = model_class(keys["method"]), segmenter.settings.method_settings
    height, width = geometry_for(segmenter.settings, *bench.FULL_HD[::-1]).grid
    samples, peak = (
        height * width * settings.samples * model.planes(3) / 1e6,
        bench.resident_mb("VmHWM"),
    )
    figures = (f"{mb:.0f}" for mb in (samples, peak, peak - samples, *resident))
    return [keys["method"], *figures, f"{resident[1] / resident[0] - 1:+.1%}"]


def main() -> None:
    sections = ("speed", "unbinned", "warmup", "memory")
    parser = bench.parser(__doc__)
    parser.add_argument("highway", type=Path)
    parser.add_argument("vtest", type=Path)
    bench.add_settings_options(parser)
    parser.add_argument("--only", action="append", choices=sections, help="default: all")
    parser.add_argument("--effort", type=float, default=1, help="multiplies every number of frames")
    arguments = parser.parse_args()
    measurements = Contest(arguments)
    # pybgs prints to the process's stdout, which is for the tables.
    sys.stdout = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    bench.print_hardware()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        Path("config").mkdir()  # pybgs writes its settings there
        for section in arguments.only or sections:
            getattr(measurements, section)()


if __name__ == "__main__":
    main()
