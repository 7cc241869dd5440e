"""Mode `robust`: convergence says when the scene is ready, and only views of the empty scene seed it."""

import numpy as np

from qos.settings.segmenting import WarmupSettings
from qos.warmup.album import Album
from qos.warmup.base import ConvergingWarmup
from qos.warmup.empty_scene import clear_views
from subtractors.base import Shape, Subtractor
from subtractors.common.slots import NO_SLOT


def seed_from_album(model: Subtractor, album: Album, latest: np.ndarray) -> None:
    """Give each pixel its clear views as samples, spread evenly over time if there are more than slots."""
    pages = album.pages()
    clear = clear_views(album.small[pages], album.motion[pages])
    views = clear.sum(axis=0, dtype=np.int16)
    held = np.minimum(views, model.settings.samples)
    seen = np.zeros_like(views)
    for page, is_clear in zip(pages, clear, strict=True):
        slots = np.where(is_clear, seen * held // views, NO_SLOT)  # a later view of the same share overwrites
        model.collect(album.frames[page], slots.astype(np.uint8))
        seen += is_clear
    model.seed(held.astype(np.uint8), latest)


class RobustWarmup(ConvergingWarmup):
    def __init__(self, settings: WarmupSettings, model: Subtractor, modelled: np.ndarray) -> None:
        super().__init__(settings, model, modelled)
        self.album = Album(model.shape)

    @classmethod
    def bytes_needed(cls, settings: WarmupSettings, shape: Shape) -> int:
        return super().bytes_needed(settings, shape) + Album.bytes_needed(shape)

    def feed(self, frame: np.ndarray) -> None:
        """Frames that come after the end, when looking ahead, only go into the album."""
        self.album.add(frame)
        if self.ended_by is None:
            super().feed(frame)
        else:
            self.looked_ahead += 1

    def seed(self, latest: np.ndarray) -> None:
        del self.convergence  # before the model's memory is touched, to keep the peak down
        seed_from_album(self.model, self.album, latest)
