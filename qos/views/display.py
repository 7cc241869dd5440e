"""Whether a window can open. OpenCV aborts the process if it cannot, so a child process tries first."""

import os
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

_NO_GUI = 3
_PROBE = f"""
import os, cv2
if not cv2.currentUIFramework():
    raise SystemExit({_NO_GUI})
cv2.namedWindow("probe")
os._exit(0)  # before the window has been painted
"""
_PROBE_SECONDS = 10


def _find_obstacle() -> str | None:
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        return "DISPLAY is not set"
    try:
        probe = subprocess.run(
            [sys.executable, "-P", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_PROBE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "the display does not answer"
    if probe.returncode == _NO_GUI:
        return "this is the headless OpenCV wheel (opencv-python has windows)"
    if probe.returncode:
        return "the display cannot be reached, or libSM, libICE or libXext is missing"
    return None


@cache
def window_obstacle() -> Future[str | None]:
    """Why no window can open, or None. The first call starts the probe, so make it early."""
    return ThreadPoolExecutor(1, "display-probe").submit(_find_obstacle)
