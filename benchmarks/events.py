"""Objects and events: a count of vehicles, visits and false events beside DVR-Scan's, and what they cost.

    python benchmarks/events.py count HIGHWAY
    python benchmarks/events.py visits FOLDER... [--dvr-scan PROGRAM] [--keep DIR] [--empty-lead-in SCENE...]
    python benchmarks/events.py cost [VIDEO...]

HIGHWAY is CDnet's scene of that name, and each FOLDER holds scenes in CDnet's layout. Both programs run with
their defaults on the same file; stills become H.264 at 25 fps. `--keep` holds those files and DVR-Scan's
answers for the next run. Install dvr-scan-headless in a venv of its own, since it brings another OpenCV.
`--empty-lead-in` names the scenes in which nothing passes before the first labelled frame.
"""

import argparse
import re
import subprocess
import tempfile
import time
from collections.abc import Iterable
from itertools import chain, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import bench
import cv2
import numpy as np

import qos
from qos.evaluation.measures import FOREGROUND
from qos.evaluation.scenes import Scene, as_gray, find_scenes
from qos.tracking.finder import EventFinder
from qos.tracking.tracker import Tracker

LINE_Y, VEHICLES = 150, 22  # on highway
JOIN_SECONDS = 1.0  # stretches of foreground that are no further apart are one visit
SLACK_SECONDS = 0.5  # around a visit, in which motion is not false
DVR_SCAN_PADDING = 1.5, 2.0  # the seconds that it adds before and after an event
STILLS_FPS = 25
SAMPLE = Path(__file__).parents[1] / "samples/street.mp4"

Span = tuple[float, float]  # seconds


class Score(NamedTuple):
    found: int  # visits that an event overlaps
    false_events: int  # those that overlap no visit
    overruns: int  # stretches of the other events, less their padding, that are away from every visit
    false_seconds: float  # of both kinds


def crossings(results: Iterable[qos.Result], scored: range | list[int]) -> int:
    """How many ids have their centroid on both sides of the line."""
    above, below = set(), set()
    for result in results:
        for each in result.objects if result.number in scored else ():
            (above if each.centroid[1] < LINE_Y else below).add(each.id)
    return len(above & below)


def print_count(arguments: argparse.Namespace) -> None:
    for scene in scenes_in(arguments.paths):
        count = crossings(qos.segment(scene.footage().path), scene.scored)
        bench.print_section(
            f"{scene.name}, frames {scene.scored[0]}–{scene.scored[-1]}: {count} ids cross y={LINE_Y}. "
            f"On highway {VEHICLES} vehicles do."
        )


def scenes_in(folders: list[Path]) -> list[Scene]:
    return [scene for folder in folders for scene in find_scenes(folder.resolve())]


def video_of(scene: Scene, folder: Path) -> Path:
    footage, video = scene.footage(), folder / f"{scene.name}.mp4"
    if footage.path.is_file():
        return footage.path
    if not video.exists():
        pictures = (each.read() for each in footage.pictures(range(scene.scored[-1] + 1)))
        even = (np.pad(p, ((0, p.shape[0] % 2), (0, p.shape[1] % 2), (0, 0)), "edge") for p in pictures)
        bench.encode(folder / "unfinished.mp4", even, scene.scored[-1], STILLS_FPS).rename(video)
    return video


def visits_of(scene: Scene, times: list[float]) -> list[Span]:
    """Where labels are sparse, a visit goes on through the frames between two that have foreground."""
    visits: list[Span] = []
    was_there = False
    for number in scene.scored:
        now, is_there = times[number - 1], (as_gray(scene.labels.picture(number).read()) == FOREGROUND).any()
        if is_there:
            goes_on = visits and (was_there or now - visits[-1][1] <= JOIN_SECONDS)
            visits.append((visits.pop()[0] if goes_on else now, now))
        was_there = is_there
    return visits


def own_events(video: Path) -> tuple[list[Span], list[float]]:
    """The motion events, and the time of each frame."""
    events, times = [], []
    for result in qos.segment(video):
        events += [(start, end) for kind, start, end in result.events if kind == "motion"]
        times.append(result.time)
    return events, times


def dvr_scan_events(program: str, video: Path, answer: Path) -> list[Span]:
    if not answer.exists():
        command = [program, "-i", str(video), "--scan-only", "--quiet", "--ignore-user-config"]
        answer.write_text(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    stamps = re.findall(r"(\d+):(\d\d):(\d\d\.\d+)", answer.read_text())
    times = [3600 * int(hours) + 60 * int(minutes) + float(seconds) for hours, minutes, seconds in stamps]
    return list(zip(times[::2], times[1::2], strict=True))


def overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(start <= span[1] and span[0] <= end for start, end in others)


def empty_spans(scored: Span, visits: list[Span]) -> list[Span]:
    """The scored time that is away from every visit."""
    starts = [scored[0], *(end + SLACK_SECONDS for _, end in visits)]
    ends = [*(start - SLACK_SECONDS for start, _ in visits), scored[1]]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if start < end]


def score(events: list[Span], visits: list[Span], scored: Span, padding: Span = (0, 0)) -> Score:
    """Padding helps an event to overlap a visit, and is never held against it."""
    false_events, overruns, false_seconds = 0, 0, 0.0
    for event in events:
        start, end, is_true = event[0] + padding[0], event[1] - padding[1], overlaps(event, visits)
        lengths = [min(end, stop) - max(start, first) for first, stop in empty_spans(scored, visits)]
        false_events += not is_true and overlaps(event, [scored])
        overruns += is_true * sum(length > 0 for length in lengths)
        false_seconds += sum(length for length in lengths if length > 0)
    return Score(sum(overlaps(visit, events) for visit in visits), false_events, overruns, false_seconds)


def rows_of(scene: Scene, dvr_scan: str | None, folder: Path) -> list[list[float]]:
    """Seconds, empty seconds, visits and each score: of the labelled frames, and from time 0."""
    video = video_of(scene, folder)
    ours, times = own_events(video)
    programs = [(ours, (0.0, 0.0))]
    if dvr_scan:
        programs.append((dvr_scan_events(dvr_scan, video, folder / f"{scene.name}.txt"), DVR_SCAN_PADDING))
    visits, last, rows = visits_of(scene, times), times[scene.scored[-1] - 1], []
    for first in (times[scene.scored[0] - 1], 0.0):
        empty = sum(end - start for start, end in empty_spans((first, last), visits))
        scores = [score(events, visits, (first, last), padding) for events, padding in programs]
        rows.append([last - first, empty, len(visits), *chain(*scores)])
    return rows


def print_scores(title: str, rows: dict[str, list[float]]) -> None:
    total = np.sum(list(rows.values()), axis=0)
    hourly = 3600 / total[0] * total[3:].reshape(-1, len(Score._fields))
    rates = dict(zip(("qos-bgs", "DVR-Scan"), (Score(*each) for each in hourly), strict=False))
    headings = [f"{name}: {what.replace('_', ' ')}" for name in rates for what in Score._fields]
    bench.print_table(
        title,
        " ".join(
            f"{name}: {rate.false_events:.0f} false events and {rate.overruns:.0f} overruns an hour."
            for name, rate in rates.items()
        ),
        ["", "Scored s", "Empty s", "Visits", *headings],
        ([name, *(f"{round(value, 1):g}" for value in row)] for name, row in [*rows.items(), ("All", total)]),
    )


def print_visits(arguments: argparse.Namespace) -> None:
    scenes = [scene for scene in scenes_in(arguments.paths) if bench.counts(scene)]
    if unknown := set(arguments.empty_lead_in) - {scene.name for scene in scenes}:
        raise SystemExit(f"There is no scene called {min(unknown)}.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        rows = {scene.name: rows_of(scene, arguments.dvr_scan, folder) for scene in scenes}
    print_scores("The labelled frames", {name: pair[0] for name, pair in rows.items()})
    if lead_ins := arguments.empty_lead_in:
        print_scores("With the empty lead-ins", {name: pair[name in lead_ins] for name, pair in rows.items()})


def cost_of(video: Path, is_tiled: bool, count: int) -> list[str]:
    """A frame is timed in two parts, so that both meet the same caches and the same noise."""
    frames = bench.to_and_fro(bench.decode(video, 400), bench.FULL_HD if is_tiled else None)
    frames = (cv2.resize(frame, bench.FULL_HD) for frame in frames)
    segmenter, tracker, finder = bench.warmed_up(frames, {}), Tracker(), EventFinder()
    motion, min_area = segmenter.settings.motion, segmenter.settings.boxes.min_area
    rows = []
    for number, frame in enumerate(islice(frames, count), 1):
        started = time.perf_counter()
        mask = segmenter.apply(frame)
        segmented = time.perf_counter()
        result = qos.Result(
            mask, "ready", number, number / STILLS_FPS, "", segmenter.report, min_area=min_area
        )
        boxes = len(result.blobs)
        labelled = time.perf_counter()
        result.objects = tracker.update(result.blobs, bench.FULL_HD, result.time, motion)
        finder.update(result, None, motion)
        rows.append((segmented - started, labelled - segmented, time.perf_counter() - labelled, boxes))
    mask_time, blobs_time, added, boxes = np.mean(rows, axis=0)
    times = map(bench.milliseconds, (mask_time, blobs_time, added))
    typical = median(row[2] / (row[0] + row[1]) for row in rows)
    name = f"{video.stem}, {'tiled' if is_tiled else 'resized'}"
    return [name, f"{boxes:.0f}", *times, f"{added / (mask_time + blobs_time):.1%}", f"{typical:.1%}"]


def print_cost(arguments: argparse.Namespace) -> None:
    bench.print_hardware()
    bench.print_table(
        "What objects and events add to a 1080p frame",
        "Mean milliseconds. Tiling a smaller video multiplies its objects. Blobs are needed for boxes too.",
        ["", "Objects", "Mask", "Blobs", "Objects and events", "Added", "Added, median"],
        (
            cost_of(video, tiled, arguments.frames)
            for video in arguments.paths or [SAMPLE]
            for tiled in (False, True)
        ),
    )


def main() -> None:
    parts = {"count": print_count, "visits": print_visits, "cost": print_cost}
    parser = bench.parser(__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("paths", type=Path, nargs="*")
    parser.add_argument("--dvr-scan", metavar="PROGRAM")
    parser.add_argument("--keep", type=Path, metavar="DIR")
    parser.add_argument("--empty-lead-in", nargs="+", default=[], metavar="SCENE")
    parser.add_argument("--frames", type=int, default=800, help="that `cost` times")
    arguments = parser.parse_args()
    if arguments.part != "cost" and not arguments.paths:
        parser.error("name a folder of scenes")
    parts[arguments.part](arguments)


if __name__ == "__main__":
    main()
