"""H.264 packets for a source that has none to copy."""

from fractions import Fraction
from typing import Any

import cv2
import numpy as np

from qos.frontend.intake import Intake
from qos.pyav import av
from qos.rates import ASSUMED_FPS
from qos.settings.schema import Settings
from qos.sources.base import Batch, Coding, Frame, Packet, Source

_TICK = Fraction(1, 90_000)
_KEY_SECONDS = 2.0
_BT601 = (1, 6, 2, 2)  # what OpenCV converts to: limited range and this matrix, the rest unspecified
# It runs beside the segmenter all the time, so speed counts for more than size. Each frame comes out at once.
_OPTIONS = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "forced-idr": "1",
    "threads": "1",
    "x264-params": "qp=24:merange=4:chroma-me=0",
}


class Encoder:
    """For frames of one size and depth."""

    def __init__(self, first: Frame, source: Source, settings: Settings) -> None:
        self.shape = first.image.shape
        self._intake = Intake(settings.model_copy(update={"scale": 1}), channels=3)
        # Browsers need 4:2:0, which needs even sides.
        height, width = (side + side % 2 for side in self.shape[:2])
        self._coding = Coding("h264", (width, height), source.fps or ASSUMED_FPS, source.pixel_aspect, _BT601)
        self._context: Any = av.CodecContext.create("libx264", "w")
        self._context.width, self._context.height, self._context.pix_fmt = width, height, "yuv420p"
        self._context.color_range, self._context.colorspace = _BT601[:2]
        self._context.time_base, self._context.options = _TICK, dict(_OPTIONS)
        self._context.framerate = Fraction(max(round(self._coding.fps), 1))
        self._time = self._key_due = first.time
        self._count = 0

    def encode(self, frame: Frame) -> Batch:
        image = self._intake(frame.image, frame.time - self._time)
        (width, height), self._time = self._coding.size, frame.time
        if image.shape[:2] != (height, width):
            image = np.pad(image, ((0, height - image.shape[0]), (0, width - image.shape[1]), (0, 0)), "edge")
        planes: Any = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        picture = av.VideoFrame.from_ndarray(planes, "yuv420p")
        picture.pts = round(self._count / self._context.framerate / _TICK)
        if frame.time >= self._key_due:
            picture.pict_type, self._key_due = av.video.frame.PictureType.I, frame.time + _KEY_SECONDS
        self._count += 1
        packets = (Packet(bytes(p), frame.time, p.is_keyframe) for p in self._context.encode(picture))
        return Batch(self._coding, tuple(packets), frame.time, is_first=self._count == 1)
