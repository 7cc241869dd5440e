"""Random choices that depend only on the seed, the frame and the place, never on which thread asks."""

import numpy as np

from subtractors.lanes.jit import step


def square(radius: int) -> np.ndarray:
    """The offsets (dy, dx) of a pixel's neighbours within the radius."""
    span = range(-radius, radius + 1)
    return np.array([(dy, dx) for dy in span for dx in span if dy or dx], np.int64)


NO_NEIGHBOURS = np.zeros((1, 2), np.int64)


@step
def roll(key: int, salt: int) -> int:
    """63 random bits from a key and a number: the SplitMix64 mixer. A roll can be the key of another."""
    mixed = np.uint64(key) + np.uint64(salt + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@step
def pick(dice: int, count: int) -> int:
    """A number below `count`, from a roll's lowest 20 bits."""
    return ((dice & 0xFFFFF) * count) >> 20


@step
def neighbour(dice: int, offsets: np.ndarray) -> tuple[int, int]:
    """One of the offsets, from a roll's next 20 bits."""
    index = pick(dice >> 20, len(offsets))
    return offsets[index, 0], offsets[index, 1]


@step
def uniform(dice: int) -> np.float32:
    """A real in [0, 1), from a roll's top 23 bits. `uniform × period < 1` holds once in a period."""
    return np.float32(dice >> 40) * np.float32(2.0**-23)
