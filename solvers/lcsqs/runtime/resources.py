"""The CPU cores and memory available to this process, including cgroup limits on Linux."""

import functools
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from lcsqs.runtime.errors import require


@functools.cache
def _get_cpu_quota() -> float:
    """Return the smallest CPU quota of the enclosing cgroups, in cores."""
    min_quota = math.inf
    for directory in _list_cgroup_directories("cpu"):
        version_1 = directory / "cpu.cfs_quota_us", directory / "cpu.cfs_period_us"
        match _read_integers(directory / "cpu.max") or _read_integers(*version_1):
            case [quota, period] if quota > 0 and period > 0:
                min_quota = min(min_quota, quota / period)
    return min_quota


def count_available_cores() -> int:
    """Return the size of the CPU affinity mask, or the CPU quota rounded up if that is smaller."""
    affinity_count = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    )
    return math.ceil(min(affinity_count or 1, _get_cpu_quota()))


CGROUP_MEMBERSHIP_PATH = Path("/proc/self/cgroup")
CGROUP_MOUNT_PATH = Path("/sys/fs/cgroup")


def _list_cgroup_directories(controller: str) -> list[Path]:
    """Return the directories of this process's cgroup and of its ancestors,
    whose limits all apply.
    """
    groups = {CGROUP_MOUNT_PATH: "/", CGROUP_MOUNT_PATH / controller: "/"}  # cgroup v2 and v1.
    with suppress(OSError, ValueError):
        for line in CGROUP_MEMBERSHIP_PATH.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                groups[CGROUP_MOUNT_PATH / controller if controllers else CGROUP_MOUNT_PATH] = group
    return [
        root / directory
        for root, group in groups.items()
        for directory in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents)
    ]


def _read_integers(*files: Path) -> list[int]:
    """Return the integers in the files, or [] if a file is missing or contains "max"."""
    with suppress(OSError, ValueError):
        return [int(token) for file in files for token in file.read_text().split()]
    return []


MEGABYTE = 2**20
_UNLIMITED_BYTES = 2**60  # cgroup v1 reports a huge number when there is no limit.


def get_available_memory() -> float:
    """Return the bytes that this process can still allocate under the smallest known limit."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    page = os.sysconf("SC_PAGE_SIZE")
    mapped = resident = data = 0
    with suppress(OSError):
        pages = Path("/proc/self/statm").read_text().split()
        mapped, resident, data = (int(pages[column]) * page for column in (0, 1, 5))
    available = [os.sysconf("SC_PHYS_PAGES") * page - resident]
    for kind, used in ((resource.RLIMIT_AS, mapped), (resource.RLIMIT_DATA, data)):
        if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            available.append(limit - used)
    available += (
        limit - max(_get_cgroup_memory_usage(directory), resident)
        for directory, limit in _get_cgroup_memory_limits()
    )
    return max(min(available), 0)


@functools.cache
def _get_cgroup_memory_limits() -> list[tuple[Path, int]]:
    """Return each enclosing cgroup that limits memory, with its limit in bytes."""
    return [
        (directory, limit)
        for directory in _list_cgroup_directories("memory")
        for file in ("memory.max", "memory.limit_in_bytes")
        for limit in _read_integers(directory / file)
        if limit < _UNLIMITED_BYTES
    ]


def _get_cgroup_memory_usage(directory: Path) -> int:
    """Return the anonymous memory of the cgroup in bytes. The page cache is reclaimable."""
    with suppress(OSError, ValueError):
        sizes = dict(line.split() for line in (directory / "memory.stat").read_text().splitlines())
        return int(sizes.get("anon") or sizes.get("total_rss") or 0)  # cgroup v2 or v1.
    return 0


def require_memory(required_bytes: float, purpose: str) -> None:
    """Raise InputError if `required_bytes` are not available, before anything is allocated."""
    if required_bytes > 32 * MEGABYTE:  # Reading the limits would take longer than a small job.
        available = get_available_memory()
        require(
            required_bytes <= available,
            f"{purpose} would need about {required_bytes / MEGABYTE:,.0f} MB of memory, "
            f"and {available / MEGABYTE:,.0f} MB are available",
        )
