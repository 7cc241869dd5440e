"""The one way back: views and the settings watcher queue these, and the runner obeys between frames."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

Origin = Literal["viewer", "file"]


class Action(Enum):
    PAUSE = "pause"  # toggles
    STEP = "step"  # pauses, then lets one frame through
    BACK = "back"  # pauses on the frame before
    RESTART = "restart"  # plays a file again, warm-up and all
    RELEARN = "relearn"
    RECORD = "record"  # toggles
    QUIT = "quit"


@dataclass(frozen=True)
class Seek:
    """Go to a time in a file or, if `is_relative`, so far on or back."""

    seconds: float
    is_relative: bool = False


@dataclass(frozen=True)
class Change:
    """New values by dotted key, such as {"vibe.radius": 15}. Invalid ones change nothing."""

    values: Mapping[str, Any]
    origin: Origin = field(default="viewer", compare=False)
    handled: threading.Event = field(default_factory=threading.Event, compare=False, repr=False)


@dataclass(frozen=True)
class Notice:
    """A message for the log and the views. An error stays until a valid `Change` of the same origin."""

    text: str
    is_error: bool = False
    origin: Origin = field(default="viewer", compare=False)


Command = Action | Seek | Change | Notice
Send = Callable[[Command], None]
