"""Drawing and removing regions in the window."""

import math

import cv2
import numpy as np

from qos.commands import Notice
from qos.objects import Point
from qos.views.render import Draft
from qos.views.stage import Stage

KINDS = ("include", "exclude")
_LEAST_CORNERS = 3


class Sketch:
    """Its methods raise a SettingsError for a region that cannot be."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._earlier: list[dict[str, object]] = []  # what undoes each change

    def begin(self, kind: str) -> None:
        self._stage.update(draft=Draft(kind), pixel=None)

    def add_corner(self, point: Point, snap: float) -> None:
        """A click within `snap` pixels of the first corner closes the region."""
        if draft := self._stage.shown.draft:
            if len(draft.corners) >= _LEAST_CORNERS and math.dist(point, draft.corners[0]) < snap:
                self.finish()
            else:
                corner = round(point[0]), round(point[1])
                self._stage.update(draft=draft._replace(corners=(*draft.corners, corner)))

    def finish(self) -> None:
        if (draft := self._stage.shown.draft) and len(draft.corners) >= _LEAST_CORNERS:
            self._set(draft.kind, [*self._polygons(draft.kind), list(draft.corners)])
            self._stage.update(draft=None)

    def remove_at(self, point: Point | None) -> None:
        for kind in KINDS[::-1]:  # an excluded part usually lies within an included one
            polygons = self._polygons(kind)
            for index, polygon in enumerate(polygons):
                if point and cv2.pointPolygonTest(np.array(polygon, np.float32), point, False) >= 0:
                    self._set(kind, polygons[:index] + polygons[index + 1 :])
                    return
        self._stage.send(Notice("Point at a region to remove it"))

    def undo(self) -> None:
        if draft := self._stage.shown.draft:
            self._stage.update(draft=draft._replace(corners=draft.corners[:-1]))
        elif self._earlier:
            self._stage.change(self._earlier.pop())

    def _polygons(self, kind: str) -> list[list[Point]]:
        return getattr(self._stage.settings.regions, kind)

    def _set(self, kind: str, polygons: list[list[Point]]) -> None:
        before = self._polygons(kind)
        self._stage.change({f"regions.{kind}": polygons})
        self._earlier.append({f"regions.{kind}": before})
