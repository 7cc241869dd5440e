"""Jumping to a key frame, in the containers whose times can be trusted for that."""

from qos.pyav import av

_INDEXED = ("matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2")


def can_seek(container: av.container.InputContainer, track: av.VideoStream) -> bool:
    return container.format.name in _INDEXED and track.start_time is not None


def seek(container: av.container.InputContainer, track: av.VideoStream, seconds: float) -> None:
    """To the last key frame that is shown no later, counted from the track's first frame."""
    assert track.start_time is not None and track.time_base
    container.seek(track.start_time + round(seconds / track.time_base), stream=track)


def key_frame_at(
    container: av.container.InputContainer, track: av.VideoStream, seconds: float
) -> float | None:
    """The time of that key frame; None if the file is damaged there."""
    assert track.start_time is not None and track.time_base
    try:
        seek(container, track, seconds)
        packet = next(container.demux(track), None)
    except av.FFmpegError:
        return None
    if packet is None or packet.pts is None or not packet.is_keyframe:
        return None
    return float((packet.pts - track.start_time) * track.time_base)
