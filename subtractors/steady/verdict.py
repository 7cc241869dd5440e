"""From evidence to a mask: pool, confirm, bridge, fill, trim."""

import numpy as np

from subtractors.common.blobs import Blobs, fill_holes
from subtractors.common.morphology import Morphology
from subtractors.lanes.jit import kernel
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import bits, f32, u16, where
from subtractors.lanes.planes import blocks, extend_edges, inside, nearest_row, padded
from subtractors.lanes.team import Share, Team, rows
from subtractors.steady.evidence import ONE, Findings
from subtractors.steady.tuning import Tuning


@kernel
def _pool(
    share: Share, evidence: np.ndarray, mask: np.ndarray, radius: int, own_share: float, width: int
) -> None:
    """Threshold only after averaging, so that weak evidence over an area counts and a lone speck does not."""
    sums, weight = scratch(np.uint16), (1 - own_share) / (2 * radius + 1) ** 2
    for y in rows(share):
        for x in blocks(width):
            column = u16(0)
            for dy in range(-radius, radius + 1):
                column += u16(load(evidence, (nearest_row(y + dy, len(evidence)), x)))
            store(sums, (0, x), column)
        extend_edges(sums, 0, width)
        for x in blocks(width):
            square = u16(0)
            for dx in range(-radius, radius + 1):
                square += load(sums, (0, x + dx))
            pooled = f32(square) * weight + f32(load(evidence, (y, x))) * own_share
            store(mask, (y, x), where((pooled > ONE) & inside(x, width), 255, 0))


@kernel
def _rejoin(share: Share, found: np.ndarray, hull: np.ndarray, differs: np.ndarray, width: int) -> None:
    for y in rows(share):
        for x in blocks(width):
            if bits(load(hull, (y, x)) != 0):
                store(found, (y, x), load(found, (y, x)) | (load(hull, (y, x)) & load(differs, (y, x))))


@kernel
def _trim(share: Share, mask: np.ndarray, core: np.ndarray, differs: np.ndarray, width: int) -> None:
    """The texture cue fires just outside an object too, so its rim stays only where luma has changed."""
    for y in rows(share):
        for x in blocks(width):
            if bits(load(mask, (y, x)) != 0):
                store(mask, (y, x), load(mask, (y, x)) & (load(core, (y, x)) | load(differs, (y, x))))


class Judge:
    def __init__(self, height: int, width: int, team: Team) -> None:
        self._team, self._width, self._area = team, width, height * width
        self._filters = Morphology(team, width)
        # `found` keeps the thin parts that the last median takes away.
        self.found, self._work, self._closed = (padded(height, width) for _ in range(3))

    def decide(self, findings: Findings, size: int, tuning: Tuning) -> np.ndarray:
        """The padded mask, valid until the next call. With a size of 0 each pixel is judged alone."""
        found = self.found
        self._team.run(_pool, len(found), findings.evidence, found, size // 2, tuning.own_share, self._width)
        if size == 0:
            return found
        blobs = Blobs(found, 255, self._width)
        confirmed = blobs.sums(findings.strong) >= min(tuning.strong_pixels, size * size // 4 + 1)
        blobs.paint(~confirmed, found, 0)
        if not confirmed.any():
            return found
        # A dark coat looks like a shadow, but unlike one it lies between the parts that do not.
        hull = self._close_and_fill(found, tuning.bridge, self._area)
        self._team.run(_rejoin, len(found), found, hull, findings.differs, self._width)
        solid = self._close_and_fill(found, 3, tuning.hole_share * self._area)
        mask = self._filters.median(solid, size, self._work) if size > 1 else solid.copy()
        core = self._filters.erode(mask, tuning.rim, self._closed)
        self._team.run(_trim, len(mask), mask, core, findings.differs, self._width)
        return mask

    def _close_and_fill(self, mask: np.ndarray, size: int, largest_hole: float) -> np.ndarray:
        closed = self._filters.erode(self._filters.dilate(mask, size, self._work), size, self._closed)
        fill_holes(closed, self._width, closed, largest_hole)
        return closed
