"""Real-time background subtraction.

In your own loop, where OpenCV's MOG2 was:

    segmenter = qos.Segmenter()
    mask = segmenter.apply(frame)

Or over a camera, a stream, a file or any iterable of frames:

    for result in qos.segment("clip.mp4"):
        print(result.number, result.objects, result.events)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qos.archive.rows import ScannedEvent as ScannedEvent
    from qos.archive.rows import ScannedFile as ScannedFile
    from qos.archive.scan import scan as scan
    from qos.archive.schedule import Progress as Progress
    from qos.errors import FrameError as FrameError
    from qos.errors import ModelError as ModelError
    from qos.errors import QosError as QosError
    from qos.errors import SettingsError as SettingsError
    from qos.events import Event as Event
    from qos.objects import Box as Box
    from qos.objects import TrackedObject as TrackedObject
    from qos.pipeline.segment import segment as segment
    from qos.recording.reader import RecordedMask as RecordedMask
    from qos.recording.reader import read_events as read_events
    from qos.recording.reader import read_recording as read_recording
    from qos.result import Result as Result
    from qos.result import WarmupReport as WarmupReport
    from qos.segmenter.segmenter import Segmenter as Segmenter
    from qos.settings.load import load_config as load_config
    from qos.settings.schema import Settings as Settings

# Loaded on first use, so that `qos-bgs --help` does not wait for OpenCV and numba.
_HOMES = {
    "Box": "qos.objects",
    "Event": "qos.events",
    "FrameError": "qos.errors",
    "ModelError": "qos.errors",
    "Progress": "qos.archive.schedule",
    "QosError": "qos.errors",
    "RecordedMask": "qos.recording.reader",
    "Result": "qos.result",
    "ScannedEvent": "qos.archive.rows",
    "ScannedFile": "qos.archive.rows",
    "Segmenter": "qos.segmenter.segmenter",
    "Settings": "qos.settings.schema",
    "SettingsError": "qos.errors",
    "TrackedObject": "qos.objects",
    "WarmupReport": "qos.result",
    "load_config": "qos.settings.load",
    "read_events": "qos.recording.reader",
    "read_recording": "qos.recording.reader",
    "scan": "qos.archive.scan",
    "segment": "qos.pipeline.segment",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return [*__all__, *(name for name in globals() if name.startswith("__"))]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qos' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
