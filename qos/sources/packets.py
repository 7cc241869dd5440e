"""The packets behind a source's pictures, for whoever copies them instead of encoding again."""

from collections import deque
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from qos.pyav import av
from qos.sources.base import Batch, Coding, Packet

COPIED_CODECS = ("h264", "hevc")
_MOST_REORDERED = 32  # a packet that this many later ones have overtaken gives no picture
_INSTANT = 1e-4  # seconds


@dataclass
class _Waiting:
    serial: int
    data: bytes
    is_key: bool
    stamp: float | None


class PacketKeeper:
    """Holds each packet until its picture has been decoded, which tells when it is shown.

    Raw streams and AVI have no such timestamps of their own, and a live stream's may jump.
    """

    def __init__(self, track: av.VideoStream, fps: float, pixel_aspect: Fraction) -> None:
        self._track, self._fps, self._pixel_aspect = track, fps, pixel_aspect
        self._waiting: deque[_Waiting] = deque()
        self._coding: Coding | None = None
        self._serial, self._stamp = 0, 0.0

    def keep(self, packet: av.Packet) -> None:
        """Call it just before the packet is decoded."""
        # A decoder passes the duration on to the picture. `opaque` would have its threads wait for the GIL.
        self._serial = packet.duration = self._serial + 1
        is_hidden = packet.is_discard and packet.pts is not None  # by an edit list
        stamp = float((packet.pts or 0) * packet.time_base) if is_hidden else None
        self._waiting.append(_Waiting(self._serial, bytes(packet), packet.is_keyframe, stamp))
        if len(self._waiting) > 8 * _MOST_REORDERED and not is_hidden and self._waiting[0].stamp is None:
            self._waiting.popleft()  # nothing decodes

    def batch(self, frame: av.VideoFrame, stamp: float) -> Batch:
        """The packets that this picture completes."""
        serial, is_first = frame.duration, self._coding is None
        for waiting in self._waiting:
            if waiting.serial == serial:
                waiting.stamp = stamp
        overtaken = serial if frame.key_frame else serial - _MOST_REORDERED
        packets = []
        while self._waiting and (self._waiting[0].stamp is not None or self._waiting[0].serial < overtaken):
            first = self._waiting.popleft()
            self._stamp = self._stamp + _INSTANT if first.stamp is None else first.stamp
            packets.append(Packet(first.data, self._stamp, first.is_key))
        if self._coding is None or self._coding.size != (frame.width, frame.height):
            self._coding = self._coding_of(frame)
        return Batch(self._coding, tuple(packets), stamp, is_first)

    def _coding_of(self, frame: av.VideoFrame) -> Coding:
        context, matrix = self._track.codec_context, frame.side_data.get("DISPLAYMATRIX")
        return Coding(
            context.name,
            (frame.width, frame.height),
            self._fps,
            self._pixel_aspect,
            (frame.color_range, frame.colorspace, frame.color_primaries, frame.color_trc),
            context.reorder_depth,
            context.extradata,
            None if matrix is None else tuple(np.frombuffer(bytes(matrix), np.int32).tolist()),
        )
