"""The thread that puts clips on the disk. Nobody waits for it: what it cannot take in time is lost."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from qos.clip_files import clip_path, part_name
from qos.clips.cutter import MAX_BYTES, Piece
from qos.clips.folder import ClipFolder, mark, write_snapshot
from qos.clips.mp4 import Mp4
from qos.event_sink import snapshot
from qos.pyav import av
from qos.recording.disk import require_room
from qos.result import Result
from qos.settings.schema import Settings

PART_SECONDS = 3600.0  # a longer clip goes on in another file, so that memory and old parts can be freed
MAX_QUEUED_BYTES = 2 * MAX_BYTES
_JOB_BYTES = 1000  # what a job holds beside its packets
_ROOM_CHECK_SECONDS = 1.0
_PRUNE_SECONDS = 30.0


@dataclass
class _Clip:
    name: str
    is_queued: bool = False  # some of it, at least
    is_cut_short: bool = False  # the queue was full
    has_failed: bool = False
    file: Mp4 | None = None
    parts: int = 0


class ClipWriter:
    def __init__(self, settings: Settings, folder: ClipFolder, report: Callable[[str | None], None]) -> None:
        self._settings, self._folder, self._report = settings, folder, report
        self._clips: dict[str, _Clip] = {}  # those that the cutter has yet to close
        self._queue: queue.SimpleQueue[tuple[Callable[[], None], int] | None] = queue.SimpleQueue()
        self._queued_bytes = 0
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._work, name="clip writer", daemon=True)
        self._room_due = self._prune_due = 0.0
        self.whole = self.deleted = 0

    def write(self, name: str, origin: float, pieces: list[Piece]) -> None:
        clip = self._clips.setdefault(name, _Clip(name))
        nbytes = sum(piece.nbytes for piece in pieces)
        if not clip.is_cut_short and self._put(partial(self._write, clip, origin, pieces), nbytes):
            clip.is_queued = True
        else:
            clip.is_cut_short = True

    def close(self, name: str) -> None:
        if (clip := self._clips.pop(name, None)) is None:
            self._report("An event has no clip, because the source sent no key frame in time.")
        elif clip.is_queued:
            self._put(partial(self._close, clip), 0, may_refuse=False)

    def add_snapshot(self, name: str, result: Result) -> None:
        self._put(partial(self._write_snapshot, name, result), result.nbytes)

    def finish(self) -> None:
        """Wait until all is written."""
        if self._thread.is_alive():
            self._queue.put(None)
            self._thread.join()

    def _put(self, job: Callable[[], None], nbytes: int, may_refuse: bool = True) -> bool:
        nbytes += _JOB_BYTES
        with self._lock:
            if may_refuse and self._queued_bytes + nbytes > MAX_QUEUED_BYTES:
                self._report(f"Clips are being lost, because the disk of {self._folder.path} is too slow.")
                return False
            self._queued_bytes += nbytes
            if self._thread.ident is None:
                self._thread.start()
        self._queue.put((job, nbytes))
        return True

    def _work(self) -> None:
        while item := self._queue.get():
            job, nbytes = item
            try:
                job()
            except Exception as error:
                cause = getattr(error, "strerror", None) or str(error).rstrip(".")
                self._report(f"Cannot write clips to {self._folder.path}: {cause}.")
            with self._lock:
                self._queued_bytes -= nbytes

    def _write(self, clip: _Clip, origin: float, pieces: list[Piece]) -> None:
        if clip.has_failed:
            return
        try:
            for piece in pieces:
                file = self._file_for(clip, origin, piece)
                file.write(piece.packets)
            if time.monotonic() >= self._room_due:
                self._check_room()
        except Exception:
            clip.has_failed = True
            with suppress(OSError, av.FFmpegError):
                self._close_file(clip)
            raise

    def _file_for(self, clip: _Clip, origin: float, piece: Piece) -> Mp4:
        key = piece.packets[0]
        if file := clip.file:
            if not piece.is_key or (piece.coding == file.coding and key.stamp - file.origin < PART_SECONDS):
                return file
            if piece.coding == file.coding and any(packet.stamp < key.stamp for packet in piece.packets):
                file.write(piece.packets)  # an open GOP's first pictures need both parts' references
            self._close_file(clip)
            origin = key.stamp
        self._check_room()
        clip.parts += 1
        path = clip_path(self._settings.clips, part_name(clip.name, clip.parts))
        clip.file = Mp4(path, mark(path), piece.coding, key, origin)
        return clip.file

    def _close(self, clip: _Clip) -> None:
        if clip.file:
            self._close_file(clip)
            if not clip.is_cut_short:
                self.whole += 1
                self._report(None)
            self._prune()

    def _close_file(self, clip: _Clip) -> None:
        file, clip.file = clip.file, None
        if file:
            file.close()

    def _write_snapshot(self, name: str, result: Result) -> None:
        self._check_room()
        write_snapshot(clip_path(self._settings.clips, name, ".jpg"), snapshot(result))

    def _check_room(self) -> None:
        self._room_due = time.monotonic() + _ROOM_CHECK_SECONDS
        self._folder.path.mkdir(parents=True, exist_ok=True)  # someone may have cleared it away
        if time.monotonic() >= self._prune_due:
            self._prune()
        require_room(self._folder.path, self._settings.output.min_free_mb)

    def _prune(self) -> None:
        self._prune_due = time.monotonic() + _PRUNE_SECONDS
        self.deleted += self._folder.make_room()
