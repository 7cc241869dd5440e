from itertools import repeat

import numpy as np
import pytest

import qos
from tests.scenes import crossing

FRAMES = crossing(80)


@pytest.mark.parametrize("kind", [list, tuple, np.stack])
def test_a_sequence_is_read_like_a_file(clip, kind):
    pairs = zip(qos.segment(kind(crossing(100)), input={"fps": 25}), qos.segment(clip), strict=True)
    assert all(np.array_equal(ours.mask, file.mask) and ours.state == "ready" for ours, file in pairs)


def test_a_generator_may_reuse_its_array_and_is_not_read_far_ahead():
    def camera():
        array = np.empty_like(FRAMES[0])
        for frame in FRAMES:
            array[:] = frame
            given.append(1)
            yield array

    given, segmenter = [], qos.Segmenter()
    for result, frame in zip(qos.segment(camera()), FRAMES, strict=True):
        assert np.array_equal(result.mask, segmenter.apply(frame)) and len(given) <= result.number + 1
    assert [event.kind for event in result.events] == ["motion"]


def test_max_frames_ends_an_endless_iterable_and_finishes_the_recording():
    results = qos.segment(repeat(FRAMES[0]), max_frames=7, output={"path": "out"})
    assert [result.number for result in results] == [mask.number for mask in qos.read_recording("out")]
    assert len(list(qos.read_recording("out"))) == 7


def test_wrong_input_is_named_and_the_iterables_own_error_comes_through():
    with pytest.raises(qos.FrameError, match="one frame"):
        qos.segment(FRAMES[0])
    with pytest.raises(qos.FrameError, match="not str"):
        list(qos.segment(["a.png"]))
    with pytest.raises(qos.SettingsError, match="max_frames"):
        qos.segment(FRAMES, max_frames=0)
    with pytest.raises(ZeroDivisionError):
        list(qos.segment(FRAMES[1 // count] for count in (1, 0)))
    assert list(qos.segment([])) == []
