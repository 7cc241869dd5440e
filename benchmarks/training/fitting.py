"""Fitting the network to examples."""

from collections.abc import Sequence

import numpy as np

from subtractors.steady.attention import TILE
from subtractors.steady.evidence import CUES
from subtractors.steady.network import (
    CODES,
    CONTEXTS,
    CUE_ONE,
    DILATIONS,
    HEAVIEST_ROW,
    KEPT_CODES,
    LARGEST_VALUE,
    ONE,
    Weights,
)
from training.clips import Random
from training.examples import GROUND, IGNORED, OBJECT, SHADED, Example
from training.gradient import scores
from training.optimiser import Soap

# Of a wrong pixel. At an F-measure of 0.9, a miss takes about a quarter more from it than a false alarm.
_COSTS = {GROUND: 1.0, OBJECT: 1.25, SHADED: 1.3, IGNORED: 0.0}
_BATCH, _RATE, _WARM_UP, _DECAY = 4, 0.009, 0.03, 0.01
_LAST_ENTROPY, _ENTROPY_FALLS = 0.2, 0.4  # its share of the loss, after this share of the steps
_HEAVIEST = 3.0  # times the mean, that one window's loss may weigh
_UPSIDE_DOWN = 0.2  # shadows mostly lie below things, but not under every camera
_FIRST_BIAS = 0.2  # so that no channel starts out dead
SHAPES = Weights(
    encode=(CODES, len(CUES) + 1),
    pool=(CONTEXTS, CODES + 1),
    context_filters=(len(DILATIONS), CONTEXTS, 3, 3),
    context_mixes=(len(DILATIONS), CONTEXTS, CONTEXTS + 1),
    report=(KEPT_CODES, CONTEXTS + 1),
    filters=(KEPT_CODES, 3, 3),
    mix=(KEPT_CODES, KEPT_CODES + 1),
    score=(1, KEPT_CODES + 1),
)


def _matrices(weights: Weights) -> list[np.ndarray]:
    """Views in which each output's weights are a row."""
    return [each.reshape(*each.shape[:-2], 9) if each.shape[-2:] == (3, 3) else each for each in weights]


def _first_weights(random: Random) -> Weights:
    weights = Weights(*(random.uniform(-1, 1, shape).astype(np.float32) for shape in SHAPES))
    for matrix in _matrices(weights):
        matrix /= matrix.shape[-1] ** 0.5
    for matrix in (weights.encode, weights.pool, weights.mix):
        matrix[:, -1] = _FIRST_BIAS
    return weights


def _flipped(example: Example, random: Random) -> tuple[np.ndarray, ...]:
    """Its cues, cells and target, without the margins in which nothing is active."""
    down, across = (np.flatnonzero(example.active.any(axis=axis)) for axis in (1, 0))
    cells = slice(down[0], down[-1] + 1), slice(across[0], across[-1] + 1)
    rows, columns = (slice(each.start * TILE, each.stop * TILE) for each in cells)
    planes = example.cues[rows, :, columns], example.active[cells], example.target[rows, columns]
    axes = [axis for axis, share in ((0, _UPSIDE_DOWN), (-1, 0.5)) if random.random() < share]
    return tuple(np.ascontiguousarray(np.flip(each, axes)) for each in planes)


def loss(found: np.ndarray, target: np.ndarray, entropy: float) -> tuple[float, np.ndarray]:
    """The expected cost of the wrong pixels; and the gradient of a mix of that and cross-entropy."""
    costs = np.array([_COSTS[kind] for kind in sorted(_COSTS)], np.float32).take(target)
    sign = np.where(target == OBJECT, np.float32(-1), np.float32(1))
    wrong = 0.5 + 0.5 * np.tanh(found * sign / 2)
    return float(np.vdot(costs, wrong)), costs * sign * wrong * (entropy + (1 - entropy) * (1 - wrong))


def _keep_in_range(matrix: np.ndarray) -> None:
    """Of the product's fixed-point numbers."""
    matrix.clip(-LARGEST_VALUE + 1 / ONE, LARGEST_VALUE - 1 / ONE, out=matrix)
    matrix *= HEAVIEST_ROW / np.maximum(abs(matrix).sum(axis=-1, keepdims=True), HEAVIEST_ROW)


def fit(examples: Sequence[Example], steps: int, seed: int = 0) -> Weights:
    """The loss passes from cross-entropy to the expected errors, which wrong labels cannot dominate."""
    random, typical = np.random.default_rng(seed), 0.0
    weights = _first_weights(random)
    optimisers = [Soap(matrix.shape) for matrix in _matrices(weights)]
    for step in range(steps):
        done, gradient = (step + 0.5) / steps, Weights(*map(np.zeros_like, weights))
        entropy = max(1 - (1 - _LAST_ENTROPY) * done / _ENTROPY_FALLS, _LAST_ENTROPY)
        for count in range(step * _BATCH + 1, (step + 1) * _BATCH + 1):
            example = examples[random.integers(len(examples))]
            cues, cells, target = _flipped(example, random)
            found, back = scores(cues * np.float32(1 / CUE_ONE), cells.astype(np.float32), weights, gradient)
            cost, slopes = loss(found, target, entropy)
            typical += (cost * example.weight - typical) / min(count, 400)
            back(slopes * np.float32(min(example.weight / typical, _HEAVIEST / (cost + 1))))
        rate = _RATE * min(done / _WARM_UP, 1 - done)
        for matrix, slopes, optimiser in zip(
            _matrices(weights), _matrices(gradient), optimisers, strict=True
        ):
            matrix -= rate * (optimiser.direction(slopes) + _DECAY * matrix)
            _keep_in_range(matrix)
    return Weights(*(np.rint(each * ONE).astype(np.int16) for each in weights))
