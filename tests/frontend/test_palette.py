import cv2
import numpy as np
import pytest

from qos.frontend.palette import fitted_palette
from tests.scenes import backdrop, filmed, with_box
from tests.subtractors.support import randomly

HEAT = backdrop()[..., 1]
EVERYWHERE = np.full(HEAT.shape, 255, np.uint8)


def coloured(heat, gain=1.0, offset=0.0):
    return cv2.applyColorMap(cv2.convertScaleAbs(heat, alpha=gain, beta=offset), cv2.COLORMAP_INFERNO)


@randomly
def test_a_new_range_is_undone_and_an_object_stays(rng):
    scene, gain = coloured(HEAT), rng.uniform(0.8, 1.3)
    picture = coloured(with_box(HEAT, 60, value=250), gain, rng.uniform(-20, 20) + 120 * (1 - gain))
    undone = fitted_palette(scene, picture, EVERYWHERE).undo(picture, scene)
    errors, is_box = cv2.absdiff(undone, scene).max(axis=2), with_box(HEAT * 0, 60) > 0
    assert np.percentile(errors[~is_box], 95) <= 6
    assert errors[is_box].min() > 30


def test_a_tone_curve_is_undone_in_gray():
    scene = HEAT.astype(np.uint8)
    picture = (255 * (HEAT / 255) ** 0.45).astype(np.uint8)
    undone = fitted_palette(scene, picture, EVERYWHERE).undo(picture, scene)
    assert np.percentile(cv2.absdiff(undone, scene), 99) <= 2


@pytest.mark.parametrize(
    "picture",
    [backdrop(seed=5), backdrop() * 0 + 20, backdrop()[..., :1].repeat(3, axis=2)],
    ids=["another view", "a covered lens", "infrared"],
)
def test_no_palette_explains(picture):
    assert fitted_palette(*filmed([backdrop(), picture], sigma=0.5), EVERYWHERE) is None
