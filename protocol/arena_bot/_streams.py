"""Keeps the protocol's two pipes away from print(), input(), child processes and the debugger."""

from __future__ import annotations

import _thread
import io
import os
import stat
import sys
from functools import cache

_MAP_MARKERS = {*range(0x80, 0x90), 0xDE, 0xDF}  # Every message of the referee begins with one of these.


def started_by_referee() -> bool:
    """The referee's variable is removed, so that the bot's own child processes keep their streams."""
    if os.environ.pop("ARENA_REFEREE", None) is None:
        return False
    try:
        modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
    except OSError:
        return False
    return all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)


def is_claimed() -> bool:
    return claim.cache_info().currsize > 0


def await_referee(advice: str) -> bytes:
    """Returns the first byte of the protocol if a referee is on stdin after all, and otherwise no bytes.

    A wrapper script may have dropped the referee's variable. An IDE's stdin is a silent pipe too, and since
    a referee may be slow to speak, the wait has no end. So `advice` is printed when a second has passed.
    """
    is_interactive = hasattr(sys, "ps1") or os.isatty(0)
    if is_interactive or sys.stdin is None or sys.stdin is not sys.__stdin__:
        return b""  # Notebooks and consoles have a prompt, and IDLE and pytest replace stdin.
    import threading

    reminder = threading.Timer(1, print, [advice], {"file": sys.stderr, "flush": True})
    reminder.start()
    try:
        first = os.read(0, 1)
    except OSError:
        return b""
    finally:
        reminder.cancel()
    return first if first and first[0] in _MAP_MARKERS else b""


@cache
def claim() -> tuple[int, int]:
    """Move the protocol to private descriptors and return them. Stdin becomes empty, and stdout is stderr."""
    from_referee, to_referee = os.dup(0), os.dup(1)  # not inherited across exec
    empty = os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, 0)
    os.close(empty)
    os.dup2(2, 1)
    sys.stdout.flush()  # What was printed earlier and is still buffered goes to stderr too.
    sys.stderr.flush()
    # With no buffer, the last words before a crash or a kill are not lost.
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _log(), encoding="utf-8", errors="backslashreplace", write_through=True
    )
    sys.breakpointhook = _breakpoint
    if pipe_name := os.environ.pop("ARENA_INTERRUPTS", None):
        _thread.start_new_thread(_await_interrupt, (pipe_name,))
    return from_referee, to_referee


@cache
def _log() -> io.FileIO:
    return io.FileIO(2, "w", closefd=False)


class Labelled:
    """Puts a label before each line that is printed within the block."""

    def __init__(self, label: bytes) -> None:
        self._label = label
        self._is_mid_line = False

    def __enter__(self) -> None:
        # The stream itself is changed, since a handler of `logging` would not notice a new sys.stdout.
        vars(_log())["write"] = self._write

    def __exit__(self, *_exception: object) -> None:
        del vars(_log())["write"]
        if self._is_mid_line:
            os.write(2, b"\n")

    def _write(self, data: bytes) -> int:
        for line in bytes(data).splitlines(keepends=True):
            os.write(2, line if self._is_mid_line else self._label + line)
            self._is_mid_line = not line.endswith(b"\n")
        return len(data)


def _await_interrupt(pipe_name: str) -> None:
    """Raises KeyboardInterrupt in the bot when arena asks. Only on Windows does that take a pipe."""
    try:
        is_asked = os.read(os.open(pipe_name, os.O_RDONLY), 1)
    except OSError:
        return
    if is_asked:
        import signal

        signal.raise_signal(signal.SIGINT)


def _breakpoint(*_args: object, **_kwargs: object) -> None:
    caller = sys._getframe(1)
    descriptor = os.environ.get("ARENA_DEBUGGER_FD")
    if descriptor is None:
        place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
        print(f"{place}: breakpoint() skipped; it stops under `arena debug`", file=sys.stderr)
        return
    import pdb

    class Debugger(pdb.Pdb):
        def set_quit(self) -> None:
            os._exit(0)  # and not by a traceback that would pass for the bot's own

    Debugger(stdin=_keyboard(int(descriptor)), stdout=sys.stderr, nosigint=True).set_trace(caller)


@cache
def _keyboard(descriptor: int) -> io.TextIOWrapper:
    """One reader for every stop, so that commands typed ahead are kept."""
    if sys.platform == "win32":
        import msvcrt

        descriptor = msvcrt.open_osfhandle(descriptor, os.O_RDONLY)  # A child there inherits only a handle.
    return open(descriptor, encoding="utf-8", closefd=False)
