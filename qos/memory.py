"""How much memory is free."""

from contextlib import suppress

import psutil

from subtractors.container import control_groups

# For cgroup v2 and v1: the file of the limit, the file of the use, and the prefix of the statistics.
_NAMES = (("memory.max", "memory.current", ""), ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"))


def available_memory() -> int:
    """The bytes that this process can still take, within the machine's memory and its container's limit."""
    available = psutil.virtual_memory().available
    for group in control_groups("memory"):
        for limit_file, use_file, prefix in _NAMES:
            with suppress(OSError, ValueError):  # the other version, or the limit is "max"
                limit, used = (int((group / name).read_text()) for name in (limit_file, use_file))
                statistics = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                # Cached files count as used, but give way.
                cached = sum(int(statistics.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
                available = min(available, max(limit - used + cached, 0))
    return available
