"""Whether a box is getting anywhere. An outline that only flickers soon has no new ground left to cover."""

import math

from qos.tracking.bounds import Bounds, overhang, shift, union

_LINGER_SECONDS = 1.0  # a moving object that makes no progress for so long has stopped
_FORGET_SECONDS = 5.0  # the same for one that has yet to set off, and may be slow
_STRIDE = 0.5  # of the way that it needed to set off: progress over ground that it has covered


class Progress:
    """Since the box was last at rest."""

    def __init__(self, bounds: Bounds, time: float, step: float) -> None:
        """`step` is the least advance onto new ground that counts, in pixels."""
        self._step, self._stride = step, math.inf
        self.rest(bounds, time)

    def rest(self, bounds: Bounds, time: float) -> None:
        """Start afresh from here, as not moving."""
        self._bounds = self._origin = self._base = self._anchor = self._covered = bounds
        self._banked = 0.0, 0.0  # the travel up to `_base`
        self.began = self._progressed = self._time = time  # of this spell of progress
        self.steps = 0
        self.moving_since: float | None = None

    def update(self, bounds: Bounds, time: float, is_reshaped: bool) -> None:
        """A blob that `is_reshaped` may be another part of the same foliage, so its move is no travel."""
        if is_reshaped:
            self._banked, self._base = self._travelled(), bounds
        is_new_ground = overhang(bounds, self._covered) >= self._step
        if is_new_ground or math.hypot(*shift(self._anchor, bounds)) >= self._stride:
            if self._time - self._progressed >= _LINGER_SECONDS:
                self.began = time
            self._covered, self._anchor, self._progressed = union(bounds, self._covered), bounds, time
            self.steps += 1
        elif time - self._progressed >= (_FORGET_SECONDS if self.moving_since is None else _LINGER_SECONDS):
            self.rest(bounds, time)
        self._bounds, self._time = bounds, time

    @property
    def is_fresh(self) -> bool:
        """Whether the latest frame brought progress."""
        return self.steps > 0 and self._progressed == self._time

    @property
    def travel(self) -> float:
        """How far it has gone as a whole."""
        return math.hypot(*self._travelled())

    @property
    def growth(self) -> float:
        """How far its leading edge has gone."""
        return overhang(self._bounds, self._origin)

    def set_off(self, since: float, way: float) -> None:
        self.moving_since, self._stride = since, _STRIDE * way

    def _travelled(self) -> tuple[float, float]:
        dx, dy = shift(self._base, self._bounds)
        return self._banked[0] + dx, self._banked[1] + dy
