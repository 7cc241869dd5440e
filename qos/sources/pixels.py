"""Decoded frames as arrays, the way up that a player shows them."""

import re
from fractions import Fraction

import cv2
import numpy as np

from qos.pyav import av
from qos.yuv import BT601, OTHER_MATRICES, YuvFrame
lazy from qos.frontend.binning import binned_planes  # a camera's worker can do without numba
lazy from subtractors.lanes.thread_pool import ThreadPool

_PLANAR = ("yuv420p", "yuvj420p")
_PIXELS_WORTH_SHARING = 4_000_000


class Converter:
    """The first frame decides the size, depth and orientation of all."""

    def __init__(self, first: av.VideoFrame, threads: int, shrink: int = 1) -> None:
        """`shrink` pixels, each way, are averaged into one."""
        self._first_size, self._shrink = (first.width, first.height), shrink
        self._size = first.width // shrink, first.height // shrink
        self._interpolation = "AREA" if shrink > 1 else "BICUBIC"
        self._threads = threads if first.width * first.height > _PIXELS_WORTH_SHARING else 1
        self._format = _array_format(first.format.name)
        self._reformatter = av.video.reformatter.VideoReformatter()
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = (
            (1, 0, 0, 0, 1) if matrix is None else np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        )
        # The matrix sends (x, y) to (ax + cy, bx + dy). An odd angle goes to the nearest quarter turn.
        self._transposed = abs(b) > abs(a)
        mirrored = (c < 0, b < 0) if self._transposed else (a < 0, d < 0)
        self._flip_code = {(True, False): 1, (False, True): 0, (True, True): -1}.get(mirrored)

    def pixel_aspect(self, stored: Fraction) -> Fraction:
        return 1 / stored if self._transposed else stored

    def as_planes(self, frame: av.VideoFrame) -> YuvFrame | None:
        """The frame itself, if it needs nothing but a change of colours."""
        is_upright = not self._transposed and self._flip_code is None
        return self._planes(frame) if is_upright and self._shrink == 1 else None

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        if self._shrink > 1 and (planes := self._planes(frame)):
            image = binned_planes(planes, self._shrink, ThreadPool(1))[0]
        else:
            image = self._converted(frame)
        if self._transposed:
            image = cv2.transpose(image)
        return image if self._flip_code is None else cv2.flip(image, self._flip_code)

    def _planes(self, frame: av.VideoFrame) -> YuvFrame | None:
        is_like_the_first = (frame.width, frame.height) == self._first_size and self._format == "bgr24"
        is_planar = frame.format.name in _PLANAR and frame.width % 2 == frame.height % 2 == 0
        is_top_down = all(plane.line_size > 0 for plane in frame.planes)
        return YuvFrame(frame, _matrix(frame)) if is_like_the_first and is_planar and is_top_down else None

    def _converted(self, frame: av.VideoFrame) -> np.ndarray:
        matrix = None if frame.format.is_rgb else _matrix(frame)
        converted = self._reformatter.reformat(
            frame,
            *self._size,
            self._format,
            matrix,
            matrix,
            interpolation=self._interpolation,
            threads=self._threads,
        )
        image: np.ndarray = converted.to_ndarray()
        # An unconverted frame is the decoder's own, from which it may predict the next.
        return image.copy() if converted is frame else np.ascontiguousarray(image)


def _matrix(frame: av.VideoFrame) -> int:
    """Any other tag is BT.601, or one that the converter would refuse."""
    return frame.colorspace if frame.colorspace in OTHER_MATRICES else BT601


def _array_format(stored: str) -> str:
    """Deep gray keeps its counts: at 8 bits a thermal scene is nearly flat."""
    if re.match(r"gray1[246]", stored):
        return stored
    return "gray" if stored.startswith(("gray", "ya", "mono")) else "bgr24"
