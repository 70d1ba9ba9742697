"""Watch what the kernel cannot limit without root: a bot's total use, over all of its processes."""

import errno
import os
import re
import resource
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from arena.system.limits import (
    MAX_OPEN_FILES,
    MAX_PROCESSES,
    MAX_SCRATCH_FILES,
    MAX_SCRATCH_MB,
    MAX_THREADS,
    MB,
    Measure,
    first_breach,
    megabytes,
)
from arena.system.linux import cgroup
from arena.system.posix.folders import disk_bytes
from arena.system.posix.ulimits import soft_limit

_GONE = (FileNotFoundError, ProcessLookupError)
_FIGURE = re.compile(rb"^(\w+):\s+(\d+)", re.M)
_DELETED_MAP = re.compile(rb"(\w+)-(\w+) \S+ (\w+) \S+ (\d+) +(.*) \(deleted\)")


class _Hidden(Exception):
    """The bot put something out of sight. The message says what."""


@dataclass(frozen=True)
class _Process:
    folder: Path  # This is its folder in /proc.
    status: dict[bytes, int]


@cache
def available() -> bool:
    """Tells whether /proc has every figure that is used here. A missing one would pass for zero."""
    status, rollup = (_figures(Path("/proc/self", name)) for name in ("status", "smaps_rollup"))
    return (
        status.get(b"Pid") == os.getpid()  # Otherwise /proc is that of another namespace.
        and status.keys() >= {b"PPid", b"Threads", b"VmSize", b"RssAnon"}
        and b"Pss" in rollup
        and Path("/proc/loadavg").exists()
    )


def tasks_on_machine() -> int:
    return int(Path("/proc/loadavg").read_bytes().split()[3].partition(b"/")[2])


def spare_tasks() -> int | None:
    """Returns how many more threads and processes this user may start, if that is limited."""
    limits = [cgroup.available_tasks()]
    if os.getuid() != 0 and available() and (most := soft_limit(resource.RLIMIT_NPROC)) < float("inf"):
        limits.append(int(most) - tasks_on_machine())
    return min((limit for limit in limits if limit is not None), default=None)


def breach(pids: Sequence[int], scratch: Path, memory_mb: int) -> str | None:
    """Says which limit these processes are over, as a clause for the bot's author, or returns None."""
    if not available():
        return None
    try:
        return first_breach(_measures(pids, scratch, memory_mb))
    except _Hidden as hidden:
        return str(hidden)


def _measures(pids: Sequence[int], scratch: Path, memory_mb: int) -> Iterator[Measure]:
    """Yields each use with its limit. A count precedes the work that it bounds, so no bot can slow us."""
    yield len(pids), MAX_PROCESSES, "{} processes", ""
    processes = {pid: process for pid in pids if (process := _process(pid))}
    yield sum(p.status[b"Threads"] for p in processes.values()), MAX_THREADS, "{} threads", ""

    yield megabytes(_memory(processes, memory_mb * MB)), memory_mb, "{} MB of memory", " MB"

    opened = [file for process in processes.values() for file in _open_files(process)]
    yield len(opened), MAX_OPEN_FILES, "{} open files", ""

    named = list(islice(_walk(scratch), MAX_SCRATCH_FILES + 1))
    deleted = [file for file in opened if stat.S_ISREG(file.st_mode) and file.st_nlink == 0]
    yield len(named), MAX_SCRATCH_FILES, "{} or more files in TMPDIR", ""
    sizes = _deleted_maps(list(processes.values()), scratch)
    sizes |= {file.st_ino: disk_bytes(file) for file in named + deleted}
    yield megabytes(sum(sizes.values())), MAX_SCRATCH_MB, "{} MB of space in TMPDIR", " MB"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (*_GONE, PermissionError):
        return b""


def _list(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except _GONE:
        return []


def _figures(path: Path) -> dict[bytes, int]:
    return {name: int(value) for name, value in _FIGURE.findall(_read(path))}


def _process(pid: int) -> _Process | None:
    folder = Path(f"/proc/{pid}")
    if b"VmSize" in (status := _figures(folder / "status")):
        return _Process(folder, status)
    # Once its first thread has ended, a process shows its memory and files only under the others.
    for thread in _list(folder / "task"):
        if b"VmSize" in (status := _figures(thread / "status")):
            return _Process(thread, status)
    return None


def _memory(processes: dict[int, _Process], allowed: int) -> int:
    """Bytes of private memory. Pages of files are not counted, since the kernel can drop them."""
    rough = sum(_bytes(p.status, b"RssAnon", b"VmSwap", b"VmPTE") for p in processes.values())
    if rough <= allowed or len(processes) == 1:
        return rough
    # That counted a page once for each fork that shares it. The exact figure is slow to get, and too
    # high if a fork ends while it is being added up, so it is taken twice.
    owners = [p for p in processes.values() if not _borrows_memory(p, processes.get(p.status[b"PPid"]))]
    exact = sum(map(_share, owners))
    return exact if exact <= allowed else min(exact, sum(map(_share, owners)))


def _bytes(figures: dict[bytes, int], *names: bytes) -> int:
    return 1024 * sum(figures.get(name, 0) for name in names)


def _share(process: _Process) -> int:
    rollup = _figures(process.folder / "smaps_rollup")
    own = b"Pss_Anon" if b"Pss_Anon" in rollup else b"Pss"  # The first came with Linux 5.3.
    return _bytes(rollup, own, b"SwapPss") + _bytes(process.status, b"VmPTE")


def _borrows_memory(child: _Process, parent: _Process | None) -> bool:
    """Detects a child between vfork and exec, which reports the memory of a parent that is in state D."""
    if parent is None or child.status[b"VmSize"] != parent.status[b"VmSize"]:
        return False
    if _figures(child.folder / "status").get(b"VmSize") != child.status[b"VmSize"]:
        return True  # It has moved on since it was read, and the next look will count it.
    return any(b"\nState:\tD" in _read(thread / "status") for thread in _list(parent.folder / "task"))


def _deleted_maps(processes: Sequence[_Process], scratch: Path) -> dict[int, int]:
    """Returns the bytes of each deleted scratch file, by inode, as far as a map of it reaches."""
    sizes: dict[int, int] = {}
    inside = os.fsencode(scratch.resolve()) + b"/"
    for process in processes:
        maps = _read(process.folder / "maps")
        if b" (deleted)" not in maps:
            continue
        for found in filter(None, map(_DELETED_MAP.fullmatch, maps.split(b"\n"))):
            start, end, offset, inode, name = found.groups()
            if name.startswith(inside):
                reach = int(offset, 16) + int(end, 16) - int(start, 16)
                sizes[int(inode)] = max(reach, sizes.get(int(inode), 0))
    return sizes


def _open_files(process: _Process) -> Iterator[os.stat_result]:
    try:
        links = _list(process.folder / "fd")
    except PermissionError:
        # A process that is exiting is closed to view too, but it has no memory left.
        if b"VmSize" in _figures(process.folder / "status"):
            raise _Hidden("it ran a program whose use of the machine cannot be watched") from None
        return
    for link in links:
        try:
            yield link.stat()
        except (*_GONE, PermissionError):
            continue


def _walk(scratch: Path) -> Iterator[os.stat_result]:
    folders = [str(scratch)]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    try:
                        file = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    if stat.S_ISDIR(file.st_mode):
                        folders.append(entry.path)
                    yield file
        except OSError as error:
            if error.errno in (errno.EACCES, errno.ENAMETOOLONG):
                raise _Hidden("it made a folder in TMPDIR that is unreadable or nested too deep") from None
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                raise
