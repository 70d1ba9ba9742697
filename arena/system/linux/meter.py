"""What Linux says about a bot's process group: its members, their CPU time and their waits for a CPU."""

import os
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple


def _counts_waits() -> bool:
    """Tells whether the kernel counts waits for a CPU. One that does not may fill the file with zeros."""
    try:
        return Path("/proc/thread-self/schedstat").read_bytes().split() != [b"0"] * 3
    except (FileNotFoundError, PermissionError):
        return False


FAIR_CLOCK = _counts_waits()

_HAS_PROC = os.access("/proc/self/stat", os.R_OK)
_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
_KERNEL_BYTES = 512 << 10
"""About what the kernel itself holds for a process: page tables, a stack and pipes."""
_TICK_NS = 1_000_000_000 // os.sysconf("SC_CLK_TCK")
_TICKED, _EXACT = 0, 2  # Linux calls these clocks CPUCLOCK_PROF and CPUCLOCK_SCHED.
# Any other error, such as a lack of descriptors, is ours and must not pass for an idle bot.
_GONE = (FileNotFoundError, ProcessLookupError, PermissionError)


GroupMembers = Mapping[int, Sequence[int]]
"""For each process group on this machine, its members other than the leader."""


class Thread(NamedTuple):
    ran_ns: int
    waited_ns: int
    """Time on the run queue. The kernel adds a wait only when it ends."""
    runnable: bool
    held: bool = False
    """Stopped by a signal or a tracer, or in a wait that it cannot leave, as for the disk."""


class GroupMeter:
    """Measures the process group that has this leader."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._leader_clock = _cpu_clock(leader)
        self._members = [leader]
        self._newest_pid = b""
        self._reaped_ns = 0

    def find_members(self, members: GroupMembers) -> list[int]:
        # First, as the clock runs in another thread and must never miss a child that has gone.
        self._reaped_ns = _reaped_ns(self._leader)
        self._members = [self._leader, *members.get(self._leader, ())]
        return self._members

    def notice_children(self) -> None:
        """Updates the members, which is cheap unless this machine has started a process meanwhile."""
        newest_pid = _read("/proc/loadavg").split()[-1]
        if newest_pid != self._newest_pid:
            self._newest_pid = newest_pid
            self.find_members(_members_as_of(newest_pid))

    def cpu_ns(self) -> int:
        """Returns the CPU time of all threads and children, living or reaped."""
        if len(self._members) == 1:
            return time.clock_gettime_ns(self._leader_clock) + self._reaped_ns
        # Parents are read before their children, so a child reaped meanwhile is never counted twice.
        self._reaped_ns = _reaped_ns(self._leader)
        total = time.clock_gettime_ns(self._leader_clock) + self._reaped_ns
        for pid in self._members[1:]:
            reaped = _reaped_ns(pid)
            with suppress(OSError):
                total += time.clock_gettime_ns(_cpu_clock(pid)) + reaped
        return total

    def cpu_seconds(self) -> float:
        """Returns its CPU time as `ulimit -t` may count it, which on a busy machine is far more."""
        with suppress(OSError):
            return max(self.cpu_ns(), time.clock_gettime_ns(_cpu_clock(self._leader, _TICKED))) / 1e9
        return 0

    def footprint(self) -> tuple[int, int] | None:
        """Returns the bytes that it shares with no other program, and its threads, if the system says."""
        memory = tasks = 0
        for pid in self._members:
            with suppress(*_GONE):
                _, resident, shared, *_ = _read(f"/proc/{pid}/statm").split()
                memory += (int(resident) - int(shared)) * _PAGE_BYTES + _KERNEL_BYTES
                tasks += os.stat(f"/proc/{pid}/task").st_nlink - 2  # noqa: PTH116
        return (memory, tasks) if memory else None

    def threads(self) -> dict[str, Thread]:
        threads = {}
        for pid in self._members:
            with suppress(*_GONE):
                for tid in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
                    with suppress(*_GONE):
                        state = _stat(f"{pid}/task/{tid}")[0]
                        figures = _read(f"/proc/{pid}/task/{tid}/schedstat") if FAIR_CLOCK else b"0 0 0"
                        ran, waited, _ = figures.split()
                        threads[tid] = Thread(int(ran), int(waited), state == b"R", state in b"TtD")
        return threads


def find_group_members() -> GroupMembers:
    members = defaultdict(list)
    for name in os.listdir("/proc") if _HAS_PROC else ():  # noqa: PTH208
        try:  # suppress() would double the cost of this loop
            if name.isdigit() and (leader := os.getpgid(pid := int(name))) != pid:
                members[leader].append(pid)
        except OSError:
            continue
    return members


@lru_cache(maxsize=1)
def _members_as_of(newest_pid: bytes) -> GroupMembers:
    """Looks once for all of a worker's bots, until another process has been started."""
    return find_group_members()


def own_wait_ns() -> int:
    """Returns how long the calling thread has waited for a CPU in all."""
    return int(_read("/proc/thread-self/schedstat").split()[1])


def current_core() -> int:
    return int(_stat("thread-self")[36])


def _cpu_clock(pid: int, kind: int = _EXACT) -> int:
    """Returns what clock_getcpuclockid(3) would, which Python does not wrap."""
    return (~pid << 3) | kind


def _reaped_ns(pid: int) -> int:
    try:
        fields = _stat(str(pid))
    except _GONE:
        return 0
    return (int(fields[13]) + int(fields[14])) * _TICK_NS


def _stat(task: str) -> list[bytes]:
    """Reads the fields of proc_pid_stat(5) from the third on. The name before that may hold anything."""
    return _read(f"/proc/{task}/stat").rpartition(b")")[2].split()


def _read(path: str) -> bytes:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        return os.read(descriptor, 4096)
    finally:
        os.close(descriptor)
