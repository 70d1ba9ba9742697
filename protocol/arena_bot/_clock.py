"""Estimates, inside the bot, what the referee will charge for the move in progress."""

from __future__ import annotations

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
        cpu, waits = _usage()
        if not self._usage_at_start:
            self._usage_at_start = cpu - elapsed, waits
        cpu_at_start, waits_at_start = self._usage_at_start
        # Sleeping and waiting for a child are charged too, and only the elapsed time includes them.
        return max(cpu - cpu_at_start, elapsed if waits > waits_at_start else 0)


def _usage() -> tuple[float, int]:
    """Returns this process's CPU seconds, and how often it has given up the CPU in order to wait."""
    import resource  # Windows lacks this module, and has no fair clock either.

    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime, usage.ru_nvcsw
