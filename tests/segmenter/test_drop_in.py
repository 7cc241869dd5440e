"""What a script for OpenCV's subtractors does, and those subtractors as methods."""

import copy
import pydoc
import re

import cv2
import numpy as np
import pytest

import qos
from subtractors import BASELINES, METHODS
from tests.scenes import backdrop, crossing, filmed, with_box
from tests.segmenter.support import box_is_found, masks_of, quick

SCENE = backdrop()
OPENCV = {"mog2": cv2.createBackgroundSubtractorMOG2, "knn": cv2.createBackgroundSubtractorKNN}


def ready(method="steady"):
    masks_of(segmenter := quick(method), filmed([SCENE] * 50))
    return segmenter


@pytest.mark.parametrize("rate", [0.005, 0.02, 0.5])
def test_a_learning_rate_absorbs_what_lies_still_about_when_mog2_does(rate):
    ours, theirs = ready(), OPENCV["mog2"]()
    for frame in filmed([SCENE] * 50):
        theirs.apply(frame)
    frames = list(filmed([with_box(SCENE, 60)] * 40))
    kept = [sum(each.apply(f, None, rate)[60, 70] > 0 for f in frames) for each in (ours, theirs)]
    assert kept[0] == pytest.approx(kept[1], rel=0.3, abs=1) and kept[0] < len(frames)


@pytest.mark.parametrize("is_ready", [False, True])
def test_a_learning_rate_of_1_makes_the_frame_the_background(is_ready):
    segmenter = ready() if is_ready else quick("steady")
    first, second, empty = filmed([with_box(SCENE, 60)] * 2 + [SCENE])
    segmenter.apply(image=first, learningRate=1)
    assert np.abs(segmenter.getBackgroundImage().astype(int) - first).mean() < 3
    assert not segmenter.apply(second, learningRate=0).any()
    assert box_is_found(segmenter.apply(empty, learningRate=0), 60)


def test_clear_starts_over_and_the_background_is_there_from_the_first_frame():
    segmenter, frames = ready(), crossing(70)
    segmenter.clear()
    assert not segmenter.ready and segmenter.getBackgroundImage() is None
    fresh = quick("steady")
    for each in (segmenter, fresh):
        each.apply(frames[0])
    assert np.array_equal(segmenter.getBackgroundImage(out := np.empty_like(frames[0])), frames[0])
    assert np.array_equal(out, frames[0])
    assert np.array_equal(masks_of(segmenter, frames[1:]), masks_of(fresh, frames[1:]))


def test_every_knob_of_opencvs_is_answered_with_its_equivalent():
    names = {name for create in OPENCV.values() for name in dir(create()) if name[:3] in ("get", "set")}
    for name in names - {"getBackgroundImage", "getDefaultName"}:
        with pytest.raises(AttributeError, match="The equivalent here is"):
            getattr(qos.Segmenter(), name)
    with pytest.raises(qos.SettingsError, match=r"(?s)steady\.hold.*steady\.threshold"):
        qos.Segmenter(history=500, varThreshold=16)


@pytest.mark.parametrize("method", BASELINES)
def test_in_mode_none_a_baseline_gives_opencvs_masks(method):
    frames, theirs = crossing(90), OPENCV[method]()
    cv2.setRNGSeed(1)
    expected = np.stack([theirs.apply(frame) == 255 for frame in frames])
    cv2.setRNGSeed(1)
    assert np.array_equal(masks_of(quick(method, "none"), frames)[1:] == 255, expected[1:])


@pytest.mark.parametrize("method", BASELINES)
def test_a_baseline_can_be_frozen_copied_and_saved(method, tmp_path):
    (segmenter := ready(method)).save(tmp_path / "model.npz")
    for each in (copy.copy(segmenter), qos.Segmenter.load(tmp_path / "model.npz"), segmenter):
        masks = [each.apply(frame, learningRate=0) for frame in filmed([with_box(SCENE, 60)] * 30)]
        assert box_is_found(masks[-1], 60)


@pytest.mark.parametrize("method", [method for method in METHODS if method not in BASELINES])
def test_reviewing_a_frame_changes_no_later_mask(method):
    plain, reviewing = quick(method), quick(method)
    for index, frame in enumerate(crossing(75)):
        assert np.array_equal(plain.apply(frame), reviewing.apply(frame))
        if index % 7 == 0:
            reviewed = reviewing.review(frame)
    assert box_is_found(reviewed.mask, 40)


def test_the_api_shows_itself():
    assert {name for name in dir(qos) if name[0] != "_"} == set(qos.__all__)
    manual = pydoc.render_doc(qos, renderer=pydoc.plaintext)
    manual = re.sub(r"\(\s+", "(", manual)  # pydoc wraps long signatures
    assert all(words in manual for words in ("class Segmenter", "class Box", "segment(source"))
    assert all(getattr(qos, name).__doc__ for name in qos.__all__)
    result = ready().process(next(filmed([with_box(SCENE, 60)])))
    assert repr(result).startswith("<Result 51 at ") and repr(result).endswith("foreground, objects: 1>")
    assert np.array_equal(cv2.imdecode(np.frombuffer(result._repr_png_(), np.uint8), 1), result.overlay())
