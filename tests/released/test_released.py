"""What release 0.1.0 stored opens whole, and works."""

import json
import lzma
from pathlib import Path

import numpy as np
import pytest
import yaml

import qos
from qos.settings.keys import flatten
from tests.released.scenes import LEARNED, MODELS, SIDE, TOP, box_at, frames

FILES = Path(__file__).with_name("files")
MASKS = dict(np.load(FILES / "masks.npz"))


@pytest.fixture
def path(name, tmp_path):
    path = tmp_path / "model.npz"
    path.write_bytes(lzma.decompress((FILES / f"{name}.npz.xz").read_bytes()))
    return path


@pytest.mark.parametrize("name", MODELS)
def test_a_model_finds_a_visitor_and_nothing_else(name, path):
    segmenter, film = qos.Segmenter.load(path), frames(MODELS[name][0])
    results = [segmenter.process(frame) for frame in film[LEARNED:]]
    assert [(result.state, result.number) for result in results[:1]] == [("ready", LEARNED + 1)]
    for index, result in enumerate(results, LEARNED):
        mask = result.mask > 0
        if (left := box_at(index)) is not None:
            assert mask[TOP : TOP + SIDE, left : left + SIDE].mean() > 0.7
            mask[TOP - 4 : TOP + SIDE + 4, max(left - 6, 0) : left + SIDE + 4] = False
        assert mask.mean() < 0.01


@pytest.mark.parametrize("name", MODELS)
def test_a_model_keeps_its_settings_and_report(name, path):
    segmenter = qos.Segmenter.load(path)
    with np.load(path) as archive:
        header, convergent_frames = (
            json.loads(archive["header"].item()),
            archive["detector.convergent_frames"],
        )
    settings = json.loads(json.dumps(flatten(segmenter.settings)))
    assert header["settings"].items() <= settings.items()
    assert header["warmup"].items() <= vars(segmenter.report).items()
    side = header["settings"].get("steady.binning") or 1  # they are now kept on the model's grid
    on_grid = np.s_[::side, ::side]
    assert np.array_equal(segmenter.convergent_frames[on_grid], convergent_frames[on_grid])


@pytest.mark.parametrize("name", [name for name in MODELS if name.endswith("-none")])
def test_a_published_method_goes_on_with_the_same_masks(name, path):
    segmenter = qos.Segmenter.load(path)
    assert np.array_equal([segmenter.apply(frame) for frame in frames("gray")[LEARNED:]], MASKS[name])


@pytest.mark.parametrize("name", ["steady"])
def test_a_model_runs_under_todays_defaults(name, path):
    segmenter = qos.Segmenter.load(path, qos.Segmenter().settings)
    assert (segmenter.settings.steady.samples, segmenter.settings.steady.median) == (16, 1)
    masks = [segmenter.apply(frame) for frame in frames("colour")[LEARNED:]]
    assert not np.any(masks[:30])
    assert masks[-1][TOP : TOP + SIDE, box_at(LEARNED + len(masks) - 1) :][:, :SIDE].mean() > 0.9 * 255


@pytest.mark.parametrize("name", ["folder", "video.mkv"])
def test_a_recording(name):
    recorded = list(qos.read_recording(FILES / name))
    assert np.array_equal([each.mask for each in recorded], MASKS["recorded"])
    assert [(each.number, round(each.time * 15)) for each in recorded] == [(n + 1, n) for n in range(24)]
    assert {each.state for each in recorded} == {"ready"}
    assert [len(each.boxes) for each in recorded] == [0] * 14 + [1] * 10


def test_the_full_settings_file():
    written = yaml.safe_load((FILES / "config.yaml").read_text("utf-8"))
    loaded = qos.load_config(FILES / "config.yaml").model_dump(mode="json")
    for key, value in written.items():
        if isinstance(value, dict):
            assert value.items() <= loaded[key].items()
        elif key != "version":
            assert loaded[key] == value
