"""Keeps the tournament going: plays what is missing, and starts again whenever the entries change."""

import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Literal, NamedTuple

import trio

from arena.errors import BadInput, CannotGoOn, machine_failure
from arena.nursery import open_nursery
from arena.referee.data import Host, Record
from arena.results.ledger import open_ledger
from arena.results.store import Table
from arena.tournament.config import Config
from arena.tournament.entries import all_candidates, list_entries
from arena.tournament.field import Warn
from arena.tournament.run import Options, run_tournament
from arena.tournament.schedule import setup_for

RETRY_SECONDS = 30
_SAME_WARNING_SECONDS = 600
_LOOK_SECONDS = 0.5
_STOP_LOOK_SECONDS = 0.1
_TURN_PER_START = 4
"""A run lasts this many times as long as it took to store its first game, however many bots are waiting."""
_LONGEST_WAIT_FOR_A_GAME = 300


class Progress(NamedTuple):
    state: Literal["starting", "playing", "finished", "paused"] = "starting"
    games_left: int = 0
    entered: frozenset[tuple[str, str]] = frozenset()
    """The name and version of each entry, whether or not it plays yet."""
    tried: frozenset[tuple[str, str]] = frozenset()
    """Those that the latest schedule had the chance to take in."""
    runs: int = 0
    """How many have begun. With it, a progress that has not changed means results that have not."""


class Runner:
    """A run's Listener. Other threads read `progress`, which is only ever replaced whole."""

    def __init__(self, config: Config, host: Host, options: Options, warn: Warn) -> None:
        self._config, self._host, self._options, self._warn = config, host, options, warn
        self._warned: dict[str, float] = {}
        self._began = self._turn_ends = 0.0
        self._trying: frozenset[tuple[str, str]] = frozenset()
        self.progress = Progress()

    async def keep_playing(self) -> None:
        # Scheduling and storing games block their event loop, so that is not the one that serves pages.
        await _in_own_thread(self._follow_entries)

    def warn(self, message: str) -> None:
        if (now := time.monotonic()) > self._warned.get(message, 0):  # each run would repeat it
            self._warned[message] = now + _SAME_WARNING_SECONDS
            self._warn(message)

    def planned(self, tables: int, games: int) -> None:
        self.progress = self.progress._replace(state="playing", games_left=games, tried=self._trying)

    def played(self, table: Table, records: list[Record], games_left: int) -> None:
        self.progress = self.progress._replace(games_left=games_left)
        turn = _TURN_PER_START * (trio.current_time() - self._began)
        self._turn_ends = min(self._turn_ends, self._began + turn)

    async def _follow_entries(self) -> None:
        while True:
            entries = self._look_at_entries()
            async with open_nursery() as nursery:
                nursery.start_soon(self._play_until_done)
                while self._look_at_entries() == entries or not self._may_interrupt():  # noqa: ASYNC110
                    await trio.sleep(_LOOK_SECONDS)
                nursery.cancel_scope.cancel()

    def _look_at_entries(self) -> object:
        """Something that changes with any submission or withdrawal, also one made by another command."""
        with suppress(BadInput, OSError):  # the run meets the same trouble, and reports it
            entries = list_entries(self._config)
            entered = frozenset((entry.name, entry.version) for entry in entries)
            self.progress = self.progress._replace(entered=entered)
            return [(entry.name, entry.version, entry.submitted) for entry in entries]
        return None

    def _may_interrupt(self) -> bool:
        return self.progress.state in ("finished", "paused") or trio.current_time() > self._turn_ends

    async def _play_until_done(self) -> None:
        while True:
            try:
                await self._play()
                self.progress = self.progress._replace(state="finished", games_left=0, tried=self._trying)
                return
            except (BadInput, CannotGoOn, OSError) as error:
                cause = machine_failure(error) if isinstance(error, OSError) else error
                self.warn(f"play is paused, and is tried again every {RETRY_SECONDS} s: {cause}")
                self.progress = self.progress._replace(state="paused")
            await trio.sleep(RETRY_SECONDS)

    async def _play(self) -> None:
        self._began = trio.current_time()
        self._turn_ends = self._began + _LONGEST_WAIT_FOR_A_GAME
        self._trying = self.progress.entered
        self.progress = self.progress._replace(state="starting", runs=self.progress.runs + 1)
        if candidates := all_candidates(self._config):
            await run_tournament(self._config, candidates, self._host, self._options, self)
        elif self._config.results.exists():  # the last bot was withdrawn
            with open_ledger(self._config.results, setup_for(self._config)) as ledger:
                ledger.enter(ledger.setup, [], [], lambda bot: b"")


async def _in_own_thread(work: Callable[[], Awaitable[None]]) -> None:
    """Runs `work` in an event loop of its own. If cancelled, it cancels the work and waits for its end."""
    stop = threading.Event()

    async def work_until_stopped() -> None:
        async with open_nursery() as nursery:
            nursery.start_soon(work)
            while not stop.is_set():  # noqa: ASYNC110 (it is set by another thread)
                await trio.sleep(_STOP_LOOK_SECONDS)
            nursery.cancel_scope.cancel()

    async def stop_when_cancelled() -> None:
        try:
            await trio.sleep_forever()
        finally:
            stop.set()

    async with open_nursery() as nursery:
        nursery.start_soon(stop_when_cancelled)
        await trio.to_thread.run_sync(trio.run, work_until_stopped)
