import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest

from qos import Segmenter, load_config
from qos.errors import ModelError, QosError
from subtractors import OWN_METHODS
from tests.scenes import crossing
from tests.segmenter.support import box_is_found, every_method, in_new_process, masks_of, quick

FRAMES = crossing(100)
CHANGES = {
    "another view": np.invert,
    "dimmed": lambda frame: frame // 4 * 3,
    "nudged": lambda frame: np.roll(frame, (2, 3), (0, 1)),
}


def table_under(heading):
    """The rows of the first table after a heading of the manual's page."""
    page = (Path(__file__).parents[2] / "docs/model-format.md").read_text("utf-8")
    table = re.search(r"(^\|.*\n)+", f"\n{page}".partition(f"\n{heading}\n")[2], re.MULTILINE)[0]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:]]


@pytest.fixture
def path(tmp_path):
    segmenter = quick(source="rtsp://viewer:hunter2@127.0.0.1/yard")
    masks_of(segmenter, FRAMES[:45])
    segmenter.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def test_resuming_in_a_new_process(tmp_path):
    expected = []
    for method in OWN_METHODS:
        segmenter = quick(method)
        masks_of(segmenter, FRAMES[:75])
        segmenter.save(tmp_path / method)
        expected.append(str(zlib.crc32(masks_of(segmenter, FRAMES[75:]).tobytes())))
    code = f"""for method in OWN_METHODS:
    segmenter = Segmenter.load(Path({str(tmp_path)!r}, method))
    print(zlib.crc32(masks_of(segmenter, crossing(100)[75:]).tobytes()))"""
    assert in_new_process(code).split() == expected


@every_method
@pytest.mark.parametrize("channels", [1, 3])
def test_the_entries_are_the_documented_ones(method, channels, tmp_path):
    segmenter = quick(method, "none")
    masks_of(segmenter, [np.tile(frame, (2, 2, 1))[:236, :300, :channels] for frame in FRAMES[:42]])
    segmenter.save(tmp_path / "model.npz")
    sizes = {"H": 236, "W": 300, "h": 118, "w": 150, "r": 15, "c": 19, "C": channels}
    sizes["N"] = segmenter.settings.method_settings.samples
    documented = {}
    for name, kind, shape, _ in table_under("## Every method") + table_under(f"## {method}"):
        axes = shape.replace("C?", "C" * (channels == 3))
        documented[name.strip("`")] = (kind, tuple(eval(f"[{axes}]", sizes)))
    with np.load(tmp_path / "model.npz") as archive:
        entries = dict(archive)
    header = json.loads(entries.pop("header").item())
    assert {name: (str(array.dtype), array.shape) for name, array in entries.items()} == documented
    assert list(header) == re.findall(r"`(\w+)`", "".join(row[0] for row in table_under("# The model file")))


@every_method
@pytest.mark.parametrize("change", CHANGES)
def test_resuming_just_before_or_amid_what_is_compensated(method, change, tmp_path):
    frames = FRAMES[:62] + [CHANGES[change](frame) for frame in FRAMES[62:]]
    unbroken, expected, stops = quick(method), [], (62,) if change == "another view" else (62, 64, 77)
    for index, frame in enumerate(frames):
        if index in stops:
            unbroken.save(tmp_path / str(index))
        expected.append(unbroken.process(frame, index / 10).mask)
    assert expected[-1].any()
    for stop in stops:
        resumed = Segmenter.load(tmp_path / str(stop))
        masks = [resumed.process(frames[index], index / 10).mask for index in range(stop, len(frames))]
        assert np.array_equal(masks, expected[stop:])


@every_method
@pytest.mark.parametrize(("stop", "is_provisional"), [(2, False), (20, True)])
def test_a_model_saved_amid_a_recovery_works_on_the_new_view(method, stop, is_provisional, tmp_path):
    after, segmenter = [frame[::-1] for frame in crossing(80, start=60)], quick(method)
    masks_of(segmenter, FRAMES[:50])
    report = segmenter.report
    last = [segmenter.process(frame) for frame in after[:stop]][-1]
    assert (last.recovering, last.examined) == (True, is_provisional)
    segmenter.save(tmp_path / "model.npz")
    resumed = Segmenter.load(tmp_path / "model.npz")
    assert resumed.report == report
    results = [resumed.process(frame) for frame in after[stop:]]
    assert results[0].examined == is_provisional
    assert not any(result.boxes for result in results[: 60 - stop])
    assert box_is_found(results[-1].mask, 38)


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


def test_every_other_setting_is_the_runs(path):
    keys = {"seed": 5, "scene.follow": "never", "input.range": (100, 900), "warmup.max_frames": 900}
    settings = load_config(overrides={"method": "vibe", "kde.samples": 7} | keys)
    segmenter = Segmenter.load(path, settings)
    assert segmenter.settings == settings
    assert segmenter.process(~FRAMES[45]).foreground > 0.3  # no scene change is followed


def test_a_model_that_followed_no_change_can_start_to(tmp_path):
    segmenter = quick(mode="none")
    masks_of(segmenter, FRAMES[:2])
    segmenter.save(tmp_path / "model.npz")
    resumed = Segmenter.load(tmp_path / "model.npz", scene={"follow": "always"})
    assert box_is_found(masks_of(resumed, FRAMES[2:60] + [f // 4 * 3 for f in FRAMES[60:70]])[-1], 38)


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


def rewritten(entries):
    """A model's entries with one of them missing, misshapen or absurd, or with such a field in its header."""
    header = json.loads(entries["header"].item())
    for field in header:
        for value in (None, -1, 1e30, "x", [0, 0, 2], [10**6, 10**6, 3], {"mode": "robust", "frames": "x"}):
            yield entries | {"header": json.dumps(header | {field: value})}
    for name, array in entries.items():
        yield {key: value for key, value in entries.items() if key != name}
        yield entries | {name: array.ravel()[:-1]}
        if name != "header":
            for value in (0, -1, 255, 2**39, 2**62, np.nan):
                with np.errstate(invalid="ignore"):
                    yield entries | {name: np.full(array.shape, value).astype(array.dtype)}


@every_method
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_rewritten_file_is_refused_or_runs(method, tmp_path):
    frames, segmenter, path = [frame[40:80, :48] for frame in FRAMES], quick(method), tmp_path / "model.npz"
    masks_of(segmenter, frames[:45])
    segmenter.save(path)
    with np.load(path) as archive:
        entries, refused = dict(archive), 0
    for damaged in rewritten(entries):
        np.savez(path, **damaged)
        try:
            segmenter = Segmenter.load(path)
        except QosError:
            refused += 1
        else:
            assert masks_of(segmenter, [*frames[58:61], frames[61] // 2]).shape == (4, 40, 48)
    assert refused > 2 * len(entries)
