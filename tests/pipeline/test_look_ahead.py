"""Far into a file the look-ahead wants only a few frames, and the others are not converted."""

import numpy as np
import pytest

import qos
from qos.sources.pixels import Converter
from tests.clips import write_clip
from tests.scenes import backdrop, filmed, with_box
from tests.segmenter.support import box_is_found, masks_of

KEYS = {"warmup": {"max_frames": 20, "lookahead_frames": 200}}


@pytest.fixture(scope="module")
def frames():
    """A box stands for most of `lookahead_frames`."""
    scene = backdrop(96, 80)
    return list(filmed([with_box(scene, 40)] * 170 + [scene] * 330))


def test_skipping_in_the_source_changes_no_mask_and_saves_the_conversions(frames, tmp_path, monkeypatch):
    plain = qos.Segmenter(**KEYS)
    for frame in frames:
        if plain.looking_ahead:
            plain.preview(frame)
    plain.rewind()
    expected = masks_of(plain, frames)
    assert plain.report.looked_ahead > 370
    assert box_is_found(expected[0], 40)

    converted, convert = [], Converter.__call__
    monkeypatch.setattr(Converter, "__call__", lambda *given: converted.append(1) or convert(*given))
    results = list(qos.segment(write_clip(tmp_path / "clip.mkv", frames, "-c:v", "ffvhuff"), **KEYS))
    assert np.array_equal([result.mask for result in results], expected)
    assert results[0].warmup == plain.report
    assert len(converted) - len(frames) < 260
