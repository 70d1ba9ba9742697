"""The live bot processes of one worker, which it keeps from game to game and from table to table."""

import random
import time
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

import trio

from arena.bots.bot import Bot
from arena.errors import MachineTrouble
from arena.process.blame import check_machine, check_runtime, something_is_missing
from arena.process.bot_player import EXIT_SECONDS, BotPlayer
from arena.process.budget import Footprint, memory_shortfall, worker_budget
from arena.process.host import Host, Limits
from arena.process.launch import Process, launch, watching
from arena.process.replies import Forfeit
from arena.system.processes import MB, claimed_core

_FIRST_GUESS = Footprint(16 * MB, 1, 1)


class Slot(NamedTuple):
    """What a process is kept for. A deal has one game in each rotation, so no process meets a deal twice."""

    bot: Bot
    rotation: int
    copy: int
    scope: int = 0
    """Tables that share their cards each have a scope of their own, and so processes of their own."""


def slots_for(bots_by_seat: Sequence[Bot], rotation: int, scope: int = 0) -> list[Slot]:
    return [
        Slot(bot, rotation, bots_by_seat[:seat].count(bot), scope) for seat, bot in enumerate(bots_by_seat)
    ]


@dataclass
class _Occupant:
    player: BotPlayer
    cleanup: AsyncExitStack
    failure: Forfeit | None = None
    footprint: Footprint = Footprint()  # noqa: RUF009 (a tuple cannot change)


class Pool:
    """A process that is not at the table is paused, so it neither slows the table nor runs up its clock."""

    def __init__(
        self, host: Host, limits: Limits, core: int | None, budget: Footprint, known_to_start: bool
    ) -> None:
        self.host, self.core = host, core
        self.starts = 0
        self.is_full = False
        """Whether it has had to end a process to make room."""
        self._limits, self._budget, self._known_to_start = limits, budget, known_to_start
        self._seated: dict[Slot, _Occupant] = {}
        self._paused: dict[Slot, _Occupant] = {}
        self._used = Footprint()
        self._last_footprints: dict[Bot, Footprint] = {}

    async def seat(
        self, slots: Sequence[Slot], upcoming: Callable[[], Iterable[Slot]] = tuple
    ) -> list[BotPlayer | Forfeit]:
        """Returns each slot's player, or why that did not start. `upcoming` are those needed next."""
        self._swap(slots)
        missing = [slot for slot in slots if slot not in self._seated]
        await self._make_room(missing, slots[0], upcoming)
        await self._start(missing)
        return self._players(slots)

    def seat_at_once(self, slots: Sequence[Slot]) -> list[BotPlayer | Forfeit] | None:
        """Does as `seat` from the playing thread, or returns None if a process must be started or ended."""
        if not all(slot in self._seated for slot in slots):
            if not all(slot in self._seated or slot in self._paused for slot in slots):
                return None
            self._swap(slots)
            if self._paused and not self._used.fits(self._budget):
                return None
        return self._players(slots)

    async def dismiss(self, slot: Slot) -> None:
        await self._end(self._seated.pop(slot))

    async def dismiss_all(self) -> None:
        occupants = [*self._seated.values(), *self._paused.values()]
        self._seated, self._paused = {}, {}
        async with AsyncExitStack() as everything:
            for occupant in occupants:
                everything.push_async_callback(self._end, occupant)

    def process_at(self, slot: Slot) -> Process:
        return self._seated[slot].player.process

    def check_files(self) -> None:
        for occupant in self._seated.values():
            occupant.player.process.check_files()

    def processes_to_watch(self) -> list[Process]:
        """Lists those at the table, and one of the paused ones, since a timer of its own can wake one."""
        paused = list(self._paused.values())
        watched = [*self._seated.values(), *random.sample(paused, min(len(paused), 1))]
        return [occupant.player.process for occupant in watched]

    async def let_finish(self) -> None:
        await trio.to_thread.run_sync(_hang_up, [*self._seated.values(), *self._paused.values()])

    def _players(self, slots: Sequence[Slot]) -> list[BotPlayer | Forfeit]:
        return [(occupant := self._seated[slot]).failure or occupant.player for slot in slots]

    def _swap(self, slots: Sequence[Slot]) -> None:
        for slot in [slot for slot in self._seated if slot not in slots]:
            self._paused[slot] = occupant = self._seated.pop(slot)
            occupant.player.process.group.pause()
            occupant.player.process.check_files()
            self._measure(occupant)
        for slot in slots:
            if slot in self._paused:
                self._seated[slot] = occupant = self._paused.pop(slot)
                occupant.player.process.group.resume()

    def _measure(self, occupant: _Occupant) -> None:
        process = occupant.player.process
        memory, tasks = process.meter.footprint() or _FIRST_GUESS[:2]
        self._used = self._used.plus(occupant.footprint, -1)
        occupant.footprint = self._last_footprints[process.bot] = Footprint(memory, tasks, 1)
        self._used = self._used.plus(occupant.footprint)

    async def _make_room(
        self, missing: Sequence[Slot], now: Slot, upcoming: Callable[[], Iterable[Slot]]
    ) -> None:
        # A bot that has not started here yet is taken to be like the last one that did.
        guess = next(reversed(self._last_footprints.values()), _FIRST_GUESS)
        needed = Footprint()
        for slot in missing:
            needed = needed.plus(self._last_footprints.get(slot.bot, guess))
        used, budget = self._used.plus(needed), self._budget
        if missing and (shortfall := memory_shortfall(needed.memory)):
            budget = budget._replace(memory=min(budget.memory, used.memory - shortfall))
        if used.fits(budget) or not self._paused:
            return
        self.is_full = True
        next_use: dict[Slot, float] = {}
        for index, slot in enumerate(upcoming()):
            next_use.setdefault(slot, index)
        # Those that will not be needed for the longest go first, and among equals the longest paused.
        order = sorted(
            self._paused,
            key=lambda slot: (-next_use.get(slot, float("inf")), slot.rotation == now.rotation),
        )
        leaving = []
        while order and not used.fits(budget):
            leaving.append(order.pop(0))
            used = used.plus(self._paused[leaving[-1]].footprint, -1)
        await trio.to_thread.run_sync(_hang_up, [self._paused[slot] for slot in leaving])
        for slot in leaving:
            await self._end(self._paused.pop(slot))

    async def _start(self, slots: Sequence[Slot]) -> None:
        """Starts all of them before it greets any, so that they load side by side."""
        for slot in slots:
            cleanup = AsyncExitStack()
            process = launch(self.host, slot.bot, self._limits.memory_mb, core=self.core)
            self._seated[slot] = _Occupant(BotPlayer(await cleanup.enter_async_context(process)), cleanup)
            self.starts += 1
        for slot in slots:
            occupant = self._seated[slot]
            try:
                await trio.to_thread.run_sync(occupant.player.greet, self._limits.start_ms)
                self._measure(occupant)
            except Forfeit as forfeit:
                occupant.failure = forfeit
                await self._check_failed_start(occupant.player.process, forfeit)

    async def _end(self, occupant: _Occupant) -> None:
        self._used = self._used.plus(occupant.footprint, -1)
        await occupant.cleanup.aclose()

    async def _check_failed_start(self, process: Process, forfeit: Forfeit) -> None:
        check_machine(process, forfeit.kind)
        if forfeit.kind == "crash":
            await check_runtime(self.host, process.bot, self._limits.memory_mb)
            if self._known_to_start and something_is_missing(forfeit.stderr):
                last_line = forfeit.stderr.strip().rpartition("\n")[2]
                raise MachineTrouble(f"{process.bot.name} started before, and now it says: {last_line}")


@asynccontextmanager
async def open_pool(
    host: Host, limits: Limits, pin: bool = False, known_to_start: bool = True, workers: int = 1
) -> AsyncIterator[Pool]:
    """Opens a pool, which is one of `workers` that share this machine."""
    with claimed_core(pin) as core:
        pool = Pool(host, limits, core, worker_budget(host.memory_mb, workers), known_to_start)
        try:
            async with watching(pool.processes_to_watch):
                yield pool
                await pool.let_finish()
        finally:
            await pool.dismiss_all()


def _hang_up(occupants: Sequence[_Occupant]) -> None:
    for occupant in occupants:
        occupant.player.hang_up()
        occupant.player.process.group.resume()
    deadline = time.monotonic() + EXIT_SECONDS
    for occupant in occupants:
        occupant.player.await_exit(deadline)
