"""Gray video of 12 or 14 bits, or 16 in big-endian order. At 8 bits a thermal scene is nearly flat."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from qos.extras import require
from qos.sources.capture import Decoded


def decode_deep_gray(path: Path) -> Iterator[Decoded]:
    av = require("av", "video")
    with path.open("rb") as file, av.open(file) as container:
        failed = False
        for packet in container.demux(video=0):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                failed = True
                continue
            for frame in frames:
                yield Decoded(np.ascontiguousarray(frame.to_ndarray(), np.uint16), frame.time or 0.0, failed)
                failed = False
