"""What fits steady's network, in `benchmarks/training`."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from subtractors.steady.evidence import CUES
from subtractors.steady.network import ONE, Weights, shipped_weights
from tests.subtractors.test_steady import plain_network


@pytest.fixture
def training(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return lambda name: import_module(f"training.{name}")


def test_scores_and_gradients_agree_with_the_plain_network(training):
    rng, fixed = np.random.default_rng(0), shipped_weights()
    cues, cells = rng.integers(-30, 30, (40, len(CUES), 48)), rng.random((10, 12)) < 0.8
    active, weights = cells.repeat(4, 0).repeat(4, 1), Weights(*(np.float32(each / ONE) for each in fixed))
    slopes, gradient = np.float32(rng.random(active.shape) * active), Weights(*map(np.zeros_like, weights))
    scores, back = training("gradient").scores(np.float32(cues / 128), np.float32(cells), weights, gradient)
    back(slopes)

    def plain(**changed):
        return plain_network(cues.swapaxes(1, 2), active, fixed._replace(**changed))

    np.testing.assert_allclose(scores[active], plain()[active], atol=1e-4)
    for name, values in fixed._asdict().items():
        way = rng.normal(size=values.shape)
        rise = plain(**{name: values + 1e-4 * way}) - plain(**{name: values - 1e-4 * way})
        assert np.vdot(getattr(gradient, name), way) == pytest.approx(
            np.vdot(rise, slopes) * ONE / 2e-4, rel=0.01
        )


def test_a_fit_finds_what_stands_out_of_noise(training):
    rng, examples = np.random.default_rng(0), []
    for left in rng.integers(20, size=20):
        target = np.zeros((16, 32), np.uint8)
        target[4:12, left : left + 12] = 1
        cues = np.int8(
            rng.normal(0, 15, (16, len(CUES), 32))
            + 20 * target[:, None] * (np.arange(len(CUES)) < 2)[:, None]
        )
        examples.append(training("examples").Example(cues, np.ones((4, 8), np.uint8), target, 1.0))
    weights = training("fitting").fit(examples[1:], 250)
    found = plain_network(examples[0].cues.swapaxes(1, 2), np.ones((16, 32), bool), weights) > 0
    assert np.mean(found == examples[0].target) > 0.95
