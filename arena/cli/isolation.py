"""Keeps a user's game from the command's stdout, and ends the command if it hangs as it loads."""

import inspect
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_stack
from typing import Any, TextIO

from arena.cli.terminal import tell
from arena.games import registry
from arena.games.watch import Hung, watching_this_process
from arena.process.stdout import divert_stdout

# These libraries print for whoever calls them, which may be arena or a game.
_PRINTERS = ("rich.", "typer.", "click.")


def isolate_games() -> None:
    """Gives the command's real stdout to arena's own code alone, for the rest of the process."""
    first = sys.stdout
    is_prompt = first.isatty() or getattr(first, "write_through", False)
    real = open(divert_stdout(), "wb", closefd=False)  # noqa: SIM115 (it stays open)
    others = sys.stdout
    sys.stdout = own = io.TextIOWrapper(real, first.encoding, "backslashreplace", line_buffering=is_prompt)
    shared = _SharedStdout(own, others)

    @contextmanager
    def loading(where: str) -> Iterator[None]:
        sys.stdout = shared.others
        try:
            with _on_main_thread(where):
                yield
        finally:
            # A game may have put a stream of its own there, as some do to change the encoding.
            if not isinstance(sys.stdout, _SharedStdout):
                shared.others, sys.stdout = sys.stdout, shared

    registry.around_loading = loading


class _SharedStdout:
    """Stands for the real stdout when arena's code uses it, and for stderr when any other code does."""

    def __init__(self, own: TextIO, others: TextIO) -> None:
        self._own, self.others = own, others

    def __getattr__(self, name: str) -> Any:
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(inspect.currentframe()))
        callers = (name for name in modules if name != __name__ and not name.startswith(_PRINTERS))
        is_own = next(callers, "").startswith("arena.")
        return getattr(self._own if is_own else self.others, name)

    def flush(self) -> None:
        """Flushes both, since Python itself calls this at exit."""
        self._own.flush()
        self.others.flush()


@contextmanager
def _on_main_thread(where: str) -> Iterator[None]:
    """Lets a game load on the main thread, as `signal.signal` needs, unless trio is running there."""

    def give_up(hung: Hung) -> None:
        tell(f"error: {registry.hung_as_it_loads(where, hung)}")
        os._exit(1)

    ctrl_c = signal.getsignal(signal.SIGINT)
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or ctrl_c not in (signal.default_int_handler, signal.SIG_IGN):
        yield
        return
    if ctrl_c is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Compiled code can keep Python from ever handling it.
    try:
        with watching_this_process(give_up):
            yield
    finally:
        signal.signal(signal.SIGINT, ctrl_c)
