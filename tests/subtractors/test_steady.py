"""steady's kernels against plain NumPy and OpenCV, and what each ingredient is for."""

import cv2
import numpy as np
import pytest

from subtractors.common.blobs import Blobs
from subtractors.common.outline import measure_outlines
from subtractors.lanes.planes import inner
from subtractors.steady.evidence import ONE
from subtractors.steady.tuning import Tuning
from tests.scenes import backdrop, filmed, with_box
from tests.subtractors.support import (
    every_size,
    gray_and_colour,
    noisy_frames,
    picture_of,
    randomly,
    seeded,
)

SCENE = backdrop()
REPEAT = {"borderType": cv2.BORDER_REPLICATE}


def luma_and_chroma(frame):
    if frame.shape[2] == 1:
        return frame
    luma = (frame @ (29, 150, 77) + 128) >> 8
    return np.dstack([luma, frame[..., 0] - luma + 128, frame[..., 2] - luma + 128]).clip(0, 255)


def features_of(frame):
    picture = luma_and_chroma(frame.astype(int)).astype(float)
    blurred = np.atleast_3d(cv2.sepFilter2D(picture, -1, (1, 2, 1), (1, 2, 1), **REPEAT))
    slopes = [cv2.Sobel(picture[..., 0], -1, dx, 1 - dx, **REPEAT) for dx in (1, 0)]
    return np.dstack([(blurred + 8) // 16, *((19 * slope + 64) // 128 + 128 for slope in slopes)]).clip(
        0, 255
    )


def differences(pixel, samples, cues):
    """Luma, chroma and texture against the nearest sample, and that sample's luma."""
    distances = np.minimum(np.abs(samples - pixel).sum(axis=1), 255)
    sample = samples[np.flatnonzero(distances == distances.min())[-1]]
    light = np.clip((pixel[0] + 4) / (sample[0] + 4), cues.darkest, cues.brightest)
    shade = abs(sample[0] * light - sample[0])
    luma = abs(pixel[0] - sample[0] * light) + min(shade * cues.shade_weight, cues.shade_limit)
    plain, relit = np.abs(pixel - sample), np.abs(pixel - 128 - (sample - 128) * light)
    chroma, texture = (min(plain[cue].sum(), 255, relit[cue].sum()) for cue in (np.s_[1:-2], np.s_[-2:]))
    return np.array([luma, chroma, max(texture - shade * cues.penumbra, 0)]), sample[0]


@every_size
@gray_and_colour
@randomly
def test_noise_and_evidence_follow_the_formulas(size, channels, rng):
    *training, frame = noisy_frames(rng, 6, size, channels, 8)
    model = seeded("steady", training, shake=False)
    model.restless[:] = 0
    model.apply(frame, learn=False)
    samples, features, cues = np.stack([features_of(f) for f in training]), features_of(frame), model._cues()
    np.testing.assert_array_equal(picture_of(model.samples, size[1]), samples)
    noise, evidence = picture_of(model.noise, size[1]), inner(model._findings.evidence, size[1])
    floors = np.array([cues.luma_floor, cues.chroma_floor, cues.texture_floor])
    weights = np.array([cues.luma_noise, cues.chroma_noise, cues.texture_noise])
    for y, x in np.ndindex(size):
        own = samples[:, y, x]
        apart = [differences(own[k], np.delete(own, k, axis=0), cues)[0] for k in range(len(own))]
        np.testing.assert_allclose(noise[y, x], np.mean(apart, axis=0), atol=1e-3)
        difference, luma = differences(features[y, x], own, cues)
        units = floors * (1 + (luma - 128) * cues.floor_slope) + weights * noise[y, x]
        assert evidence[y, x] == pytest.approx(ONE * min(np.linalg.norm(difference / units), 1.7), abs=1.01)


@every_size
@randomly
def test_evidence_is_pooled_before_it_is_thresholded(size, rng):
    *training, frame = noisy_frames(rng, 4, size, 3, 2)
    frame = cv2.add(frame, rng.integers(0, 90, frame.shape, np.uint8))
    model = seeded("steady", training, shake=False, median=5)
    model.tuning = tuning = Tuning(strong_pixels=0, bridge=1)
    model.apply(frame, learn=False)
    evidence = inner(model._findings.evidence, size[1]).astype(float)
    pooled = (1 - tuning.own_share) * cv2.blur(evidence, (5, 5), **REPEAT) + tuning.own_share * evidence
    found = inner(model._judge.found, size[1]) != 0
    assert found[pooled > ONE + 0.01].all()
    assert not found[(pooled < ONE - 0.01) & (inner(model._findings.differs, size[1]) == 0)].any()


def test_an_outline_has_a_step_only_in_the_picture_with_the_object():
    empty = np.full((30, 1, 40), 100, np.uint8)
    mask, full = np.zeros((30, 40), np.uint8), empty.copy()
    mask[10:20, :8], full[10:20, 0, :8] = 255, 160  # against the left border, which is no outline
    outlines = measure_outlines(Blobs(mask), mask, (full, empty), 2)
    assert [int(each[0]) for each in outlines] == [26, 26, 26 * 60, 0]


def trained(pictures, **keys):
    return seeded("steady", list(filmed(pictures)), median=7, **keys)


def last_mask(model, pictures):
    return [model.apply(frame) for frame in filmed(pictures, seed=2)][-1] != 0


def test_a_shadow_is_background_but_a_flat_dark_object_is_not():
    scene = backdrop() + 40 * (np.indices((120, 160, 1)).sum(axis=0) // 4 % 2)
    shade = cv2.GaussianBlur(with_box(np.ones((120, 160), np.float32), 60, size=40, value=0.6), (0, 0), 3)
    shaded = scene * shade[..., None]
    assert not last_mask(trained([scene] * 16), [shaded]).any()
    assert last_mask(trained([scene] * 16, shadows=0), [shaded])[55:85, 65:95].all()
    assert last_mask(trained([scene] * 16), [with_box(scene, 60, size=40, value=85)])[55:85, 65:95].all()


@gray_and_colour
def test_a_dark_box_on_a_plain_wall_is_no_shadow(channels):
    wall = np.full((120, 160, channels), 150, np.float32)
    assert last_mask(trained([wall] * 16), [with_box(wall, 60, size=40, value=90)])[52:88, 62:98].all()


def test_a_flickering_area_learns_its_noise_and_still_shows_colour():
    rng = np.random.default_rng(0)

    def water():
        picture = SCENE.copy()
        picture[40:] += cv2.GaussianBlur(rng.normal(0, 90, (80, 160)), (0, 0), 1)[..., None]
        return picture

    model = trained([water() for _ in range(16)])
    assert last_mask(model, [water() for _ in range(40)]).mean() < 0.005
    assert last_mask(model, [with_box(water(), 60, y=70, value=(40, 60, 220))])[73:87, 63:77].all()


def test_an_outage_does_not_count_as_time_stood_still():
    model = trained([SCENE] * 16)
    first, *rest = filmed([with_box(SCENE, 60)] * 12)
    model.apply(first, seconds=3600)
    assert all(model.apply(frame)[55:65, 65:75].all() for frame in rest)


def test_no_seed_changes_a_mask():
    frames = list(filmed(with_box(SCENE, 3 * t) for t in range(30)))
    one, other = trained([SCENE] * 16), trained([SCENE] * 16)
    other._seed = 99
    assert all((one.apply(frame) == other.apply(frame)).all() for frame in frames)
