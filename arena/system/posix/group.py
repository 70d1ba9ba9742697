"""Starts child processes, each as the leader of a process group of its own, and makes sure that they end."""

import ctypes
import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from functools import partial
from pathlib import Path

import trio

_PR_SET_CHILD_SUBREAPER = 36
_prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


class ProcessGroup:
    """A child and its descendants. They are signalled only until the child is reaped, which frees its id."""

    def __init__(self, child: trio.Process, pipes: Sequence[int]) -> None:
        self.leader = child.pid
        self.pipes = pipes
        """Our ends of its stdin, stdout and stderr. They never block."""
        self._child = child
        self._reaped = False

    def status(self) -> int | None:
        """Returns the leader's exit status, which is negative for a signal, or None while it runs."""
        if not self._reaped and not hasattr(os, "waitid"):
            # macOS before Python 3.13 gives a status only by reaping, so the descendants are ended first.
            if not _is_zombie(self.leader):
                return None
            self.kill()
            self._reaped = True
        if self._reaped:
            return self._child.poll()
        result = os.waitid(os.P_PID, self.leader, os.WEXITED | os.WNOHANG | os.WNOWAIT)
        # macOS also reports a child that is only stopped.
        if result is None or result.si_code not in (os.CLD_EXITED, os.CLD_KILLED, os.CLD_DUMPED):
            return None
        return result.si_status if result.si_code == os.CLD_EXITED else -result.si_status

    def close_input(self) -> None:
        # The number stays taken, so that closing it again at the end hits nothing else.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), self.pipes[0], inheritable=False)

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def interrupt(self) -> None:
        self._signal(signal.SIGINT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    async def aclose(self) -> None:
        self.kill()
        self._reaped = True
        with trio.CancelScope(shield=True):
            await self._child.wait()

    def _signal(self, number: int) -> None:
        if not self._reaped:
            with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of zombies.
                os.killpg(self.leader, number)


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
    """Runs a bot's program for the length of the block. `confine` is what `confinement` yields.

    Each descriptor in `inherit` is passed on, with its number in that environment variable.
    """
    pin = None if core is None else partial(os.sched_setaffinity, 0, {core})
    with ExitStack() as ours:
        with ExitStack() as theirs:
            our_ends, (stdin, stdout, stderr) = _pipes(ours, theirs)
            attach = ours.enter_context(_lifeline())
            child = await trio.lowlevel.open_process(
                command,
                stdin=stdin,
                stdout=stderr if log_stdout else stdout,
                stderr=stderr,
                cwd=folder,
                env={**variables, **{name: str(descriptor) for name, descriptor in inherit.items()}},
                pass_fds=tuple(inherit.values()),
                start_new_session=True,
                preexec_fn=_before_exec(attach, pin, confine),
            )
        group = ProcessGroup(child, our_ends)
        try:
            yield group
        finally:
            await group.aclose()


def start_helper(command: Sequence[str]) -> subprocess.Popen[bytes]:
    """Starts one of arena's own programs, with pipes for stdin and stdout, where no Ctrl-C reaches it."""
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


async def run_helper(command: Sequence[str], stdin: bytes, variables: Mapping[str, str]) -> tuple[int, bytes]:
    """Runs such a program to its end, or to ours. Returns its exit status and its stdout."""
    with _lifeline() as attach:
        done = await trio.run_process(
            command,
            stdin=stdin,
            capture_stdout=True,
            check=False,
            env=variables,
            start_new_session=True,
            preexec_fn=attach,
        )
    return done.returncode, done.stdout


def _is_zombie(pid: int) -> bool:
    import psutil  # Linux does without it.

    return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def _before_exec(*steps: Callable[[], None] | None) -> Callable[[], None] | None:
    """Joins the steps into a `preexec_fn`. macOS has none, and there no Python may run in a fork."""

    def take_steps() -> None:
        for step in filter(None, steps):
            step()

    return take_steps if any(steps) else None


def _pipes(ours: ExitStack, theirs: ExitStack) -> tuple[list[int], list[int]]:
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


@contextmanager
def _lifeline() -> Iterator[Callable[[], None] | None]:
    """Yields a function that a new session leader calls before exec, to tie its group to our life.

    A pipe can be set to signal a process group when its other end closes, and the signal can be SIGKILL.
    We hold both ends, so however we end, the kernel closes one of them first and kills the group. Unlike a
    parent-death signal, this reaches the child's children, and the child cannot turn it off.
    """
    if _prctl is None:
        yield None
        return
    ends = os.pipe()

    def attach() -> None:
        for end in ends:
            fcntl.fcntl(end, fcntl.F_SETOWN, -os.getpid())
            fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)
        # The leader then adopts its orphaned descendants, so that the clock still counts their time.
        _prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    try:
        yield attach
    finally:
        for end in ends:
            fcntl.fcntl(end, fcntl.F_SETFL, 0)  # The leader has been reaped, so its id may be another's.
        for end in ends:
            os.close(end)
