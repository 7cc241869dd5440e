"""Record a loopback RTSP camera that keeps failing, with the real command, and check that nothing is lost.

    python benchmarks/soak.py [--minutes 20] [--outages 10] [-- further qos-bgs options]

Outages alternate between a killed and a frozen server. Needs ffmpeg and GStreamer's RTSP server.
Exits with 1 if a check fails.
"""

import json
import math
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import bench
import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from qos.sample import sample_path
from tests.clips import H264, ffmpeg
from tests.rtsp import RtspServer

SAMPLE_SECONDS = 14
MEMORY_TOLERANCE = 0.05
PATIENCE = 120  # seconds for the first compilation and the warm-up


class Run:
    """The command, recording to a folder."""

    def __init__(self, url: str, folder: Path, options: list[str]) -> None:
        self.folder = folder
        command = [sys.executable, Path(__file__).parents[1] / "app.py", url, "-o", folder, "--view", "none"]
        self.process = psutil.Popen([*command, *options], cwd=folder.parent)

    def report(self) -> dict:
        return json.loads((self.folder / "run.json").read_text())

    def lines(self, name: str) -> list[dict]:
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while not ((self.folder / "run.json").exists() and self.report()["warmup"].get("ended_by")):
            if time.monotonic() > deadline:
                sys.exit("The warm-up did not end.")
            self.watch(1)

    def watch(self, seconds: float) -> list[float]:
        """Wait, and return the megabytes resident in the command and its decoder, twice a second."""
        samples, deadline = [], time.monotonic() + seconds
        while time.monotonic() < deadline:
            if self.process.poll() is not None:
                sys.exit(f"The command ended early, with status {self.process.returncode}.")
            with suppress(psutil.NoSuchProcess):
                family = [self.process, *self.process.children()]
                samples.append(sum(member.memory_info().rss for member in family) / 1e6)
            time.sleep(0.5)
        return samples


def soak(run: Run, server: RtspServer, spell: float, outages: int, down: float) -> dict[str, bool]:
    """Each check as a line to print, and whether it held."""
    run.wait_until_ready()
    memory = [median(run.watch(spell))]
    for outage in range(outages):
        fail, recover = (server.freeze, server.thaw) if outage % 2 else (server.kill, server.start)
        fail()
        run.watch(down)
        recover()
        run.watch(spell / 2)  # reconnecting
        memory.append(median(run.watch(spell / 2)))
    asked = time.monotonic()
    run.process.send_signal(signal.SIGTERM)
    status, stopping = run.process.wait(30), time.monotonic() - asked

    counts, frames = run.report()["counts"], run.lines("frames.jsonl")
    masks = sum(1 for _ in run.folder.glob("bin*.png"))
    gaps = [event for event in run.lines("events.jsonl") if event["kind"] == "gap"]
    recovered = [gap["end"] - gap["start"] for gap in gaps if gap["end"] < frames[-1]["time"]]
    drift = max(memory) / min(memory) - 1
    return {
        f"{len(recovered)} of {outages} outages of {down:g} s recovered, with gaps of "
        f"{min(recovered, default=0):.1f} to {max(recovered, default=0):.1f} s": (
            len(recovered) == len(gaps) == counts["outages"] == outages
        ),
        f"memory within {drift:.1%}: {', '.join(f'{mb:.0f}' for mb in memory)} MB": drift <= MEMORY_TOLERANCE,
        f"{masks} masks on disk + {counts['dropped']} dropped, of {counts['received']} received": (
            masks + counts["dropped"] == counts["received"] and masks == len(frames)
        ),
        f"stopped in {stopping:.2f} s with status {status}": status == 0 and stopping < 2,
    }


def main() -> int:
    parser = bench.parser(__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="length after the warm-up")
    parser.add_argument("--outages", type=int, default=10)
    parser.add_argument("--down", type=float, default=8, help="seconds of each outage; above input.timeout")
    parser.add_argument("options", nargs="*", help="for qos-bgs, after --")
    arguments = parser.parse_args()
    spell = (60 * arguments.minutes - arguments.outages * arguments.down) / (arguments.outages + 1)
    if spell < 10:
        parser.error("leave at least 10 s between outages")

    with tempfile.TemporaryDirectory() as scratch:
        # The server plays the clip once to each connection, so it has to outlast the longest.
        once, clip = Path(scratch, "once.mp4"), Path(scratch, "camera.mp4")
        ffmpeg("-i", sample_path(), *H264, once)
        ffmpeg("-stream_loop", math.ceil((spell + PATIENCE) / SAMPLE_SECONDS), "-i", once, "-c", "copy", clip)
        with RtspServer(clip) as server:
            run = Run(server.url, Path(scratch, "masks"), arguments.options)
            try:
                checks = soak(run, server, spell, arguments.outages, arguments.down)
            finally:
                with suppress(psutil.NoSuchProcess):
                    run.process.kill()
    bench.print_hardware()
    for line, passed in checks.items():
        print("ok    " if passed else "FAILED", line)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
