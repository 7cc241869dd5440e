import subprocess
import sys
import zlib
from os import environ
from pathlib import Path

import numpy as np
import pytest

from qos import Segmenter
from subtractors import OWN_METHODS
from tests.scenes import crossing

every_method = pytest.mark.parametrize("method", OWN_METHODS)
every_mode = pytest.mark.parametrize("mode", ["none", "paper", "robust"])


def quick(method="vibe", mode="robust", **keys):
    """A segmenter that is ready after 40 frames."""
    fewer = {method: {"samples": 40} | keys.pop(method, {})} if method == "kde" else {}
    return Segmenter(method=method, warmup={"mode": mode, "max_frames": 40}, **fewer, **keys)


def masks_of(segmenter, frames):
    return np.stack([segmenter.apply(frame) for frame in frames])


def box_is_found(mask, x, y=50, size=20):
    """Whether most of the box is foreground, and next to nothing away from it."""
    away = mask.copy()
    away[max(y - 5, 0) : y + size + 5, max(x - 5, 0) : x + size + 5] = 0
    return mask[y : y + size, x : x + size].mean() > 0.75 * 255 and away.mean() < 0.01 * 255


def checksum(method):
    frames = crossing(100)
    frames[80:] = [frame - frame // 4 for frame in frames[80:]]
    return zlib.crc32(masks_of(quick(method, threads=2), frames).tobytes())


def in_new_process(code, **variables):
    """What the code prints, with this module's names at hand."""
    command = [sys.executable, "-c", f"from tests.segmenter.support import *\n{code}"]
    root, variables = Path(__file__).parents[2], environ | variables
    return subprocess.run(
        command, cwd=root, env=variables, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
