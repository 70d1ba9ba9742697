"""Estimates, inside the bot, what the referee will charge for the move in progress."""

from __future__ import annotations

import os
import sys
from functools import cache
from time import perf_counter


class Stopwatch:
    """Times a move from `start`, or else from the first reading."""

    def __init__(self) -> None:
        self.is_fair = False
        """Whether the referee leaves out the time for which the bot queues for a CPU."""
        self._began: float | None = None
        self._usage_at_start: tuple[float, int] | None = None

    def start(self) -> None:
        self._began = perf_counter()
        if self._usage_at_start:  # Only a bot that has read the stopwatch before pays for the system call.
            self._usage_at_start = _usage()

    def seconds(self) -> float:
        if self._began is None:
            self.start()
            return 0
        elapsed = perf_counter() - self._began
        if not self.is_fair:
            return elapsed
        workers = _workers()  # This reaps those that have ended, so that their time is in the usage.
        cpu, waits = _usage()
        if not self._usage_at_start:
            self._usage_at_start = cpu - elapsed, waits
        cpu_at_start, waits_at_start = self._usage_at_start
        # The sandbox hides the clock of a living child, so each worker is taken to have been busy throughout.
        used = min(cpu - cpu_at_start + elapsed * workers, elapsed * _cores())
        # Sleeping and waiting for a child are charged too, and only the elapsed time includes them.
        return max(used, elapsed if waits > waits_at_start else 0)


def _usage() -> tuple[float, int]:
    """Returns the CPU seconds of this process and its ended children, and how often it has had to wait."""
    import resource  # Windows lacks this module, and has no fair clock either.

    own, ended = resource.getrusage(resource.RUSAGE_SELF), resource.getrusage(resource.RUSAGE_CHILDREN)
    return own.ru_utime + own.ru_stime + ended.ru_utime + ended.ru_stime, own.ru_nvcsw


def _workers() -> int:
    multiprocessing = sys.modules.get("multiprocessing")
    return len(multiprocessing.active_children()) if multiprocessing else 0


@cache
def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
