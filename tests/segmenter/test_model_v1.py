"""The migration from version 1, beyond what tests/released pins."""

import io
import json
import lzma
from pathlib import Path

import numpy as np
import pytest

from qos import Segmenter
from qos.errors import ModelError
from qos.settings.keys import flatten
from tests.released.scenes import HEIGHT, LEARNED, MODELS, SIDE, TOP, WIDTH, box_at, frames
from tests.segmenter.support import masks_of

FILES = Path(__file__).parents[1] / "released/files"


def entries_of(name):
    return dict(np.load(io.BytesIO(lzma.decompress((FILES / f"{name}.npz.xz").read_bytes()))))


@pytest.fixture
def load(tmp_path):
    def load(name, settings=None, entries=None):
        entries = entries_of(name) | (entries or {})
        header = json.loads(entries["header"].item())
        header["settings"] |= settings or {}
        np.savez(tmp_path / "old.npz", **entries | {"header": json.dumps(header)})
        return Segmenter.load(tmp_path / "old.npz")

    return load


def finds_the_last_box(mask, film):
    left = box_at(len(film) - 1)
    return mask[TOP : TOP + SIDE, left : left + SIDE].mean() > 180 and mask.mean() < 30


@pytest.mark.parametrize("name", MODELS)
def test_it_is_saved_again_as_version_2_with_nothing_lost(name, load, tmp_path):
    migrated, film = load(name), frames(MODELS[name][0])[LEARNED:]
    migrated.save(tmp_path / "new.npz")
    with np.load(tmp_path / "new.npz") as archive:
        assert json.loads(archive["header"].item())["version"] == 2
    assert np.array_equal(masks_of(Segmenter.load(tmp_path / "new.npz"), film), masks_of(migrated, film))


@pytest.mark.parametrize(
    ("name", "stored", "repaired"),
    [
        ("kde", {"input.range": [500, 500]}, {"input.range": None}),
        ("vibe", {"input.range": [900, 100]}, {"input.range": [100, 900]}),
        ("pbas", {"pbas.period_min": 50.0, "pbas.period_max": 20.0}, {"pbas.period_min": 20}),
    ],
)
def test_contradictory_settings_are_repaired(name, stored, repaired, load):
    segmenter, film = load(name, stored), frames("colour")
    assert repaired.items() <= flatten(segmenter.settings).items()
    assert finds_the_last_box(masks_of(segmenter, film[LEARNED:])[-1], film)


def test_more_matches_than_samples(load):
    samples = entries_of("vibe")["model.samples"][:, :3]
    segmenter = load("vibe", {"vibe.samples": 3, "vibe.matches": 5}, {"model.samples": samples})
    assert segmenter.settings.vibe.matches == 3
    assert finds_the_last_box(masks_of(segmenter, frames("colour")[LEARNED:])[-1], frames("colour"))


@pytest.mark.parametrize("name", ["steady", "steady-recovering"])
def test_a_model_saved_amid_a_recovery_notices_that_it_does_not_fit(name, load):
    segmenter = load(name)
    scene = segmenter.background()
    other = np.random.default_rng(0).permutation(scene.reshape(HEIGHT * WIDTH, -1)).reshape(scene.shape)
    assert segmenter.process(other).recovering == (name == "steady-recovering")


def test_a_model_of_a_negative_recovers(load):
    old, film = entries_of("steady-16-bit"), frames("16-bit")
    black, white = int(old["intake.black"]), int(old["intake.white"])
    negative = {name: ~old[name] for name in ("model.samples", "model.scene")}
    reversed_range = {"intake.black": np.int64(white), "intake.white": np.int64(black)}
    segmenter = load("steady-16-bit", {"input.range": [white, black]}, negative | reversed_range)
    masks = masks_of(segmenter, film[LEARNED:])
    assert masks[:30].mean() < 0.01 * 255
    assert finds_the_last_box(masks[-1], film)


@pytest.mark.parametrize("entry", ["model.samples", "detector.convergent_frames", "intake.black"])
@pytest.mark.parametrize("value", [np.zeros((0, 3), np.uint8), np.array("x"), np.zeros((2, 200), np.int8)])
def test_a_misshapen_entry_is_refused(entry, value, load):
    with pytest.raises(ModelError, match="damaged"):
        load("vibe", entries={entry: value})
