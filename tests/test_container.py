"""A container's limits, as the kernel's files show them."""

import os

import pytest

from qos.memory import available_memory
from subtractors import container
from subtractors.lanes.thread_pool import ThreadPool

V2 = "0::/pod/run", "/ {top} rw shared:4 - cgroup2 cgroup2 rw"
V1 = "3:cpu,memory:/pod/run", "/ {top} rw - cgroup cgroup rw,cpu,memory"
V1_IN_DOCKER = "3:cpu,memory:/docker/1f", "/docker/1f {top} ro - cgroup cgroup rw,cpu,memory"


@pytest.fixture
def confine(tmp_path, monkeypatch):
    def confine(hierarchy, files):
        membership, mount = hierarchy
        mounts = f"1 0 8:1 / / rw - ext4 /dev/sda rw\n2 1 0:9 {mount.format(top=tmp_path)}"
        for name, text in (files | {"cgroup": membership, "mountinfo": mounts}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(container, "PROCESS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    container._cpu_quotas.cache_clear()
    yield confine
    container._cpu_quotas.cache_clear()


@pytest.mark.parametrize(
    ("hierarchy", "files", "threads"),
    [
        (V2, {"pod/run/cpu.max": "max 100000"}, 64),
        (V2, {"pod/run/cpu.max": "50000 100000"}, 1),
        (V2, {"pod/run/cpu.max": "800000 100000", "pod/cpu.max": "250000 100000"}, 3),
        (V1, {"pod/run/cpu.cfs_quota_us": -1, "pod/run/cpu.cfs_period_us": 100000}, 64),
        (V1_IN_DOCKER, {"cpu.cfs_quota_us": 200000, "cpu.cfs_period_us": 100000}, 2),
    ],
)
def test_threads_keep_to_the_cpu_quota(confine, hierarchy, files, threads):
    confine(hierarchy, files)
    assert (ThreadPool().threads, ThreadPool(5).threads) == (threads, 5)


def test_memory_keeps_to_the_tightest_limit_and_cached_files_give_way(confine):
    use = {"memory.current": 700, "memory.stat": "anon 500\nactive_file 50\ninactive_file 150"}
    files = {f"{group}/{name}": text for group in ("pod", "pod/run") for name, text in use.items()}
    confine(V2, files | {"pod/run/memory.max": "max", "pod/memory.max": 1000})
    assert available_memory() == 500


def test_memory_under_cgroup_v1(confine):
    statistics = "inactive_file 1\ntotal_inactive_file 100"
    confine(
        V1_IN_DOCKER, {"memory.limit_in_bytes": 900, "memory.usage_in_bytes": 700, "memory.stat": statistics}
    )
    assert available_memory() == 300


def test_a_system_without_control_groups_has_no_limits(confine):
    assert ThreadPool().threads == 64
    assert available_memory() > 10**7
