"""Drops, and the time from capture to drawn frame, with one viewer of a live 720p source at 30 fps.

    python benchmarks/view_latency.py VIDEO --view web
    xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/view_latency.py VIDEO --view window

The video is scaled to 720p with ffmpeg and played as a live source. A frame counts as captured when it has
been decoded, and as drawn when Chromium has put it on the page's canvas or the window has painted it.
The browser runs on this machine, so it shares the cores. Measuring starts once the warm-up is over.
"""

import shutil
import subprocess
import tempfile
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any, ClassVar

import bench
import click
import cv2
import numpy as np

from qos.commands import Action
from qos.pipeline.runner import Runner
from qos.settings.load import load_config, parse_assignments
from qos.views.stage import Stage
from qos.views.web.server import WebView
from qos.views.window import WindowView

SETTLE_SECONDS = 2
RECORD_DRAWS = """
    window.draws = [];
    const record = ({ detail }) => draws.push([detail.number, Date.now() / 1000 - detail.captured]);
    addEventListener("drawn", record, true);
"""


class TimedWindow(WindowView):
    draws: ClassVar[list[tuple[int, float]]] = []

    def _draw(self, shown: Any, size: tuple[int, int]) -> None:
        super()._draw(shown, size)
        cv2.pollKey()  # paints
        if shown.result:
            self.draws.append((shown.result.number, time.monotonic() - shown.status.captured))


def camera_clip(video: Path, folder: Path) -> Path:
    clip = folder / "720p.mp4"
    scaling = ["-vf", "scale=1280:720,setpts=N/30/TB", "-r", "30", "-frames:v", "900", "-an"]
    coding = ["-c:v", "libx264", "-preset", "veryfast", "-tune", "zerolatency", "-pix_fmt", "yuv420p"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *scaling, *coding, clip], check=True)
    return clip


def measure(runner: Runner, view: Stage, seconds: float, ended: threading.Event) -> tuple[range, int]:
    """The frames of the measured stretch, and how many of them were dropped."""
    while not ((result := view.shown.result) and result.state == "ready"):
        if ended.wait(0.1):
            raise click.ClickException("The run ended during the warm-up.")
    ended.wait(SETTLE_SECONDS)
    counts = runner.source.counts
    first, dropped = counts.received, counts.dropped
    click.echo(f"dropped before measuring: {dropped} of {first} frames")
    ended.wait(seconds)
    return range(first, counts.received), counts.dropped - dropped


def watch(runner: Runner, view: Stage, seconds: float, ended: threading.Event) -> tuple[range, int, Any]:
    try:
        if not isinstance(view, WebView):
            return *measure(runner, view, seconds, ended), TimedWindow.draws
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1600, "height": 900})
            page.add_init_script(RECORD_DRAWS)
            page.goto(view.url)
            return *measure(runner, view, seconds, ended), page.evaluate("draws")
    finally:
        runner.send(Action.QUIT)


@click.command(help=__doc__)
@click.argument("video", type=click.Path(exists=True, path_type=Path))
@click.option("--view", "kind", type=click.Choice(["web", "window"]), default="web")
@click.option("--seconds", default=30.0, help="Length of the measured stretch.")
@click.option("--set", "assignments", multiple=True, metavar="KEY=VALUE")
def main(video: Path, kind: str, seconds: float, assignments: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        live = {"source": str(camera_clip(video, Path(folder))), "input.live": True, "input.loop": True}
        settings = load_config(None, live | {"view.port": 0} | parse_assignments(assignments))
        runner, ended = Runner(settings), threading.Event()
        view = (
            WebView(settings, runner.send, None)
            if kind == "web"
            else TimedWindow(settings, runner.send, None)
        )
        with closing(view), ThreadPoolExecutor(1) as pool:
            watching = pool.submit(watch, runner, view, seconds, ended)
            try:
                view.run(lambda: deque(runner.results(view), maxlen=0).clear())
            finally:
                ended.set()
            frames, dropped, draws = watching.result()
    bench.print_hardware()
    # A frame that is drawn again counts by its first time.
    latencies = {number: 1000 * lag for number, lag in reversed(draws) if number in frames}
    median, slow = np.percentile(list(latencies.values()), [50, 95])
    click.echo(f"{kind}, {settings.method}: {len(frames)} frames, {dropped} dropped, {len(latencies)} drawn")
    click.echo(f"capture to drawn: median {median:.1f} ms, 95th percentile {slow:.1f} ms")


if __name__ == "__main__":
    main()
