"""Confine a bot or a build with every guard that this system has. docs/sandbox.md says what that stops."""

import ctypes
import os
import resource
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from arena.system.limits import MAX_OPEN_FILES, MAX_SCRATCH_MB, MAX_THREADS, MB, SPARE_TASKS
from arena.system.linux import landlock, runtime, seccomp, usage
from arena.system.linux.landlock import Access

# The kernel's limit counts memory that is reserved and never used. So it is only a backstop, with this
# much to spare and room for every thread's stack, and usage.py holds a bot to the real one.
RESERVE_MB = 256

_USUAL_STACK_BYTES = 8 * MB
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_HEADER = struct.pack("=Ii", 0x20080522, 0)  # version 3, this process
_NO_CAPABILITIES = bytes(24)

_libc = ctypes.CDLL(None, use_errno=True)


class Guard(NamedTuple):
    name: str
    present: bool
    needs: str
    remedy: str


def guards() -> list[Guard]:
    abi, filtered = landlock.version(), seccomp.available()
    get_landlock = (
        "Use Linux 5.13 or later, with landlock in the kernel's lsm= list. "
        "A container must allow the landlock_* system calls."
    )
    get_seccomp = "Install libseccomp2 (Debian, Ubuntu) or libseccomp (RHEL), on x86-64, ARM64 or RISC-V 64."
    return [
        Guard("file access", abi >= landlock.FILES_VERSION, "Landlock, Linux 5.13", get_landlock),
        Guard(
            "file truncation",
            abi >= (landlock.FILES_VERSION if filtered else landlock.TRUNCATE_VERSION),
            "libseccomp" if abi else "Landlock, Linux 5.13",
            get_seccomp if abi else get_landlock,
        ),
        Guard(
            "signals to other processes",
            filtered or abi >= landlock.SIGNALS_VERSION,
            "libseccomp",
            get_seccomp,
        ),
        Guard("network, IPC and other system calls", filtered, "64-bit Linux and libseccomp", get_seccomp),
        Guard(
            "memory and process limits",
            usage.available(),
            "Linux's /proc",
            "Use a real Linux kernel (WSL 2, not WSL 1), with /proc mounted for this PID namespace.",
        ),
    ]


@cache
def missing_guards() -> list[str]:
    """Lists what this system cannot guard, in plain words."""
    return [f"{guard.name} (needs {guard.needs})" for guard in guards() if not guard.present]


@contextmanager
def confinement(
    *,
    program: str,
    readable: Sequence[Path],
    writable: Sequence[Path],
    private: Sequence[Path],
    memory_mb: int,
) -> Iterator[Callable[[], None]]:
    """Yields a `preexec_fn` for one process, which must be started inside the `with` and may outlive it.

    The process may read `readable` and the runtime of `program`, less anything `private` within them,
    and may change `writable`. The function runs in a fork of a threaded process, where taking a lock
    could hang, so all the work is done here and it only makes system calls.
    """
    readable, writable, private = _resolved(readable), _resolved(writable), _resolved_once(tuple(private))
    steps: list[Callable[[], None]] = [_drop_privileges]
    with ExitStack() as stack:
        if landlock.version():
            ruleset = stack.enter_context(landlock.ruleset(_rules(program, readable, writable, private)))
            steps.append(partial(landlock.enforce, ruleset))
        if seccomp.available():
            calls = seccomp.program(
                guard_signals=landlock.version() < landlock.SIGNALS_VERSION,
                guard_truncation=landlock.version() < landlock.TRUNCATE_VERSION,
            )
            steps.append(calls.enforce)
        steps += [partial(resource.setrlimit, kind, (most, most)) for kind, most in _limits(memory_mb)]

        def confine() -> None:
            for step in steps:
                step()

        yield confine


def _resolved(paths: Sequence[Path]) -> tuple[Path, ...]:
    return tuple(path.resolve() for path in paths)


# A contest has a private path for each bot, and they are the same for every process that it starts.
_resolved_once = lru_cache(maxsize=8)(_resolved)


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
            for path in runtime.without(root, _inside(root, private)):
                yield path, access


def _inside(folder: Path, paths: Sequence[Path]) -> list[Path]:
    """Lists the paths below a folder. A class has hundreds, and text is many times quicker to compare."""
    prefix = f"{folder}/"
    return [path for path in paths if str(path).startswith(prefix)]


def _limits(memory_mb: int) -> Iterator[tuple[int, int]]:
    wanted = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_FSIZE: MAX_SCRATCH_MB * MB,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
    }
    if usage.available():
        wanted[resource.RLIMIT_NPROC] = usage.tasks_on_machine() + SPARE_TASKS
    # This comes last, because the fork of a large referee can allocate nothing once it is set.
    wanted[resource.RLIMIT_DATA] = (memory_mb + RESERVE_MB) * MB + MAX_THREADS * _stack_bytes()
    for kind, most in wanted.items():
        _, ceiling = resource.getrlimit(kind)
        yield kind, most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)


def _stack_bytes() -> int:
    """Returns what the C library reserves for a thread's stack: as much as the first may grow to."""
    size, _ = resource.getrlimit(resource.RLIMIT_STACK)
    return _USUAL_STACK_BYTES if size == resource.RLIM_INFINITY else size


def _drop_privileges() -> None:
    # Without the first call, root would get its capabilities back by running any program.
    yes, unused = ctypes.c_ulong(1), ctypes.c_ulong(0)
    if _libc.prctl(_PR_SET_NO_NEW_PRIVS, yes, unused, unused, unused):
        raise OSError(ctypes.get_errno(), "could not give up new privileges")
    if _libc.capset(_CAPABILITY_HEADER, _NO_CAPABILITIES):
        raise OSError(ctypes.get_errno(), "could not drop capabilities")
