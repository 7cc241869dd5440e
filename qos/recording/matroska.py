"""Testing the CRC-32s that FFmpeg writes into a Matroska file (RFC 9559) but does not read."""

import zlib
from pathlib import Path
from typing import BinaryIO

_SEGMENT, _CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
# EBML, SeekHead, Void, Info, Tracks, Tags and Cues. Some get their checksum only when the file is closed.
_OTHERS = set(
    map(bytes.fromhex, ("1a45dfa3", "114d9b74", "ec", "1549a966", "1654ae6b", "1254c367", "1c53bb6b"))
)
_CRC = b"\xbf\x84"


def intact_length(path: Path) -> int:
    """The number of bytes before the first damaged element."""
    length = path.stat().st_size
    with path.open("rb") as file:
        while (start := file.tell()) < length:
            kind, size = _number(file), _number(file)
            if kind == _SEGMENT:  # which holds all that follows
                continue
            count = int.from_bytes(size) % 128 ** len(size)  # without the bit that marks its length
            if (kind != _CLUSTER and kind not in _OTHERS) or count > length - start:
                return start
            data = file.read(count)
            is_checked = kind == _CLUSTER or data.startswith(_CRC)
            if is_checked and data[:6] != _CRC + zlib.crc32(data[6:]).to_bytes(4, "little"):
                return start
    return length


def _number(file: BinaryIO) -> bytes:
    """An integer whose leading zero bits count its further bytes."""
    first = file.read(1)
    return first + file.read(8 - int.from_bytes(first).bit_length())
