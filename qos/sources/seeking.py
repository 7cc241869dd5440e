"""Jumping to a key frame, in the containers whose times can be trusted for that."""

from qos.pyav import av
from qos.sources.span import is_before

_INDEXED = ("matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2")
_REORDERING = 1.0  # seconds by which a key frame may be shown after it is decoded


def can_seek(container: av.container.InputContainer, track: av.VideoStream) -> bool:
    return container.format.name in _INDEXED and track.start_time is not None


def seek(container: av.container.InputContainer, track: av.VideoStream, seconds: float) -> None:
    """To a key frame that is shown no later, counted from the track's first frame."""
    key = key_frame_at(container, track, seconds)
    _jump(
        container, track, max(seconds - _REORDERING, 0) if key is None or is_before(seconds, key) else seconds
    )


def key_frame_at(
    container: av.container.InputContainer, track: av.VideoStream, seconds: float
) -> float | None:
    """The time of the last key frame that is decoded by then; None if the file is damaged there."""
    assert track.start_time is not None and track.time_base
    try:
        _jump(container, track, seconds)
        packet = next(container.demux(track), None)
    except av.FFmpegError:
        return None
    if packet is None or packet.pts is None or not packet.is_keyframe:
        return None
    return float((packet.pts - track.start_time) * track.time_base)


def _jump(container: av.container.InputContainer, track: av.VideoStream, seconds: float) -> None:
    assert track.start_time is not None and track.time_base
    container.seek(track.start_time + round(seconds / track.time_base), stream=track)
