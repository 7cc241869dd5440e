"""The section of speed.py that counts the cameras which this machine can follow, with a process each."""

import subprocess
import sys
from itertools import count
from pathlib import Path

import bench
from bench import Plan

sys.path.append(str(Path(__file__).parents[1]))
from tests.rtsp import RtspServer

FPS, SETTLING, WATCHED = 15, 300, 150  # frames: for the warm-up, and those that count
MOST_LAG = 0.2  # seconds that a loop which drops nothing may fall behind during those
# Each exits with 0 if it has kept up.
PROGRAMS = {
    "qos-bgs": f"""
import sys, qos
numbers = set()
for result in qos.segment(sys.argv[1]):
    numbers.add(result.number)
    if result.number >= {SETTLING + WATCHED}:
        break
sys.exit(not numbers >= set(range({SETTLING}, {SETTLING + WATCHED})))
""",
    "OpenCV: read, MOG2": f"""
import sys, time, cv2
video, mog2, times = cv2.VideoCapture(sys.argv[1]), cv2.createBackgroundSubtractorMOG2(), []
for _ in range({SETTLING + WATCHED + 1}):
    mog2.apply(video.read()[1])
    times.append(time.monotonic())
sys.exit(times[-1] - times[{SETTLING}] > {WATCHED / FPS + MOST_LAG})
""",
}


def keeps_up(program: str, url: str, cameras: int) -> bool:
    command = [sys.executable, "-c", program, url]
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(cameras)]
    statuses = [process.wait() for process in processes]
    return not any(statuses)


def cameras(plan: Plan) -> None:
    clip = bench.encode(Path("camera.mp4"), plan.frames(bench.FULL_HD), SETTLING + 2 * WATCHED, FPS)
    rows = []
    with RtspServer(clip) as server:
        for name, program in PROGRAMS.items():
            too_many = next(number for number in count(1) if not keeps_up(program, server.url, number))
            rows.append([name, str(too_many - 1)])
    note = f"1080p at {FPS} fps over RTSP from this machine. None loses or delays one of {WATCHED} frames."
    bench.print_table("Cameras", note, ["Program", "Cameras"], rows)
