import gc
import tracemalloc
from itertools import cycle, islice, repeat

import cv2
import numpy as np
import pytest

from qos import Segmenter
from qos.segmenter.learner import Learner
from qos.settings.load import with_changes
from subtractors.lanes.thread_pool import ThreadPool
from tests import naive
from tests.scenes import backdrop, crossing, filmed
from tests.subtractors.support import picture_of


def samples_after(frames, method="vibe", **warmup):
    keys = {"method": method, "warmup": {"mode": "paper", "quorum": 1, "max_frames": len(frames)} | warmup}
    learner = Learner(with_changes(None, keys), frames[0], ThreadPool(1))
    for frame in frames:
        learner.feed(frame, 0.04)
    learner.finish()
    return picture_of(learner.detector.model.samples, frames[0].shape[1])


def test_samples_are_whole_pixels_that_were_retained_before_convergence():
    frames = np.stack(list(filmed(repeat(backdrop(33, 4), 160))))
    lumas = np.stack([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames])
    samples = samples_after(frames)
    for y, x in np.ndindex(4, 33):
        times = naive.algorithm_1(lumas[:, y, x].tolist())[1]
        assert set(map(tuple, samples[:, y, x])) <= set(map(tuple, frames[times, y, x]))


def test_samples_carry_the_features_of_their_own_frame():
    frames = np.stack(list(filmed(repeat(backdrop(33, 4)[..., 0], 100), sigma=3)))
    steps = np.stack([np.floor(naive.gradient_magnitude(frame.astype(int)) / 4 + 0.5) for frame in frames])
    samples = samples_after(frames, "pbas", noiv_passes=1, epsilon=1e-9)
    for y, x in np.ndindex(4, 33):
        assert set(map(tuple, samples[:, y, x])) <= set(zip(frames[:, y, x], steps[:, y, x], strict=True))


@pytest.mark.parametrize("passes", [0, 4], ids=["retained", "none retained"])
def test_samples_are_spread_evenly_over_time(passes):
    frames = [np.full((300, 2), time, np.uint8) for time in range(200)]
    times = samples_after(frames, noiv_passes=passes)[:, :, 0, 0]
    assert all(len(set(pixel)) == 20 for pixel in times.T)
    assert np.bincount(times.ravel() // 20) == pytest.approx(600, rel=0.15)


def memory_held(frames, **warmup):
    """The most bytes in use at any time, and those in use once the warm-up is over."""
    # On a busy machine a helper thread can lose its core, and hold a kernel's arrays for that long.
    segmenter = Segmenter(method="vibe", warmup=warmup, threads=1)
    segmenter.prepare()
    gc.collect()
    tracemalloc.start()
    try:
        while not segmenter.ready:
            segmenter.apply(next(frames))
        return tracemalloc.get_traced_memory()[::-1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("mode", ["paper", "robust"])
def test_memory_does_not_grow_with_the_length_and_is_freed(mode):
    frames = crossing(100, start=100)
    (short, _), (long, left) = (
        memory_held(cycle(frames), mode=mode, max_frames=length, epsilon=1e-9) for length in (96, 768)
    )
    assert long < 1.05 * short
    assert left < long / 2


@pytest.mark.parametrize("mode", ["paper", "robust"])
def test_the_report_says_why_it_ended(mode):
    def report(count, **warmup):
        segmenter = Segmenter(method="vibe", warmup={"mode": mode, "lookahead_frames": 150} | warmup)
        for frame in islice(filmed(repeat(backdrop(40, 30))), count):
            if segmenter.looking_ahead:
                segmenter.preview(frame)
        segmenter.rewind()
        assert segmenter.ready
        return segmenter.report

    converged, capped, cut = report(300), report(300, max_frames=20), report(7)
    assert (converged.ended_by, converged.progress) == ("quorum", 1)
    assert converged.converged >= 0.9
    assert 0 < converged.removed < 1
    assert (capped.ended_by, capped.frames, capped.looked_ahead) == (
        "max_frames",
        20,
        280 * (mode == "robust"),  # having failed to converge, it looks beyond `lookahead_frames`
    )
    assert (cut.ended_by, cut.frames) == ("end_of_input", 7)
