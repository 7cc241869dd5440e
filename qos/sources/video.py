"""Video files on disk, decoded in this process so that frames are never copied."""

import threading
from pathlib import Path

from qos.errors import QosError
from qos.pyav import av
from qos.settings.input import InputSettings
from qos.sources.decoded import DecodedSource
from qos.sources.decoder import Wishes, decode
from qos.sources.reports import Damage, Picture, Properties, ReadError, Reports


class VideoFile(DecodedSource):
    def __init__(self, path: Path, settings: InputSettings, threads: int = 0) -> None:
        """The decoder gets so many `threads`; 0 for as many as help."""
        super().__init__(str(path), settings, live=bool(settings.live), stored=True)
        self._path = path.absolute()  # a relative name with a colon would be taken for a protocol
        self.files = [self._path]
        self.shrink = 1  # pixels that are averaged into one, each way; set it before the first frame
        self._threads = threads
        self._unread: Reports | None = self._open()

    def _open(self) -> Reports:
        wishes = Wishes(
            self._start, self._threads, lambda: self.is_skimmed, lambda: bool(self.taps), lambda: self.shrink
        )
        reports = decode(str(self._path), self._settings.fps, wishes=wishes)
        try:
            declared = next(reports)
        except ReadError as error:
            raise QosError(f"{self.name} is not a video: {error}") from None
        except av.FFmpegError:
            raise QosError(
                f"{self.name} is not a video, or is too damaged to open (was it cut short?)"
            ) from None
        assert isinstance(declared, Properties)
        self._opened(declared)
        self.declared_frames, self.declared_size = declared.frames, (declared.height, declared.width)
        return reports

    def _reports(self, halt: threading.Event) -> Reports:
        reports, self._unread = self._unread or self._open(), None
        has_pictures = False
        try:
            for report in reports:
                has_pictures |= isinstance(report, Picture)
                yield report
        except av.FFmpegError:
            yield Damage(at_end=True)
        finally:
            reports.close()
        if not has_pictures and self._start == self._settings.start:
            raise QosError(f"{self.name} holds no frame that can be decoded")
