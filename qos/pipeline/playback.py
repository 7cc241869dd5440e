"""Handing on a source's frames, each when it is due."""

from collections.abc import Callable, Generator
from contextlib import closing

from qos.pipeline.controls import Controls
from qos.pipeline.events import marking_last
from qos.pipeline.timing import Pacer, RateMeter
from qos.sources.base import Frame, Source


class Playback:
    def __init__(self, source: Source, controls: Controls, on_idle: Callable[[], None]) -> None:
        self._source, self._controls, self._on_idle = source, controls, on_idle
        self._pacer = Pacer()
        self.meter = RateMeter()
        self.latest: Frame | None = None

    def frames(
        self, loop: bool, is_paced: Callable[[], bool], must_know_last: Callable[[], bool]
    ) -> Generator[tuple[Frame, bool], None, None]:
        """One reading: each frame, and whether it is the last. A file that `is_paced` keeps its own speed."""
        controls, live = self._controls, self._source.live
        if controls.stop.is_set():
            return
        with closing(self._source.frames(controls.stop, loop=loop)) as frames:
            marked = ((frame, False) for frame in frames) if live else marking_last(frames, must_know_last)
            for frame, is_last in marked:
                if frame is None:
                    self._on_idle()
                elif not live:
                    controls.obey_until(self._pacer.due(frame.time) if is_paced() else 0.0)
                    controls.wait_while_paused()
                if controls.stop.is_set():
                    return
                if frame is not None:
                    self.latest = frame
                    controls.count_frame()
                    self.meter.tick()
                    yield frame, is_last
                controls.obey_until()
                if live:  # it waits with no frame in hand that would go stale
                    controls.wait_while_paused()
