"""What a viewer can do: the window's keys and the page's buttons."""

from typing import NamedTuple

from qos.commands import Action


class Control(NamedTuple):
    key: str
    label: str
    help: str
    action: Action | None = None  # None: the view does it, not the runner


CONTROLS = {
    "pause": Control("space", "Pause", "Pause or resume", Action.PAUSE),
    "step": Control("n", "Step", "Go on by one frame", Action.STEP),
    "relearn": Control("l", "Relearn", "Learn the scene again", Action.RELEARN),
    "freeze": Control("f", "Freeze", "Stop or resume learning", Action.FREEZE),
    "method": Control("m", "Method", "Switch to the next method", Action.NEXT_METHOD),
    "record": Control("r", "Record", "Start or stop recording masks", Action.RECORD),
    "snapshot": Control("s", "Snapshot", "Save this view as a PNG"),
    "view": Control("v", "View", "Overlay, mask, background or convergence"),
}
