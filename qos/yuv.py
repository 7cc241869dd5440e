"""A frame as video decoders give it. A model that bins frames has no need of the whole picture in BGR."""

import threading
from copy import copy
from functools import cache
from typing import Any, Self

import numpy as np

lazy from qos.pyav import av

# The red's and the blue's share of the luma, by FFmpeg's number for BT.709, FCC, SMPTE 240M and BT.2020.
OTHER_MATRICES = {1: (0.2126, 0.0722), 4: (0.30, 0.11), 7: (0.212, 0.087), 9: (0.2627, 0.0593)}
BT601, _BT601_SHARES = 5, (0.299, 0.114)
_FULL_RANGE = 2  # FFmpeg's number for it
_converters = threading.local()  # making one takes longer than using it, and it serves one thread


class YuvFrame:
    """8-bit 4:2:0. It has the `shape` of its image."""

    ndim = 3

    def __init__(self, frame: Any, matrix: int) -> None:
        """From a PyAV frame of even height and width, whose memory it shares."""
        self.shape = frame.height, frame.width, 3
        self.planes = list(map(_as_array, frame.planes))
        self._image: np.ndarray | None = None
        self._matrix = matrix
        self._is_full_range = frame.color_range == _FULL_RANGE or frame.format.name == "yuvj420p"

    @property
    def to_bgr(self) -> np.ndarray:
        """For blue, green and red: the weights of the three planes, and an offset."""
        return _to_bgr(self._matrix, self._is_full_range)

    @property
    def nbytes(self) -> int:
        return sum(each.nbytes for each in (*self.planes, self._image) if each is not None)

    @property
    def luma(self) -> np.ndarray:
        return np.ascontiguousarray(self.planes[0][:, : self.shape[1]])

    @property
    def image(self) -> np.ndarray:
        """(H, W, 3) BGR, made when it is first asked for."""
        if self._image is None:
            self._image = self._converted()
        return self._image

    def copy(self) -> Self:
        """One that will make an image of its own."""
        twin = copy(self)
        twin._image = None
        return twin

    def _converted(self) -> np.ndarray:
        height, width, _ = self.shape
        frame = av.VideoFrame(width, height, "yuvj420p" if self._is_full_range else "yuv420p")
        for own, plane in zip(self.planes, frame.planes, strict=True):
            _as_array(plane)[:, : plane.width] = own[:, : plane.width]
        converter = vars(_converters).setdefault("own", av.video.reformatter.VideoReformatter())
        matrix = self._matrix
        converted = converter.reformat(frame, width, height, "bgr24", matrix, matrix, "BICUBIC", threads=1)
        return np.ascontiguousarray(converted.to_ndarray())


Pixels = np.ndarray | YuvFrame


def image_of(pixels: Pixels) -> np.ndarray:
    return pixels.image if isinstance(pixels, YuvFrame) else pixels


def _as_array(plane: Any) -> np.ndarray:
    """Its rows keep their padding."""
    return np.frombuffer(plane, np.uint8).reshape(plane.height, -1)


@cache
def _to_bgr(matrix: int, is_full_range: bool) -> np.ndarray:
    red, blue = OTHER_MATRICES.get(matrix, _BT601_SHARES)
    green, to_blue, to_red = 1 - red - blue, 2 * (1 - blue), 2 * (1 - red)
    mix = np.array([(1, to_blue, 0), (1, -to_blue * blue / green, -to_red * red / green), (1, 0, to_red)])
    mix *= 1 if is_full_range else 255 / np.array((219, 224, 224))
    return np.column_stack([mix, -mix @ (0 if is_full_range else 16, 128, 128)]).astype(np.float32)
