"""Moving a model to where the camera has come to rest."""

import numpy as np
import pytest

from subtractors import OWN_METHODS
from tests.scenes import backdrop, filmed, with_box
from tests.subtractors.support import gray_and_colour, noisy_frames, picture_of, randomly, seeded

every_method = pytest.mark.parametrize("method", OWN_METHODS)


@every_method
@gray_and_colour
@pytest.mark.parametrize("width", [1, 31, 32, 33])
@randomly
def test_what_was_learned_moves_and_new_pixels_take_half_their_samples_from_the_frame(
    method, channels, width, rng
):
    *training, frame = noisy_frames(rng, 5, (6, width), channels, noise=9)
    model, (dy, dx) = seeded(method, training), rng.integers(-7, 8, 2).tolist()
    # Whatever is [row, …, column] is learned for each pixel, except for the features of the latest frame.
    before = {
        name: np.moveaxis(array, -1, 1).copy()
        for name, array in model.state().items()
        if array.ndim > 1 and (len(array), array.shape[-1]) == (6, width) and name != "features"
    }
    model.move(dy, dx, frame)
    ys, xs = np.indices((6, width)) - np.array([dy, dx])[:, None, None]
    was_seen = (ys >= 0) & (ys < 6) & (xs >= 0) & (xs < width)
    assert "samples" in before
    for name, old in before.items():
        new = np.moveaxis(model.state()[name], -1, 1)
        np.testing.assert_array_equal(new[was_seen], old[ys[was_seen], xs[was_seen]], name)
    for slot in picture_of(model.samples, width)[:2]:
        np.testing.assert_array_equal(slot[~was_seen], picture_of(model.features, width)[~was_seen])


@every_method
def test_a_moved_model_finds_a_box_in_the_moved_view_and_nothing_else(method):
    wide = backdrop(200, 160)
    model = seeded(method, list(filmed([wide[20:140, 20:180]] * 16)), median=5)
    empty, visited = filmed([wide[26:146, 11:171], with_box(wide[26:146, 11:171], 60)], seed=2)
    model.move(-6, 9, empty)
    mask = model.apply(visited)
    assert mask[53:67, 63:77].all()
    mask[45:75, 55:85] = 0
    assert mask.mean() < 0.005 * 255
