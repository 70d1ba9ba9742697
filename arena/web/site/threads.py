"""Keeps slow work from the event loop that serves the pages.

Starting bots, scheduling and storing games all block their loop now and then.
"""

import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

from arena.nursery import open_nursery

_LOOK_SECONDS = 0.1

_T = TypeVar("_T")


async def in_own_thread(work: Callable[[], Awaitable[_T]]) -> _T:
    """Runs `work` in an event loop of its own. If cancelled, it cancels the work and waits for its end."""
    stop = threading.Event()
    results: list[_T] = []

    async def cancel_when_stopped(scope: trio.CancelScope) -> None:
        while not stop.is_set():  # noqa: ASYNC110 (it is set by another thread)
            await trio.sleep(_LOOK_SECONDS)
        scope.cancel()

    async def work_until_stopped() -> None:
        async with open_nursery() as nursery:
            nursery.start_soon(cancel_when_stopped, nursery.cancel_scope)
            results.append(await work())
            nursery.cancel_scope.cancel()

    async def stop_when_cancelled() -> None:
        try:
            await trio.sleep_forever()
        finally:
            stop.set()

    async with open_nursery() as nursery:
        nursery.start_soon(stop_when_cancelled)
        await trio.to_thread.run_sync(trio.run, work_until_stopped, limiter=trio.CapacityLimiter(1))
        nursery.cancel_scope.cancel()
    await trio.lowlevel.checkpoint()  # if it was cancelled there is no result, and this raises
    return results[0]
