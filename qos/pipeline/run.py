"""What a sink is opened with."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass, field

from qos.pipeline.notices import NoticeBoard
from qos.protected import Protected
from qos.segmenter.segmenter import Segmenter
from qos.settings.schema import Settings
from qos.sources.base import Source


@dataclass(frozen=True)
class Run:
    settings: Settings  # as at the start, with their secrets
    source: Source
    segmenter: Segmenter
    protected: Protected
    board: NoticeBoard = field(default_factory=NoticeBoard)
    claims: ExitStack = field(default_factory=ExitStack)  # closed once every sink has finished
    # Held while a frame is half learned, since a signal's thread may want the model.
    between_frames: threading.Lock = field(default_factory=threading.Lock)
