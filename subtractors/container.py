"""The limits that Linux control groups put on this process: those of a container, or of a systemd unit."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

PROCESS = Path("/proc/self")


def control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it, in cgroup v1 and v2, if there are any."""
    try:
        groups, mounts = (os.fsdecode((PROCESS / name).read_bytes()) for name in ("cgroup", "mountinfo"))
    except OSError:
        return
    memberships = (line.split(":", 2) for line in groups.splitlines())
    paths = {name: Path(path) for _, names, path in memberships for name in names.split(",")}
    for mount in mounts.splitlines():
        _, _, _, root, top, *_, kind, _, options = mount.split(" ")
        if kind == "cgroup2" or (kind == "cgroup" and controller in options.split(",")):
            path = paths.get("" if kind == "cgroup2" else controller, Path(root))
            # A container may have only its own group mounted, under the name that it has on the host.
            below = path.relative_to(root) if path.is_relative_to(root) else Path()
            yield from (top / each for each in (below, *below.parents))


@cache
def _cpu_quotas() -> list[int]:
    quotas = []
    for group in control_groups("cpu"):
        for names in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):
            with suppress(OSError):
                quota, period = " ".join((group / name).read_text() for name in names).split()
                if quota.isdigit():  # else "max" or -1
                    quotas.append(math.ceil(int(quota) / int(period)))
    return quotas


def usable_cores() -> int:
    """The cores that this process may keep busy. More threads than its CPU quota would only be throttled."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_cpu_quotas()])
