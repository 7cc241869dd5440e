"""Sizes around a block's edge, and moving pictures in and out of padded planes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subtractors import model_class, settings_class
from subtractors.base import Shape
from subtractors.lanes.planes import inner, padded
from subtractors.lanes.thread_pool import ThreadPool

every_size = pytest.mark.parametrize(
    "size", [(1, 1), (5, 1), (7, 31), (7, 32), (7, 33), (1, 70), (9, 70)], ids=str
)
gray_and_colour = pytest.mark.parametrize("channels", [1, 3])


def randomly(test):
    """Run a test with several seeded generators, as `rng`."""
    return settings(max_examples=5)(given(rng=st.integers(0, 2**32).map(np.random.default_rng))(test))


def pad(array):
    planes = padded(*array.shape, dtype=array.dtype)
    inner(planes, array.shape[-1])[:] = array
    return planes


def picture_of(planes, width):
    """[y, plane, x] as (H, W, planes), or [y, slot, plane, x] as (N, H, W, planes); a wide copy."""
    values = inner(planes, width).astype(float if planes.dtype.kind == "f" else int)
    return values.transpose(0, 2, 1) if values.ndim == 3 else values.transpose(1, 0, 3, 2)


def noisy_frames(rng, count, size, channels, noise):
    scene = rng.integers(0, 256, channels) + rng.normal(0, 12, (*size, channels))
    return np.clip(scene + rng.normal(0, noise, (count, *size, channels)), 0, 255).astype(np.uint8)


def seeded(method, frames, **keys):
    """A model without clean-up, whose slots hold these (H, W, C) frames."""
    keys = {"samples": len(frames), "median": 0} | keys
    model = model_class(method)(settings_class(method)(**keys), Shape(*frames[0].shape), 0, ThreadPool(1))
    for index, frame in enumerate(frames):
        model.observe(frame, first=index == 0)
        model.collect(frame, np.full((1, 1), index, np.uint8))
    model.seed(np.full((1, 1), len(frames), np.uint8), frames[-1])
    return model
