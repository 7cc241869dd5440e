"""What a viewer can do: the window's keys and the page's buttons."""

from typing import NamedTuple

from qos.commands import Action, Command, Seek

_SKIP_SECONDS = 5


class Control(NamedTuple):
    key: str
    label: str
    help: str
    command: Command | None = None  # None: the view does it, not the runner


CONTROLS = {
    "pause": Control("space", "Pause", "Pause or resume", Action.PAUSE),
    "step": Control("n", "Step", "Go on by one frame", Action.STEP),
    "back": Control("b", "Back", "Go back by one frame", Action.BACK),
    "earlier": Control("left", "−5 s", "Go back by 5 seconds", Seek(-_SKIP_SECONDS, is_relative=True)),
    "later": Control("right", "+5 s", "Go on by 5 seconds", Seek(_SKIP_SECONDS, is_relative=True)),
    "restart": Control("0", "Restart", "Play the file again, with its warm-up", Action.RESTART),
    "relearn": Control("l", "Relearn", "Learn the scene again", Action.RELEARN),
    "freeze": Control("f", "Freeze", "Stop or resume learning"),
    "method": Control("m", "Method", "Switch to the next method"),
    "record": Control("r", "Record", "Start or stop recording masks", Action.RECORD),
    "snapshot": Control("s", "Snapshot", "Save this view as a PNG"),
    "view": Control("v", "View", "Go to the next view"),
    "zoom_in": Control("+", "Zoom in", "Zoom in; drag to move about"),
    "zoom_out": Control("-", "Zoom out", "Zoom out"),
    "full_screen": Control("w", "Full screen", "Use the whole screen, or leave it"),
}
