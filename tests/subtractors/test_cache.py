"""A kernel cache that is damaged or cannot be written costs a compilation, and nothing else."""

import importlib.util
import shutil
import sys

import numba
import pytest

from subtractors.lanes.jit import is_cached

SOURCE = """
from subtractors.lanes.jit import kernel

@kernel
def double(number):
    return 2 * number
"""


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Gives the kernel as a new process would find it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "toy.py").write_text(SOURCE)

    def fresh_kernel():
        spec = importlib.util.spec_from_file_location("toy", tmp_path / "toy.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "toy", module)
        spec.loader.exec_module(module)
        return module.double

    return fresh_kernel


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda data: data[:-9], lambda data: data[:99] + bytes(50) + data[149:]]
)
def test_a_damaged_file_is_replaced(fresh_kernel, tmp_path, suffix, damage):
    fresh_kernel()(1)
    [path] = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    for hits in (0, 1):
        double = fresh_kernel()
        assert (double(21), double.stats.cache_hits.total()) == (42, hits)


def test_another_signatures_code_is_not_run(fresh_kernel, tmp_path):
    double = fresh_kernel()
    double(1), double(1.0)
    shutil.copy(*sorted(tmp_path.rglob("*.nbc")))
    assert fresh_kernel()(1.25) == 2.5


def test_a_cache_that_stops_taking_files(fresh_kernel, tmp_path):
    double = fresh_kernel()
    shutil.rmtree(tmp_path / "__pycache__")
    (tmp_path / "__pycache__").touch()
    assert double(21) == 42


def test_no_folder_for_a_cache(fresh_kernel, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert (fresh_kernel()(21), is_cached("toy")) == (42, False)
