"""From a decoder's reports to a source's frames."""

import threading
from abc import abstractmethod
from contextlib import closing

from qos.limits import check_size
from qos.sources.base import Frame
from qos.sources.reports import Damage, Picture, Properties, Reports, Sought
from qos.sources.threaded import Frames, ThreadedSource


class DecodedSource(ThreadedSource):
    """A subclass supplies `_reports`: one pass over its input. A `ReadError` from it is passed on."""

    @abstractmethod
    def _reports(self, halt: threading.Event) -> Reports: ...

    def _read(self, halt: threading.Event) -> Frames:
        number = 0
        with closing(self._reports(halt)) as reports:
            for report in reports:
                if halt.is_set():
                    return
                match report:
                    case Properties():
                        self._opened(report)
                    case Damage(at_end):
                        self._damaged(number, at_end)
                    case Sought(frames):
                        number = frames
                    case Picture(image, seconds, captured, batch):
                        number += 1
                        yield Frame(image, number, seconds, captured, batch=batch)

    def _opened(self, declared: Properties) -> None:
        check_size(self.name, declared.width, declared.height)
        self.fps = self._settings.fps or declared.fps
        self.pixel_aspect = declared.pixel_aspect

    def _damaged(self, frames_read: int, at_end: bool) -> None:
        where = (
            f"or cut short: {frames_read} frames could be read" if at_end else f"at frame {frames_read + 1}"
        )
        self._report_damage(f"{self.name} is damaged {where}")
