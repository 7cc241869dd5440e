"""Sinks that are given events at chosen times, and reading what they wrote."""

import threading
from contextlib import closing
from pathlib import Path

import numpy as np

from qos.clips.sink import Clips
from qos.protected import Protected
from qos.pyav import av
from qos.result import Event
from qos.settings.load import with_changes
from qos.sources.opening import open_source
from tests.clips import index_of
from tests.views.support import result_of, status_of

STATUS = status_of()
GRAY = np.full((120, 160, 3), 128, np.uint8)
_QUIET_SECONDS = 0.5


def begin(sink):
    event = Event("motion", 1.0, 1.0, best_frame=7)
    sink.add(result_of(GRAY, ongoing=event), STATUS)
    return event


def end(sink, event):
    sink.add(result_of(GRAY, events=(event._replace(end=2.0),)), STATUS)


def cut(source, *spans, until=float("inf"), each=lambda result: None, **keys):
    """Read a real source into ./clips, with motion during each (start, end). Gives the sink."""
    settings = with_changes(with_changes(None, {"source": str(source), "clips.path": "clips"}), keys)
    source = open_source(settings.source, settings.input)
    sink = Clips(settings, source, Protected(source))
    source.taps = [sink.tap]
    events = [Event("motion", *span) for span in spans]
    events = [event._replace(id=f"{event.id[:-9]}-{index:08}") for index, event in enumerate(events)]
    with closing(source.frames(threading.Event(), settings.input.loop)) as frames:
        for frame in filter(None, frames):
            result = result_of(frame.image, number=frame.number, time=frame.time)
            if events and frame.time > events[0].end + _QUIET_SECONDS:
                result.events = (events.pop(0),)
            if events and frame.time >= events[0].start:
                result.ongoing = events[0]._replace(end=min(events[0].end, frame.time))
            sink.add(result, STATUS)
            if each(result) or frame.time >= until:
                break
    sink.finish("end_of_input", [])
    return sink


def clips(folder="clips"):
    return sorted(Path(folder).glob("*.mp4"), key=lambda path: path.stem)


def played(path):
    """The time and the picture of each frame that a player shows."""
    with av.open(str(path)) as video:
        frames = list(video.decode(video=0))
    assert not any(frame.is_corrupt for frame in frames)
    return [(frame.time, frame.to_ndarray(format="bgr24")) for frame in frames]


def indices(path):
    return [index_of(image) for _, image in played(path)]
