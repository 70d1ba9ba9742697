"""Decides whether a bot's failure was really the machine's, which must never cost it a game.

A bot can write anything to its log. So the log alone never excuses one: the machine must also be seen to
fall short. Otherwise a bot could have a game that it is losing played again.

The signs are: a `ulimit` below a bot's limits, or any on CPU time; the kernel's count of kills, a full cgroup
or a failed write; working files that have changed; a `noexec` temporary folder; a Python or node that does
not start by itself; and a version that started before, and now says that a program or a package is missing.
"""

import re

from arena.bots.bot import PYTHON, Bot
from arena.errors import MachineTrouble
from arena.process.host import Host
from arena.process.launch import Process, run_to_exit
from arena.process.replies import FaultKind
from arena.process.workspace import check_can_execute, check_disk
from arena.system import processes as system

# These are SIGKILL and SIGTERM as a process ends by them, and as a shell passes them on.
_KILLED = (-9, -15, 128 + 9, 128 + 15)
_CHILD_KILLED = r"signal (9|15) |status (137|143)\b"  # So a compiler or a script tells of its own child.
_NO_MEMORY = r"MemoryError|out of memory|Cannot allocate memory|bad_alloc"
_NO_PROCESS = r"Resource temporarily unavailable|can't start new thread|EAGAIN|Cannot fork|pthread_create"
_NOT_EXECUTABLE = r"(?m): Permission denied$|failed to map segment"
_MISSING = r"No module named|error while loading shared libraries|Cannot find (module|package)|not found$"
# Each of these does nothing but start, so it shows whether the runtime itself works.
_TRIAL_COMMANDS = {PYTHON: (PYTHON, "-P", "-c", "import arena_bot"), "node": ("node", "-e", "")}
_TRIAL_SECONDS = 60


def check_machine(process: Process, kind: FaultKind) -> None:
    """Raises MachineTrouble if the machine made this process fail. Call it before the process is reaped."""
    process.check_files()
    check_disk(process.host)
    if process.breach or kind != "crash":
        return
    if cause := _shortage(process):
        raise MachineTrouble(f"{process.bot.name} failed because {cause}")


async def check_runtime(host: Host, bot: Bot, memory_mb: int) -> None:
    """Raises MachineTrouble if no bot in this one's language would start."""
    if command := _TRIAL_COMMANDS.get(bot.command[0]):
        async with run_to_exit(host, bot, max(memory_mb, 512), _TRIAL_SECONDS, command=command) as process:
            if process.group.status() != 0:
                runtime = "node" if command[0] == "node" else host.python or "arena's Python"
                last_line = process.log_tail().strip().rpartition("\n")[2]
                raise MachineTrouble(
                    f"{runtime} does not work here, even with no bot: it {process.ending()}. {last_line}"
                )


def something_is_missing(stderr: str) -> bool:
    """Tells whether a log names a missing package or program. If the bot once started, we have lost that."""
    return bool(re.search(_MISSING, stderr, re.MULTILINE))


def _shortage(process: Process) -> str | None:
    """Says what the machine lacks, if that explains the process's exit status or its log."""
    status, log = process.exit_status(), process.log_tail()
    if re.search(_NOT_EXECUTABLE, log):
        check_can_execute(process.host)
    if limit := system.limit_to_blame(status, log, process.meter.cpu_seconds(), process.memory_mb):
        return f"it met a limit that arena inherited, `{limit}`. Raise that limit"
    was_killed = status in _KILLED or re.search(_CHILD_KILLED, log)
    if was_killed and system.oom_kills() > process.oom_kills_at_start:
        return "the machine ran out of memory and killed it. Free some memory, or use fewer --workers"
    memory, tasks = min(process.memory_mb, 512) * system.MB, system.MAX_THREADS + system.MAX_PROCESSES
    if (was_killed or re.search(_NO_MEMORY, log)) and _is_below(system.available_memory(), memory):
        return "the machine is short of memory. Free some, or use fewer --workers"
    if re.search(_NO_PROCESS, log) and _is_below(system.spare_tasks(), tasks):
        return "the machine allows too few processes. Raise `ulimit -u`, or the container's limit"
    return None


def _is_below(available: int | None, needed: int) -> bool:
    return available is not None and available < needed
