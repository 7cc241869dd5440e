"""ViBe (Barnich and Van Droogenbroeck, 2011).

A pixel is background if enough of its samples lie within a radius of it. Background pixels now and then
replace a random sample of their own, and one of a random neighbour.
"""

from typing import NamedTuple

import numpy as np

from subtractors.base import Subtractor
from subtractors.common.chance import neighbour, pick, roll, square, uniform
from subtractors.common.slots import count_matches, fetch_early, write
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, scratch, store
from subtractors.lanes.ops import absdiff, add_sat, bits, u8, where
from subtractors.lanes.planes import as_pixels, blocks, inside, nearest_row, split_row
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import Flags, Lanes

_NEIGHBOURS = square(1)
_COLOUR_RADIUS = 4.5  # the authors' programs compare the sum over three channels with this many radii


class _Rules(NamedTuple):
    radius: int
    matches: int
    learn: bool


@step
def _distance(row: np.ndarray, slot: np.ndarray, x: int) -> Lanes:
    distance = absdiff(load(row, (0, x)), load(slot, (0, x)))
    if len(slot) == 3:
        distance = add_sat(distance, absdiff(load(row, (1, x)), load(slot, (1, x))))
        distance = add_sat(distance, absdiff(load(row, (2, x)), load(slot, (2, x))))
    return distance


@step
def _unmatched(row: np.ndarray, slots: np.ndarray, x: int, searching: Flags, rules: _Rules) -> Flags:
    found = u8(0)
    for index in range(len(slots)):
        fetch_early(slots, index, x, index, 1)
        matched = searching & (_distance(row, slots[index], x) <= rules.radius)
        found = count_matches(slots, index, x, matched, found, rules.learn)
        searching &= found < rules.matches
        if not bits(searching):
            break
    return searching


@kernel
def _classify(share: Share, pixels: np.ndarray, samples: np.ndarray, mask: np.ndarray, rules: _Rules) -> None:
    row, width = scratch(np.uint8), pixels.shape[1]
    for y in rows(share):
        split_row(pixels, y, row)
        for x in blocks(width):
            store(mask, (y, x), where(_unmatched(row, samples[y], x, inside(x, width), rules), 255, 0))


@kernel
def _update(
    share: Share, pixels: np.ndarray, samples: np.ndarray, mask: np.ndarray, period: int, key: int
) -> None:
    """Let a row take its own background pixels, and a neighbour's, each once in `period` frames.

    The whole row shares the draw. A pixel's odds are as published, and most rows need not be touched.
    """
    row = scratch(np.uint8)
    height, width, _ = pixels.shape
    for y in rows(share):
        for from_neighbour in range(2):
            dice = roll(key, 2 * y + from_neighbour)
            if uniform(dice) * period < 1:
                dy, dx = neighbour(dice, _NEIGHBOURS) if from_neighbour else (0, 0)
                source_y, slot = nearest_row(y + dy, height), samples[y, pick(dice, samples.shape[1])]
                split_row(pixels, source_y, row)
                for x in blocks(width):
                    write(slot, x, row, x + dx, inside(x + dx, width) & (load(mask, (source_y, x + dx)) == 0))


class Model(Subtractor):
    FILL_OFFSETS = _NEIGHBOURS
    NEGLIGIBLE_LIGHT = 4.0
    STARTS_FROM_ONE_FRAME = True

    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        settings, pixels = self.settings, as_pixels(frame)
        radius = int(settings.radius * _COLOUR_RADIUS) if self.channels == 3 else settings.radius
        self.run(_classify, pixels, self.samples, self.raw, _Rules(radius, settings.matches, learn))
        if learn:
            self.run(_update, pixels, self.samples, self.raw, settings.period, self.key)
        return self.filtered_mask()
