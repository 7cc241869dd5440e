import numpy as np
import pytest

from subtractors.lanes.planes import inner
from subtractors.subsense import feedback
from tests import naive
from tests.subtractors.support import every_size, gray_and_colour, noisy_frames, picture_of, randomly, seeded


def patterns_of(samples, channels):
    return np.unpackbits(samples[..., channels:].astype(np.uint8), axis=-1).reshape(
        *samples.shape[:-1], -1, 16
    )


@every_size
@gray_and_colour
@pytest.mark.parametrize("offset", [0, -6, 20])
@randomly
def test_lbsp(size, channels, offset, rng):
    frames = noisy_frames(rng, 2, size, channels, noise=40)
    model = seeded("subsense", frames)
    model.offset = offset
    model.describe(frames[0])
    frame = frames[0].astype(int)
    expected = naive.lbsp(frame, frame, naive.lbsp_table(channels, offset))
    np.testing.assert_array_equal(patterns_of(picture_of(model.features, size[1]), channels), expected)


@every_size
@gray_and_colour
@randomly
def test_classification_and_controllers(size, channels, rng):
    frames = noisy_frames(rng, 9, size, channels, noise=rng.choice([4, 12, 25]))
    model, width = seeded("subsense", frames[:8]), size[1]
    model.learned = 200
    for planes, low, high in ((model.factor, 1, 4), (model.means, 0, 0.4), (model.controls, 0.1, 12)):
        planes[:] = rng.uniform(low, high, planes.shape)
    model.unstable[:] = rng.integers(0, 2, model.unstable.shape)
    model.labels[:] = 255 * rng.integers(0, 2, model.labels.shape)
    factor, unstable = (inner(plane, width).astype(float) for plane in (model.factor, model.unstable))
    samples, labels = picture_of(model.samples, width), inner(model.labels, width) != 0
    means, controls = (np.moveaxis(picture_of(each, width), 2, 0) for each in (model.means, model.controls))

    mask = model.apply(frames[8])

    values, patterns, table = (
        samples[..., :channels],
        patterns_of(samples, channels),
        naive.lbsp_table(channels),
    )
    foreground, distance = naive.subsense_search(
        frames[8].astype(int), values, patterns, factor, unstable, table
    )
    modelled = np.zeros(size, bool)
    modelled[2:-2, 2:-2] = True
    np.testing.assert_array_equal(mask, 255 * (foreground & modelled))

    rates, was_final = np.array([1 / 100, 1 / 25])[:, None, None], labels[feedback.LAST_FINAL]
    distances = means[:2] + rates * (distance - means[:2])
    final_means = means[4:6] + rates * (was_final - means[4:6])
    unstable = (factor > 3) | (means[2:4] - final_means > 0.1).any(axis=0)
    expected = naive.subsense_controls(
        (*controls, factor), distances, foreground, was_final, labels[feedback.BLINKING], unstable
    )
    actual = (*np.moveaxis(picture_of(model.controls, width), 2, 0), inner(model.factor, width))
    np.testing.assert_array_equal(inner(model.unstable, width), unstable)
    np.testing.assert_allclose(np.array(actual)[:, modelled], np.array(expected)[:, modelled], rtol=1e-4)


def test_clean_up_fills_holes_and_drops_specks():
    model = seeded("subsense", np.full((4, 60, 70, 1), 60, np.uint8), median=9)
    frame = np.full((60, 70), 60, np.uint8)
    frame[10:50, 10:50], frame[5, 62] = 220, 220
    frame[18:42, 18:42] = 60
    mask = model.apply(frame)
    assert mask[14:46, 14:46].all()
    assert not mask[:, 55:].any()


def test_a_drastic_change_resets_a_full_size_model():
    dark = np.full((4, 240, 320, 1), 40, np.uint8)
    model = seeded("subsense", dark)
    for frame in [dark[0]] * 100:
        model.apply(frame)
    assert (model.frame_level.cool_down, model.frame_level.period_min) == (0, 2)
    for frame in [dark[0] + 180] * 10:
        model.apply(frame)
    assert (model.frame_level.cool_down > 0, model.frame_level.period_min) == (True, 1)


def test_thawing_a_model_that_began_frozen_is_no_drastic_change():
    frames = np.full((4, 240, 320, 1), 180, np.uint8)
    model = seeded("subsense", frames)
    for learn in [False] * 100 + [True] * 20:
        model.apply(frames[0], learn)
    assert (model.frame_level.cool_down, model.frame_level.period_min) == (0, 2)
