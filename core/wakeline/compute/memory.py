"""How much memory a job may count on."""

import math
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from wakeline.errors import WakelineError

GB = 10**9
SETTING = "WAKELINE_MEMORY_GB"
TAKE_LESS = "Take a part with `Filter.area`, `Filter.start`, `Filter.end` or `Filter.ship_types`"

_MAX_IMPORT_BYTES = 1.9 * GB
_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# For each version of cgroups, by its controller: the limit's file, and the memory in use.
_GROUP_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def free_bytes() -> float:
    """What this process can still take, under every limit that it runs with."""
    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available, _set_bytes() - used.rss]
    if sys.platform == "linux":
        address_space = psutil.Process().rlimit(psutil.RLIMIT_AS)[0]
        room += [address_space - used.vms] if address_space != psutil.RLIM_INFINITY else []
        room += _room_in_groups()
    return float(max(min(room), 0))


def import_bytes() -> float:
    """What an import may take before it turns to partitions. The rest is left for the run."""
    half = free_bytes() / 2
    return half if os.environ.get(SETTING) else min(half, _MAX_IMPORT_BYTES)


def require(needed_bytes: float, job: str, advice: str = TAKE_LESS) -> None:
    """Refuse a job that cannot fit."""
    if needed_bytes > (free := free_bytes()):
        raise WakelineError(
            f"{job} needs about {_size(needed_bytes)} of memory, and {_size(free)} is free. "
            f"{advice}, or use a machine with more memory."
        )


def _size(count: float) -> str:
    return f"{count / GB:,.1f} GB" if count >= GB else f"{count / 1e6:.0f} MB"


def _set_bytes() -> float:
    said = os.environ.get(SETTING) or "inf"
    try:
        gigabytes = float(said)
    except ValueError:
        gigabytes = math.nan
    if not gigabytes > 0:
        raise WakelineError(f"{SETTING} is '{said}'. Set it to a number of gigabytes, such as 6.")
    return gigabytes * GB


def _room_in_groups() -> Iterator[int]:
    """What is left in this process's cgroup and in each above it. Cached files count as free."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller not in _GROUP_FILES:
            continue
        limit_file, in_use = _GROUP_FILES[controller]
        own = Path(group.lstrip("/"))
        for folder in (_GROUPS / controller / level for level in (own, *own.parents)):
            try:
                counts = (folder / "memory.stat").read_text().split()
                yield int((folder / limit_file).read_text()) - int(counts[counts.index(in_use) + 1])
            except (OSError, ValueError):  # a container hides some levels; "max" is no limit
                continue
