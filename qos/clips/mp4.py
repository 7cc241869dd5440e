"""One clip's file, written from packets that are already encoded."""

import io
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

from qos.lock import locked
from qos.pyav import av
from qos.sources.base import Coding, Packet

_TICKS = 90_000  # in a second
_USUAL_REORDER_DEPTH = 2  # a stream need not declare its own
_OPTIONS = {
    # Fragments survive a crash, and closing turns them into an ordinary MP4.
    "movflags": "hybrid_fragmented+delay_moov",
    "frag_duration": "1000000",
    "flush_packets": "1",
    # An edit list hides the pictures from the key frame up to the clip's start.
    "use_editlist": "1",
    "avoid_negative_ts": "disabled",
}


class Mp4:
    """It plays from the stamp `origin`, and its first packet must be `key`."""

    def __init__(self, path: Path, comment: str, coding: Coding, key: Packet, origin: float) -> None:
        self.path, self.coding, self.origin = path, coding, origin
        self._key_stamp = key.stamp
        self._shown: deque[int] = deque()  # the ticks that are yet to serve as decoding times
        self._decoded: int | None = None
        self._interval, self._end = round(_TICKS / coding.fps), 0
        with ExitStack() as stack:
            stack.enter_context(locked(path, path))  # so that no run deletes it to make room
            path.touch(exist_ok=False)  # FFmpeg would write over whatever is there
            stack.callback(self._remove_if_empty)
            self._container = stack.enter_context(av.open(str(path), "w", "mp4", _OPTIONS))
            self._container.metadata["comment"] = comment
            self._stream = self._add_stream(key)
            self._closing = stack.pop_all()

    def write(self, packets: Sequence[Packet]) -> None:
        """Take packets in decoding order, none of them shown later than any still to come."""
        # In an open GOP, those shown before the key frame refer to pictures that the clip lacks.
        packets = [packet for packet in packets if packet.stamp >= self._key_stamp]
        ticks = [round((packet.stamp - self.origin) * _TICKS) for packet in packets]
        if self._decoded is None:
            depth = max(self.coding.reorder_depth, _USUAL_REORDER_DEPTH)
            self._shown.extend(ticks[0] - self._interval * ahead for ahead in range(depth, 0, -1))
            self._decoded = self._shown[0] - self._interval
        self._shown.extend(sorted(ticks))
        for packet, tick in zip(packets, ticks, strict=True):
            self._decoded = max(min(self._shown.popleft(), tick), self._decoded + 1)
            muxed = av.Packet(packet.data)
            muxed.stream, muxed.time_base = self._stream, Fraction(1, _TICKS)
            muxed.pts, muxed.dts = max(tick, self._decoded), self._decoded
            # Only the last packet's duration counts, and FFmpeg ends the clip with it.
            self._end = max(self._end, muxed.pts + self._interval)
            muxed.duration, muxed.is_keyframe = self._end - muxed.pts, packet.is_key
            self._container.mux(muxed)

    def close(self) -> None:
        self._closing.close()

    def _remove_if_empty(self) -> None:
        if not self.path.stat().st_size:
            self.path.unlink()

    def _add_stream(self, key: Packet) -> Any:
        """PyAV describes a copied stream only after a template, so a raw stream of one frame serves."""
        coding = self.coding
        is_annex_b = not (coding.extradata or b"").startswith(b"\x01")
        with av.open(io.BytesIO(key.data if is_annex_b else b""), format=coding.codec) as raw:
            stream: Any = self._container.add_stream_from_template(raw.streams.video[0], opaque=True)
        context = stream.codec_context
        # Parameter sets in the key frame are newer than those from the start of the stream.
        context.extradata = context.extradata or coding.extradata
        context.width, context.height = coding.size
        context.sample_aspect_ratio = coding.pixel_aspect
        context.color_range, context.colorspace, context.color_primaries, context.color_trc = coding.colours
        if coding.codec == "hevc":
            context.codec_tag = "hvc1"  # Apple's players refuse the default
        stream.time_base = Fraction(1, _TICKS)
        stream.set_display_matrix(coding.display_matrix)
        return stream
