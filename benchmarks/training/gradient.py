"""steady's network in reals, and its gradient. On so few channels this is twice as quick as PyTorch.

Planes are [y, channel, x]. Each layer gives its output, and a function from the gradient of that output to
the gradient of its input, which also adds to the gradient of the layer's weights.
"""

from collections.abc import Callable, Sequence
from functools import cache, reduce

import numpy as np
from numba import njit

from subtractors.steady.attention import TILE
from subtractors.steady.network import DILATIONS, LARGEST_VALUE, Weights

Layer = tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]
Pair = Sequence[np.ndarray]  # weights, and their gradient
_compiled = njit(cache=True, fastmath=True)
_ZERO, _LARGEST = np.float32(0), np.float32(LARGEST_VALUE)


@_compiled
def _limit(planes: np.ndarray, bias: np.ndarray, least: np.float32, active: np.ndarray) -> None:
    for y in range(len(planes)):
        for channel in range(planes.shape[1]):
            row, offset, counts = planes[y, channel], bias[channel], active[y]
            for x in range(len(row)):
                row[x] = min(max(row[x] + offset, least), _LARGEST) * counts[x]


@_compiled
def _limit_back(planes: np.ndarray, gradient: np.ndarray, least: np.float32, of_bias: np.ndarray) -> None:
    for y in range(len(planes)):
        for channel in range(planes.shape[1]):
            row, slopes, total = planes[y, channel], gradient[y, channel], _ZERO
            for x in range(len(row)):
                slopes[x] *= (row[x] > least) & (row[x] < _LARGEST) & (row[x] != 0)  # 0 also where inactive
                total += slopes[x]
            of_bias[channel] += total


@_compiled
def _filter(rows: np.ndarray, taps: np.ndarray, dilation: int, out: np.ndarray) -> None:
    """A row holds all its channels, and `taps` is [dy, dx, place in the row]. Adds to `out`."""
    for y in range(len(rows)):
        for dy in range(3):
            other = y + (dy - 1) * dilation
            for dx in range(3 if 0 <= other < len(rows) else 0):
                first, shifted = dilation * (dx == 0), dilation * (dx == 2)
                target, source, weights = out[y, first:], rows[other, shifted:], taps[dy, dx, first:]
                for x in range(len(weights) - shifted):
                    target[x] += weights[x] * source[x]


@_compiled
def _filter_back(rows: np.ndarray, gradient: np.ndarray, dilation: int, of_taps: np.ndarray) -> None:
    for y in range(len(rows)):
        for dy in range(3):
            other = y + (dy - 1) * dilation
            for dx in range(3 if 0 <= other < len(rows) else 0):
                first, shifted = dilation * (dx == 0), dilation * (dx == 2)
                slopes, source, totals = gradient[y, first:], rows[other, shifted:], of_taps[dy, dx, first:]
                for x in range(len(totals) - shifted):
                    totals[x] += slopes[x] * source[x]


def _mixed(
    planes: np.ndarray, matrix: Pair, least: float, active: np.ndarray, is_first: bool = False
) -> Layer:
    weights, of_weights = matrix
    out, lowest = weights[:, :-1] @ planes, np.float32(least)
    _limit(out, weights[:, -1], lowest, active)

    def back(gradient: np.ndarray) -> np.ndarray:
        _limit_back(out, gradient, lowest, of_weights[:, -1])
        of_weights[:, :-1] += (gradient @ planes.swapaxes(1, 2)).sum(axis=0)
        return gradient if is_first else weights[:, :-1].T @ gradient

    return out, back


def _limited(planes: np.ndarray, least: float, active: np.ndarray) -> Layer:
    """In place."""
    unbiased, lowest = np.zeros(planes.shape[1], np.float32), np.float32(least)
    _limit(planes, unbiased, lowest, active)

    def back(gradient: np.ndarray) -> np.ndarray:
        _limit_back(planes, gradient, lowest, unbiased)
        return gradient

    return planes, back


@cache
def _in_row(width: int, dilation: int) -> np.ndarray:
    """[dx, 1, x]: 1 where that tap does not reach into the next channel."""
    places = np.arange(width) + dilation * np.arange(-1, 2)[:, None, None]
    return ((places >= 0) & (places < width)).astype(np.float32)


def _filtered(planes: np.ndarray, filters: Pair, dilation: int) -> Layer:
    """As many of the first channels as there are filters."""
    (taps, of_taps), (height, _, width) = filters, planes.shape
    in_row, taps = _in_row(width, dilation), taps.transpose(1, 2, 0)[..., None]

    def filter_into(out: np.ndarray, source: np.ndarray, taps: np.ndarray) -> np.ndarray:
        _filter(
            source.reshape(height, -1), (taps * in_row).reshape(3, 3, -1), dilation, out.reshape(height, -1)
        )
        return out

    def back(gradient: np.ndarray) -> np.ndarray:
        totals = np.zeros((3, 3, len(of_taps), width), np.float32)
        _filter_back(
            planes.reshape(height, -1), gradient.reshape(height, -1), dilation, totals.reshape(3, 3, -1)
        )
        of_taps[:] += np.vecdot(totals, in_row).transpose(2, 0, 1)
        return filter_into(np.zeros_like(planes), gradient, taps[::-1, ::-1])

    return filter_into(np.zeros((height, len(of_taps), width), np.float32), planes, taps), back


@cache
def _pooling(length: int) -> np.ndarray:
    return np.eye(length // TILE, dtype=np.float32).repeat(TILE, axis=0) / TILE


@cache
def _enlarging(length: int) -> np.ndarray:
    places = (np.arange(length * TILE) + 0.5) / TILE - 0.5
    return np.maximum(1 - abs(places - np.arange(length)[:, None]), 0).astype(np.float32)


def _resized(planes: np.ndarray, method: Callable[[int], np.ndarray]) -> Layer:
    """`method` gives the matrix [old place, new place] for a side."""

    def resize(planes: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
        rows = (planes.reshape(-1, len(across)) @ across).reshape(len(planes), -1)
        return (down.T @ rows).reshape(down.shape[1], planes.shape[1], -1)

    down, across = method(len(planes)), method(planes.shape[2])
    return resize(planes, down, across), lambda gradient: resize(gradient, down.T, across.T)


def _looked_around(context: np.ndarray, pairs: Weights, layer: int, cells: np.ndarray) -> Layer:
    filters, mix = ([each[layer] for each in pair] for pair in (pairs.context_filters, pairs.context_mixes))
    around, filter_back = _filtered(context, filters, DILATIONS[layer])
    around, around_back = _limited(around, -LARGEST_VALUE, cells)
    added, mix_back = _mixed(around, mix, 0, cells)
    out, out_back = _limited(context + added, 0, cells)

    def back(gradient: np.ndarray) -> np.ndarray:
        gradient = out_back(gradient)
        return gradient + filter_back(around_back(mix_back(gradient.copy())))

    return out, back


def _reports(codes: np.ndarray, pairs: Weights, cells: np.ndarray) -> Layer:
    layers = [_resized(codes, _pooling)]
    layers.append(_mixed(layers[-1][0], pairs.pool, 0, cells))
    for layer in range(len(DILATIONS)):
        layers.append(_looked_around(layers[-1][0], pairs, layer, cells))
    layers.append(_mixed(layers[-1][0], pairs.report, -LARGEST_VALUE, cells))
    layers.append(_resized(layers[-1][0], _enlarging))
    return layers[-1][0], lambda gradient: reduce(
        lambda so_far, layer: layer[1](so_far), layers[::-1], gradient
    )


def scores(
    cues: np.ndarray, cells: np.ndarray, weights: Weights, of_weights: Weights
) -> tuple[np.ndarray, Callable[[np.ndarray], None]]:
    """Each pixel's score, and a function that takes their gradient and adds to `of_weights`.

    All is float32. `cells` is 1 for those that are active.
    """
    pairs, pixels = Weights(*zip(weights, of_weights, strict=True)), cells.repeat(TILE, 0).repeat(TILE, 1)
    codes, encode_back = _mixed(cues, pairs.encode, 0, pixels, is_first=True)
    reports, reports_back = _reports(codes, pairs, cells)
    near, filter_back = _filtered(codes, pairs.filters, 1)
    hidden, hidden_back = _limited(np.add(near, reports, out=near), 0, pixels)
    last, mix_back = _mixed(hidden, pairs.mix, 0, pixels)

    def back(gradient: np.ndarray) -> None:
        of_weights.score[0] += *(last @ gradient[..., None]).sum(axis=0)[:, 0], gradient.sum()
        of_hidden = hidden_back(mix_back(weights.score[0, :-1, None] * gradient[:, None]))
        encode_back(filter_back(of_hidden) + reports_back(of_hidden))

    return weights.score[0, :-1] @ last + weights.score[0, -1], back
