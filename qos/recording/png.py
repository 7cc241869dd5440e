"""Masks as one-bit PNGs."""

import struct
import zlib

import numpy as np

from qos.files import write_atomically
from qos.pipeline.sink import Status
from qos.recording.layout import Layout
from qos.result import Result

_DISK_BLOCK = 4096


def encode_png(mask: np.ndarray) -> bytes:
    """Packing bits and run-length deflating them takes a fraction of the time of OpenCV's bilevel PNG."""
    height, width = mask.shape
    rows = np.zeros((height, 1 + (width + 7) // 8), np.uint8)  # each starts with its filter: none
    rows[:, 1:] = np.packbits(mask, axis=1)
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    chunks = (
        b"IHDR" + struct.pack(">IIB4x", width, height, 1),
        b"IDAT" + deflate.compress(rows.data) + deflate.flush(),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


class PngFolder:
    held = 0  # a mask is on disk when `write` returns

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.bytes_written = 0

    def write(self, result: Result, status: Status) -> str:
        path, data = self._layout.png(result.number), encode_png(result.mask)
        write_atomically(path, data)
        self.bytes_written += len(data) + -len(data) % _DISK_BLOCK
        return path.name

    def close(self) -> None:
        pass
