"""Confine a bot or a build with every guard that this system has. docs/sandbox.md says what that stops."""

import ctypes
import os
import resource
import struct
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path

from arena.referee.system import landlock, runtime, seccomp, usage
from arena.referee.system.landlock import Access

# The kernel's limit counts memory that is reserved and never used, such as threads' stacks. So it is
# only a backstop, and usage.py holds a bot to the real one.
RESERVE_MB = 256
# Likewise for a burst of forks between two looks. The kernel counts all of the user's threads.
SPARE_TASKS = 4096

_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_HEADER = struct.pack("=Ii", 0x20080522, 0)  # version 3, this process
_NO_CAPABILITIES = bytes(24)

_libc = ctypes.CDLL(None, use_errno=True)


@cache
def missing_guards() -> list[str]:
    """What this system cannot guard, in plain words."""
    version = landlock.version()
    guards = {
        "file access (needs Landlock, Linux 5.13)": version >= landlock.FILES_VERSION,
        "file truncation (needs Landlock, Linux 6.2)": version >= landlock.TRUNCATE_VERSION,
        "signals to other processes (needs Landlock, Linux 6.12)": version >= landlock.SIGNALS_VERSION,
        "network, IPC and other system calls (needs 64-bit Linux and libseccomp)": seccomp.available(),
        "memory and process limits (needs Linux's /proc)": usage.available(),
    }
    return [name for name, present in guards.items() if not present]


@contextmanager
def confinement(
    *,
    program: str,
    readable: Sequence[Path],
    writable: Sequence[Path],
    private: Sequence[Path],
    memory_mb: int,
) -> Iterator[Callable[[], None]]:
    """Yield a `preexec_fn` for one process, which must be started inside the `with` and may outlive it.

    The process may read `readable` and the runtime of `program`, less anything `private` within them,
    and may change `writable`. The function runs in a fork of a threaded process, where taking a lock
    could hang, so all the work is done here and it only makes system calls.
    """
    readable, writable, private = _resolved(readable), _resolved(writable), _resolved(private)
    steps: list[Callable[[], None]] = []
    with ExitStack() as stack:
        if sys.platform == "linux":
            steps.append(_drop_privileges)
        if landlock.version():
            ruleset = stack.enter_context(landlock.ruleset(_rules(program, readable, writable, private)))
            steps.append(partial(landlock.enforce, ruleset))
        if seccomp.available():
            steps.append(partial(seccomp.enforce, seccomp.program()))
        steps += [partial(resource.setrlimit, kind, (most, most)) for kind, most in _limits(memory_mb)]

        def confine() -> None:
            for step in steps:
                step()

        yield confine


def _resolved(paths: Sequence[Path]) -> tuple[Path, ...]:
    return tuple(path.resolve() for path in paths)


def _rules(
    program: str, readable: Sequence[Path], writable: Sequence[Path], private: Sequence[Path]
) -> Iterator[tuple[Path, Access]]:
    yield Path(os.devnull), Access.READ_FILE | Access.WRITE_FILE
    for path in runtime.runtime(program, tuple(private)):
        yield path, Access.READ
    for folder in runtime.import_folders():
        # Listing reaches all the way down, and the names of scratch files would carry messages.
        if not any(path.is_relative_to(folder) for path in writable):
            yield folder, Access.READ_DIR
    for roots, access in ((readable, Access.READ), (writable, Access.WRITE)):
        for root in roots:
            for path in runtime.without(root, [other for other in private if other != root]):
                yield path, access


def _limits(memory_mb: int) -> Iterator[tuple[int, int]]:
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: usage.MAX_SCRATCH_MB * usage.MB,
        resource.RLIMIT_NOFILE: usage.MAX_OPEN_FILES,
    }
    if usage.available():
        wanted[resource.RLIMIT_NPROC] = usage.tasks_on_machine() + SPARE_TASKS
        # Last, because the fork of a large referee can allocate nothing once this is set.
        wanted[resource.RLIMIT_DATA] = (memory_mb + RESERVE_MB) * usage.MB
    for kind, most in wanted.items():
        _, ceiling = resource.getrlimit(kind)
        yield kind, most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)


def _drop_privileges() -> None:
    # Without the first call, root would get its capabilities back by running any program.
    yes, unused = ctypes.c_ulong(1), ctypes.c_ulong(0)
    if _libc.prctl(_PR_SET_NO_NEW_PRIVS, yes, unused, unused, unused):
        raise OSError(ctypes.get_errno(), "could not give up new privileges")
    if _libc.capset(_CAPABILITY_HEADER, _NO_CAPABILITIES):
        raise OSError(ctypes.get_errno(), "could not drop capabilities")
