"""The limits that arena inherits from its shell or service, and passes on to every bot."""

import re
import resource
from contextlib import suppress
from functools import cache
from signal import SIGABRT, SIGSEGV, SIGXFSZ
from typing import NamedTuple

from arena.system import limits

# A log names a signal when a compiler or a shell reports how its own child ended.
_ANY_LACK_OF_MEMORY = r"memory|allocat|map segment|new thread|signal (6|11) "
# Java and node reserve gigabytes of addresses that they never use.
_LACK_OF_ADDRESSES = r"(not|failed to) reserve|Fatal process (OOM|out of memory)"
# The kernel enforces its CPU limit by a coarser count than the one that we read.
_NEARLY = 0.9


class _Need(NamedTuple):
    kind: int
    flag: str
    least: float
    signs: str
    """A pattern for what a program logs when it meets this limit."""
    signals: tuple[int, ...] = ()
    """Those by which it may then end."""


def _needs(memory_mb: int) -> list[_Need]:
    memory, scratch = memory_mb * limits.MB, limits.MAX_SCRATCH_MB * limits.MB
    return [
        _Need(resource.RLIMIT_AS, "-v", memory + 512 * limits.MB, _ANY_LACK_OF_MEMORY, (SIGABRT, SIGSEGV)),
        _Need(resource.RLIMIT_AS, "-v", float("inf"), _LACK_OF_ADDRESSES),
        _Need(resource.RLIMIT_DATA, "-d", memory + 256 * limits.MB, _ANY_LACK_OF_MEMORY, (SIGABRT, SIGSEGV)),
        _Need(resource.RLIMIT_STACK, "-s", 8 * limits.MB, r"stack overflow|signal 11 ", (SIGSEGV,)),
        _Need(resource.RLIMIT_FSIZE, "-f", scratch, r"too large|file size limit", (SIGXFSZ,)),
        _Need(resource.RLIMIT_NOFILE, "-n", limits.MAX_OPEN_FILES, r"too many open files"),
    ]


@cache
def lift_soft_limits() -> None:
    """Raises the soft limits to the hard ones, since arena has limits of its own for bots."""
    for name in ("CPU", "AS", "DATA", "FSIZE", "NOFILE", "NPROC"):
        kind = getattr(resource, f"RLIMIT_{name}")
        with suppress(ValueError, OSError):  # macOS reports hard limits that it then refuses.
            resource.setrlimit(kind, (resource.getrlimit(kind)[1],) * 2)


def soft_limit(kind: int) -> float:
    soft, _ = resource.getrlimit(kind)
    return float("inf") if soft == resource.RLIM_INFINITY else soft


def most_open_files() -> float:
    return soft_limit(resource.RLIMIT_NOFILE)


def limit_to_blame(status: int | None, log: str, cpu_seconds: float, memory_mb: int) -> str | None:
    """Finds an inherited limit that is lower than a bot was promised, and that explains how it ended."""
    if cpu_seconds >= _NEARLY * soft_limit(resource.RLIMIT_CPU):
        return "ulimit -t"
    for need in _needs(memory_mb):
        shows_signs = -(status or 0) in need.signals or re.search(need.signs, log, re.IGNORECASE)
        if shows_signs and soft_limit(need.kind) < need.least:
            return f"ulimit {need.flag}"
    return None
