import cv2
import numpy as np
import pytest

from subtractors.base import median_of_slots
from subtractors.common.blobs import Blobs, fill_holes
from subtractors.common.chance import square
from subtractors.common.morphology import Morphology
from subtractors.common.slots import NO_SLOT, deposit, fill_up
from subtractors.lanes.planes import MARGIN, inner, padded
from subtractors.lanes.thread_pool import ThreadPool
from tests import naive
from tests.subtractors.support import every_size, pad, picture_of, randomly


def random_mask(rng, size):
    return (rng.random(size) < rng.choice([0.05, 0.5, 0.95])).astype(np.uint8) * 255


@every_size
@pytest.mark.parametrize("side", [3, 9, 15])
@randomly
def test_morphology(size, side, rng):
    mask, filters = random_mask(rng, size), Morphology(ThreadPool(1), size[1])
    votes = naive.votes(mask, side)
    for apply, needed in ((filters.dilate, 1), (filters.median, side**2 / 2), (filters.erode, side**2)):
        expected = pad((votes >= needed).astype(np.uint8) * 255)
        np.testing.assert_array_equal(apply(pad(mask), side, padded(*size)), expected)


@every_size
@pytest.mark.parametrize("value", [255, 0])
@pytest.mark.parametrize("margin", [0, MARGIN])
@randomly
def test_blobs_are_the_connected_components(size, value, margin, rng):
    mask, weights = random_mask(rng, size), rng.integers(0, 256, size, np.uint8)
    count, labels = cv2.connectedComponents((mask == value).astype(np.uint8), connectivity=8 if value else 4)
    laid_out = pad if margin else np.copy
    blobs = Blobs(laid_out(mask), value, size[1] if margin else None)
    assert len(blobs.table) == count - 1
    sums, seen = blobs.sums(laid_out(weights)), set()
    holes = pad(np.zeros_like(mask))
    fill_holes(pad(mask), size[1], holes)
    for index, row in enumerate(blobs.table.tolist()):
        painted = laid_out(np.zeros_like(mask))
        blobs.paint(np.arange(count - 1) == index, painted)
        ys, xs = np.nonzero(painted[:, margin:])
        seen.add(label := labels[ys[0], xs[0]])
        np.testing.assert_array_equal(painted != 0, laid_out(labels == label))
        assert row == [xs.min() + margin, ys.min(), xs.max() + 1 + margin, ys.max() + 1, len(xs)]
        assert sums[index] == weights[ys, xs].sum()
        touches = min(ys.min(), xs.min()) == 0 or ys.max() == size[0] - 1 or xs.max() == size[1] - 1
        assert (holes[ys, xs + MARGIN] == (0 if value or touches else 255)).all()
    assert seen == set(range(1, count))


@every_size
@randomly
def test_deposit_writes_only_the_named_slot(size, rng):
    height, width = size
    before = rng.integers(0, 256, (height, 4, 3, width), np.uint8)
    features = rng.integers(0, 256, (height, 3, width), np.uint8)
    targets, samples = rng.choice([0, 1, 2, 3, NO_SLOT], size).astype(np.uint8), pad(before)
    ThreadPool(1).run(deposit, height, samples, pad(features), pad(targets), width)
    named = targets[:, None, None] == np.arange(4)[:, None, None]
    np.testing.assert_array_equal(samples, pad(np.where(named, features[:, None], before)))


@every_size
@randomly
def test_empty_slots_take_held_samples_of_neighbours(size, rng):
    height, width = size
    slot, y, x = np.indices((8, *size), np.uint8)
    samples = pad(np.stack([slot, y, x]).transpose(2, 1, 0, 3))  # each sample says where it came from
    held = rng.integers(1, 9, size, np.uint8)
    ThreadPool(1).run(fill_up, height, samples, pad(held), square(1), 5, width)
    from_slot, from_y, from_x = np.moveaxis(picture_of(samples, width), 3, 0)
    assert (from_slot < held[from_y, from_x]).all()
    assert max(abs(from_y - y).max(), abs(from_x - x).max()) <= 1
    is_own = (from_slot == slot) & (from_y == y) & (from_x == x)
    np.testing.assert_array_equal(is_own, slot < held)
    assert not inner(samples, width + 1)[..., width].any()


@pytest.mark.parametrize("count", [1, 2, 5, 16])
@randomly
def test_median_of_slots(count, rng):
    values = rng.integers(0, 256, (3, count, 7), np.uint8)
    np.testing.assert_array_equal(median_of_slots(values), np.sort(values, axis=1)[:, count // 2])
