"""What this machine offers a contest, and what to do about each gap."""

import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from arena.system.linux import cgroup, landlock, sandbox, seccomp
from arena.system.linux.cores import core_count
from arena.system.linux.meter import FAIR_CLOCK
from arena.system.linux.usage import MAX_OPEN_FILES, MAX_SCRATCH_MB, MAX_THREADS, MB
from arena.system.posix.folders import is_noexec

# What two bots may use under the default limits. There is about one table for each core.
_TABLE_MB = 2 * 512
_TABLE_TASKS = 2 * MAX_THREADS

# Each limit that bots inherit: its flag and unit in the shell's ulimit, and the least that is no obstacle.
_ULIMITS = (
    ("CPU time", resource.RLIMIT_CPU, "-t", 1, None),
    ("address space", resource.RLIMIT_AS, "-v", 1024, None),
    ("data size", resource.RLIMIT_DATA, "-d", 1024, None),
    ("file size", resource.RLIMIT_FSIZE, "-f", 1024, None),
    ("stack size", resource.RLIMIT_STACK, "-s", 1024, 8 * MB),
    ("open files", resource.RLIMIT_NOFILE, "-n", 1, MAX_OPEN_FILES),
    ("processes", resource.RLIMIT_NPROC, "-u", 1, sandbox.SPARE_TASKS),
)
_LANGUAGES = {"JavaScript": "node", "C": "cc", "C++": "c++", "Java": "javac", "Rust": "rustc"}


class Finding(NamedTuple):
    subject: str
    verdict: Literal["ok", "note", "problem"]
    """A problem stops a contest of other people's bots, or makes it unfair. A note limits only some bots."""
    found: str
    advice: str = ""


def survey_machine() -> Iterator[Finding]:
    yield from _guards()
    yield _trial()
    yield _clock()
    yield _cores()
    yield from _room()
    yield _temporary_folder()
    yield from _inherited_limits()
    yield from _languages()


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
    return Finding("clock", "note", "bots are charged wall time, so a busy machine costs them", advice)


def _cores() -> Finding:
    quota = cgroup.cpu_quota()
    return Finding("cores", "ok", f"{core_count()}" + (f", under a CPU quota of {quota:g}" if quota else ""))


def _room() -> Iterator[Finding]:
    if (memory := cgroup.available_memory()) is not None:
        found, wanted = f"{memory // MB:,} MB free", _TABLE_MB * core_count()
        advice = f"Two bots on each core may use {wanted:,} MB. Add memory, or lower --workers or memory_mb."
        yield _note_if(memory < wanted * MB, "memory", found, advice)
    if (tasks := cgroup.available_tasks()) is not None:
        advice = "Raise pids.max (Docker's --pids-limit, systemd's TasksMax), or lower --workers."
        yield _note_if(tasks < _TABLE_TASKS * core_count(), "threads", f"room for {tasks:,} more", advice)


def _temporary_folder() -> Finding:
    subject = "temporary folder"
    try:
        folder = Path(tempfile.gettempdir())
    except FileNotFoundError:
        return Finding(subject, "problem", "none can be written to", "Set TMPDIR to a folder of your own.")
    if sys.platform == "linux" and is_noexec(folder):
        advice = "Set TMPDIR to a folder on a file system that is mounted without noexec."
        return Finding(subject, "problem", f"{folder} is noexec, so a compiled bot cannot run", advice)
    free, wanted = shutil.disk_usage(folder).free // MB, 2 * MAX_SCRATCH_MB * core_count()
    advice = f"Two bots on each core may write {wanted:,} MB. Make room, or set TMPDIR to a larger disk."
    return _note_if(free < wanted, subject, f"{folder}, {free:,} MB free", advice)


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


def _languages() -> Iterator[Finding]:
    yield Finding("Python", "ok", f"{sys.executable} ({sys.version.split()[0]})")
    for language, program in _LANGUAGES.items():
        path = shutil.which(program)
        advice = f"For bots in {language}, install {program} and put it on PATH."
        yield _note_if(not path, language, path or f"{program} is not on PATH", advice)


def _note_if(lacking: bool, subject: str, found: str, advice: str) -> Finding:
    return Finding(subject, "note", found, advice) if lacking else Finding(subject, "ok", found)
