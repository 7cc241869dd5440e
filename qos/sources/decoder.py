"""Files and streams through PyAV. Used in this process for files, and by the worker for the rest."""

import errno
import math
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import NamedTuple

from qos.pyav import av
from qos.rates import ASSUMED_FPS
from qos.sources.base import Deferred
from qos.sources.losses import LossCheck
from qos.sources.packets import COPIED_CODECS, PacketKeeper
from qos.sources.pixels import Converter
from qos.sources.reports import Damage, Picture, Properties, ReadError, Reports, Sought
from qos.sources.seeking import can_seek, seek
from qos.sources.span import is_before
from qos.sources.timeline import Timeline
from subtractors.container import usable_cores

OPTIONS_VARIABLE = "OPENCV_FFMPEG_CAPTURE_OPTIONS"  # key;value|key;value, as for any OpenCV program
_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg "plays" text files
_PACKETS_TO_CHOOSE = 250
_MAX_BAD_READS = 100  # in a row
_LIVE_THREADS = 2  # each further thread holds a frame back
_MAX_THREADS = 16
_UNKNOWN_LENGTH = 1 << 30  # what an AVI that was written to a pipe declares

Packets = Iterator[av.Packet | None]  # None where the container could not be parsed


class Wishes(NamedTuple):
    """What only some readers want of the decoder."""

    start: float = 0.0  # seconds; pictures before it may be left out, and are never converted
    threads: int = 0  # 0 for as many as help
    # Once this holds, frames are converted on demand by the asking thread, so it must stay true.
    defers: Callable[[], bool] = lambda: False
    # These two are asked once, when the first `Properties` have been taken.
    keeps_packets: Callable[[], bool] = lambda: False
    shrink: Callable[[], int] = lambda: 1


_NO_WISHES = Wishes()


def decode(
    target: str,
    fps: float | None,
    live: bool = False,
    options: Mapping[str, str] = {},
    wishes: Wishes = _NO_WISHES,
) -> Reports:
    """The `Properties`, then every frame that can be decoded and each damaged place.

    `fps` times a stream that has no timestamps. An `av.FFmpegError` may hold the target, with its password.
    """
    with opened(target, options) as (container, track, packets):
        codec = track.codec_context
        codec.thread_type = "AUTO"
        codec.thread_count = wishes.threads or (_LIVE_THREADS if live else min(usable_cores(), _MAX_THREADS))
        has_sought = wishes.start > 0 and can_seek(container, track)
        if has_sought:
            seek(container, track, wishes.start)
            packets = _packets(container)
        yield from _Track(container, track, fps, wishes).reports(packets, has_sought)


@contextmanager
def opened(
    target: str, options: Mapping[str, str] = {}
) -> Iterator[tuple[av.container.InputContainer, av.VideoStream, Packets]]:
    """The container, its video, and all packets."""
    pairs = (pair.partition(";") for pair in os.environ.get(OPTIONS_VARIABLE, "").split("|") if pair)
    # The timestamps that PyAV has FFmpeg generate are out of order for H.264 in AVI.
    chosen = {"fflags": "-genpts", **options, **{key: value for key, _, value in pairs}}
    with av.open(target, container_options=chosen) as container:
        yield container, *_choose_track(container)


def holds_stills(format_name: str) -> bool:
    """Whether FFmpeg took the input for an image file, or for several in a row."""
    return format_name in ("image2", "mjpeg") or format_name.endswith("_pipe")


def _packets(container: av.container.InputContainer) -> Packets:
    bad_reads = 0
    while bad_reads < _MAX_BAD_READS:
        try:
            for packet in container.demux():
                if packet.size:
                    bad_reads = 0
                    yield packet
                elif packet.pos is None and packet.dts is None:  # PyAV's mark of the end
                    return
            return
        except av.InvalidDataError:
            bad_reads += 1
        except av.BlockingIOError:  # it is still searching for the next packet
            pass
        except av.FFmpegError as error:
            if error.errno == errno.EIO and container.size is None:
                return  # a server that states no length ends its answer by hanging up
            raise
        yield None


def _choose_track(container: av.container.InputContainer) -> tuple[av.VideoStream, Packets]:
    """The default or else the largest track that moves, and all packets from the start."""
    tracks = [t for t in container.streams.video if t.codec_context and t.name not in _TEXT_CODECS]
    if not tracks:
        raise ReadError("it holds no video that can be decoded")
    default = av.stream.Disposition.default
    tracks.sort(key=lambda track: (default not in track.disposition, -math.prod(_size(track))))
    # A still need not be marked as one, and only a second packet tells that a track is more.
    packets, read = _packets(container), []
    counts = Counter[int]()
    while len(tracks) > 1 and counts[tracks[0].index] < 2 and counts.total() < _PACKETS_TO_CHOOSE:
        try:
            read.append(packet := next(packets))
        except StopIteration:
            break
        if packet is not None and packet.stream in tracks:
            counts[packet.stream_index] += 1
    return max(tracks, key=lambda track: min(counts[track.index], 2)), chain(iter(read), packets)


def _size(track: av.VideoStream) -> tuple[int, int]:
    return track.codec_context.width, track.codec_context.height


def _properties(container: av.container.InputContainer, track: av.VideoStream) -> Properties:
    if _has_timestamps(container):
        stated, seconds = track.average_rate or track.guessed_rate, (container.duration or 0) / av.time_base
    else:
        stated, seconds = track.codec_context.framerate, 0
    fps = float(stated) if stated and stated < 90_000 else None  # MPEG's clock rate stands in for "unknown"
    frames = 0 if track.frames >= _UNKNOWN_LENGTH else track.frames or round(seconds * (fps or 0))
    ratio = track.sample_aspect_ratio or 1
    aspect = Fraction(ratio.numerator, ratio.denominator)
    return Properties(*_size(track), fps, frames or None, aspect, container.format.name)


def _has_timestamps(container: av.container.InputContainer) -> bool:
    """FFmpeg makes some up, at 25 fps, for what has none."""
    is_raw = av.format.Flags.no_timestamps in av.format.Flags(container.format.flags)
    return not (is_raw or holds_stills(container.format.name))


class _Track:
    """Decodes one track. A damaged place lasts until the next intact key frame."""

    def __init__(
        self,
        container: av.container.InputContainer,
        track: av.VideoStream,
        fps: float | None,
        wishes: Wishes,
    ) -> None:
        self._track, self._wishes = track, wishes
        self._properties = _properties(container, track)
        self._has_timestamps = _has_timestamps(container)
        self._fps = fps or self._properties.fps or ASSUMED_FPS
        self._timeline = Timeline(self._fps)
        self._origin: int | None = None
        self._losses = LossCheck(container, track, self._properties)
        if not self._losses.needs_every_track:
            for other in container.streams:
                if other.index != track.index:
                    other.discard = av.stream.Discard.all
        self._convert: Converter | None = None
        self._keeper: PacketKeeper | None = None
        self._held: av.Packet | None = None
        self._suspects: list[int | None] = []  # the stamps of bad packets that no frame has reached yet
        self._is_damaged = self._was_damaged = self._has_sought = False

    def reports(self, packets: Packets, has_sought: bool) -> Reports:
        yield self._properties
        self._has_sought = has_sought
        if self._wishes.keeps_packets() and self._track.codec_context.name in COPIED_CODECS:
            self._keeper = PacketKeeper(self._track, self._fps, self._properties.pixel_aspect)
        try:
            for packet in packets:
                yield from self._take(packet)
        except av.FFmpegError:
            yield from self._decode(None)
            raise
        yield from self._decode(None)
        # Multipart JPEG ends with a boundary that its reader takes for a broken part.
        ends_badly = self._suspects and not self._is_damaged and self._properties.format != "mpjpeg"
        if ends_badly or (not self._was_damaged and self._losses.ends_early()):
            yield Damage(at_end=True)

    def _take(self, packet: av.Packet | None) -> Reports:
        if packet is None:
            self._suspects = [None]
            yield None
            return
        follows_a_hole = self._losses.follows_a_hole(packet)
        if packet.stream_index != self._track.index:
            return
        if self._held is not None:
            yield from self._decode(self._held)
        if follows_a_hole or packet.is_corrupt:
            self._suspects.append(packet.pts)
        # A bad packet waits for the next: as the last, it would cost the frames that await reordering.
        self._held = packet if packet.is_corrupt and self._track.codec_context.has_b_frames else None
        if self._held is None:
            yield from self._decode(packet)

    def _decode(self, packet: av.Packet | None) -> Reports:
        if self._keeper and packet is not None:
            self._keeper.keep(packet)
        try:
            frames = self._track.decode(packet)
        except av.FFmpegError:
            frames, self._suspects = [], [None]
        if not frames:
            yield None
        for frame in frames:
            seconds = self._timeline.place(self._stamp(frame))
            if self._convert is None:
                if self._has_sought:
                    yield Sought(round(seconds * (self._properties.fps or self._fps)))
                self._convert = Converter(
                    frame, self._track.codec_context.thread_count, self._wishes.shrink()
                )
                aspect = self._convert.pixel_aspect(self._properties.pixel_aspect)
                yield self._properties._replace(width=frame.width, height=frame.height, pixel_aspect=aspect)
            self._losses.note_frame(frame)
            if self._starts_damage(frame):
                yield Damage()
            deferred = Deferred(partial(self._convert, frame), sum(each.buffer_size for each in frame.planes))
            may_go_unseen = self._wishes.defers() or is_before(seconds, self._wishes.start)
            image = self._convert.as_planes(frame) or (deferred if may_go_unseen else deferred.image)
            batch = self._keeper.batch(frame, seconds) if self._keeper else None
            yield Picture(image, seconds, time.monotonic(), batch)

    def _starts_damage(self, frame: av.VideoFrame) -> bool:
        """Frames leave the decoder later than their packets enter it, and in another order."""
        now = math.inf if frame.pts is None else frame.pts
        ahead: list[int | None] = [pts for pts in self._suspects if pts is not None and pts > now]
        is_hit = frame.is_corrupt or len(ahead) < len(self._suspects)
        starts = is_hit and not self._is_damaged
        self._suspects = ahead
        self._is_damaged = is_hit or (self._is_damaged and not frame.key_frame)
        self._was_damaged |= is_hit
        return starts

    def _stamp(self, frame: av.VideoFrame) -> float:
        ticks = frame.dts if frame.pts is None else frame.pts
        if ticks is None or not self._has_timestamps:
            return 0.0
        if self._origin is None:
            start = self._track.start_time
            self._origin = ticks if frame.pts is None or start is None else start
        return float((ticks - self._origin) * (self._track.time_base or 0))
