import json
import zlib

import numpy as np
import pytest

from qos import Segmenter
from qos.errors import ModelError
from subtractors import METHODS
from tests.scenes import crossing
from tests.segmenter.support import every_method, in_new_process, masks_of, quick

FRAMES = crossing(100)


@pytest.fixture
def path(tmp_path):
    segmenter = quick(source="rtsp://viewer:hunter2@127.0.0.1/yard")
    masks_of(segmenter, FRAMES[:45])
    segmenter.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_resuming_in_a_new_process(tmp_path):
    expected = []
    for method in METHODS:
        segmenter = quick(method)
        masks_of(segmenter, FRAMES[:75])
        segmenter.save(tmp_path / method)
        expected.append(str(zlib.crc32(masks_of(segmenter, FRAMES[75:]).tobytes())))
    code = f"""for method in METHODS:
    segmenter = Segmenter.load(Path({str(tmp_path)!r}, method))
    print(zlib.crc32(masks_of(segmenter, crossing(100)[75:]).tobytes()))"""
    assert in_new_process(code).split() == expected


@every_method
@pytest.mark.parametrize("change", [np.invert, lambda frame: frame // 4 * 3], ids=["another view", "dimmed"])
def test_resuming_amid_a_scene_change(method, change, tmp_path):
    after = [change(frame) for frame in crossing(140, start=60)]
    unbroken, expected, stops = quick(method), [], (2, 6, 15, 50)
    masks_of(unbroken, FRAMES[:50])
    for index, frame in enumerate(after):
        if index in stops:
            unbroken.save(tmp_path / str(index))
        expected.append(unbroken.apply(frame))
    assert np.any(expected[70:])
    for index in stops:
        assert np.array_equal(
            masks_of(Segmenter.load(tmp_path / str(index)), after[index:]), expected[index:]
        )


def test_saving_before_the_warm_up_has_ended(tmp_path):
    segmenter = quick()
    for frame in FRAMES[:2]:
        with pytest.raises(ModelError, match="before the warm-up has ended"):
            segmenter.save(tmp_path / "model.npz")
        segmenter.apply(frame)
    assert not any(tmp_path.iterdir())


def test_another_size_is_refused_and_the_model_kept(path):
    segmenter = Segmenter.load(path)
    with pytest.raises(ModelError, match=r"160×120.*100×120"):
        segmenter.apply(FRAMES[0][:, :100])
    assert segmenter.process(FRAMES[0]).state == "ready"


@pytest.mark.parametrize("keys", [{"method": "kde"}, {"scale": 0.5}, {"vibe": {"samples": 9}}], ids=str)
def test_settings_that_the_model_does_not_fit(path, keys):
    with pytest.raises(ModelError, match=f"learned with {next(iter(keys))}"):
        Segmenter.load(path, **keys)


def test_live_settings_may_differ(path):
    assert Segmenter.load(path, freeze=True, vibe={"radius": 9}).settings.vibe.radius == 9


def test_the_source_is_not_saved(path):
    with np.load(path) as archive:
        assert "hunter2" not in archive["header"].item()


def test_a_newer_format(path):
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {"header": json.dumps(json.loads(arrays["header"].item()) | {"version": 99})})
    with pytest.raises(ModelError, match="newer"):
        Segmenter.load(path)


def test_files_that_are_no_model(path):
    whole = path.read_bytes()
    for content in (b"", b"method: vibe\n", whole[: len(whole) // 2], whole[:-1]):
        path.write_bytes(content)
        with pytest.raises(ModelError, match="damaged"):
            Segmenter.load(path)
    with pytest.raises(ModelError, match="No such file"):
        Segmenter.load(path.with_name("missing.npz"))


def test_a_changed_byte_is_noticed_or_harmless(path):
    whole, expected = path.read_bytes(), masks_of(Segmenter.load(path), FRAMES[60:62])
    samples = whole.index(b"model.samples")
    for place in [*range(samples - 30, samples + 190, 2), len(whole) // 2, *range(-200, 0, 3)]:
        damaged = bytearray(whole)
        damaged[place] ^= 0x08
        path.write_bytes(damaged)
        try:
            segmenter = Segmenter.load(path)
        except ModelError:
            continue
        assert np.array_equal(masks_of(segmenter, FRAMES[60:62]), expected)
