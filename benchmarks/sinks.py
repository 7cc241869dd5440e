"""What clips and notifications add to a 1080p frame, and how soon they come.

    python benchmarks/sinks.py VIDEO [--frames 500] [--rounds 5] [--set KEY=VALUE]

VIDEO is a fixed camera's with motion in it, a folder of stills or a scene in CDnet's layout, tiled to 1080p.
The delays are measured on staged visits: a patch crosses its first frame, at 25 fps by the clock.
Needs ffmpeg and mosquitto, and the extra `test`.
"""

import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import bench
import numpy as np

import qos
from qos.clip_files import is_complete
from qos.settings.load import parse_assignments

sys.path.append(str(Path(__file__).parents[1]))
from tests.alerts.peers import Broker, Receiver
from tests.clips import ffmpeg

FPS = 25
EMPTY_SECONDS, VISIT_SECONDS, VISITS = 6, 2, 5
POLL_SECONDS = 0.005
DELAYS = {"webhook": "Start to webhook", "mqtt": "Start to MQTT", "clip": "Clip's end to complete file"}


def cost(video: Path, keys: dict[str, Any]) -> float:
    """Seconds a frame, from the first result until the sinks have finished."""
    results = qos.segment(video, **keys)
    next(results)
    began = time.perf_counter()
    count = sum(1 for _ in results)
    spent = time.perf_counter() - began
    shutil.rmtree("clips", ignore_errors=True)
    return spent / count


def costs(videos: dict[str, Path], keys: dict[str, Any], notify: dict[str, str], rounds: int) -> None:
    clips = {"clips.path": "clips"}
    choices = {"Neither": {}, "Notifications": notify, "Clips": clips, "Both": clips | notify}
    rows = []
    for source, video in videos.items():
        sides = {name: partial(cost, video, keys | more) for name, more in choices.items()}
        spent = bench.alternate(sides, rounds)
        added = (f"{spent[name] / spent['Neither'] - 1:+.1%}" for name in list(choices)[1:])
        rows.append([source, bench.milliseconds(spent["Neither"]), *added])
    note = f"`qos.segment` flat out, decoding included; the median of {rounds} rounds."
    bench.print_table("A 1080p frame", note, ["Source", "Neither, ms", *list(choices)[1:]], rows)


def staged(scene: np.ndarray) -> Iterator[np.ndarray]:
    """The empty scene, a visit, and the empty scene again."""
    height, width = scene.shape[:2]
    patch = 255 - scene[: height // 4, : width // 12]
    yield from [scene] * (EMPTY_SECONDS * FPS)
    for x in np.linspace(0, width // 2, VISIT_SECONDS * FPS).astype(int):
        frame = scene.copy()
        frame[height // 2 :, x:][: patch.shape[0], : patch.shape[1]] = patch
        yield frame
    yield scene


def delays(video: Path, keys: dict[str, Any], receiver: Receiver, broker: Broker) -> None:
    arrivals: dict[tuple[str, str], float] = {}
    done, events = threading.Event(), []

    def watch() -> None:
        while not done.wait(POLL_SECONDS):
            seen = [("webhook", message["id"]) for message in receiver.messages.copy()]
            seen += (("mqtt", message["id"]) for message in heard.messages())
            seen += (("clip", path.stem) for path in Path("clips").glob("*.mp4") if is_complete(path))
            for key in seen:
                arrivals.setdefault(key, time.time())

    with broker.heard() as heard:
        (watcher := threading.Thread(target=watch, daemon=True)).start()
        for result in qos.segment(video, input={"live": True, "loop": True}, **keys):
            events += (event for event in result.events if event.kind == "motion")
            after = result.settings.clips.after
            if len(events) >= VISITS and ("clip", events[VISITS - 1].id) in arrivals:
                break
            if result.time > 2 * VISITS * (EMPTY_SECONDS + VISIT_SECONDS):
                raise SystemExit("The staged visits gave too few events or clips.")
        done.set()
        watcher.join()
    rows = []
    for what, name in DELAYS.items():
        late = [
            arrivals[what, event.id]
            - event.utc.timestamp()
            - (event.end - event.start + after if what == "clip" else 0)
            for event in events[:VISITS]
        ]
        rows.append([name, f"{median(late):.2f}", f"{max(late):.2f}"])
    note = f"{VISITS} visits. An event starts with its first frame, so the time to be sure of it counts."
    bench.print_table("Delays", note, ["", "Median, s", "Longest, s"], rows)


def main() -> None:
    parser = bench.parser(__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--frames", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=5, help="0 measures only the delays")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting")
    arguments = parser.parse_args()
    footage, keys = bench.decode(arguments.video, arguments.frames), parse_assignments(arguments.set)
    bench.print_hardware()
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
        Receiver() as receiver,
        Broker(Path(scratch)) as broker,
    ):
        notify = {"notify.webhook": receiver.url, "notify.mqtt": broker.url}
        if arguments.rounds:
            frames = bench.to_and_fro(footage, bench.FULL_HD)
            copied = bench.encode(Path("a.mp4"), frames, arguments.frames, FPS)
            ffmpeg("-i", copied, "-c:v", "mjpeg", "-q:v", 4, "a.avi")
            costs({"H.264, copied": copied, "MJPEG, encoded": Path("a.avi")}, keys, notify, arguments.rounds)
        frames = staged(bench.tiled(footage[0], bench.FULL_HD))
        visit = bench.encode(Path("visit.mp4"), frames, sys.maxsize, FPS)
        delays(visit, keys | notify | {"clips.path": "clips"}, receiver, broker)


if __name__ == "__main__":
    main()
