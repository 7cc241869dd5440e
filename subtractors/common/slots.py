"""Writing to the sample slots.

Samples are bytes in `samples[y, slot, plane, x]`; a sample's planes are its channels and features. One row
of a frame's features, `row[plane, x]`, has the layout of one slot of one row, `slots[slot]`.
"""

import numpy as np

from subtractors.common.chance import neighbour, roll
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, prefetch, store
from subtractors.lanes.ops import bits, lane, lowest_bit, u8, where
from subtractors.lanes.planes import blocks, inside, nearest_row
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import Flags, Lanes

NO_SLOT = 255
_DEEP, _SLOTS_AHEAD = 4, 8


@step
def write(slot: np.ndarray, x: int, row: np.ndarray, source_x: int, chosen: Flags) -> None:
    """Overwrite the chosen lanes of a slot with the pixels of `row` from `source_x` on."""
    if bits(chosen):
        for plane in range(len(slot)):
            store(slot, (plane, x), where(chosen, load(row, (plane, source_x)), load(slot, (plane, x))))


@step
def fetch_slot(slots: np.ndarray, index: int, x: int) -> None:
    """Start fetching a block of a slot. Indices past the row's last are those of the next row."""
    for plane in range(slots.shape[1]):
        prefetch(slots, (index, plane, x))


@step
def fetch_early(slots: np.ndarray, index: int, x: int, tried: int, direction: int) -> None:
    """For a search that has `tried` so many slots. It reads more streams than the processor can foresee.

    The search below it is likely to go as deep, and one that has gone deep is likely to go on.
    """
    fetch_slot(slots, len(slots) + index, x)
    if tried >= _DEEP:
        fetch_slot(slots, index + direction * _SLOTS_AHEAD, x)


@step
def promote(slots: np.ndarray, index: int, x: int, matched: Flags, found: Lanes) -> None:
    """Swap each lane's match at `index` to just behind the `found` ones before it.

    A block searches until its last lane is satisfied, so one late match costs all 32. The next frame
    will find this one at once. The set of a pixel's samples stays the same.
    """
    late = matched & (found < index)
    while bits(late):
        front = lane(found, lowest_bit(bits(late)))
        moving = late & (found == front)
        for plane in range(slots.shape[1]):
            early, match = load(slots, (front, plane, x)), load(slots, (index, plane, x))
            store(slots, (front, plane, x), where(moving, match, early))
            store(slots, (index, plane, x), where(moving, early, match))
        late &= ~moving


@step
def count_matches(slots: np.ndarray, index: int, x: int, matched: Flags, found: Lanes, learn: bool) -> Lanes:
    """Add a slot's matches to those found. A frozen model's slots keep their order."""
    if learn:
        promote(slots, index, x, matched, found)
    return found + u8(matched)


@kernel
def deposit(share: Share, samples: np.ndarray, features: np.ndarray, targets: np.ndarray, width: int) -> None:
    """Write each pixel's features to the slot that `targets` names for it, if any."""
    for y in rows(share):
        for x in blocks(width):
            target = load(targets, (y, x))
            waiting = inside(x, width) & (target < samples.shape[1])
            while bits(waiting):
                index = lane(target, lowest_bit(bits(waiting)))
                write(samples[y, index], x, features[y], x, waiting & (target == index))
                waiting &= target != index


@step
def _copy_held(
    slot: np.ndarray, x: int, donor: np.ndarray, donor_x: int, held: Lanes, turn: int, empty: Flags
) -> None:
    """Fill the empty lanes of a slot with the donor's sample number `turn`, modulo how many it holds."""
    while bits(empty):
        count = lane(held, lowest_bit(bits(empty)))
        write(slot, x, donor[turn % count], donor_x, empty & (held == count))
        empty &= held != count


@kernel
def fill_up(
    share: Share, samples: np.ndarray, held: np.ndarray, offsets: np.ndarray, key: int, width: int
) -> None:
    """Fill the slots beyond the `held` ones with the held samples of random neighbours.

    `held` is at least 1 for every pixel and 0 in the padding, where a pixel falls back on its own samples.
    """
    height, count = samples.shape[:2]
    for y in rows(share):
        for index in range(1, count):
            for x in blocks(width):
                own = load(held, (y, x))
                empty = (own <= index) & (own > u8(0))
                if bits(empty):
                    dy, dx = neighbour(roll(roll(key, y * count + index), x), offsets)
                    donor_y = nearest_row(y + dy, height)
                    theirs = load(held, (donor_y, x + dx))
                    _copy_held(
                        samples[y, index], x, samples[donor_y], x + dx, theirs, index, empty & (theirs > 0)
                    )
                    _copy_held(samples[y, index], x, samples[y], x, own, index, empty & (theirs == 0))
