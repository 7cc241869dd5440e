import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from qos.errors import SettingsError
from qos.settings.keys import KEYS, differences, flatten
from qos.settings.load import find_config, load_config, parse_assignments, with_changes
from qos.settings.schema import Settings
from qos.settings.template import default_yaml

ROOT = Path(__file__).parents[2]
TRIANGLE = [[0, 0], [9, 0], [9, 9]]


@pytest.fixture
def changed(tmp_path, monkeypatch):
    """What a file, and then flags, change from the defaults."""
    monkeypatch.chdir(tmp_path)

    def load(content, *assignments):
        Path("c.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return differences(Settings(), load_config("c.yaml", parse_assignments(assignments)))

    return load


def refusal(function, *arguments):
    with pytest.raises(SettingsError) as caught:
        function(*arguments)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", {}),
        ("# nothing yet\n", {}),
        ("---\n", {}),
        ("version: 1\nvibe:\nwarmup: {}\nregions:\n  include:\n", {}),
        ("warmup:\n  epsilon: 2e-2\n  max_frames: 1e3", {"warmup.epsilon": 0.02, "warmup.max_frames": 1000}),
        ("Method: SuBSENSE\nViBe:\n    Radius: 15", {"method": "subsense", "vibe.radius": 15}),
        ("\ufeffseed: 4\r\nvibe:\r\n  radius: 15\r\n", {"seed": 4, "vibe.radius": 15}),
        ("seed: 4\r\n".encode("utf-16"), {"seed": 4}),
        ("warmup:\n  mode: None", {"warmup.mode": "none"}),
        ("vibe.radius: 15\nvibe:\n  median: 13", {"vibe.radius": 15, "vibe.median": 13}),
        ("seed: 010", {"seed": 10}),
        ("seed:\t'7'\t# lucky\n---\n", {"seed": 7}),
        ("freeze: Yes\ninput: {live: off, fps: none}", {"freeze": True, "input.live": False}),
        ("source: 1", {"source": 1}),
        ("source: 007\noutput:\n  path: 2024-01-31", {"source": "007", "output.path": "2024-01-31"}),
        ("source: C:\\clips\\new é.mp4", {"source": "C:\\clips\\new é.mp4"}),
        ("output.path: 'none'", {"output.path": "none"}),
        ("vibe: &a {median: 13}\nkde: {<<: *a}", {"vibe.median": 13, "kde.median": 13}),
        ("vibe: &a {median: 13}\nkde: {<<: *a, median: 11}", {"vibe.median": 13, "kde.median": 11}),
        (f"regions:\n  exclude:\n  - {TRIANGLE}", {"regions.exclude": [TRIANGLE]}),
    ],
)
def test_yaml_as_people_type_it(changed, content, expected):
    assert changed(content) == expected


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("seed: 1\nscale: 2", 2, "scale: '2' is out of range. Allowed: a number from 0.01 to 1."),
        ("vibe:\n  raduis: 3", 2, "Did you mean vibe.radius?"),
        ("wramup:\n  mode: none", 1, "Did you mean warmup?"),
        ("epsilon: 0.1", 1, "Did you mean warmup.epsilon?"),
        ("vibe:\n  seed: 1", 2, "seed, not indented"),
        ("method: subsence", 1, "Did you mean subsense?"),
        ("view: web", 1, "Did you mean `view.kind: web`?"),
        ("seed: yes", 1, "a whole number"),
        ("seed: 1.5", 1, "a whole number"),
        ("seed:", 1, "has no value"),
        ("scale: nan", 1, "not allowed"),
        ("scale: 0,5", 1, "with a point"),
        ("vibe:\n  median: 4", 2, "odd"),
        ("seed: 1\nSeed: 2", 2, "duplicate key, first on line 1"),
        ("vibe.radius: 9\nvibe:\n  radius: 9", 3, "duplicate key, first on line 1"),
        ("vibe:\n  radius: 9\nvibe:\n  median: 3", 3, "duplicate"),
        ("vibe:\n\tradius: 9", 2, "not tabs"),
        ("vibe:\n  radius: 9\n\tmedian: 3", 3, "not tabs"),
        ("seed:1\nscale: 1", 1, "space after"),
        ("seed = 1", 1, "key: value"),
        ("source: *.png", 1, "quotes"),
        ("source: %06d.png", 1, "quotes"),
        ('source: "C:\\Users\\me"', 1, "single quotes"),
        ('source: "C:\\videos\\a.mp4"', 1, "single quotes"),
        ("source: !ENV CAMERA", 1, "tags"),
        ("seed: 1\n---\nseed: 2", 3, "second YAML document"),
        ("seed: 1\n# é\n".encode("cp1252"), 2, "UTF-8"),
        ("regions.include: [[[0, 0], [1, 1]]]", 1, "item 1: too few"),
        (f"regions.include: {TRIANGLE}", 1, "each a pair"),
        ("version: 2\nnew_key: 1", 1, "upgrade"),
        ("seed: " + "[" * 100_000, 1, "nested deeper"),
        ("seed: &a [*a]", 1, "alias"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_an_error_names_its_line_and_cause(changed, content, line, words):
    (message,) = refusal(changed, content).splitlines()
    assert message.startswith(f"c.yaml, line {line}: ")
    assert words in message


def test_all_errors_come_at_once_even_those_that_a_flag_hides(changed):
    lines = refusal(changed, "seed: -1\nmetod: vibe\nscale: big", "seed=3", "warmup.windw=3").splitlines()
    assert [line.split(":")[0] for line in lines[:3]] == [f"c.yaml, line {n}" for n in (1, 2, 3)]
    assert "Did you mean warmup.window?" in lines[3]


def test_limits(changed):
    laughs = "a0: &a0 [1]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 30}]\n" for n in range(1, 9))
    assert "aliases included" in refusal(changed, laughs)
    chain = "a0: &a0 [1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 500))
    assert "nested deeper" in refusal(changed, chain)
    assert "1 MB" in refusal(changed, "#" * 2**21)
    assert len(refusal(changed, "".join(f"k{n}: 1\n" for n in range(5000))).splitlines()) == 51


@pytest.mark.parametrize(
    "line",
    [
        "source:URL",
        "source: 'URL",
        "source: URL: x",
        "source: [URL]",
        "{source: URL}\n}",
        "{seed: URL}",
        "seed: URL",
        "view: URL",
        "URL: 1",
        "version: URL",
        "regions.include: [[[URL, 1], [1, 1], [1, 1]]]",
    ],
)
@pytest.mark.parametrize("password", ["hunter2", "hunter2,hunter2@#%" + "hunter2" * 9])
def test_no_error_shows_a_password(changed, line, password):
    line = line.replace("URL", f"rtsp://me:{password}@127.0.0.1/cam")
    assert "hunter" not in refusal(changed, line)
    assert "hunter" not in refusal(changed, "", line)


def test_flags_outrank_the_file(changed):
    flags = ["seed=2", "SEED=3", "source=a #1/*.png", f"regions.include=[{TRIANGLE}]", "input.fps="]
    assert changed("seed: 1\nscale: 0.5\ninput.fps: 5", *flags) == {
        "seed": 3,
        "scale": 0.5,
        "source": "a #1/*.png",
        "regions.include": [TRIANGLE],
    }
    assert "KEY=VALUE" in refusal(parse_assignments, ["seed"])


def test_keywords_merge_into_their_section():
    first = with_changes(None, {"warmup": {"mode": "paper"}, "source": Path("a.mp4")})
    second = with_changes(first, {"warmup.window": np.int64(9), "regions": {"include": [np.array(TRIANGLE)]}})
    assert differences(first, second) == {"warmup.window": 9, "regions.include": [TRIANGLE]}
    assert (second.warmup.mode, second.source) == ("paper", "a.mp4")
    assert with_changes(None, flatten(second)) == second
    assert with_changes(None, {"warmup": second.warmup}).warmup == second.warmup


def test_wrong_keywords():
    message = refusal(with_changes, None, {"seed": True, "warmup": {"mod": "paper"}})
    assert "True is not a number" in message
    assert "Did you mean warmup.mode?" in message
    assert "load_config" in refusal(with_changes, "vibe", {})


def test_finding_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_config(None) is None
    Path("config.yaml").touch()
    assert find_config(None) == Path("config.yaml")
    assert "other.yaml: No such file" in refusal(load_config, find_config("other.yaml"))


def test_the_template_holds_every_default_for_any_yaml_reader(changed):
    assert changed(default_yaml()) == {}
    assert yaml.safe_load(default_yaml()) == {"version": 1} | Settings().model_dump(mode="json")
    assert all(info.description for info in KEYS.values())


def test_config_yaml_is_current():
    assert (ROOT / "config.yaml").read_text("utf-8") == default_yaml(), "run: qos-bgs config > config.yaml"


def test_the_papers_settings():
    settings = load_config(ROOT / "samples/paper.yaml")
    assert (settings.method, settings.warmup.mode, settings.scene.follow) == ("subsense", "paper", "never")


def test_settings_load_nothing_slow():
    code = "import sys, qos.settings.template, qos.settings.load; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "cv2", "numba"} & set(modules)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *(
            (f"{m}: {{samples: 2, matches: 3}}", r"matches \(3\).*samples \(2\)")
            for m in ("vibe", "pbas", "subsense")
        ),
        ("pbas.period_min: 300", r"period_min \(300\).*period_max \(200\)"),
        ("input.range: [900, 100]", "black must come first"),
        ("input.range: [100, 100]", "black must come first"),
    ],
)
def test_contradictions_are_errors(tmp_path, text, words):
    (tmp_path / "c.yaml").write_text(f"seed: 1\n{text}\n")
    with pytest.raises(SettingsError, match=f"line 2: .*{words}"):
        load_config(tmp_path / "c.yaml")
