import os

import pytest

from qos.errors import QosError, SettingsError
from qos.files import atomic_writer
from qos.settings.keys import differences
from qos.settings.load import load_config
from qos.settings.save import save_changes
from qos.settings.template import default_yaml
from tests.mounts import mounted

RADIUS = {"vibe.radius": 15}
REGION = {"regions.include": [[[0, 0], [9.5, 0], [9, 9]]]}
POLYGONS = "[[[0, 0], [9.5, 0], [9, 9]]]"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "c.yaml"


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("# é🎥\nViBe:\n    radius:  9  # why\n", RADIUS, "# é🎥\nViBe:\n    radius:  15  # why\n"),
        ("vibe.radius: 9", RADIUS, "vibe.radius: 15\n"),
        ("# only this", RADIUS, "# only this\nvibe:\n  radius: 15\n"),
        ("", {"seed": 2}, "seed: 2\n"),
        ("seed: 1\n# end\n...\n", RADIUS, "seed: 1\n# end\nvibe:\n  radius: 15\n...\n"),
        ("vibe:  # later\nseed: 1\n", RADIUS, "vibe:  # later\n  radius: 15\nseed: 1\n"),
        ("vibe: null\n", RADIUS, "vibe: \n  radius: 15\n"),
        (
            "vibe:\n    median: 3 # a\n\n# b\nseed: 1\n",
            RADIUS,
            "vibe:\n    median: 3 # a\n    radius: 15\n\n# b\nseed: 1\n",
        ),
        ("vibe: {median: 3}\n", RADIUS, "vibe: {radius: 15, median: 3}\n"),
        ('{"seed": 1}\n', RADIUS, '{vibe.radius: 15, "seed": 1}\n'),
        ("seed: &a 9\nvibe:\n  radius: *a\n", RADIUS, "seed: &a 9\nvibe:\n  radius: 15\n"),
        ("regions:\n  include: # none\n", REGION, f"regions:\n  include: {POLYGONS} # none\n"),
        (
            "regions:\n  include:\n  # gate\n  - - [1, 1]\n    - [2, 1]\n    - [2, 2]\n# next\nseed: 1\n",
            REGION,
            f"regions:\n  include: {POLYGONS}\n    # gate\n# next\nseed: 1\n",
        ),
        ("scale: 5e-1\n", {"scale": 0.5, "source": "none"}, 'scale: 5e-1\nsource: "none"\n'),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_only_the_changed_values_change(path, before, changes, after, encoding, newline):
    newline = newline if "\n" in before else "\n"
    path.write_bytes(before.replace("\n", newline).encode(encoding))
    save_changes(path, changes)
    assert path.read_bytes() == after.replace("\n", newline).encode(encoding)


def test_the_template_keeps_all_its_other_lines(path):
    path.write_text(default_yaml(), "utf-8")
    changes = RADIUS | REGION | {"warmup.mode": "none", "warmup.epsilon": 1e-5, "input.fps": 5}
    save_changes(path, changes)
    assert differences(load_config(), load_config(path)) == changes
    pairs = zip(path.read_text("utf-8").splitlines(), default_yaml().splitlines(), strict=True)
    assert sum(new != old for new, old in pairs) == len(changes)


def test_a_new_file(path):
    save_changes(path, RADIUS | {"vibe.median": 13})
    assert path.read_text() == "version: 1\nvibe:\n  radius: 15\n  median: 13\n"


def test_a_symlink_and_permissions_stay(path):
    path.write_text("seed: 1\n")
    path.chmod(0o600)
    link = path.with_name("link.yaml")
    link.symlink_to(path.name)
    save_changes(link, {"seed": 2})
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("seed: 2\n", 0o600)


@pytest.mark.parametrize(
    ("content", "changes"),
    [("seed: [", RADIUS), ("seed: 1", {"seed": -1}), ("vibe: &a {median: 3}\nkde: *a", {"vibe.median": 5})],
)
def test_a_refused_save_leaves_the_file(path, content, changes):
    path.write_text(content)
    with pytest.raises(SettingsError):
        save_changes(path, changes)
    assert path.read_text() == content


def test_a_missing_folder(path):
    with pytest.raises(QosError, match="cannot save"):
        save_changes(path / "c.yaml", RADIUS)


def test_an_interrupted_write_leaves_the_old_file_and_no_litter(path):
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_writer(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])


@pytest.mark.parametrize("access", ["rw", "ro"])
def test_a_file_that_is_mounted_into_a_container_is_saved(tmp_path, access):
    outside, folder = tmp_path / "c.yaml", tmp_path / "app"
    outside.write_text("seed: 12345  # mine\n")
    folder.mkdir()
    (folder / "c.yaml").touch()
    with (
        mounted(folder, "--bind", "-o", access, folder),
        mounted(folder / "c.yaml", "--bind", outside) as inside,
    ):
        save_changes(inside, {"seed": 1})
        assert outside.read_text() == "seed: 1  # mine\n"
        save_changes(inside, {"freeze": True})
        assert outside.read_text() == "seed: 1  # mine\nfreeze: true\n"
        assert list(folder.iterdir()) == [inside]


def test_only_a_regular_file_is_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="regular"), atomic_writer(tmp_path / "pipe"):
        pass
    assert (tmp_path / "pipe").is_fifo()
