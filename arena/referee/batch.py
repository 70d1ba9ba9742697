"""Plays a batch of games. Local workers and a cluster's workers both come through `play_batch`."""

import time
from collections.abc import Awaitable, Callable, Iterator

import trio
from msgspec.structs import replace

from arena.errors import MachineTrouble
from arena.process.blame import check_machine
from arena.process.bot_player import BotPlayer
from arena.process.pool import Pool, Slot, slots_for
from arena.process.replies import Forfeit
from arena.referee.data import Batch, Fixture, Record, Timing
from arena.referee.game_loop import play_game
from arena.system.processes import thread_pinned

Emit = Callable[[list[Record]], Awaitable[None]]

_REPORT_SECONDS = 0.25
_TRIES = 3


async def play_batch(batch: Batch, pool: Pool, emit: Emit) -> Timing:
    """Hands the records to `emit` a few times a second. A failure of ours is raised, never recorded."""
    began, starts_before = time.monotonic(), pool.starts
    played, play_seconds = 0, 0.0
    unsent: list[Record] = []
    sent_at = began
    while played < len(batch.fixtures) and time.monotonic() < began + batch.seconds:
        records, seconds = await _play_with_retries(batch, played, pool)
        played += len(records)
        play_seconds += seconds
        unsent += records
        if time.monotonic() > sent_at + _REPORT_SECONDS:
            await emit(unsent)
            unsent, sent_at = [], time.monotonic()
    if unsent:
        await emit(unsent)
    start_seconds = time.monotonic() - began - play_seconds
    return Timing(played, play_seconds, pool.starts - starts_before, start_seconds, pool.is_full)


async def _play_with_retries(batch: Batch, first: int, pool: Pool) -> tuple[list[Record], float]:
    """Plays a stretch of games in which the machine failed no bot. Returns them and their seconds."""

    def upcoming() -> Iterator[Slot]:
        return (slot for fixture in batch.fixtures[first:] for slot in _slots(batch, fixture))

    tries_left = _TRIES
    while True:
        try:
            seated = await pool.seat(_slots(batch, batch.fixtures[first]), upcoming)
            began = time.monotonic()
            records = await trio.to_thread.run_sync(_play_stretch, batch, first, pool, seated)
            pool.check_files()  # A bot that has lost a file may play worse without failing.
            slots = _slots(batch, batch.fixtures[first + len(records) - 1])
            for fault in records[-1].faults:
                check_machine(pool.process_at(slots[fault.seat]), fault.kind)
                await pool.dismiss(slots[fault.seat])
            return records, time.monotonic() - began
        except MachineTrouble:
            # The processes at the table have seen these cards, and the others hold memory.
            await pool.dismiss_all()
            tries_left -= 1
            if not tries_left:
                raise


def _play_stretch(
    batch: Batch, first: int, pool: Pool, first_seated: list[BotPlayer | Forfeit]
) -> list[Record]:
    """Plays on until it is time to report, or a process must be started or removed."""
    records: list[Record] = []
    report_at = time.monotonic() + _REPORT_SECONDS
    with thread_pinned(pool.core):
        for fixture in batch.fixtures[first:]:
            seated = pool.seat_at_once(_slots(batch, fixture)) if records else first_seated
            if seated is None:
                break
            record = play_game(batch.terms, fixture, seated)
            printed = [b"" if isinstance(player, Forfeit) else player.take_printed() for player in seated]
            records.append(replace(record, printed=printed))
            if records[-1].faults or time.monotonic() > report_at:
                break
    return records


def _slots(batch: Batch, fixture: Fixture) -> list[Slot]:
    table = batch.tables[fixture.table]
    return slots_for([table.bots[bot] for bot in fixture.lineup], fixture.rotation, table.scope)
