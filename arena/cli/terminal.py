"""Talking to the person at the terminal: messages on stderr, and Ctrl-C."""

import shlex
import signal
import sys
from collections.abc import Awaitable, Callable

import trio

from arena.nursery import open_nursery
from arena.text import printable

INTERRUPTED = 130


def tell(message: str) -> None:
    print(printable(message, keep="\n\t"), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")


def command_line(*words: object) -> str:
    """An arena command that can be pasted into a shell."""
    return shlex.join(["arena", *map(str, words)])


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
