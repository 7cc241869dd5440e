"""Video files on disk, decoded in this process so that frames are never copied."""

import os
import threading
import time
from pathlib import Path

import cv2

from qos.errors import QosError
from qos.limits import check_size
from qos.settings.input import InputSettings
from qos.sources.base import Frame
from qos.sources.capture import decode, loses_depth, open_video, properties
from qos.sources.deep_gray import decode_deep_gray
from qos.sources.threaded import Frames, ThreadedSource
from qos.sources.timeline import Timeline
from qos.sources.worker import Job
from qos.sources.worker_process import WorkerProcess

_TRANSPORT_STREAMS = (".ts", ".mts", ".m2ts")
_PACKET_SIZES = (188, 192, 204)


class VideoFile(ThreadedSource):
    def __init__(self, path: Path, settings: InputSettings) -> None:
        super().__init__(str(path), settings, live=bool(settings.live), stored=True)
        self._path = path.absolute()  # a relative name with a colon would be taken for a protocol
        self.files = [self._path]
        self._unread: cv2.VideoCapture | None = self._open()
        self._declared = properties(self._unread)
        check_size(self.name, self._declared.width, self._declared.height)
        self.fps = settings.fps or self._declared.fps
        self.declared_frames = self._declared.frames
        self._container_is_broken: bool | None = None

    def _open(self) -> cv2.VideoCapture:
        capture = open_video(os.fsencode(self._path))
        if capture is None:
            raise QosError(f"{self.name} is not a video, or is too damaged to open (was it cut short?)")
        return capture

    def _read(self, halt: threading.Event) -> Frames:
        capture, self._unread = self._unread or self._open(), None
        pictures = decode_deep_gray(self._path) if loses_depth(capture) else decode(capture, halt.is_set)
        timeline = Timeline(self._rate)
        number, seconds = 0, 0.0
        try:
            for number, decoded in enumerate(pictures, 1):
                seconds = timeline.place(decoded.stamp)
                if decoded.after_failure:
                    self._report_damage(f"{self.name} is damaged before frame {number} ({seconds:.2f} s)")
                yield Frame(decoded.image, number, seconds, time.monotonic())
        finally:
            capture.release()
        if halt.is_set():
            return
        if number == 0:
            raise QosError(f"{self.name} holds no frame that can be decoded")
        if not self.counts.damaged and self._lost_data(number, seconds, halt):
            self._report_damage(f"{self.name} is damaged or cut short: {number} frames could be read")

    def _lost_data(self, frames: int, seconds: float, halt: threading.Event) -> bool:
        """Whether data went missing without a failed read.

        Intact files also declare more frames than they hold (an edit list, longer audio), and transport
        streams declare none, so FFmpeg is asked to go over the container and say what it finds.
        """
        suffix, declared = self._path.suffix.lower(), self._declared
        if suffix in _TRANSPORT_STREAMS and all(self._path.stat().st_size % size for size in _PACKET_SIZES):
            return True
        if frames >= (declared.frames or 0) and suffix not in _TRANSPORT_STREAMS:
            return False
        # AVI has no timestamps: lost frames pull the rest forward, so the clip ends early.
        declared_end = ((declared.frames or 1) - 1) / (declared.fps or self._rate)
        if suffix == ".avi" and seconds + 2 * seconds / frames < declared_end:
            return True
        if self._container_is_broken is None:
            with WorkerProcess(Job("check", str(self._path)), halt) as worker:
                worker.finish()
            if not halt.is_set():
                self._container_is_broken = worker.take_damage()
        return bool(self._container_is_broken)
