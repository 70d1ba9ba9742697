"""Stands in for all that only Linux has, on Windows and macOS.

There is no sandbox, and bots are charged wall time. Their memory and processes are still counted, so that
an author meets those limits before the server does.
"""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

import psutil

from arena.system import limits, survey
from arena.system.wall_clock import WallClock

FAIR_CLOCK = False
GroupMembers = Mapping[int, Sequence[int]]

_SYSTEM = {"darwin": "macOS", "win32": "Windows"}.get(sys.platform, sys.platform)
_SEARCH_SECONDS = 1


class GroupMeter:
    """Measures a process and its descendants."""

    def __init__(self, leader: int) -> None:
        self._leader = leader
        self._members = [leader]
        self._next_search = 0.0

    def find_members(self, members: GroupMembers) -> list[int]:
        # A search goes through all the processes of the machine, which takes milliseconds.
        if time.monotonic() >= self._next_search:
            self._next_search = time.monotonic() + _SEARCH_SECONDS
            with suppress(psutil.Error):
                children = psutil.Process(self._leader).children(recursive=True)
                self._members = [self._leader, *(child.pid for child in children)]
        return self._members

    def cpu_seconds(self) -> float:
        with suppress(psutil.Error):
            return sum(psutil.Process(self._leader).cpu_times()[:2])
        return 0

    def footprint(self) -> tuple[int, int] | None:
        """Returns the bytes that it has in memory, and its processes, unless it has gone."""
        members = self.find_members({})
        return (memory, len(members)) if (memory := _memory(members)) else None


def find_group_members() -> GroupMembers:
    """Returns nothing, since each meter here finds its own."""
    return {}


def clock_for(meter: GroupMeter) -> WallClock:
    return WallClock()


def breach(pids: Sequence[int], scratch: Path, memory_mb: int) -> str | None:
    """Says which limit these processes are over, as a clause for the bot's author, or returns None."""
    processes = len(pids), limits.MAX_PROCESSES, "{} processes", ""
    memory = limits.megabytes(_memory(pids)), memory_mb, "{} MB of memory", " MB"
    return limits.first_breach([processes, memory])


def _memory(pids: Sequence[int]) -> int:
    """Adds up the bytes in memory. Only Windows has a quick figure that leaves out shared libraries."""
    total = 0
    for pid in pids:
        with suppress(psutil.Error):
            figures = psutil.Process(pid).memory_info()
            total += min(figures.rss, getattr(figures, "private", 0) or figures.rss)
    return total


def missing_guards() -> list[str]:
    return [f"the whole sandbox (other people's bots need Linux, and this is {_SYSTEM})"]


def shortcomings(sandbox: bool) -> list[str]:
    """Lists what to warn of before bots are run. One who has turned the sandbox off needs no warning."""
    warning = f"{_SYSTEM} has no sandbox, so run only bots that you trust. They are charged wall time."
    return [warning] if sandbox else []


def confinement(
    *,
    program: str,
    readable: Sequence[Path],
    writable: Sequence[Path],
    private: Sequence[Path],
    memory_mb: int,
) -> AbstractContextManager[None]:
    return nullcontext()


def core_count() -> int:
    return os.cpu_count() or 1


def claimed_core(wanted: bool) -> AbstractContextManager[int | None]:
    return nullcontext()


def thread_pinned(core: int | None) -> AbstractContextManager[None]:
    return nullcontext()


def available_memory() -> int | None:
    return psutil.virtual_memory().available


def spare_tasks() -> int | None:
    return None


def oom_kills() -> int:
    return 0


def is_noexec(folder: Path) -> bool:
    return False


def survey_machine() -> Iterator[survey.Finding]:
    advice = "Your own bots play here. Host other people's on Linux, such as a virtual machine or WSL 2."
    yield survey.Finding("sandbox", "problem", f"{_SYSTEM} has none", advice)
    advice = "Close busy programs while bots play, and have a bot budget by request.time_left_ms()."
    yield survey.Finding("clock", "note", survey.WALL_TIME, advice)
    yield survey.Finding("cores", "ok", str(core_count()))
    yield from survey.memory(available_memory(), core_count())
    yield survey.temporary_folder(core_count(), is_noexec)
