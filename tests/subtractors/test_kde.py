import numpy as np
import pytest

from tests import naive
from tests.subtractors.support import every_size, gray_and_colour, noisy_frames, picture_of, randomly, seeded


@every_size
@gray_and_colour
@randomly
def test_bandwidths(size, channels, rng):
    frames = noisy_frames(rng, rng.integers(2, 30), size, channels, noise=rng.choice([0.3, 3, 40]))
    model = seeded("kde", frames, colour="rgb")
    expected = np.apply_along_axis(naive.kde_sigma, 0, frames.astype(int))
    np.testing.assert_allclose(picture_of(model.sigmas, size[1]), expected, rtol=1e-5)


@every_size
@pytest.mark.parametrize("colour", ["gray", "rgb", "chromaticity"])
@randomly
def test_classification(size, colour, rng):
    chromatic = colour == "chromaticity"
    frames = noisy_frames(rng, 20, size, 1 if colour == "gray" else 3, noise=3)
    frame = np.clip(frames[0] + rng.normal(0, 15, frames[0].shape), 0, 255).astype(np.uint8)
    model = seeded("kde", frames, colour="chromaticity" if chromatic else "rgb")
    describe = naive.chromaticities if chromatic else np.asarray
    features, samples = describe(frame.astype(int)), describe(frames.astype(int))
    np.testing.assert_array_equal(picture_of(model.samples, size[1]), samples)
    sigmas = picture_of(model.sigmas, size[1])
    # The kernel's exponential is approximate, and it may round a bound on brightness the other way.
    least, most = (naive.kde_density(features, samples, sigmas, chromatic, bound) for bound in (0.299, 0.301))
    mask = model.apply(frame)
    assert mask[most < 0.97e-7].all()
    assert not mask[least > 1.03e-7].any()


def test_gray_in_three_channels_is_judged_by_its_brightness():
    frames = noisy_frames(np.random.default_rng(0), 20, (4, 33), 1, noise=1).repeat(3, axis=3) // 4 + 100
    assert seeded("kde", frames).apply(frames[0] + 15).all()


def test_pairs_of_background_replace_the_oldest_samples_and_lasting_foreground_is_absorbed():
    model = seeded("kde", np.full((6, 1, 2, 1), 100, np.uint8), window=6, absorb_after=10)
    masks = [model.apply(np.array([[value, 200]], np.uint8)) for value in (101, 102, 103, 104)]
    assert picture_of(model.samples, 2)[:, 0, :, 0].T.tolist() == [[101, 102, 103, 104, 100, 100], [100] * 6]
    masks += [model.apply(np.array([[104, 200]], np.uint8)) for _ in range(10)]
    assert [mask[0, 1] for mask in masks] == [255] * 12 + [0] * 2
