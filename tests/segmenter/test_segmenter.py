from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from qos import Segmenter
from qos.errors import FrameError, SettingsError
from tests.scenes import crossing
from tests.segmenter.support import box_is_found, every_method, masks_of, quick

FRAMES = crossing(100)
LEFT = [[0, 0], [79, 0], [79, 119], [0, 119]]


@pytest.fixture
def ready():
    segmenter = quick()
    masks_of(segmenter, FRAMES[:45])
    return segmenter


@every_method
def test_every_layout_of_a_frame_gives_the_same_masks(method):
    colour = FRAMES[:70]
    gray = [frame[..., 0].copy() for frame in colour]
    for frames, layouts in (
        (gray, [lambda frame: frame[..., None], np.asfortranarray]),
        (colour, [lambda frame: np.dstack([frame, frame[..., 0]]), lambda frame: frame.repeat(2, 1)[:, ::2]]),
    ):
        expected = masks_of(quick(method), frames)
        assert box_is_found(expected[-1], 38)
        for layout in layouts:
            assert np.array_equal(masks_of(quick(method), map(layout, frames)), expected)


@every_method
def test_a_faint_box_in_sixteen_bits(method):
    frames = np.random.default_rng(0).normal(8000, 3, (55, 120, 160)).astype(np.uint16)
    frames[50:, 50:70, 40:60] += 60
    assert box_is_found(masks_of(quick(method), frames)[-1], 40)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (None, "did reading it fail"),
        ([[1]], "NumPy array"),
        (np.zeros((9, 9), np.float32), "float32"),
        (np.zeros(9, np.uint8), "channels"),
        (np.zeros((0, 9), np.uint8), "channels"),
        (np.zeros((9, 9, 2), np.uint8), "channels"),
        (np.zeros((1, 8193), np.uint8), "8K.*scale"),
        (np.broadcast_to(np.uint8(0), (8000, 8000)), "8K.*scale"),
    ],
)
def test_a_bad_frame_is_refused_and_costs_nothing(ready, frame, words):
    with pytest.raises(FrameError, match=words):
        ready.apply(frame)
    result = ready.process(FRAMES[70])
    assert result.number == 46
    assert box_is_found(result.mask, 40)


def test_the_widest_frame():
    frames = [np.tile(frame[50:54], (1, 52, 1))[:, :8192] for frame in FRAMES[:60]]
    mask = masks_of(quick(), frames)[-1]
    assert mask[:, 8160 + 20 :].all()
    assert not mask[:, 8100:8160].any()


def test_a_model_too_large_for_memory_is_refused_and_costs_nothing(ready, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=10**9))
    with pytest.raises(FrameError, match=r"1\.0 GB is free. Set scale=0\.\d"):
        ready.apply(np.broadcast_to(np.uint8(0), (2160, 3840, 3)))
    assert box_is_found(ready.apply(FRAMES[70]), 40)


def test_a_mask_to_fill_is_filled(ready):
    mask = np.ones((120, 160), np.uint8)
    assert ready.apply(FRAMES[70], mask) is mask
    assert box_is_found(mask, 40)


def test_the_seed_steers_the_random_choices():
    first, again, other = (
        masks_of(quick(seed=seed, vibe={"radius": 1, "median": 0}), FRAMES) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@every_method
def test_scale_keeps_the_source_size(method):
    segmenter = quick(method, scale=0.5)
    mask = masks_of(segmenter, [cv2.resize(frame, (321, 241)) for frame in FRAMES[:80]])[-1]
    assert mask.shape == segmenter.convergent_frames.shape == segmenter.background().shape[:2] == (241, 321)
    assert set(np.unique(mask)) == {0, 255}
    assert box_is_found(mask[:240:2, :320:2], 58)


@pytest.mark.parametrize("kind", ["include", "exclude"])
def test_regions_cut_the_mask_at_once(ready, kind):
    ready.configure(regions={kind: [LEFT, LEFT]})
    result = ready.process(FRAMES[85])
    assert result.boxes == [(70 if kind == "include" else 80, 50, 10, 20)]
    assert not result.relearning


@pytest.mark.parametrize("mode", ["paper", "robust"])
def test_the_quorum_counts_only_the_regions(mode):
    frames = np.stack(crossing(130, start=130))
    frames[:, :, :80] = np.random.default_rng(0).integers(0, 256, frames[:, :, :80].shape)
    for regions, ending in (({}, "max_frames"), ({"exclude": [LEFT]}, "quorum")):
        segmenter = Segmenter(method="vibe", warmup={"mode": mode, "max_frames": 120}, regions=regions)
        masks_of(segmenter, frames)
        assert segmenter.report.ended_by == ending


def test_a_threshold_changes_without_relearning(ready):
    ready.configure(vibe={"radius": 1, "matches": 8})
    result = ready.process(FRAMES[45])
    assert result.foreground > 0.2
    assert not result.relearning


def test_invalid_settings_leave_the_old_ones(ready):
    with pytest.raises(SettingsError):
        ready.configure(vibe={"radius": -1})
    assert box_is_found(ready.apply(FRAMES[70]), 40)


def test_the_old_method_gives_masks_while_a_new_one_warms_up(ready):
    ready.configure(method="steady")
    results = [ready.process(frame) for frame in FRAMES[45:]]
    assert all(result.state == "ready" and not result.events for result in results)
    assert (results[25].method, results[25].relearning) == ("vibe", True)
    assert (results[-1].method, results[-1].relearning) == ("steady", False)
    assert box_is_found(results[25].mask, 40)
    assert box_is_found(results[-1].mask, 98)


@every_method
def test_a_new_size_is_a_scene_change_and_is_learned(method):
    segmenter = quick(method)
    masks_of(segmenter, FRAMES[:45])
    results = [segmenter.process(frame[:, :120]) for frame in FRAMES[:80]]
    assert [event.kind for result in results for event in result.events] == ["scene_change"]
    assert all(result.mask.shape == (120, 120) for result in results)
    assert box_is_found(results[-1].mask, 58)


def test_gray_frames_may_follow_colour_ones(ready):
    assert ready.apply(FRAMES[70][..., 0]).shape == (120, 160)
