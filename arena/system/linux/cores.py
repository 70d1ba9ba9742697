"""Keeps a table's referee and bots on one core, where handing over a move wakes no other core."""

import math
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from arena.system.linux.cgroup import cpu_quota
from arena.system.linux.meter import current_core


def core_count() -> int:
    """Counts the cores that we can keep busy. A container sees all of them, whatever its quota."""
    allowed = len(os.sched_getaffinity(0))
    return min(allowed, math.ceil(cpu_quota() or allowed))


@contextmanager
def claimed_core(wanted: bool) -> Iterator[int | None]:
    """Claims a core that we are allowed and that no other table on this machine has, if there is one."""
    if not wanted:
        yield None
        return
    # The scheduler has put us on an idle core if there was one, so try that first.
    here = current_core()
    with socket.socket(socket.AF_UNIX) as claim:
        for core in sorted(os.sched_getaffinity(0), key=lambda core: core != here):
            try:
                # An abstract name is a machine-wide lock that goes with its holder. Nothing listens.
                claim.bind(f"\0arena-core-{core}")
            except OSError:
                continue
            yield core
            return
    yield None


@contextmanager
def thread_pinned(core: int | None) -> Iterator[None]:
    if core is None:
        yield
        return
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    # As a batch thread it does not cut in on the bot that has just answered, which is a little faster.
    _change_policy(os.SCHED_OTHER, os.SCHED_BATCH)
    try:
        yield
    finally:
        _change_policy(os.SCHED_BATCH, os.SCHED_OTHER)
        os.sched_setaffinity(0, allowed)


def _change_policy(old: int, new: int) -> None:
    """Changes the scheduling policy only from `old`, since any other was the user's choice."""
    with suppress(OSError):
        if os.sched_getscheduler(0) == old:
            os.sched_setscheduler(0, new, os.sched_param(0))
