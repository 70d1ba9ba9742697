"""How many bot processes one worker may keep alive: its share of the memory, descriptors and threads."""

from typing import NamedTuple

from arena.system.processes import (
    MB,
    SPARE_TASKS,
    available_memory,
    lift_soft_limits,
    most_open_files,
    spare_tasks,
)

_SHARE_OF_FREE_MEMORY = 0.6
_MEMORY_IF_UNKNOWN = 1024 * MB
_LEAST_FREE_MEMORY = 256 * MB
_DESCRIPTORS_EACH = 6
_OWN_DESCRIPTORS = 64


class Footprint(NamedTuple):
    memory: float = 0
    tasks: float = 0
    processes: float = 0

    def plus(self, other: "Footprint", times: int = 1) -> "Footprint":
        return Footprint(*(ours + times * theirs for ours, theirs in zip(self, other, strict=True)))

    def fits(self, budget: "Footprint") -> bool:
        return all(used <= most for used, most in zip(self, budget, strict=True))


def worker_budget(memory_mb: int | None, workers: int) -> Footprint:
    """Returns one worker's share. `memory_mb` is for the bots of all the `workers` on this machine."""
    lift_soft_limits()
    free, tasks = available_memory(), spare_tasks()
    automatic = _MEMORY_IF_UNKNOWN if free is None else _SHARE_OF_FREE_MEMORY * free
    # Half of the threads are left for the bots at the tables to start.
    threads = (SPARE_TASKS if tasks is None else min(tasks, SPARE_TASKS)) / 2
    processes = (most_open_files() - _OWN_DESCRIPTORS) / _DESCRIPTORS_EACH
    return Footprint((memory_mb * MB if memory_mb else automatic) / workers, threads / workers, processes)


def memory_shortfall(needed: float) -> float:
    """Returns the bytes to give back, since other programs may have taken memory after the budget was set."""
    free = available_memory()
    return 0 if free is None else max(needed + _LEAST_FREE_MEMORY - free, 0)
