import copy
import pickle

import numpy as np
import pytest

from tests.scenes import crossing
from tests.segmenter.support import every_method, every_mode, masks_of, quick

FRAMES = [frame[30:90, :90] for frame in crossing(60, start=45)]
SHAKEN = [np.roll(frame, index % 3, axis=1) // 5 * 4 for index, frame in enumerate(FRAMES[48:])]
FILM = FRAMES[:48] + SHAKEN + [~frame for frame in FRAMES]
COPIERS = [lambda segmenter: pickle.loads(pickle.dumps(segmenter)), copy.copy, copy.deepcopy]
# Before the first frame, before and after the first provisional mask, ready, shaken, blind and recovering.
STOPS = (0, 4, 20, 46, 55, 63, 80)
FOLLOWED = 50  # frames after a stop, which is longer than a warm-up


@every_method
@every_mode
def test_a_copy_made_at_any_moment_gives_the_masks_of_the_original(method, mode):
    original, copies, results = quick(method, mode, scene={"follow": "always"}), {}, []
    for index, frame in enumerate(FILM):
        if index in STOPS:
            copies[index] = COPIERS[len(copies) % 3](original)
        results.append(original.process(frame))
    assert results[62].unsettled and results[79].recovering and results[-1].boxes
    for stop, each in copies.items():
        after = slice(stop, stop + FOLLOWED)
        assert np.array_equal(masks_of(each, FILM[after]), [result.mask for result in results[after]]), stop


@pytest.mark.parametrize("copier", COPIERS, ids=["pickle", "copy", "deepcopy"])
def test_a_copy_amid_a_seeding_that_is_spread_over_frames(copier, monkeypatch):
    monkeypatch.setattr("qos.segmenter.learner._SEEDING_BYTES_A_SECOND", 5e6)
    original = quick("kde")
    masks_of(original, FRAMES[:41])
    assert not original.ready
    masks = masks_of(copier(original), FRAMES[41:])
    assert masks[-1].any()
    assert np.array_equal(masks, masks_of(original, FRAMES[41:]))


@every_method
def test_a_copy_while_looking_ahead_and_while_relearning(method):
    original = quick(method, regions={"exclude": [[[0, 0], [9, 0], [9, 9]]]})
    for frame in FRAMES[:20]:
        original.preview(frame)
    pair = [original, COPIERS[0](original)]
    for each in pair:
        each.rewind()
        each.configure(method="pbas", seed=3)
        masks_of(each, FRAMES[:15])
    first, *others = (masks_of(each, FRAMES[15:]) for each in (*pair, COPIERS[0](original)))
    assert first[-1].any()
    assert all(np.array_equal(first, other) for other in others)
