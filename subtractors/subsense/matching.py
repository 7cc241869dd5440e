"""Classification: searching each pixel's samples for matches in colour and texture."""

from typing import NamedTuple

import numpy as np

from subtractors.common.slots import count_matches, fetch_early
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import absdiff, add_sat, bits, f32, i32, minimum, u8, u16, where
from subtractors.lanes.planes import blocks, inside
from subtractors.lanes.thread_pool import Share, rows
from subtractors.lanes.vector import Flags, Lanes
from subtractors.subsense.lbsp import Tolerance, hamming, pattern, stored_pattern, window_at

BORDER = 2  # pixels at the frame's edge, where the pattern does not fit and nothing is detected


class Search(NamedTuple):
    matches: int
    colour_threshold: int
    texture_offset: int
    tolerance: Tolerance
    learn: bool
    width: int


class Scene(NamedTuple):
    features: np.ndarray
    samples: np.ndarray
    factor: np.ndarray  # R
    unstable: np.ndarray  # U


class _Limits(NamedTuple):
    channel: Lanes  # on each channel's mixed distance q
    mixed: Lanes  # on their sum, 16 bits
    texture: Lanes  # on the sum of the texture distances h


@step
def modelled(y: int, x: int, height: int, width: int) -> Flags:
    return inside(x - BORDER, width - 2 * BORDER) & (BORDER <= y < height - BORDER)


@step
def _limits(factor: Lanes, unstable: Flags, channels: int, search: Search) -> _Limits:
    relief = where(unstable, f32(0), search.colour_threshold // 5)
    colour = u16(minimum(factor * search.colour_threshold - relief, 1000))
    texture = u8(i32(1) << i32(minimum(factor + 0.5, 5))) + where(
        unstable, 2 * search.texture_offset, search.texture_offset
    )
    each = u8(minimum((colour * channels) >> 1, 255))
    return _Limits(each, colour * channels, texture * channels)


@step
def _mixed(difference: Lanes, texture: Lanes, channels: int) -> Lanes:
    """q: the difference in value plus 15 for every two bits of texture, or every four in gray."""
    steps = texture >> 1 if channels == 3 else texture >> 2
    return add_sat(difference, (steps << 4) - steps)


@step
def _compare(
    scene: Scene, y: int, x: int, slot: np.ndarray, near: Flags, limits: _Limits, search: Search
) -> tuple[Flags, Lanes, Lanes]:
    """Which of the `near` lanes match the sample, and the sums of q and h. Cheap tests come first."""
    row, channels = scene.features[y], len(slot) // 3
    mixed_sum, texture_sum = u16(0), u8(0)
    for channel in range(channels):
        near &= absdiff(load(row, (channel, x)), load(slot, (channel, x))) <= limits.channel
    for channel in range(channels):
        if not bits(near):
            break
        value, theirs = load(slot, (channel, x)), stored_pattern(slot, channel, x)
        from_their_value = pattern(window_at(scene.features, y, channel), x, value, search.tolerance)
        texture = (hamming(stored_pattern(row, channel, x), theirs) + hamming(from_their_value, theirs)) >> 1
        mixed = _mixed(absdiff(load(row, (channel, x)), value), texture, channels)
        mixed_sum, texture_sum = mixed_sum + u16(mixed), texture_sum + texture
        near &= (mixed <= limits.channel) & (mixed_sum <= limits.mixed) & (texture_sum <= limits.texture)
    return near, mixed_sum, texture_sum


@step
def _search(scene: Scene, y: int, x: int, search: Search) -> tuple[Flags, Lanes]:
    """The foreground lanes, and the minimal distance among the matches found, from 0 to 1."""
    slots, channels = scene.samples[y], scene.features.shape[1] // 3
    limits = _limits(load(scene.factor, (y, x)), load(scene.unstable, (y, x)) != 0, channels, search)
    searching = modelled(y, x, len(scene.samples), search.width)
    found, least_mixed, least_texture = (
        where(searching, 0, search.matches),
        u16(255 * channels),
        u8(16 * channels),
    )
    for index in range(len(slots)):
        if not bits(searching):
            break
        fetch_early(slots, index, x, index, 1)
        matched, mixed, texture = _compare(scene, y, x, slots[index], searching, limits, search)
        if bits(matched):
            least_mixed = where(matched, minimum(least_mixed, mixed), least_mixed)
            least_texture = where(matched, minimum(least_texture, texture), least_texture)
            found = count_matches(slots, index, x, matched, found, search.learn)
            searching &= found < search.matches
    missing = f32(search.matches - found) * (1 / search.matches)
    return searching, minimum(normalised(least_mixed, least_texture, channels) + missing, 1)


@step
def normalised(colour: Lanes, texture: Lanes, channels: int) -> Lanes:
    return f32(colour) * (0.5 / (255 * channels)) + f32(texture) * (0.5 / (16 * channels))


@kernel
def classify(share: Share, scene: Scene, mask: np.ndarray, distance: np.ndarray, search: Search) -> None:
    for y in rows(share):
        for x in blocks(search.width):
            foreground, nearest = _search(scene, y, x, search)
            store(mask, (y, x), where(foreground, 255, 0))
            store(distance, (y, x), nearest)
