"""Starts child processes, each in a job object of its own, and makes sure that they end."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from pathlib import Path
from typing import Any

import psutil
import trio

assert sys.platform == "win32"

import msvcrt

from arena.system.windows.jobs import Job, open_job
from arena.system.windows.streams import Pipe, named_pipe, open_pipe

_SUSPENDED = 0x4
_END_SECONDS = 5
# The exit statuses of a program that crashed, with the signal by which it would have ended on Linux.
_SIGNALS = {
    0xC0000005: signal.SIGSEGV,
    0xC00000FD: signal.SIGSEGV,
    0xC0000094: signal.SIGFPE,
    0xC000001D: signal.SIGILL,
    0xC0000409: signal.SIGABRT,
    0xC000013A: signal.SIGINT,
}
_HAS_CONSOLE = bool(ctypes.windll.kernel32.GetConsoleCP())
# A new group does not get the user's Ctrl-C. Where we have no console, as in IDLE, a child would open one.
_FLAGS = subprocess.CREATE_NEW_PROCESS_GROUP | (0 if _HAS_CONSOLE else subprocess.CREATE_NO_WINDOW)


class ProcessGroup:
    """A child and its descendants. We hold the child's handle, so its id is never another's."""

    def __init__(self, child: trio.Process, job: Job, pipes: Sequence[Pipe], interrupts: Pipe) -> None:
        self.leader = child.pid
        self.pipes = pipes
        """Our ends of its stdin, stdout and stderr. They never block."""
        self._child, self._job, self._interrupts = child, job, interrupts
        self._paused: list[psutil.Process] = []

    def status(self) -> int | None:
        """Returns the leader's exit status, which is negative for a crash, or None while it runs."""
        status = self._child.poll()
        return -_SIGNALS[status] if status in _SIGNALS else status

    def close_input(self) -> None:
        self.pipes[0].close()

    def pause(self) -> None:
        for pid in self._job.members():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if pid in self._job.members():  # It may have ended since, and its id gone to a stranger.
                    process.suspend()
                    self._paused.append(process)

    def resume(self) -> None:
        while self._paused:
            with suppress(psutil.Error):
                self._paused.pop().resume()

    def interrupt(self) -> None:
        """Asks the kit to raise KeyboardInterrupt. Windows cannot send Ctrl-C to one program alone."""
        with suppress(OSError):  # A bot without the kit does not listen.
            self._interrupts.write(b"!")

    def kill(self) -> None:
        self._job.kill()


@asynccontextmanager
async def start_group(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    *,
    confine: Callable[[], None] | None,
    core: int | None,
    inherit: Mapping[str, int],
    log_stdout: bool,
) -> AsyncIterator[ProcessGroup]:
    """Runs a bot's program for the length of the block. Nothing here confines or pins it.

    Each descriptor in `inherit` is passed on as a handle, whose number is in that environment variable.
    """
    handles = {name: msvcrt.get_osfhandle(descriptor) for name, descriptor in inherit.items()}
    for handle in handles.values():
        os.set_handle_inheritable(handle, True)
    with ExitStack() as ours, ExitStack() as theirs:
        interrupts, pipe_name = named_pipe()
        ours.callback(interrupts.close)
        passed_on = {"ARENA_INTERRUPTS": pipe_name} | {name: str(handle) for name, handle in handles.items()}
        pipes, ends = [], []
        for we_write in (True, False, False):
            pipe, end = open_pipe(we_write)
            pipes.append(ours.enter_context(closing(pipe)))
            ends.append(end)
            theirs.callback(os.close, end)
        async with _in_job(
            command,
            stdin=ends[0],
            stdout=ends[2 if log_stdout else 1],
            stderr=ends[2],
            cwd=folder,
            env={**variables, **passed_on},
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": list(handles.values())}),
        ) as (child, job):
            theirs.close()
            yield ProcessGroup(child, job, pipes, interrupts)


def start_helper(command: Sequence[str]) -> subprocess.Popen[bytes]:
    """Starts one of arena's own programs, with pipes for stdin and stdout, where no Ctrl-C reaches it."""
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=_FLAGS)


async def run_helper(command: Sequence[str], stdin: bytes, variables: Mapping[str, str]) -> tuple[int, bytes]:
    """Runs such a program to its end, or to ours. Returns its exit status and its stdout."""
    async with _in_job(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=variables) as (child, _):
        assert child.stdin and child.stdout
        async with child.stdin:
            with suppress(trio.BrokenResourceError):
                await child.stdin.send_all(stdin)
        async with child.stdout:
            output = b"".join([piece async for piece in child.stdout])
        return await child.wait(), output


@asynccontextmanager
async def _in_job(command: Sequence[str], **options: Any) -> AsyncIterator[tuple[trio.Process, Job]]:
    with open_job() as job:
        # It starts suspended, so that it can have no child before it is in the job.
        child = await trio.lowlevel.open_process(command, creationflags=_FLAGS | _SUSPENDED, **options)
        try:
            job.add(child.pid)
            psutil.Process(child.pid).resume()
            yield child, job
        finally:
            job.kill()
            child.kill()
            # Its files cannot be removed until every member has gone.
            with trio.move_on_after(_END_SECONDS, shield=True):
                await child.wait()
                while job.members():  # noqa: ASYNC110 (a job gives no sign when it is empty)
                    await trio.sleep(0.005)
