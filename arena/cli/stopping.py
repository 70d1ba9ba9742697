"""Runs a command's trio work so that Ctrl-C, SIGTERM or a hang-up ends it in good order."""

import signal
from collections.abc import Awaitable, Callable
from typing import TypeVar, TypeVarTuple

import trio

from arena.nursery import open_nursery

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")


def run_until_stopped(work: Callable[[], Awaitable[object]]) -> bool:
    """Returns False if Ctrl-C, SIGTERM or a hang-up cancelled the work."""
    stops = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        stops.append(signal.SIGHUP)

    async def main() -> bool:
        finished = False
        with trio.open_signal_receiver(*stops) as signals:
            async with open_nursery() as nursery:

                async def cancel_on_signal() -> None:
                    async for _ in signals:
                        nursery.cancel_scope.cancel()

                nursery.start_soon(cancel_on_signal)
                await work()
                finished = True
                nursery.cancel_scope.cancel()
        return finished

    return trio.run(main)


def run_to_end(work: Callable[[*_Arguments], Awaitable[_T]], *arguments: *_Arguments) -> _T:
    """As `run_until_stopped`, for work with a result. Raises KeyboardInterrupt if it was stopped."""
    results: list[_T] = []

    async def keep_result() -> None:
        results.append(await work(*arguments))

    if not run_until_stopped(keep_result):
        raise KeyboardInterrupt
    return results[0]
