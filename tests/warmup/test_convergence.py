from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qos import Segmenter
from qos.sample import sample_path
from qos.settings.segmenting import WarmupSettings
from qos.warmup.convergence import Convergence
from qos.warmup.trace import trace_pixel
from subtractors.lanes.thread_pool import ThreadPool
from tests import naive
from tests.subtractors.support import every_size, gray_and_colour, noisy_frames, randomly

every_k = pytest.mark.parametrize("passes", [0, 1, 4, 7])


def assert_is_algorithm_1(frames, **keys):
    warmup = {"mode": "paper", "quorum": 1, "max_frames": len(frames), "noiv_passes": keys.pop("passes")}
    segmenter = Segmenter(method="vibe", warmup=warmup | keys)
    for frame in frames:
        segmenter.apply(frame)
    lumas = np.stack(
        [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if frame.ndim == 3 else frame for frame in frames]
    )
    expected = np.apply_along_axis(
        lambda values: naive.algorithm_1(values.tolist(), warmup["noiv_passes"], **keys)[0], 0, lumas
    )
    np.testing.assert_array_equal(segmenter.convergent_frames, expected)
    assert segmenter.report.convergent_frame == int(np.median(expected))
    return expected


@every_k
@pytest.mark.parametrize("size", [(1, 1), (1, 31), (1, 32), (2, 33)], ids=str)
@pytest.mark.parametrize(
    "keys", [{}, {"window": 7, "epsilon": 0.13, "patience": 2}], ids=["default", "short"]
)
def test_random_sequences(passes, size, keys):
    rng = np.random.default_rng([passes, *size])
    frames = rng.normal(rng.uniform(0, 255, size), rng.choice([0, 0.5, 2, 6, 60], size), (130, *size))
    frames += 70 * (rng.random(frames.shape) < 0.01)
    assert_is_algorithm_1(np.clip(frames, 0, 255).astype(np.uint8), passes=passes, **keys)


@pytest.fixture(scope="module")
def recorded():
    capture = cv2.VideoCapture(str(sample_path()))
    frames = [capture.read()[1] for _ in range(200)]
    height, width = frames[0].shape[:2]
    return [frame[height // 16 :: height // 8, :: width // 12] for frame in frames]


@every_k
def test_the_bundled_sample(passes, recorded):
    assert len(np.unique(assert_is_algorithm_1(recorded, passes=passes))) > 10


@every_k
@given(values=st.lists(st.sampled_from([0, 1, 2, 127, 128, 254, 255]), min_size=20, max_size=80))
def test_noiv_takes_k_from_every_bin(passes, values):
    trace = trace_pixel(np.array(values, np.uint8), WarmupSettings(noiv_passes=passes))
    left = {value: count - passes for value, count in Counter(values).items() if count > passes}
    assert Counter(trace.values[trace.retained].tolist()) == left
    assert np.flatnonzero(trace.retained).tolist() == naive.purified(values, passes)


def test_the_curves_are_standard_deviations():
    trace = trace_pixel(np.random.default_rng(0).normal(100, 3, 200).astype(np.uint8), WarmupSettings())
    kept = trace.values[trace.retained]
    spread = [kept[: count + 1].std() for count in range(len(kept))]
    np.testing.assert_allclose(trace.spread, spread, atol=1e-9)
    windows = np.lib.stride_tricks.sliding_window_view(spread, 30)
    np.testing.assert_allclose(trace.bivariance, [np.nan] * 29 + list(windows.std(axis=1)), atol=1e-6)


@every_size
@gray_and_colour
@pytest.mark.parametrize("passes", [0, 4])
@randomly
def test_the_purified_value_is_the_median_of_the_latest_retained_ones(size, channels, passes, rng):
    frames = noisy_frames(rng, rng.choice([1, 12, 45]), size, channels, noise=2)
    frames = frames if channels == 3 else frames[..., 0]
    settings = WarmupSettings(noiv_passes=passes, window=9, patience=250)
    convergence = Convergence(settings, np.ones(size, np.uint8), ThreadPool(1))
    for frame in frames:
        convergence.feed(frame)
    lumas = np.stack([cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in frames]) if channels == 3 else frames
    expected = np.zeros(size)
    for y, x in np.ndindex(size):
        latest = np.sort(lumas[naive.purified(lumas[:, y, x].tolist(), passes), y, x][-9:])
        expected[y, x] = max(latest[(len(latest) - 1) // 2], 1) if len(latest) >= 2 else 0
    np.testing.assert_array_equal(convergence.purified(), expected)
