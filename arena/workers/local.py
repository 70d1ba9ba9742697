"""Starts and feeds the worker processes on this machine. program.py is what each of them runs."""

import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from subprocess import TimeoutExpired

import trio
from msgspec.structs import replace

from arena.bots.bot import Bot
from arena.errors import CannotGoOn, Warn
from arena.games.registry import game_failure
from arena.games.watch import Hung
from arena.process.host import Host
from arena.referee.batch import Emit
from arena.referee.data import Batch, Timing
from arena.referee.stalls import watching_for_stalls
from arena.system.processes import pipe_stream, start_helper
from arena.workers.channel import Channel, Failure, Order, Report
from arena.workers.interface import SpotCheck, Workers

_COMMAND = (sys.executable, "-P", "-m", "arena.workers.program")
_MOST_DEATHS = 3
_EXIT_SECONDS = 3


class WorkerDied(Exception):
    def __init__(self, games: int) -> None:
        self.games = games
        """How many it had emitted."""


class WorkerProcess:
    """A process that runs program.py. It belongs to no event loop, so it can outlive a cluster's task."""

    def __init__(self) -> None:
        self.popen = start_helper(_COMMAND)
        assert self.popen.stdin and self.popen.stdout
        self._input, self._output = self.popen.stdin, self.popen.stdout

    async def play(self, order: Order, emit: Emit) -> Timing:
        """Has it play one batch. Raises WorkerDied."""
        terms = order.batch.terms
        if not terms.checksum:  # A built-in game never stalls.
            return await self._exchange(order, emit)
        try:
            async with watching_for_stalls(order.host.workspace) as folder:
                return await self._exchange(replace(order, stall_folder=folder), emit)
        except Hung as hung:
            raise game_failure(terms.variant, hung) from None

    def close(self) -> None:
        """Closes its pipes, at which it ends its bots and exits, or else is killed."""
        self._input.close()
        self._output.close()
        with suppress(TimeoutExpired):
            self.popen.wait(_EXIT_SECONDS)
        self.popen.kill()
        self.popen.wait()

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            # A limiter of its own lets any number of workers end side by side.
            await trio.to_thread.run_sync(self.close, limiter=trio.CapacityLimiter(1))

    async def _exchange(self, order: Order, emit: Emit) -> Timing:
        games = 0
        async with pipe_stream(self._input.fileno()) as orders, pipe_stream(self._output.fileno()) as reports:
            channel: Channel[Report] = Channel(orders, reports, Report)
            try:
                await channel.send(order)
                while isinstance(report := await channel.receive(), list):
                    games += len(report)
                    await emit(report)
            except trio.BrokenResourceError:
                raise WorkerDied(games) from None
        if isinstance(report, Failure):
            raise report.as_error()
        return report


class LocalWorkers:
    """Starts processes as they are needed."""

    def __init__(self, host: Host, count: int, warn: Warn) -> None:
        self._host, self._count, self._warn = host, count, warn
        self._started: dict[str, WorkerProcess] = {}
        self._deaths = 0
        self._spot_check = SpotCheck()

    def ready(self) -> list[str]:
        return [str(number) for number in range(self._count)]

    def can_run(self, worker: str, bots: Iterable[Bot]) -> bool:
        return True

    async def play(self, worker: str, batch: Batch, emit: Emit) -> Timing:
        if worker not in self._started:
            self._started[worker] = WorkerProcess()
        order, emit = Order(self._host, batch, self._count), self._spot_check.before(emit, batch)
        try:
            timing = await self._started[worker].play(order, emit)
        except WorkerDied as death:
            await self._note_death(self._started.pop(worker))
            return Timing(death.games)
        self._deaths = 0
        return timing

    async def aclose(self) -> None:
        with trio.CancelScope(shield=True):
            async with trio.open_nursery() as nursery:
                for worker in self._started.values():
                    nursery.start_soon(worker.aclose)

    async def _note_death(self, worker: WorkerProcess) -> None:
        await worker.aclose()
        news = f"a worker process died with status {worker.popen.returncode}. No bot is to blame"
        self._deaths += 1
        if self._deaths >= _MOST_DEATHS * self._count:
            raise CannotGoOn(f"{news}, but workers keep dying. Run the command again to go on.")
        self._warn(f"{news}; its games will be played by another.")


@asynccontextmanager
async def local_workers(host: Host, count: int, warn: Warn) -> AsyncIterator[Workers]:
    workers = LocalWorkers(host, count, warn)
    try:
        yield workers
    finally:
        await workers.aclose()
