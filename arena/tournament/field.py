"""Gathers the bots of a run: snapshots, builds and starts each one before any game is scheduled."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import trio
from msgspec.structs import replace

from arena.errors import BadInput
from arena.nursery import open_nursery
from arena.referee.data import Bot, Host, Limits
from arena.referee.install import BotFailed, install, try_start
from arena.referee.system.cores import core_count
from arena.tournament.snapshot import Snapshot

Warn = Callable[[str], None]


class Candidate(Protocol):
    """A listed bot or a submitted one."""

    @property
    def name(self) -> str: ...

    @property
    def required(self) -> bool: ...

    def snapshot(self) -> Snapshot: ...


@dataclass(frozen=True)
class Frozen:
    """A candidate whose snapshot has been taken."""

    taken: Snapshot
    required = True

    @property
    def name(self) -> str:
        return self.taken.bot.name

    def snapshot(self) -> Snapshot:
        return self.taken

    def renamed(self, name: str) -> "Frozen":
        return Frozen(self.taken._replace(bot=replace(self.taken.bot, name=name)))


async def gather_field(candidates: Sequence[Candidate], host: Host, limits: Limits, warn: Warn) -> list[Bot]:
    """Those that work, installed in the host's workspace. Raises BadInput if a required one does not."""
    outcomes: dict[int, Bot | Exception] = {}
    at_once = trio.CapacityLimiter(core_count() + 1)
    installing: dict[str, trio.Lock] = defaultdict(trio.Lock)
    started: set[str] = set()

    async def vet(position: int) -> None:
        async with at_once:
            try:
                bot, archive = await trio.to_thread.run_sync(candidates[position].snapshot)
                async with installing[bot.version]:
                    if bot.version not in started:
                        await install(host, bot, archive)
                        await try_start(host, bot, limits)
                        started.add(bot.version)
                outcomes[position] = bot
            except (BadInput, BotFailed) as error:
                if candidates[position].required:
                    raise BadInput(f"the bot {candidates[position].name} cannot play: {error}") from None
                outcomes[position] = error

    async with open_nursery() as nursery:
        for position in range(len(candidates)):
            nursery.start_soon(vet, position)
    for position, candidate in enumerate(candidates):
        if isinstance(outcomes[position], Exception):
            warn(f"{candidate.name} is left out: {outcomes[position]}")
    return [bot for _, bot in sorted(outcomes.items()) if isinstance(bot, Bot)]
