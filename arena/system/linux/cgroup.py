"""What the control groups above this process, such as a container's, leave it: CPU, memory and tasks.

Both versions of cgroups are read, since a machine can keep some controllers in each.
"""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_PROC = Path("/proc")
# A limit, the use that counts against it, and the prefix of the matching figures in memory.stat.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.high", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def cpu_quota() -> float | None:
    """Returns how many cores' worth of time we may use, or None if there is no quota."""
    quotas = []
    for group in _groups(_PROC, "cpu"):
        match _numbers(group / "cpu.max") or _numbers(
            group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"
        ):
            case [quota, period]:
                quotas.append(quota / period)
    return min(quotas, default=None)


def available_memory() -> int | None:
    """Returns the bytes that are free for us, file cache included, or None if the system does not say."""
    rooms = [1024 * free for free in _figures(_PROC / "meminfo", "MemAvailable")]
    for group in _groups(_PROC, "memory"):
        for limit, use, prefix in _MEMORY_FILES:
            for room in _room(group / limit, group / use):
                cached = _figures(group / "memory.stat", f"{prefix}active_file", f"{prefix}inactive_file")
                rooms.append(max(room + sum(cached), 0))
    return min(rooms, default=None)


def available_tasks() -> int | None:
    """Returns how many more processes and threads may be started, or None if no group limits them."""
    groups = _groups(_PROC, "pids")
    rooms = [room for group in groups for room in _room(group / "pids.max", group / "pids.current")]
    return max(min(rooms), 0) if rooms else None


def oom_kills() -> int:
    """Counts the processes that the kernel has killed for lack of memory, in containers too."""
    return sum(_figures(_PROC / "vmstat", "oom_kill"))


@cache
def _groups(proc: Path, controller: str) -> tuple[Path, ...]:
    """Lists the folders of our own group and of those above it, as far up as they are mounted."""
    groups = []
    for line in _read(proc / "self" / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        for root, mount in _mounts(proc, controller if controllers else None):
            # A container often has its own group mounted as if it were the top one.
            if Path(path).is_relative_to(root) and ".." not in (own := Path(path).relative_to(root)).parts:
                groups += [mount / group for group in (own, *own.parents)]
    return tuple(groups)


def _mounts(proc: Path, controller: str | None) -> Iterator[tuple[Path, Path]]:
    """Yields which group is mounted where, for a controller of version 1, or for version 2 if None."""
    for line in _read(proc / "self" / "mountinfo").splitlines():
        _, _, _, root, mount, *_, kind, _, options = line.split(" ")
        if (kind == "cgroup" and controller in options.split(",")) if controller else kind == "cgroup2":
            yield _unescaped(root), _unescaped(mount)


def _unescaped(field: str) -> Path:
    return Path(re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), field))


def _room(limit: Path, use: Path) -> Iterator[int]:
    match _numbers(limit, use):
        case [most, used]:
            yield most - used


def _numbers(*files: Path) -> list[int]:
    """Reads the numbers in files, and leaves out the "max" or -1 that stands for no limit."""
    return [int(word) for file in files for word in _read(file).split() if word.isdigit()]


def _figures(file: Path, *names: str) -> list[int]:
    return [int(value) for value in re.findall(rf"^(?:{'|'.join(names)}):? +(\d+)", _read(file), re.M)]


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except (FileNotFoundError, PermissionError):
        return ""
