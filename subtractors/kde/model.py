"""KDE (Elgammal, Harwood and Davis, 2000).

A pixel is foreground if a Gaussian kernel density over its samples makes it unlikely. In colour the density
is over two chromaticities, and counts only samples of comparable brightness.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from subtractors.base import Shape, Subtractor
from subtractors.common.slots import fetch_early, write
from subtractors.kde.bandwidth import Bandwidths
from subtractors.lanes.jit import kernel, step
from subtractors.lanes.memory import load, store
from subtractors.lanes.ops import (
    absdiff,
    add_sat,
    bits,
    f32,
    floor,
    i32,
    maximum,
    minimum,
    reinterpret_f32,
    sqrt,
    sub_sat,
    u8,
    u16,
    where,
)
from subtractors.lanes.planes import as_pixels, blocks, inner, inside, nearest_row, prefetch_planes, split_row
from subtractors.lanes.thread_pool import Share, ThreadPool, rows
from subtractors.lanes.vector import LANES, Flags, Lanes

_CHROMATICITY, _RGB, _GRAY = range(3)
_NEGLIGIBLE = 10  # a kernel 2^-10 of the threshold cannot change the verdict


class _Rules(NamedTuple):
    space: int
    log_needed: float  # log2 of the sum of kernels that makes a pixel background
    brightness: float
    newest: int  # the slot where the search starts
    width: int


class _Update(NamedTuple):
    slot: int  # for the first of a pair of frames, or −1 between pairs
    absorb_after: int
    width: int


@kernel
def _describe(share: Share, pixels: np.ndarray, features: np.ndarray) -> None:
    """Brightness, and the green and red chromaticities. The offsets steady dark pixels."""
    for y in rows(share):
        row = features[y]
        split_row(pixels, y, row)
        for x in blocks(pixels.shape[1]):
            green, red = f32(load(row, (1, x))), f32(load(row, (2, x)))
            total = f32(load(row, (0, x))) + green + red
            scale = 255 / (total + 30)
            nudge = np.float32(1e-4)  # so that a whole quotient does not round down to the one below
            store(row, (0, x), u8(total * (1 / 3) + nudge))
            store(row, (1, x), u8((green + 10) * scale + nudge))
            store(row, (2, x), u8((red + 10) * scale + nudge))


@step
def _exp2(power: Lanes) -> Lanes:
    """2 to the power, within 0.3%."""
    power = maximum(minimum(power, 100), -100)
    whole = floor(power)
    part = power - whole
    return reinterpret_f32((i32(whole) + 127) << 23) * (1 + part * (0.6602 + 0.3398 * part))


@step
def _comparable_brightness(value: Lanes, tolerance: float) -> tuple[Lanes, Lanes]:
    """The darkest and brightest sample s for which (1 − α) s < value < (1 + α) s, or which is within 2."""
    darkest = u8((f32(value) + 0.5) * (1 / (1 + tolerance)) + 0.999)
    brightest = u8((f32(value) - 0.5) * (1 / (1 - tolerance)))
    return minimum(darkest, sub_sat(value, 2)), maximum(brightest, add_sat(value, 2))


@step
def _reach(row: np.ndarray, sigmas: np.ndarray, plane: int, x: int, span: Lanes) -> tuple[Lanes, Lanes]:
    """The range of sample values whose kernels matter."""
    value, radius = load(row, (plane, x)), u8(load(sigmas, (plane, x)) * span)
    return sub_sat(value, radius), add_sat(value, radius)


@step
def _within(slot: np.ndarray, plane: int, x: int, bounds: tuple[Lanes, Lanes]) -> Flags:
    sample = load(slot, (plane, x))
    return minimum(maximum(sample, bounds[0]), bounds[1]) == sample


@step
def _is_unlikely(
    row: np.ndarray, slots: np.ndarray, sigmas: np.ndarray, falloff: np.ndarray, x: int, rules: _Rules
) -> Flags:
    first, stop = int(rules.space == _CHROMATICITY), 1 if rules.space == _GRAY else 3
    peak = load(falloff, (len(falloff) - 1, x)) - rules.log_needed  # log2 of one kernel's top, in thresholds
    span = sqrt(maximum(peak + _NEGLIGIBLE, 0) * (2 * math.log(2)))  # in sigmas
    middle, last = min(1, stop - 1), stop - 1
    if rules.space == _CHROMATICITY:
        first_bounds = _comparable_brightness(load(row, (0, x)), rules.brightness)
    else:
        first_bounds = _reach(row, sigmas, 0, x, span)
    middle_bounds, last_bounds = _reach(row, sigmas, middle, x, span), _reach(row, sigmas, last, x, span)
    searching, density, index = inside(x, rules.width), f32(0), rules.newest
    for tried in range(len(slots)):
        slot = slots[index]
        fetch_early(slots, index, x, tried, -1)
        index = index - 1 if index else len(slots) - 1
        near = _within(slot, 0, x, first_bounds) & _within(slot, middle, x, middle_bounds)
        near &= _within(slot, last, x, last_bounds) & searching
        if bits(near):
            power = peak
            for plane in range(first, stop):
                distance = f32(absdiff(load(row, (plane, x)), load(slot, (plane, x))))
                power -= distance * distance * load(falloff, (plane, x))
            density += where(near, _exp2(power), 0)
            searching &= density <= 1
            if not bits(searching):
                break
    return searching


@kernel
def _classify(
    share: Share,
    features: np.ndarray,
    samples: np.ndarray,
    kernels: tuple[np.ndarray, np.ndarray],
    mask: np.ndarray,
    rules: _Rules,
) -> None:
    sigmas, falloff = kernels
    for y in rows(share):
        below = nearest_row(y + 1, len(mask))
        for x in blocks(rules.width):
            for half in (x, x + LANES // 2):
                prefetch_planes(sigmas[below], half)
                prefetch_planes(falloff[below], half)
            unlikely = _is_unlikely(features[y], samples[y], sigmas[y], falloff[y], x, rules)
            store(mask, (y, x), where(unlikely, 255, 0))


@kernel
def _update(
    share: Share,
    pair: tuple[np.ndarray, np.ndarray],
    samples: np.ndarray,
    mask: np.ndarray,
    run: np.ndarray,
    update: _Update,
) -> None:
    """Count each pixel's run of foreground, and store a pair of frames where both were background."""
    for y in rows(share):
        for x in blocks(update.width):
            before = load(run, (y, x))
            now = where(load(mask, (y, x)) != 0, add_sat(before, 1), 0)
            store(run, (y, x), now)
            if update.slot >= 0:
                learned = ((before == 0) & (now == 0)) | (now > u16(update.absorb_after))
                for order in range(2):
                    write(samples[y, (update.slot + order) % samples.shape[1]], x, pair[order][y], x, learned)


class Model(Subtractor):
    STATE = (*Subtractor.STATE, "features", "foreground_run", "sigmas", "space", "newest")
    STATE_BYTES = 36

    def __init__(self, settings: Any, shape: Shape, seed: int, thread_pool: ThreadPool) -> None:
        super().__init__(settings, shape, seed, thread_pool)
        self.previous = self.plane(self.channels)
        self.foreground_run = self.plane(dtype=np.uint16)
        self.sigmas = self.plane(self.channels, dtype=np.float32) + np.float32(2)
        # For each channel 1 / (2 σ² ln 2), then log2 of the joint kernel's top.
        self.falloff = self.plane(self.channels + 1, dtype=np.float32)
        self.space, self.newest = _GRAY, 0

    def describe(self, frame: np.ndarray) -> None:
        self.features, self.previous = self.previous, self.features
        if self._is_chromatic:
            self.run(_describe, as_pixels(frame), self.features)
        else:
            super().describe(frame)

    def observe(self, frame: np.ndarray, first: bool) -> None:
        if first:
            self.observations = Bandwidths(self.features.shape, self.width, self.thread_pool)
        self.describe(frame)
        self.observations.add(self.features)

    def settle(self, held: np.ndarray, as_published: bool) -> None:
        self.observations.estimate(self.sigmas)
        self.foreground_run[:], self.newest = 0, self.settings.samples - 1
        self.space = self._choose_space()
        self.restored()

    def restored(self) -> None:
        if self.space not in (_CHROMATICITY, _RGB, _GRAY) or (self.channels == 1 and self.space != _GRAY):
            raise ValueError("no such colour space")
        self.newest %= self.settings.samples
        used = {_CHROMATICITY: slice(1, 3), _RGB: slice(0, 3), _GRAY: slice(0, 1)}[self.space]
        self.falloff[:, :-1] = 1 / (2 * math.log(2) * self.sigmas**2)
        self.falloff[:, -1] = -np.log2(math.sqrt(2 * math.pi) * self.sigmas[:, used]).sum(axis=1)

    def segment(self, frame: np.ndarray, learn: bool, seconds: float) -> np.ndarray:
        settings, count = self.settings, self.settings.samples
        self.describe(frame)
        rules = _Rules(
            self.space, math.log2(count * settings.threshold), settings.brightness, self.newest, self.width
        )
        self.run(_classify, self.features, self.samples, (self.sigmas, self.falloff), self.raw, rules)
        if learn:
            slot = -1
            if self.age % max(2, settings.window // count) == 0:
                slot, self.newest = (self.newest + 1) % count, (self.newest + 2) % count
            update = _Update(slot, settings.absorb_after, self.width)
            self.run(
                _update, (self.previous, self.features), self.samples, self.raw, self.foreground_run, update
            )
        return self.filtered_mask()

    def as_frame(self, planes: np.ndarray) -> np.ndarray:
        if self._is_chromatic:
            total = 3 * planes[:, :1].astype(np.float32) + 1
            green_red = (planes[:, 1:] + np.float32(0.5)) * (total + 30) / 255 - 10
            colours = np.concatenate([total - green_red.sum(axis=1, keepdims=True), green_red], axis=1)
            planes = np.clip(colours + 0.5, 0, 255).astype(np.uint8)
        return super().as_frame(planes)

    @property
    def _is_chromatic(self) -> bool:
        return self.channels == 3 and self.settings.colour == "chromaticity"

    def _choose_space(self) -> int:
        """Gray video in three equal channels has constant chromaticity, so it must be treated as gray."""
        if self.channels == 1:
            return _GRAY
        values = inner(self.features, self.width)
        neutral = 255 // 3 if self._is_chromatic else values[:, :1]
        if np.mean(np.abs(values[:, 1:].astype(np.int16) - neutral) > 1) < 0.01:
            return _GRAY
        return _CHROMATICITY if self._is_chromatic else _RGB
