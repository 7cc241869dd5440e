"""Running the product over one piece of a file."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from qos.archive.findings_sink import FindingsSink
from qos.archive.replay import Replayed
from qos.archive.tasks import Answer, Findings, Piece, Task, Trouble
from qos.clip_files import parts_of
from qos.errors import QosError
from qos.frontend.front_end import geometry_for
from qos.pipeline.runner import Runner
from qos.rates import ASSUMED_FPS
from qos.settings.load import with_changes
from qos.settings.schema import Settings
from qos.sources.video import VideoFile

_MOST_WARNINGS = 1000
_MOST_SHRUNK_BYTES = 512 << 20  # of the frames that a look-ahead keeps
_MOST_DECODED_BYTES = 1 << 30  # 10 s of 1080p at 30 fps
_DECODED_PIXEL_BYTES = 1.6  # 4:2:0, with the decoder's padding


class Examination:
    def __init__(self, task: Task, piece: Piece) -> None:
        self._task, self._piece = task, piece
        end = piece.end and piece.end + piece.overlap
        self._settings = with_changes(task.settings, {"input.start": piece.start, "input.end": end})
        # With more threads, what the decoder makes of damage would depend on their number.
        self._video = VideoFile(task.path, self._settings.input, threads=1)
        if not task.outputs:
            self._shrink()
        self._source = self._decoded_once() or self._video
        self.sink = FindingsSink(piece, self._video.shrink, 1 / (self._video.fps or ASSUMED_FPS))

    def run(self) -> Answer:
        with _warnings() as warnings:
            settings, trouble = with_changes(self._settings, self._output_keys()), None
            try:
                for _ in Runner(settings, self._source).results(self.sink):
                    pass
            except QosError as error:
                trouble = Trouble(str(error), may_pass=True)
            if warnings and not trouble:
                trouble = Trouble(warnings[0].getMessage(), may_pass=not self._video.counts.damaged)
            return self._answer(settings, trouble)

    def _shrink(self) -> None:
        """Where no mask is wanted, the decoder gives frames on the model's grid."""
        settings, (height, width) = self._settings, self._video.declared_size
        if height * width and settings.scale == 1:
            self._video.shrink = shrink = geometry_for(settings, height, width).binning
            self._settings = _shrunk(settings, shrink) if shrink > 1 else settings

    def _decoded_once(self) -> Replayed | None:
        """If the look-ahead fits in memory. Outputs must equal a run's, so for them the whole clip must."""
        video, warmup = self._video, self._settings.warmup
        pixels, frames = math.prod(video.declared_size), video.declared_frames or math.inf
        if not self._task.outputs:
            frames = min(frames, max(warmup.max_frames, warmup.lookahead_frames))
        if not (warmup.lookahead and pixels):
            return None
        if not self._task.outputs and 3 * pixels * frames <= _MOST_SHRUNK_BYTES * video.shrink**2:
            return Replayed(video, _MOST_SHRUNK_BYTES)
        if _DECODED_PIXEL_BYTES * pixels * frames > _MOST_DECODED_BYTES:
            return None
        video.skim()
        video.taps = [lambda frame: None] * ("clips" in self._task.outputs)  # so that it keeps the packets
        return Replayed(video, _MOST_DECODED_BYTES)

    def _output_keys(self) -> dict[str, Any]:
        number = f"-{self._piece.number}" if self._piece.end or self._piece.start else ""
        places = {
            "clips": ("clips.path", "clips"),
            "objects": ("output.table", f"objects{number}.csv"),
            "masks": ("output.path", f"masks{number}.mkv"),
        }
        return {
            key: str(self._task.scratch / name) for key, name in map(places.__getitem__, self._task.outputs)
        }

    def _answer(self, settings: Settings, trouble: Trouble | None) -> Answer:
        sink, motions = self.sink, []
        recordings = self._task.scratch.glob("*.*") if self._task.outputs else ()
        files = sink.thumbnails | {path.name: path.read_bytes() for path in recordings}
        for event_id, motion in sink.motions.items():
            parts = parts_of(settings.clips, event_id) if settings.clips.path else []
            clips = {part.name.replace(event_id, Path(motion.thumbnail).stem): part for part in parts}
            files |= {name: part.read_bytes() for name, part in clips.items()}
            motions.append(motion._replace(clips=tuple(clips)))
        findings = Findings(
            sink.reached,
            sink.examined_seconds,
            tuple(motions),
            self._task.outputs,
            tuple(files),
            trouble,
        )
        return Answer(findings, tuple(files.values()))


def _shrunk(settings: Settings, shrink: int) -> Settings:
    """For frames that are so much smaller."""
    regions = {
        f"regions.{kind}": [[[x / shrink, y / shrink] for x, y in polygon] for polygon in polygons]
        for kind, polygons in settings.regions
    }
    sizes = {f"{settings.method}.binning": 1, "boxes.min_area": -(-settings.boxes.min_area // shrink**2)}
    return with_changes(settings, regions | sizes)


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    """Those of damage, and of a clip that could not be written."""
    handler, log = BufferingHandler(_MOST_WARNINGS), logging.getLogger("qos")
    handler.setLevel(logging.WARNING)
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)
