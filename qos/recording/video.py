"""Masks as lossless video, and the annotated view as MP4. Both are written with PyAV, in segments."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
from isal import isal_zlib

from qos.pyav import av
from qos.recording.layout import Layout
from qos.result import Result
from qos.settings.input import ASSUMED_FPS
from qos.sink import Status
from qos.sources.base import Source
lazy from qos.views.render import annotate

_MILLISECOND = Fraction(1, 1000)


def checksum(mask: np.ndarray) -> int:
    return isal_zlib.crc32(np.ascontiguousarray(mask).data)


class SegmentedVideo(ABC):
    """A new file begins when the present one is long enough, and when the picture's size changes."""

    codec: str
    pixel_format: str
    codec_options: ClassVar[dict[str, str]]
    container_options: ClassVar[dict[str, str]]

    def __init__(self, layout: Layout, source: Source) -> None:
        self._layout, self._source = layout, source
        self._rate = Fraction(min(max(source.fps or ASSUMED_FPS, 0.001), 1000)).limit_denominator(1001)
        self._container: Any = None
        self._stream: Any = None
        self._shape: tuple[int, ...] = ()
        self._segments = 0
        self._began = 0.0
        self._stamp = -1
        self.frames = self.bytes_written = 0
        self.held = 0  # frames that the muxer has not yet passed to the disk

    @abstractmethod
    def _picture(self, result: Result, status: Status) -> np.ndarray: ...

    def _played_at(self, time: float) -> float:
        return time

    def write(self, result: Result, status: Status) -> dict[str, Any]:
        """Gives what the index needs to find the frame again."""
        picture = self._picture(result, status)
        if (
            self._container is None
            or picture.shape[:2] != self._shape
            or result.time - self._began >= status.settings.output.segment_seconds - 1e-6
        ):
            self._begin_segment(picture, result.time)
        frame = av.VideoFrame.from_ndarray(picture, "gray" if picture.ndim == 2 else "bgr24")
        self._stamp = max(round(self._played_at(result.time) * 1000), self._stamp + 1)
        frame.pts, frame.time_base = self._stamp, _MILLISECOND
        self._encode(frame)
        return {"file": self._layout.segment(self._segments).name}

    def close(self) -> None:
        if self._container is not None:
            try:
                self._encode(None)
            finally:
                container, self._container = self._container, None
                container.close()
            self.held = 0

    def _begin_segment(self, picture: np.ndarray, time: float) -> None:
        self.close()
        self._segments += 1
        self._began, self._stamp = time, -1
        # Absolute, or FFmpeg would take a name with a colon for a protocol.
        path = self._layout.segment(self._segments).absolute()
        path.touch(exist_ok=False)  # FFmpeg would write over whatever has come there since the start
        self._container = av.open(str(path), "w", options={"flush_packets": "1", **self.container_options})
        self._stream = self._container.add_stream(self.codec, self._rate, dict(self.codec_options))
        encoder = self._stream.codec_context
        encoder.height, encoder.width = self._shape = picture.shape[:2]
        encoder.pix_fmt = self.pixel_format
        self._stream.time_base = encoder.time_base = _MILLISECOND

    def _encode(self, frame: Any) -> None:
        for packet in self._stream.encode(frame):
            self.bytes_written += packet.size
            # A key frame sends all before it to the disk.
            held = 1 if packet.is_keyframe else self.held + 1
            self._container.mux(packet)
            self.frames, self.held = self.frames + 1, held


class MaskVideo(SegmentedVideo):
    codec, pixel_format = "ffv1", "gray"
    codec_options: ClassVar = {"g": "1"}
    # A cluster reaches the disk when the next begins. With one for each frame, a crash costs one frame.
    container_options: ClassVar = {"cluster_size_limit": "0", "cluster_time_limit": "0"}

    def _picture(self, result: Result, status: Status) -> np.ndarray:
        return result.mask

    def write(self, result: Result, status: Status) -> dict[str, Any]:
        # FFV1's checksums only make its decoder log, and cannot show that the demuxer skipped a frame.
        return super().write(result, status) | {"crc32": checksum(result.mask)}


class AnnotatedVideo(SegmentedVideo):
    codec, pixel_format = "libx264", "yuv420p"
    codec_options: ClassVar = {"preset": "veryfast", "tune": "zerolatency", "g": "50"}
    # Fragments survive a crash, and closing turns them into an ordinary MP4.
    container_options: ClassVar = {"movflags": "hybrid_fragmented+frag_keyframe"}

    def __init__(self, layout: Layout, source: Source, cut_seconds: Callable[[], float]) -> None:
        """`cut_seconds` gives the length of what has been left out so far, which is not played."""
        super().__init__(layout, source)
        self._cut_seconds, self._origin = cut_seconds, 0.0

    def _played_at(self, time: float) -> float:
        return time - self._cut_seconds() - self._origin

    def _begin_segment(self, picture: np.ndarray, time: float) -> None:
        super()._begin_segment(picture, time)
        self._origin = time - self._cut_seconds()  # each segment starts at 0
        self._stream.codec_context.sample_aspect_ratio = self._source.pixel_aspect

    def _picture(self, result: Result, status: Status) -> np.ndarray:
        picture = annotate(result, status, with_clock=status.settings.output.only_motion)
        height, width = picture.shape[:2]
        # Browsers play only 4:2:0, which needs even sides.
        return np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
