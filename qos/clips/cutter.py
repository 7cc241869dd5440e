"""Deciding which packets belong to which clip. It is all in memory, and never waits."""

import threading
from collections import deque
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Protocol

from qos.sources.base import Batch, Coding, Packet

MAX_BYTES = 128 << 20  # of the recent past, and of what one clip holds back
_LATEST_ANNOUNCEMENT = 30.0  # seconds after its start by which an event is known


class Piece(NamedTuple):
    """Packets after which a clip can end with no picture missing. Only the first may be a key frame."""

    coding: Coding
    packets: list[Packet]  # their stamps go on rising when a file loops
    lag: float  # from a stamp to the run's time, which for a live source is another clock

    @property
    def time(self) -> float:
        """When its earliest picture is shown."""
        return min(packet.stamp for packet in self.packets) + self.lag

    @property
    def is_key(self) -> bool:
        return self.packets[0].is_key

    @property
    def nbytes(self) -> int:
        return sum(len(packet.data) for packet in self.packets)


class Writer(Protocol):
    def write(self, name: str, origin: float, pieces: list[Piece]) -> None:
        """Add to a clip, which plays from the stamp `origin`."""

    def close(self, name: str) -> None: ...


@dataclass
class _Clip:
    since: float
    until: float
    is_final: bool = False  # `until` will not move again
    origin: float | None = None  # None until the packets have reached `since`, and a key frame
    held: deque[Piece] = field(default_factory=deque)  # they belong to it only if the motion goes on
    held_bytes: int = 0

    def hold(self, piece: Piece) -> None:
        if self.origin is None:
            # A key frame's own time counts, not that of the pictures that it is sent ahead of.
            if piece.is_key and piece.packets[0].stamp + piece.lag <= self.since:
                self.held.clear()
                self.held_bytes = 0
            if not (self.held or piece.is_key):
                return
        self.held.append(piece)
        self.held_bytes += piece.nbytes
        if self.origin is None and piece.time >= self.since:
            passed = (p.stamp for held in self.held for p in held.packets if p.stamp + held.lag <= self.since)
            self.origin = max(0.0, self.held[0].packets[0].stamp, *passed)

    def take_due(self) -> list[Piece]:
        due = []
        while self.held and (self.held[0].time <= self.until or self.held_bytes > MAX_BYTES):
            due.append(self.held.popleft())
            self.held_bytes -= due[-1].nbytes
        return due


class Cutter:
    """Packets come from one thread and events from another, and either may be ahead."""

    def __init__(self, writer: Writer, before: float) -> None:
        self._writer, self._before = writer, before
        self._past: deque[list[Piece]] = deque()  # each from one key frame to the next
        self._past_bytes = 0
        self._clips: dict[str, _Clip] = {}
        self._offset = self._latest = 0.0
        self._lock = threading.Lock()
        self.now = 0.0  # the time of the latest result

    def feed(self, batch: Batch, time: float) -> None:
        """Take the packets of the frame that has this time."""
        with self._lock:
            if batch.is_first:
                self._offset = time - batch.stamp
            pieces: list[Piece] = []
            for packet in batch.packets:
                if packet.is_key or not pieces:
                    pieces.append(Piece(batch.coding, [], time - batch.stamp - self._offset))
                pieces[-1].packets.append(packet._replace(stamp=packet.stamp + self._offset))
            for piece in pieces:
                self._remember(piece)
                for clip in self._clips.values():
                    clip.hold(piece)
                self._latest = piece.time
            self._pass_on()

    def begin(self, name: str, start: float) -> None:
        """Begin the clip of an event that started at this time."""
        with self._lock:
            clip = self._clips[name] = _Clip(start - self._before, until=start)
            for piece in chain.from_iterable(self._past):
                clip.hold(piece)

    def extend(self, name: str, until: float, is_final: bool = False) -> None:
        with self._lock:
            if clip := self._clips.get(name):
                clip.until, clip.is_final = until, is_final
                self._pass_on()

    def cut(self) -> None:
        """The video breaks off here: every clip ends with what it has."""
        with self._lock:
            for name in self._clips:
                self._writer.close(name)
            self._clips.clear()
            self._past.clear()
            self._past_bytes = 0

    def _remember(self, piece: Piece) -> None:
        past, horizon = self._past, self.now - self._before - _LATEST_ANNOUNCEMENT
        if piece.is_key:
            past.append([])
        if past:
            past[-1].append(piece)
            self._past_bytes += piece.nbytes
        while self._past_bytes > MAX_BYTES or (len(past) > 1 and past[1][0].time <= horizon):
            self._past_bytes -= sum(old.nbytes for old in past.popleft())

    def _pass_on(self) -> None:
        for name, clip in list(self._clips.items()):
            if clip.origin is not None and (due := clip.take_due()):
                self._writer.write(name, clip.origin, due)
            if clip.is_final and self._latest >= clip.until:
                del self._clips[name]
                self._writer.close(name)
