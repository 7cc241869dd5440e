import numpy as np
import pytest

from tests import naive
from tests.subtractors.support import every_size, gray_and_colour, noisy_frames, picture_of, randomly, seeded


@every_size
@gray_and_colour
@randomly
def test_classification(size, channels, rng):
    frames = noisy_frames(rng, 12, size, channels, noise=30)
    radius, matches = int(rng.integers(5, 57)), int(rng.integers(1, 5))
    model = seeded("vibe", frames[:8], radius=radius, matches=matches, period=2)
    for frame in frames[8:]:
        expected = naive.vibe_foreground(frame, picture_of(model.samples, size[1]), radius, matches)
        np.testing.assert_array_equal(model.apply(frame), 255 * expected)


def test_matches_move_to_the_front_and_no_sample_is_lost():
    frames = noisy_frames(np.random.default_rng(0), 21, (1, 70), 3, noise=30)
    model = seeded("vibe", frames[:20], period=1000)
    mask = model.apply(frames[20])
    after = picture_of(model.samples, 70)
    packed = (1, 256, 65536)
    np.testing.assert_array_equal(np.sort(after @ packed, axis=0), np.sort(frames[:20] @ packed, axis=0))
    np.testing.assert_array_equal(naive.vibe_foreground(frames[20], after[:2], 20, 2), mask != 0)


@pytest.mark.parametrize("period", [4, 16])
def test_a_background_pixel_updates_itself_and_a_neighbour_once_a_period(period):
    y, x = np.indices((300, 33))
    place = y % 3 * 3 + x % 3  # differs among any pixel's neighbours
    model = seeded("vibe", np.full((20, 300, 33, 1), 100, np.uint8), period=period)
    own, foreign, slots = [], [], np.zeros(20)
    for _ in range(100):
        model.samples[:] = 100
        model.apply((101 + place).astype(np.uint8))
        samples = picture_of(model.samples, 33)[:, 1:-1, 1:-1, 0]
        is_own = samples == 101 + place[1:-1, 1:-1]
        own.append(is_own.sum(axis=0).mean())
        foreign.append(((samples != 100) & ~is_own).sum(axis=0).mean())
        slots += (samples != 100).sum(axis=(1, 2))
    assert [np.mean(own), np.mean(foreign)] == pytest.approx([1 / period] * 2, rel=0.1)
    assert slots == pytest.approx(slots.mean(), rel=0.25)


def test_foreground_is_never_learned():
    model = seeded("vibe", np.full((20, 9, 33, 1), 100, np.uint8), period=1)
    frame = np.full((9, 33), 100, np.uint8)
    frame[3:6, 10:] = 200
    for _ in range(30):
        model.apply(frame)
    assert (picture_of(model.samples, 33) == 100).all()
