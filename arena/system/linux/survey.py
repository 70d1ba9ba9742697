"""What a Linux machine offers a contest, and what to do about each gap."""

import os
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from arena.system.limits import MAX_OPEN_FILES, MAX_THREADS, MB, SPARE_TASKS
from arena.system.linux import cgroup, landlock, sandbox, seccomp
from arena.system.linux.cores import core_count
from arena.system.linux.meter import FAIR_CLOCK
from arena.system.survey import WALL_TIME, Finding, memory, note_if, temporary_folder

# What two bots may use under the default limits. There is about one table for each core.
_TABLE_TASKS = 2 * MAX_THREADS

# Each limit that bots inherit: its flag and unit in the shell's ulimit, and the least that is no obstacle.
_ULIMITS = (
    ("CPU time", resource.RLIMIT_CPU, "-t", 1, None),
    ("address space", resource.RLIMIT_AS, "-v", 1024, None),
    ("data size", resource.RLIMIT_DATA, "-d", 1024, None),
    ("file size", resource.RLIMIT_FSIZE, "-f", 1024, None),
    ("stack size", resource.RLIMIT_STACK, "-s", 1024, 8 * MB),
    ("open files", resource.RLIMIT_NOFILE, "-n", 1, MAX_OPEN_FILES),
    ("processes", resource.RLIMIT_NPROC, "-u", 1, SPARE_TASKS),
)
_NOEXEC = 8  # This is ST_NOEXEC of <sys/statvfs.h>, which some builds of Python leave out.


def survey_machine() -> Iterator[Finding]:
    yield from _guards()
    yield _trial()
    yield _clock()
    yield _cores()
    yield from _room()
    yield temporary_folder(core_count(), is_noexec)
    yield from _inherited_limits()


def _guards() -> Iterator[Finding]:
    for guard in sandbox.guards():
        if guard.present:
            yield Finding(guard.name, "ok", "guarded")
        else:
            yield Finding(guard.name, "problem", f"not guarded: needs {guard.needs}", guard.remedy)
    abi = landlock.version()
    if 0 < abi < landlock.MOVE_VERSION:
        advice = "A bot or build that needs to must copy instead. Linux 5.19 lifts this."
        yield Finding(
            "moving files", "note", "a bot cannot rename or link a file into another folder", advice
        )
    if abi < landlock.SIGNALS_VERSION and seccomp.available():
        advice = "It can end a child by closing the child's input. Linux 6.12 lifts this."
        yield Finding("a bot's children", "note", "a bot cannot signal one of them alone", advice)


def _trial() -> Finding:
    """Starts a confined Python. Guards can all be there and still be refused, or shut Python out."""
    command = [sys.executable, "-P", "-c", "import arena_bot"]
    try:
        with sandbox.confinement(
            program=sys.executable, readable=[], writable=[], private=[], memory_mb=512
        ) as confine:
            done = subprocess.run(command, preexec_fn=confine, input=b"", capture_output=True, check=False)
    except (OSError, subprocess.SubprocessError) as error:
        advice = "If arena is in a container or another sandbox, let it use seccomp and Landlock there."
        return Finding("a confined Python", "problem", f"does not start: {error}", advice)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        advice = "Install arena in a venv or a conda environment, so that bots may read it."
        return Finding("a confined Python", "problem", f"ends with status {done.returncode}: {said}", advice)
    return Finding("a confined Python", "ok", "starts, and imports the kit")


def _clock() -> Finding:
    if FAIR_CLOCK:
        return Finding("clock", "ok", "a wait for a CPU is not charged")
    advice = "Keep the machine idle and move_ms generous, or use a Linux kernel with CONFIG_SCHED_INFO."
    return Finding("clock", "note", WALL_TIME, advice)


def _cores() -> Finding:
    quota = cgroup.cpu_quota()
    return Finding("cores", "ok", f"{core_count()}" + (f", under a CPU quota of {quota:g}" if quota else ""))


def _room() -> Iterator[Finding]:
    yield from memory(cgroup.available_memory(), core_count())
    if (tasks := cgroup.available_tasks()) is not None:
        advice = "Raise pids.max (Docker's --pids-limit, systemd's TasksMax), or lower --workers."
        yield note_if(tasks < _TABLE_TASKS * core_count(), "threads", f"room for {tasks:,} more", advice)


def _inherited_limits() -> Iterator[Finding]:
    low = []
    for name, kind, flag, unit, least in _ULIMITS:
        soft, hard = resource.getrlimit(kind)
        if soft == resource.RLIM_INFINITY or (least and soft >= least):
            continue
        command = f"ulimit -S {flag} {-(-least // unit) if least else 'unlimited'}"
        advice = f"Run `{command}` before arena."
        if hard != resource.RLIM_INFINITY and not (least and hard >= least):
            advice = f"The hard limit is low too: have it raised in limits.conf or the service. {advice}"
        low.append(Finding(f"limit on {name}", "note", f"ulimit {flag} is {soft // unit}", advice))
    yield from low or [Finding("inherited limits", "ok", "none is low")]


def is_noexec(folder: Path) -> bool:
    return bool(os.statvfs(folder).f_flag & _NOEXEC)


def shortcomings(sandboxed: bool) -> list[str]:
    """Lists what to warn of before bots are run."""
    warnings = []
    if sandboxed and (missing := "; ".join(sandbox.missing_guards())):
        warnings.append(f"bots run without these guards, which this system lacks: {missing}")
    if not FAIR_CLOCK:
        warnings.append(
            "this system does not say how long a bot waited for a CPU, so bots are charged wall time"
        )
    return warnings
