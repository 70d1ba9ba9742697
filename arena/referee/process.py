"""Starts a bot or its build: confined, in a process group of its own, and sure to be ended."""

import errno
import os
import shutil
import signal
import site
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

import trio

from arena.errors import CannotGoOn
from arena.nursery import open_nursery
from arena.referee.data import PYTHON, Bot, Host
from arena.referee.system.cores import pin_thread
from arena.referee.system.family import Family, Followers, find_followers
from arena.referee.system.group import Group
from arena.referee.system.lifeline import lifeline
from arena.referee.system.sandbox import confinement
from arena.referee.system.usage import breach
from arena.referee.workspace import bot_folder, scratch_folder

LOG_TAIL_BYTES = 4096
PIPE_BYTES = 65536
_WATCH_SECONDS = 0.25
_NOT_RUNNABLE = {
    errno.ENOENT,
    errno.EACCES,
    errno.ENOEXEC,
    errno.ENOTDIR,
    errno.ENAMETOOLONG,
    errno.ELOOP,
    errno.E2BIG,
}


class CannotStart(CannotGoOn):
    """The command names no program that this machine can run."""


class Process:
    """A running program. Its three descriptors never block."""

    def __init__(
        self, group: Group, pipes: Sequence[int], folder: Path, scratch: Path, memory_mb: int, limited: bool
    ) -> None:
        self.stdin, self.stdout, self.stderr = pipes
        self.group = group
        self.family = Family(group.leader)
        self.breach: str | None = None
        """The limit for which it was killed, in words."""
        self.echo: Callable[[bytes], object] | None = None
        """Is given all that the program logs."""
        self._folder = folder
        self._scratch = scratch
        self._memory_mb = memory_mb
        self._limited = limited
        self._log = b""

    def drain_log(self) -> int | None:
        """Keep the end of what it has logged. Returns the bytes read, or None once the pipe is closed."""
        try:
            data = os.read(self.stderr, 16 * PIPE_BYTES)
        except BlockingIOError:
            return 0
        if self.echo and data:
            self.echo(data)
        self._log = (self._log + data)[-LOG_TAIL_BYTES:]
        return len(data) or None

    def log_tail(self) -> str:
        self.drain_log()
        return self.readable(self._log)

    def readable(self, log: bytes) -> str:
        """Without the path of its snapshot, which means nothing to the bot's author."""
        return log.decode(errors="replace").replace(f"{self._folder}/./", "").replace(f"{self._folder}/", "")

    def close_input(self) -> None:
        # The number stays taken, so that closing it again at the end hits nothing else.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self.stdin, inheritable=False)

    def ending(self) -> str | None:
        """How it ended, in words that follow "It", if it has."""
        status = self.group.status()
        if self.breach:
            return f"was stopped because {self.breach}"
        if status is None:
            return None
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        if b"MemoryError" in self._log[-500:] or b"out of memory" in self._log:
            return f"ran out of memory (the limit is {self._memory_mb} MB) and exited with status {status}"
        return f"exited with status {status}"

    def check_usage(self, followers: Followers) -> None:
        if self._limited and not self.breach:
            self.breach = breach(self.family.find_members(followers), self._scratch, self._memory_mb)
            if self.breach:
                self.group.kill()


async def _watch(processes: Callable[[], Sequence[Process]]) -> None:
    """Enforces the limits that the kernel cannot, until cancelled."""
    while True:
        await trio.sleep(_WATCH_SECONDS)
        followers = find_followers()
        for process in processes():
            process.check_usage(followers)


@asynccontextmanager
async def watching(processes: Callable[[], Sequence[Process]]) -> AsyncIterator[trio.Nursery]:
    """Keeps watch for the length of the block. Tasks put in the nursery end with it too."""
    async with open_nursery() as nursery:
        nursery.start_soon(_watch, processes)
        yield nursery
        nursery.cancel_scope.cancel()


@asynccontextmanager
async def running(
    host: Host,
    bot: Bot,
    memory_mb: int,
    *,
    building: bool = False,
    core: int | None = None,
    inherit: Mapping[str, int] | None = None,
) -> AsyncIterator[Process]:
    """`inherit` passes descriptors on, each with an environment variable that holds its number."""
    folder = bot_folder(host, bot)
    command = bot.build if building else bot.command
    program = _find_program(command[0], folder)
    inherit = inherit or {}
    async with AsyncExitStack() as ours:
        scratch = ours.enter_context(scratch_folder(host))
        with ExitStack() as theirs:
            our_ends, (stdin, stdout, stderr) = _pipes(ours, theirs)
            before_exec: list[Callable[[], None]] = [
                ours.enter_context(lifeline()),
                partial(pin_thread, core),
            ]
            if host.sandbox:
                guards = confinement(
                    program=program,
                    readable=[folder],
                    writable=[scratch, folder] if building else [scratch],
                    private=[Path(path) for path in (*host.private, host.workspace)],
                    memory_mb=memory_mb,
                )
                before_exec.append(theirs.enter_context(guards))
            environment = ({} if host.sandbox else dict(os.environ)) | _environment(scratch)
            try:
                child = await trio.lowlevel.open_process(
                    [program, *command[1:]],
                    stdin=stdin,
                    stdout=stderr if building else stdout,
                    stderr=stderr,
                    cwd=folder,
                    env=environment | {name: str(fd) for name, fd in inherit.items()},
                    pass_fds=tuple(inherit.values()),
                    start_new_session=True,
                    preexec_fn=lambda: [step() for step in before_exec],
                )
            except OSError as error:
                if error.errno in _NOT_RUNNABLE:
                    raise CannotStart(_not_runnable(command[0], error)) from None
                raise
            except subprocess.SubprocessError:
                raise CannotGoOn("the system refused to confine or pin a bot's process") from None
        group = Group(child)
        ours.push_async_callback(group.aclose)
        yield Process(group, our_ends, folder, scratch, memory_mb, host.sandbox)


def _pipes(ours: AsyncExitStack, theirs: ExitStack) -> tuple[list[int], list[int]]:
    our_ends, their_ends = [], []
    for we_write in (True, False, False):
        reading, writing = os.pipe()
        our_end, their_end = (writing, reading) if we_write else (reading, writing)
        ours.callback(os.close, our_end)
        theirs.callback(os.close, their_end)
        os.set_blocking(our_end, False)
        our_ends.append(our_end)
        their_ends.append(their_end)
    return our_ends, their_ends


def _find_program(name: str, folder: Path) -> str:
    if name == PYTHON:
        return sys.executable
    if "/" in name:
        return str(folder / name)
    if found := shutil.which(name):
        return str(Path(found).absolute())
    hint = f' For a file of the bot\'s own, write "./{name}".' if os.access(folder / name, os.F_OK) else ""
    raise CannotStart(f"It needs the program {name}, which is not on PATH.{hint}")


def _not_runnable(name: str, error: OSError) -> str:
    return (
        f"{name} cannot be run: {error.strerror}. It must be a program for this machine, or a script "
        "whose first line is #! and the path of an interpreter."
    )


def _environment(scratch: Path) -> dict[str, str]:
    # Python finds packages installed with --user through HOME, which the bot does not keep.
    user_packages = {"PYTHONUSERBASE": site.getuserbase()} if site.USER_SITE in sys.path else {}
    return user_packages | {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "LANG": "C.UTF-8",
        "PYTHONHASHSEED": "0",  # so that the order of a set does not change a game
        "PYTHONDONTWRITEBYTECODE": "1",
        "OPENBLAS_NUM_THREADS": "1",  # numpy's idle threads would be charged as thinking
    }
