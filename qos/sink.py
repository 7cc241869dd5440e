"""Where results go."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qos.commands import Action
from qos.result import Event, Result
from qos.settings.schema import Settings
from qos.sources.base import SourceCounts, Tap

log = logging.getLogger(__name__)


class Pane(NamedTuple):
    """One of the values that `--compare` shows side by side."""

    label: str
    result: Result
    background: np.ndarray | None = None


@dataclass(frozen=True)
class Status:
    """The state of the run, beside each result."""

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
    connected: bool = True  # False before the first frame, and while a live source is lost
    recording: str | None = None  # where masks go just now
    notice: str | None = None  # goes away after a few seconds
    error: str | None = None  # invalid settings, a lost source, or a sink's problem
    background: np.ndarray | None = None  # the learned scene, if a view asked for it
    position: float = 0.0  # seconds into a file
    span: tuple[float, float] | None = None  # the times between which a viewer can seek
    awaited_method: str | None = None  # chosen, but still compiling
    compared_key: str | None = None
    panes: tuple[Pane, ...] = ()  # for each of its values, the latest result


class Sink:
    """Takes a run's results. The runner calls it between frames, so whatever is slow belongs on a thread.

    An exception ends the run. A failure that should not is told with `report`.
    """

    plays_in_real_time = False  # a file runs at its own speed
    wants_background = False  # in `Status.background`
    tap: Tap | None = None  # see `Source.taps`
    problem: str | None = None  # for the views

    def add(self, result: Result, status: Status) -> None:
        """Take every result, in order."""

    def keeps(self, result: Result) -> bool:
        """Whether it will read this result's pictures later, so that nobody may draw on them."""
        return False

    def why_not_seek(self) -> str | None:
        """What would be spoilt just now if frames came out of order."""
        return None

    def idle(self, status: Status, preview: Result | None) -> None:
        """Called several times a second while no result comes. A `preview` is only for showing."""

    def obey(self, action: Action, unfinished: Sequence[Event]) -> None:
        """Take a viewer's action that is not the runner's own. The events are those under way."""

    def finish(self, ended_by: str, unfinished: Sequence[Event]) -> None:
        """Called once, however the run ends. While the runner is stuck, another thread calls it."""

    def outputs(self) -> list[str]:
        """The files and folders that it has written to."""
        return []

    def summary(self) -> list[str]:
        """Lines that say how much it has written or sent."""
        return []

    def report(self, problem: str | None) -> None:
        """Log a problem once however long it lasts, and show it in the views until None is reported."""
        if problem and problem != self.problem:
            log.warning("%s", problem)
        self.problem = problem


class View(Sink):
    """A sink that shows the run, the look-ahead too. Whoever opened it closes it."""

    def run(self, work: Callable[[], None]) -> None:
        """Do the whole run. Called on the main thread, which a view may keep by moving `work` off it."""
        work()

    def show(self, result: Result | None, status: Status) -> None:
        """Take what is new, without waiting or drawing."""

    def add(self, result: Result, status: Status) -> None:
        self.show(result, status)

    def idle(self, status: Status, preview: Result | None) -> None:
        self.show(preview, status)

    def close(self) -> None:
        """Release what the view holds."""
