"""The one way back: views and the settings watcher queue these, and the runner obeys between frames."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any


class Action(Enum):
    PAUSE = "pause"  # toggles
    STEP = "step"  # pauses, then lets one frame through
    RELEARN = "relearn"
    FREEZE = "freeze"  # toggles the setting `freeze`
    NEXT_METHOD = "next_method"
    RECORD = "record"  # toggles
    QUIT = "quit"


@dataclass(frozen=True)
class Change:
    """New values by dotted key, such as {"vibe.radius": 15}. Invalid ones change nothing."""

    values: Mapping[str, Any]


@dataclass(frozen=True)
class Notice:
    """A message for the log and the views. An error stays until the next valid `Change`."""

    text: str
    is_error: bool = False


Command = Action | Change | Notice
Send = Callable[[Command], None]
