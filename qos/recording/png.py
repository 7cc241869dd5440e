"""Masks as PNGs."""

import struct
from typing import Any

import numpy as np
from isal import isal_zlib

from qos.files import write_atomically
from qos.recording.layout import Layout
from qos.result import Result
from qos.sink import Status

_DISK_BLOCK = 4096


def encode_png(mask: np.ndarray) -> bytes:
    """8-bit gray, since Pillow loads a 1-bit PNG as booleans. With ISA-L that takes no longer."""
    height, width = mask.shape
    rows = np.empty((height, 1 + width), np.uint8)
    rows[:, 0], rows[:, 1:] = 0, mask  # each starts with its filter: none
    chunks = (
        b"IHDR" + struct.pack(">IIB4x", width, height, 8),
        b"IDAT" + isal_zlib.compress(rows.data, 1),
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk))
        for chunk in chunks
    )


class PngFolder:
    held = 0  # a mask is on disk when `write` returns

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.frames = self.bytes_written = 0

    def write(self, result: Result, status: Status) -> dict[str, Any]:
        path, data = self._layout.png(result.number), encode_png(result.mask)
        write_atomically(path, data)
        self.bytes_written += len(data) + -len(data) % _DISK_BLOCK
        self.frames += 1
        return {"file": path.name}

    def close(self) -> None:
        pass
