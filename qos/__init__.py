"""Real-time background subtraction.

In your own loop, where OpenCV's MOG2 was:

    segmenter = qos.Segmenter()
    mask = segmenter.apply(frame)

Or over a camera, a stream, a file or any iterable of frames:

    for result in qos.segment("clip.mp4"):
        print(result.number, result.objects, result.events)
"""

# Lazy, so that `qos-bgs --help` does not wait for OpenCV and numba.
lazy from qos.archive.rows import ScannedEvent, ScannedFile
lazy from qos.archive.scan import scan
lazy from qos.archive.schedule import Progress
lazy from qos.errors import FrameError, ModelError, QosError, SettingsError
lazy from qos.events import Event
lazy from qos.objects import Box, TrackedObject
lazy from qos.pipeline.segment import segment
lazy from qos.recording.reader import RecordedMask, read_events, read_recording
lazy from qos.result import Result, WarmupReport
lazy from qos.segmenter.segmenter import Segmenter
lazy from qos.settings.load import load_config
lazy from qos.settings.schema import Settings

__all__ = [
    "Box",
    "Event",
    "FrameError",
    "ModelError",
    "Progress",
    "QosError",
    "RecordedMask",
    "Result",
    "ScannedEvent",
    "ScannedFile",
    "Segmenter",
    "Settings",
    "SettingsError",
    "TrackedObject",
    "WarmupReport",
    "load_config",
    "read_events",
    "read_recording",
    "scan",
    "segment",
]


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]
