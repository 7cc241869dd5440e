"""Where results go."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from qos.result import Result
from qos.settings.schema import Settings
from qos.sources.base import SourceCounts


@dataclass(frozen=True)
class Status:
    """The state of the run, as views show it."""

    settings: Settings  # without secrets
    source: str  # without its password
    live: bool
    counts: SourceCounts
    declared_frames: int | None = None
    pixel_aspect: float = 1.0  # a pixel's displayed width over its height
    fps: float = 0.0  # frames processed in a second, lately
    captured: float = 0.0  # time.monotonic() when the latest frame was read
    looking_ahead: bool = False  # this is a file's first reading
    paused: bool = False
    recording: str | None = None  # where masks go just now
    notice: str | None = None  # goes away after a few seconds
    error: str | None = None  # invalid settings, or a lost source
    background: np.ndarray | None = None  # the learned scene, if a view asked for it


class View:
    """Shows a run. The runner calls it on its own thread, so no call may wait or draw."""

    plays_in_real_time = False  # a file that this view shows runs at its own speed
    wants_background = False

    def run(self, work: Callable[[], None]) -> None:
        """Do the whole run. Called on the main thread, which a view may keep by moving `work` off it."""
        work()

    def show(self, result: Result | None, status: Status) -> None:
        """Take every result, those of the look-ahead too; None several times a second while none comes."""

    def close(self) -> None:
        """Release what the view holds."""
