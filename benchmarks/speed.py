"""Time and memory through every way in: the command, `qos.segment` and `apply`.

    python benchmarks/speed.py VIDEO [--only SECTION] [-m METHOD] [--set KEY=VALUE] [--effort 1]

VIDEO is a fixed camera's, such as vtest.avi from Debian's opencv-doc; it is tiled or cropped to each size.
Sections that do not compare methods use the default one, or the first -m.
Needs Linux and ffmpeg; for the views Xvfb, Chromium and Playwright, and for the cameras GStreamer.
"""

import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import bench
import speed_of_cameras
import speed_of_command as command
import speed_of_library as library

SECTIONS = {
    "file": command.whole_file,
    "start": command.start,
    "live": command.live,
    "memory": command.memory,
    "cameras": speed_of_cameras.cameras,
    "threads": library.threads,
    "doors": command.doors,
    "colour": library.colour,
    "sizes": library.sizes,
    "scenes": library.scenes,
    "warmup": library.warmup,
    "recording": command.recording,
    "views": command.views,
    "tools": command.tools,
    "models": library.models,
    "length": command.length,
}


def main() -> None:
    parser = bench.parser(__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--only", action="append", choices=SECTIONS, help="default: all")
    bench.add_settings_options(parser)
    parser.add_argument("--effort", type=float, default=1, help="multiplies every number of frames")
    parser.add_argument("--rounds", type=int, default=2, help="turns of each side in the long comparisons")
    arguments = parser.parse_args()
    plan = bench.Plan(arguments, arguments.video.resolve(), arguments.rounds)
    bench.print_hardware()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in arguments.only or SECTIONS:
            started = time.monotonic()
            SECTIONS[name](plan)
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
