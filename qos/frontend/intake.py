"""Checking a caller's frame, and bringing it to the model's depth, scale and channels."""

import cv2
import numpy as np

from qos.errors import FrameError
from qos.limits import check_size
from qos.settings.schema import Settings
from qos.yuv import Pixels, YuvFrame
from subtractors.common.clock import rate
from subtractors.state import Stateful

_SPAN_PER_SPREAD = 2.6  # leaves room for objects hotter or colder than the scene
_CENTRE_SECONDS, _SPAN_SECONDS = 4.0, 30.0  # the range follows so slowly that it is no change of light
_JUMP = 0.15  # of the span: an offset that is followed at once
_PROBES = 32  # a side
_OUTLIERS = 0.05  # share of them at each end that is not the scene


def checked(frame: object) -> Pixels:
    """The frame as (H, W) or (H, W, 3), or a FrameError that says what is wrong with it."""
    if isinstance(frame, YuvFrame):  # which its source has checked
        return frame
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
    """Gives contiguous uint8 frames at `scale`, all with the same channels: by default the first one's."""

    STATE = ("range",)

    def __init__(self, settings: Settings, channels: int = 0) -> None:
        self._scale, self._channels = settings.scale, channels
        self.fixed_range = settings.input.range
        self.range = np.zeros(2)  # the 16-bit counts that become 0 and 255; equal until a frame sets them

    def size(self, height: int, width: int) -> tuple[int, int]:
        return max(1, round(height * self._scale)), max(1, round(width * self._scale))

    def __call__(
        self, frame: np.ndarray, seconds: float = 0, watched: np.ndarray | None = None
    ) -> np.ndarray:
        """Given the `seconds` since the last frame, a 16-bit range follows what `watched` marks."""
        frame = np.ascontiguousarray(frame)
        if self._scale != 1:
            frame = cv2.resize(frame, self.size(*frame.shape[:2])[::-1], interpolation=cv2.INTER_AREA)
        if frame.dtype == np.uint16:
            self._follow(frame, seconds, watched)
            black, white = self.range.tolist()
            gain = 255 / (white - black)
            frame = cv2.addWeighted(frame, gain, frame, 0, -black * gain, dtype=cv2.CV_8U)
        channels = 3 if frame.ndim == 3 else 1
        self._channels = self._channels or channels
        if channels != self._channels:
            frame = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY if channels == 3 else cv2.COLOR_GRAY2BGR)
        return frame

    def _follow(self, frame: np.ndarray, seconds: float, watched: np.ndarray | None) -> None:
        """Keep the scene amid the range. The light estimator undoes what that does to the picture."""
        span = self.range[1] - self.range[0]
        if self.fixed_range or not span:
            self.range[:] = self.fixed_range or _fitting_range(frame, watched)
        elif seconds:
            error = _fitting_range(frame, watched) - self.range
            offset = error.mean()
            self.range += offset if abs(offset) > _JUMP * span else offset * rate(seconds, _CENTRE_SECONDS)
            self.range += (error - offset) * rate(seconds, _SPAN_SECONDS)


def _fitting_range(frame: np.ndarray, watched: np.ndarray | None) -> np.ndarray:
    probes = cv2.resize(frame, (_PROBES, _PROBES), interpolation=cv2.INTER_NEAREST_EXACT)
    if watched is not None:
        inside = cv2.resize(watched, (_PROBES, _PROBES), interpolation=cv2.INTER_NEAREST_EXACT) != 0
        probes = probes[inside] if inside.any() else probes
    counts = np.sort(probes, axis=None)
    skipped = int(_OUTLIERS * len(counts))
    low, high = float(counts[skipped]), float(counts[-1 - skipped])
    # A count is never stretched over more than a level: that would only magnify noise.
    span = min(max((high - low) * _SPAN_PER_SPREAD, 255), 65535)
    black = min(max((low + high - span) / 2, 0), 65535 - span)
    return np.array((black, black + span))
