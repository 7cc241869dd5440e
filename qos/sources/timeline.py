"""Times that always rise, from timestamps that may not."""

_RESTART = 1.0  # a stamp this many seconds too early starts a new clock, as in files joined end to end


class Timeline:
    def __init__(self, fps: float) -> None:
        self._step = 1 / fps
        self._offset = 0.0
        self._latest: float | None = None

    def place(self, stamp: float) -> float:
        """The stamp itself where it is usable, else one frame after the last."""
        time = max(stamp, 0.0) + self._offset
        if self._latest is not None and (stamp <= 0 or time <= self._latest):
            guess = self._latest + self._step
            if stamp > 0 and time < self._latest - _RESTART:
                self._offset = guess - stamp
            time = guess
        self._latest = time
        return time
