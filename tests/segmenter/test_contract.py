"""What holds for every registered method, in every warm-up mode, in gray and in colour."""

import weakref

import numpy as np
import pytest

from qos import Segmenter
from tests.scenes import crossing
from tests.segmenter.support import box_is_found, every_method, every_mode, masks_of, quick

pytestmark = [every_method, every_mode]


@pytest.fixture(scope="module", params=["colour", "gray"])
def frames(request):
    return [frame if request.param == "colour" else frame[..., 1].copy() for frame in crossing(80)]


def saved_samples(segmenter, path):
    segmenter.save(path)
    with np.load(path) as archive:
        return archive["model.samples"]


def test_a_box_is_found_after_an_empty_warm_up(method, mode, frames):
    segmenter = quick(method, mode)
    results = [segmenter.process(frame) for frame in frames]
    warming = [result for result in results if result.state == "warming_up"]
    assert 1 <= len(warming) <= 40 + 3 * (mode == "robust")  # its seeding is spread over frames
    assert warming == results[: len(warming)]
    assert not any(result.mask.any() or result.boxes for result in warming)
    assert any(result.examined for result in warming) == (mode == "robust")
    assert all(result.examined == 1 for result in results[len(warming) :])
    assert not any(result.events for result in results)
    assert all((result.mask.dtype, result.mask.shape) == (np.uint8, (120, 160)) for result in results)
    last = results[-1]
    assert set(np.unique(last.mask)) == {0, 255}
    assert box_is_found(last.mask, 58)
    assert last.boxes == [pytest.approx((58, 50, 20, 20), abs=5)]
    assert (last.number, last.time, last.progress) == (80, pytest.approx(79 / 25), 1)
    assert abs(segmenter.background().astype(int) - frames[0]).mean() < 6


def test_frames_are_neither_changed_nor_kept_and_masks_stay(method, mode, frames):
    expected, segmenter = masks_of(quick(method, mode), frames), quick(method, mode, threads=1)
    buffer, masks = frames[0].copy(), []
    for frame in frames:
        buffer[:] = frame
        masks.append(segmenter.apply(buffer))
        assert (buffer == frame).all()
        buffer[:] = 0
    np.testing.assert_array_equal(masks, expected)
    reference = weakref.ref(buffer)
    del buffer
    assert reference() is None


def test_threads_change_nothing(method, mode, frames, eager_helpers, tmp_path):
    tall = [np.concatenate([frame] * 3) for frame in frames[:64]]
    alone, shared = (quick(method, mode, threads=threads, seed=7) for threads in (1, 3))
    np.testing.assert_array_equal(masks_of(alone, tall), masks_of(shared, tall))
    assert np.array_equal(*(saved_samples(each, tmp_path / "model.npz") for each in (alone, shared)))


def test_a_frozen_model_keeps_its_samples(method, mode, frames, tmp_path):
    segmenter, path = quick(method, mode), tmp_path / "model.npz"
    masks_of(segmenter, frames[:50])
    before = saved_samples(segmenter, path)
    for frame in frames[50:65]:
        segmenter.apply(frame, learningRate=0)
    segmenter.configure(freeze=True)
    assert box_is_found(masks_of(segmenter, frames[65:])[-1], 58)
    assert np.array_equal(saved_samples(segmenter, path), before)
    segmenter.configure(freeze=False)
    masks_of(segmenter, [frame + 3 for frame in frames[:20]])  # something new to learn
    assert not np.array_equal(saved_samples(segmenter, path), before)


@pytest.mark.parametrize("size", [(1, 1), (1, 33), (31, 1), (3, 5), (17, 31)], ids=str)
def test_tiny_and_odd_sizes(method, mode, frames, size):
    segmenter = quick(method, mode)
    masks = masks_of(segmenter, [frame[: size[0], : size[1]] for frame in frames[:48]])
    assert segmenter.ready
    assert masks.shape[1:] == segmenter.background().shape[:2] == segmenter.convergent_frames.shape == size
    assert masks.mean() < 0.02 * 255


def test_a_loaded_model_goes_on_exactly(method, mode, frames, tmp_path):
    unbroken, path = quick(method, mode), tmp_path / "model.npz"
    masks_of(unbroken, frames[:61])
    unbroken.save(path)
    resumed = Segmenter.load(path)
    assert (resumed.ready, resumed.looking_ahead, resumed.report) == (True, False, unbroken.report)
    np.testing.assert_array_equal(resumed.convergent_frames, unbroken.convergent_frames)
    np.testing.assert_array_equal(masks_of(resumed, frames[61:]), masks_of(unbroken, frames[61:]))
    assert np.array_equal(saved_samples(resumed, path), saved_samples(unbroken, path))
