"""Undoing a change of palette in place of the light, where that explains a frame better."""

import numpy as np

from qos.frontend.comparison import Comparison
from qos.frontend.fit import is_same_view
from qos.frontend.palette import Palette, fitted_palette, misfit
from qos.frontend.reference import Reference
from qos.frontend.thumbnail import Thumbnail
from subtractors.lanes.planes import inner
from subtractors.state import Stateful

_BETTER_PALETTE = 0.8  # times the misfit that the light leaves


class Recolouring(Stateful):
    STATE = ("picture",)

    def __init__(self, comparison: Comparison, reference: Reference, channels: int) -> None:
        self._comparison, self._reference = comparison, reference
        self.picture = np.zeros(reference.mean.shape, np.uint8)  # the reference in the latest palette
        self.thumbnail = Thumbnail(len(self.picture), reference.thumbnail.width, channels)  # of that

    def restored(self) -> None:
        self.thumbnail.take(self.picture)

    def palette(self, relit: np.ndarray | None, kinds: np.ndarray) -> Palette | None:
        """`relit` is the frame's thumbnail with its light undone, or None if no light explains it."""
        now, valid, usual = self._comparison.now, self._comparison.valid, self._reference.thumbnail.picture
        if not (palette := fitted_palette(usual, now.picture, inner(valid, now.width))):
            return None
        self.picture = palette(usual)
        self.restored()
        if relit is None:
            is_better = is_same_view(now.compare(self.thumbnail, valid), kinds, self._reference.landmarks)
        else:
            is_better = palette.misfit < _BETTER_PALETTE * misfit(usual, relit, inner(valid, now.width))
        return palette if is_better else None
