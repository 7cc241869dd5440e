"""Checking a caller's frame and turning it into what a model sees."""

import cv2
import numpy as np

from qos.errors import FrameError
from qos.limits import check_size
from qos.settings.schema import Settings
from subtractors.state import Stateful

_HEADROOM = 0.5  # of the scene's 16-bit range, on each side, for objects hotter or colder than it


def checked(frame: np.ndarray) -> np.ndarray:
    """The frame as (H, W) or (H, W, 3), or a FrameError that says what is wrong with it."""
    if not isinstance(frame, np.ndarray):
        hint = " (did reading it fail?)" if frame is None else ""
        raise FrameError(f"a frame must be a NumPy array, not {type(frame).__name__}{hint}")
    if frame.dtype != np.uint8 and frame.dtype != np.uint16:
        raise FrameError(f"a frame must be uint8 or uint16, not {frame.dtype}")
    if frame.ndim not in (2, 3) or frame.size == 0 or frame.shape[2:] not in ((), (1,), (3,), (4,)):
        raise FrameError(f"a frame must be (H, W), or (H, W, C) with 1, 3 or 4 channels, not {frame.shape}")
    check_size("frame", frame.shape[1], frame.shape[0])
    if frame.shape[2:] == (4,):
        return cv2.cvtColor(frame, cv2.COLOR_BGRA2BGR)
    return frame[:, :, 0] if frame.shape[2:] == (1,) else frame


class Intake(Stateful):
    """Gives contiguous uint8 frames at processing size, all with the channels of the first."""

    STATE = ("channels", "black", "white")

    def __init__(self, settings: Settings) -> None:
        self._scale, self._range = settings.scale, settings.input.range
        self.channels = 0
        self.forget_range()

    def forget_range(self) -> None:
        """Let the next 16-bit frame set the range again, unless the settings do."""
        self.black, self.white = self._range or (0, 0)

    def size(self, height: int, width: int) -> tuple[int, int]:
        return max(1, round(height * self._scale)), max(1, round(width * self._scale))

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        frame = np.ascontiguousarray(frame)
        if self._scale != 1:
            frame = cv2.resize(frame, self.size(*frame.shape[:2])[::-1], interpolation=cv2.INTER_AREA)
        if frame.dtype == np.uint16:
            frame = self._to_bytes(frame)
        channels = 3 if frame.ndim == 3 else 1
        self.channels = self.channels or channels
        if channels != self.channels:
            frame = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY if channels == 3 else cv2.COLOR_GRAY2BGR)
        return frame

    def _to_bytes(self, frame: np.ndarray) -> np.ndarray:
        if self.white == self.black:
            self.black, self.white = _fitting_range(frame)
        gain = 255 / (self.white - self.black)
        return cv2.addWeighted(frame, gain, frame, 0, -self.black * gain, dtype=cv2.CV_8U)


def _fitting_range(frame: np.ndarray) -> tuple[int, int]:
    low, high = np.percentile(frame[::3, ::3], (0.5, 99.5))  # dead and hot pixels do not count
    # A count is never stretched over more than a level: that would only magnify noise.
    span = min(max(round((high - low) * (1 + 2 * _HEADROOM)), 255), 65535)
    black = min(max(round((low + high - span) / 2), 0), 65535 - span)
    return black, black + span
