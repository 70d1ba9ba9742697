"""Runs a command's trio work so that Ctrl-C, SIGTERM or a hang-up ends it in good order."""

import signal
import sys
from collections.abc import Awaitable, Callable
from typing import TypeVar, TypeVarTuple

import trio

from arena.nursery import let_waits_for_games_be_cancelled, until_stopped
from arena.system.processes import stop_signals

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")


def run_until_stopped(work: Callable[[], Awaitable[object]], wind_down: Callable[[], bool] = bool) -> bool:
    """Returns False if a signal cancelled the work.

    Ctrl-C first calls `wind_down`, which returns True if the work will now soon end by itself.
    """

    async def finish() -> bool:
        let_waits_for_games_be_cancelled()
        await work()
        return True

    async def main() -> bool:
        with trio.open_signal_receiver(*stop_signals()) as signals:

            async def await_stop() -> None:
                async for number in signals:
                    if number != signal.SIGINT or not wind_down():
                        # A thread that is still choosing tables cannot be cancelled. By default it would
                        # keep the interpreter for 5 ms after each system call of the clean-up.
                        sys.setswitchinterval(1e-5)
                        return

            return bool(await until_stopped(finish, await_stop))

    return trio.run(main)


def run_to_end(work: Callable[[*_Arguments], Awaitable[_T]], *arguments: *_Arguments) -> _T:
    """Runs work as `run_until_stopped` does, and returns its result or raises KeyboardInterrupt."""
    results: list[_T] = []

    async def keep_result() -> None:
        results.append(await work(*arguments))

    if not run_until_stopped(keep_result):
        raise KeyboardInterrupt
    return results[0]
