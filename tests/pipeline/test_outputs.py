"""What an output may not replace, and who owns it."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import qos
from qos.commands import Action
from qos.pipeline.runner import Runner
from tests.clips import write_stills
from tests.pipeline.runs import QUICK, contents, quick_settings
from tests.scenes import crossing


def refused(source, words, **keys):
    before = contents()
    with pytest.raises(qos.SettingsError, match=words):
        qos.segment(source, **QUICK, **{"output.overwrite": True} | keys)
    return contents() == before


@pytest.mark.parametrize(
    ("key", "name", "alias"),
    [
        ("output.path", "out.mkv", "out.mkv"),
        ("output.path", "out.mkv", "out.part0002.mkv"),
        ("output.path", "out.mkv", "out.run.json"),
        ("output.annotated", "out.mp4", "out.mp4"),
        ("model.save", "m.npz", "m.npz"),
    ],
)
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_the_source_is_refused(clip, key, name, alias, link):
    link(shutil.copy(clip, "v.mkv"), alias)
    assert refused("v.mkv", "the source", **{key: name})


@pytest.mark.parametrize("spelling", ["~/v.mkv", "file://{}/v.mkv", "here/v.mkv"])
def test_the_source_is_refused_however_it_is_spelled(clip, tmp_path, monkeypatch, spelling):
    monkeypatch.setenv("HOME", str(tmp_path))
    shutil.copy(clip, "v.mkv")
    Path("here").symlink_to(".")
    assert refused(spelling.format(tmp_path), "the source", **{"output.path": "v.mkv"})


@pytest.mark.parametrize("name", ["v.mkv", "v.part0002.mkv"])
def test_a_way_round_through_a_new_folder_is_refused(clip, name):
    assert refused(shutil.copy(clip, name), "the source", **{"output.path": "new/../v.mkv"})


@pytest.mark.parametrize(("source", "name"), [("m", "in"), ("m/bin%06d.png", "bin"), ("m/*.png", "bin")])
def test_stills_are_not_replaced_by_masks_or_mixed_with_them(source, name):
    write_stills(Path("m"), crossing(2), name + "{:06d}.png")
    assert refused(source, "the source", **{"output.path": "m"})


@pytest.mark.parametrize(
    ("path", "model"),
    [("a.mkv", "a.mkv"), ("a.mkv", "a.part0007.mkv"), (".", "run.json"), ("a", "a"), ("a/masks", "a")],
)
def test_two_outputs_cannot_share_a_file_that_does_not_exist_yet(clip, path, model):
    assert refused(clip, "the model to save", **{"output.path": path, "model.save": model})


def test_a_model_replaces_only_a_model(clip):
    Path("notes.txt").write_text("mine")
    np.savez("data.npz", header="{}")
    os.mkfifo("pipe")
    for name in ("notes.txt", "data.npz", "pipe"):
        assert refused(clip, "is not a model", **{"model.save": name})
    np.savez("later.npz", header='{"format": "qos-bgs model", "version": 99}')
    Path("empty").touch()
    for name in ("later.npz", "empty"):
        list(qos.segment(clip, **QUICK, model={"save": name}))
        assert qos.Segmenter.load(name).ready


def test_a_file_that_takes_the_models_name_during_the_run_stays(clip):
    results = qos.segment(clip, **QUICK, model={"save": "m.npz"})
    Path("m.npz").write_text("mine")
    with pytest.raises(qos.QosError, match="not saved"):
        list(results)
    assert Path("m.npz").read_text() == "mine"


def test_a_recording_started_from_a_view_is_checked_too(clip, caplog, monkeypatch):
    monkeypatch.setattr("qos.pipeline.recording_sink.DEFAULT_NAME", str(clip))
    runner = Runner(quick_settings(clip, output={"overwrite": True}), max_frames=3)
    before = clip.read_bytes()
    runner.send(Action.RECORD)
    assert len(list(runner.results())) == 3
    assert "is the source" in caplog.text
    assert clip.read_bytes() == before


@pytest.mark.parametrize(
    ("key", "name"),
    [("output.path", "a"), ("output.path", "a.mkv"), ("output.annotated", "a.mp4"), ("model.save", "a.npz")],
)
def test_one_run_owns_an_output_until_it_is_closed(clip, key, name):
    Path("here").symlink_to(".")
    with closing(qos.segment(clip, **QUICK, **{key: name})):
        assert refused(clip, "Another run", **{key: f"here/{name}"})
    assert len(list(qos.segment(clip, **QUICK, **{key: name}))) == 100
    assert not list(Path().rglob("*.lock"))


def test_a_refused_run_owns_nothing(clip):
    Path("a.mp4").write_text("earlier")
    keys = {"model.save": "m.npz", "output.path": "a.mkv", "output.annotated": "a.mp4"}
    with pytest.raises(qos.SettingsError, match="--overwrite") as failure:
        qos.segment(clip, **QUICK, **keys)
    assert (failure.value.exit_status, list(contents())) == (2, [Path("a.mp4")])


def test_runs_that_start_together_get_a_name_each(clip):
    runs = [qos.segment(clip, **QUICK, output={"path": "a-{start}.mkv"}) for _ in range(2)]
    for results in runs:
        list(results)
    assert [len(list(qos.read_recording(path))) for path in Path().glob("*.mkv")] == [100, 100]
