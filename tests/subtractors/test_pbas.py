from itertools import pairwise

import numpy as np

from tests import naive
from tests.subtractors.support import every_size, gray_and_colour, noisy_frames, picture_of, randomly, seeded

THE_PAPERS = {"radius_scale": 5, "period_down": 0.05}


def gradient_steps(frame):
    return np.minimum(np.floor(naive.gradient_magnitude(frame.astype(int)) / 4 + 0.5), 255)


def distances(frame, before, samples):
    """To each sample in each channel. Gradients are in steps of 4, and their weight in sixteenths."""
    weight = np.rint(16 * 4 * 10 / np.maximum(4 * gradient_steps(before).mean(axis=(0, 1)), 20))
    gradient = abs(gradient_steps(frame) - samples[..., 1::2]) * weight // 16
    return np.minimum(abs(frame - samples[..., ::2]) + gradient, 255)


def controls_of(model):
    return [picture_of(model.controls[:, :, index], model.width) for index in range(2)]


def mean_minimum_of(model):
    return picture_of(model.minima.swapaxes(1, 2), model.width).mean(axis=0)


@every_size
@gray_and_colour
@randomly
def test_classification_and_controllers(size, channels, rng):
    frames = noisy_frames(rng, 16, size, channels, noise=5)
    frames[8:] += (rng.random(frames[8:].shape) < 0.1) * np.uint8(40)
    model = seeded("pbas", frames[:8], **THE_PAPERS)
    for before, frame in pairwise(frames[7:]):
        radius, period = controls_of(model)
        foreground = (distances(frame, before, picture_of(model.samples, size[1])) < radius).sum(axis=0) < 2
        np.testing.assert_array_equal(model.apply(frame), 255 * foreground.any(axis=2))
        mean_minimum = mean_minimum_of(model)
        expected = naive.pbas_controls(radius, period, mean_minimum, foreground)
        np.testing.assert_allclose(controls_of(model), expected, rtol=1e-5)


@every_size
@gray_and_colour
@randomly
def test_a_seed_sets_the_threshold_from_distances_between_its_samples(size, channels, rng):
    frames = noisy_frames(rng, 6, size, channels, noise=8)
    model = seeded("pbas", frames, **THE_PAPERS)
    samples = picture_of(model.samples, size[1])
    np.testing.assert_array_equal(samples[..., 1::2], [gradient_steps(frame) for frame in frames])
    nearest = [
        distances(frame, frames[-1], np.delete(samples, index, axis=0)).min(axis=0)
        for index, frame in enumerate(frames)
    ]
    radius, period = controls_of(model)
    np.testing.assert_allclose(radius, np.maximum(18, 5 * np.mean(nearest, axis=0)), rtol=1e-5)
    assert (period == 18).all()


def test_an_update_records_the_distance_to_the_nearest_sample():
    model = seeded("pbas", np.full((4, 200, 33, 1), 100, np.uint8))
    model.apply(np.full((200, 33), 108, np.uint8))
    assert set(np.unique(mean_minimum_of(model))) == {0, 8 / 4}
    assert set(np.unique(picture_of(model.samples, 33)[..., 0])) == {100, 108}
