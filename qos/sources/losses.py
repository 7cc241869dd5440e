"""Data that is missing from a container although no packet or frame is flagged."""

from qos.pyav import av
from qos.rates import ASSUMED_FPS
from qos.sources.reports import Properties

_MATROSKA = "matroska,webm"
_WITH_A_LENGTH = (_MATROSKA, "mov,mp4,m4a,3gp,3g2,mj2", "flv")
_TRANSPORT_PACKET_SIZES = (188, 192, 204)
_BLOCK_HEADER_BYTES = 128  # more than Matroska puts between two frames
_SLACK_FRAMES = 1.5


class LossCheck:
    """Compares the packets that were read with what the container declares."""

    def __init__(
        self, container: av.container.InputContainer, track: av.VideoStream, declared: Properties
    ) -> None:
        self._container, self._track = container, track
        self._format = declared.format
        self._slack = _SLACK_FRAMES / (declared.fps or ASSUMED_FPS)
        self._tick = float(track.time_base or 0)
        self._frames = declared.frames or 0
        self._latest_packet = self._latest_frame = 0  # their stamps
        self._reached: dict[int, float] = {}  # seconds, by track
        self._position = self._next_position = 0
        self._has_skipped = False
        # The declared length is that of the longest track, which may be the sound.
        self.needs_every_track = self._format in _WITH_A_LENGTH

    def follows_a_hole(self, packet: av.Packet) -> bool:
        """Take each packet in turn. Matroska's reader silently skips what it cannot parse."""
        if packet.pos is not None:
            self._has_skipped |= packet.pos > self._next_position + _BLOCK_HEADER_BYTES
            if packet.pos != self._position:  # else several packets share a block
                self._position = self._next_position = packet.pos
            self._next_position += packet.size
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None:
            return False
        tick = float(packet.time_base)
        start, end = stamp * tick, (stamp + (packet.duration or 0)) * tick
        reached = self._reached.get(packet.stream_index, start)
        self._reached[packet.stream_index] = max(reached, end)
        if packet.stream_index != self._track.index:
            return False
        if packet.pts is not None and not packet.is_discard:
            self._latest_packet = max(self._latest_packet, packet.pts)
        has_skipped, self._has_skipped = self._has_skipped, False
        # Bytes alone may be padding, and time alone a variable frame rate.
        return self._format == _MATROSKA and has_skipped and start > reached + self._slack / 2

    def note_frame(self, frame: av.VideoFrame) -> None:
        self._latest_frame = max(self._latest_frame, self._latest_packet if frame.pts is None else frame.pts)

    def ends_early(self) -> bool:
        if (self._latest_packet - self._latest_frame) * self._tick > self._slack:
            return True  # PyAV does not tell of an error among the last few packets
        if self._format == "mpegts":
            return all((self._container.size or 0) % size for size in _TRANSPORT_PACKET_SIZES)
        if self._format == "avi":  # it has no timestamps, so frames lost anywhere make it shorter
            return self._reached.get(self._track.index, 0) + self._slack < self._frames * self._tick
        declared = (self._container.duration or 0) / av.time_base
        return self.needs_every_track and max(self._reached.values(), default=0) + self._slack < declared
