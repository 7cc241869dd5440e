"""Real-time background subtraction.

segmenter = qos.Segmenter()
mask = segmenter.apply(frame)

for result in qos.segment("clip.mp4"):
    print(result.number, result.objects, result.events)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qos.archive.rows import ScannedEvent as ScannedEvent
    from qos.archive.rows import ScannedFile as ScannedFile
    from qos.archive.scan import scan as scan
    from qos.errors import QosError as QosError
    from qos.errors import SettingsError as SettingsError
    from qos.events import Event as Event
    from qos.objects import TrackedObject as TrackedObject
    from qos.pipeline.segment import segment as segment
    from qos.recording.reader import read_events as read_events
    from qos.recording.reader import read_recording as read_recording
    from qos.result import Result as Result
    from qos.segmenter.segmenter import Segmenter as Segmenter
    from qos.settings.load import load_config as load_config
    from qos.settings.schema import Settings as Settings

# Loaded on first use, so that `qos-bgs --help` does not wait for OpenCV and numba.
_HOMES = {
    "Event": "qos.events",
    "QosError": "qos.errors",
    "Result": "qos.result",
    "ScannedEvent": "qos.archive.rows",
    "ScannedFile": "qos.archive.rows",
    "Segmenter": "qos.segmenter.segmenter",
    "Settings": "qos.settings.schema",
    "SettingsError": "qos.errors",
    "TrackedObject": "qos.objects",
    "load_config": "qos.settings.load",
    "read_events": "qos.recording.reader",
    "read_recording": "qos.recording.reader",
    "scan": "qos.archive.scan",
    "segment": "qos.pipeline.segment",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qos' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
