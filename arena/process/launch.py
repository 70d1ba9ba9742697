"""Starts a bot or its build: confined, in a process group of its own, and sure to be ended."""

import errno
import math
import os
import signal
import subprocess
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from functools import lru_cache, partial
from pathlib import Path

import trio

from arena.bots.bot import PYTHON, Bot
from arena.errors import CannotGoOn
from arena.nursery import in_background
from arena.process.command import CannotStart, environment, find_program
from arena.process.host import Host
from arena.process.workspace import (
    Manifest,
    bot_folder,
    check_can_execute,
    files_lost,
    is_intact,
    read_manifest,
    scratch_folder,
)
from arena.system import processes as system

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


class Process:
    """A running program. Its three descriptors never block."""

    def __init__(
        self,
        host: Host,
        bot: Bot,
        group: system.ProcessGroup,
        scratch: Path,
        memory_mb: int,
        manifest: Manifest,
    ) -> None:
        self.host, self.bot, self.memory_mb = host, bot, memory_mb
        self.stdin, self.stdout, self.stderr = group.pipes
        self.group = group
        self.meter = system.GroupMeter(group.leader)
        self.breach: str | None = None
        """The limit for which it was killed, in words."""
        self.echo: Callable[[bytes], object] | None = None
        """Is given all that the program logs."""
        self.oom_kills_at_start = system.oom_kills()
        self._folder = bot_folder(host, bot)
        self._scratch, self._manifest = scratch, manifest
        self._was_killed = False
        self._log = b""

    def drain_log(self) -> bytes | None:
        """Keeps the end of what it has logged. Returns what is new, or None once the pipe is closed."""
        try:
            data = system.read_pipe(self.stderr, 16 * PIPE_BYTES)
        except BlockingIOError:
            return b""
        if self.echo and data:
            self.echo(data)
        self._log = (self._log + data)[-LOG_TAIL_BYTES:]
        return data or None

    def log_tail(self) -> str:
        self.drain_log()
        return self.readable(self._log)

    def readable(self, log: bytes) -> str:
        """Decodes a log, and drops the path of its snapshot, which means nothing to the bot's author."""
        folder = f"{self._folder}{os.sep}"
        text = log.decode(errors="replace").replace("\r\n", "\n")
        return text.replace(f"{folder}.{os.sep}", "").replace(folder, "")

    def kill(self) -> None:
        self._was_killed = self.exit_status() is None
        self.group.kill()

    def exit_status(self) -> int | None:
        """Returns how it ended, which is negative for a signal, or None if it runs or we killed it."""
        return None if self._was_killed else self.group.status()

    def ending(self) -> str | None:
        """Says how it ended, in words that follow "It", if it has."""
        status = self.exit_status()
        if self.breach:
            return f"was stopped because {self.breach}"
        if status is None:
            return None
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        if b"MemoryError" in self._log[-500:] or b"out of memory" in self._log:
            return f"ran out of memory (the limit is {self.memory_mb} MB) and exited with status {status}"
        return f"exited with status {status}"

    def check_files(self) -> None:
        if not (self._scratch.is_dir() and is_intact(self.host, self._folder, self._manifest)):
            raise files_lost(self.host)

    def check_usage(self, members: system.GroupMembers) -> None:
        if not self.host.sandbox or self.breach:
            return
        if reason := system.breach(self.meter.find_members(members), self._scratch, self.memory_mb):
            self.stop_for(reason)

    def stop_for(self, breach: str) -> None:
        self.breach = breach
        self.kill()


async def _watch(processes: Callable[[], Sequence[Process]]) -> None:
    """Enforces the limits that the kernel cannot, until cancelled."""
    while True:
        await trio.sleep(_WATCH_SECONDS)
        members = system.find_group_members()
        for process in processes():
            process.check_usage(members)


def watching(processes: Callable[[], Sequence[Process]]) -> AbstractAsyncContextManager[None]:
    return in_background(partial(_watch, processes))


@asynccontextmanager
async def launch(
    host: Host,
    bot: Bot,
    memory_mb: int,
    *,
    building: bool = False,
    command: Sequence[str] = (),
    core: int | None = None,
    inherit: Mapping[str, int] | None = None,
) -> AsyncIterator[Process]:
    """Runs the bot for the length of the block, or its build, or `command` among its files.

    `inherit` passes descriptors on, each with an environment variable that holds its number.
    """
    folder = bot_folder(host, bot)
    command = command or (bot.build if building else bot.command)
    program = find_program(command[0], folder, host)
    manifest = {} if building else read_manifest(host, bot)
    system.lift_soft_limits()
    async with AsyncExitStack() as cleanup:
        scratch = cleanup.enter_context(scratch_folder(host))
        guards = system.confinement(
            program=program,
            readable=[folder],
            writable=[scratch, folder] if building else [scratch],
            private=_private_paths(host),
            memory_mb=memory_mb,
        )
        with guards if host.sandbox else nullcontext() as confine:
            start = system.start_group(
                [program, *command[1:]],
                folder,
                environment(program, scratch, host),
                confine=confine,
                core=core,
                inherit=inherit or {},
                log_stdout=building,
            )
            try:
                group = await cleanup.enter_async_context(start)
            except OSError as error:
                if not (folder.is_dir() and is_intact(host, folder, manifest)):
                    raise files_lost(host) from None
                if error.errno == errno.EACCES and Path(program).is_relative_to(folder):
                    check_can_execute(host)
                if error.errno in _NOT_RUNNABLE:
                    raise _not_runnable(program if command[0] == PYTHON else command[0], error) from None
                raise
            except subprocess.SubprocessError:
                raise CannotGoOn("the system refused to confine or pin a bot's process") from None
        yield Process(host, bot, group, scratch, memory_mb, manifest)


@asynccontextmanager
async def run_to_exit(
    host: Host,
    bot: Bot,
    memory_mb: int,
    seconds: float,
    *,
    building: bool = False,
    command: Sequence[str] = (),
    inspect: Callable[[Process], None] = lambda process: None,
) -> AsyncIterator[Process]:
    """Runs a program with no input until it ends or its time is up. `inspect` is called meanwhile."""
    async with launch(host, bot, memory_mb, building=building, command=command) as process:
        process.group.close_input()
        async with watching(lambda: [process]):
            # The time is counted in short steps, so that a pause of the whole machine uses up only one.
            for _ in range(math.ceil(seconds / _WATCH_SECONDS)):
                with trio.move_on_after(_WATCH_SECONDS):
                    while process.group.status() is None:  # noqa: ASYNC110 (waiting would reap it)
                        await trio.sleep(0 if process.drain_log() else 0.01)
                inspect(process)
                if process.group.status() is not None:
                    break
        yield process


@lru_cache(maxsize=8)
def _private_paths(host: Host) -> tuple[Path, ...]:
    return tuple(map(Path, (*host.private, host.workspace)))


def _not_runnable(name: str, error: OSError) -> CannotStart:
    message = (
        f"{name} cannot be run: {error.strerror}. It must be a program for this machine or, except on "
        "Windows, a script whose first line is #! and the path of an interpreter."
    )
    return CannotStart(message, name, "wrong_format" if error.errno == errno.ENOEXEC else None)
