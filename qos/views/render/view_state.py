"""What there is to draw."""

from dataclasses import dataclass
from typing import NamedTuple

from qos.drawing.canvas import Rect
from qos.objects import Point
from qos.result import Result
from qos.sink import Status
from qos.views.history import LumaHistory

MOST_ZOOM = 32


class Draft(NamedTuple):
    """A region that is being drawn in the window."""

    kind: str  # include or exclude
    corners: tuple[Point, ...] = ()


@dataclass(frozen=True)
class ViewState:
    """Everything that decides a screen, apart from its size. Points are in source pixels."""

    history: LumaHistory
    version: int = 0
    result: Result | None = None
    status: Status | None = None
    mode: str = "overlay"
    pixel: Point | None = None  # the one to explain
    keys: tuple[tuple[str, str, str], ...] = ()  # key, label and help
    shows_help: bool = False
    zoom: float = 1.0
    centre: Point | None = None  # of the part that a zoom shows
    draft: Draft | None = None

    @property
    def source_size(self) -> tuple[int, int]:
        return (self.result.mask.shape[1], self.result.mask.shape[0]) if self.result else (640, 480)

    @property
    def crop(self) -> Rect:
        """The part of the source that is shown."""
        width, height = self.source_size
        x, y = self.centre or (width / 2, height / 2)
        across, down = width / self.zoom, height / self.zoom
        left, top = min(max(x - across / 2, 0), width - across), min(max(y - down / 2, 0), height - down)
        return Rect(left, top, across, down)
