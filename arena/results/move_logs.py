"""Keeps what each bot printed for each move, and how long it took. Only the bot's author may be shown this.

A results file has the logs of a version's newest games, up to a fixed size.
"""

import sqlite3
import zlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec

from arena.process.printed import unpack_printed
from arena.referee.data import Record
from arena.referee.replay import BrokenRecord
from arena.results.store import Store, StoredGame

VERSION_BYTES = 4 << 20
WHAT_IS_KEPT = (
    f"Times and logs are kept for the newest games of each version, up to {VERSION_BYTES >> 20} MiB."
)

_ROW_BYTES = 40
"""About what SQLite adds to a row, with its index."""
_SIZE = f"length(times) + length(printed) + {_ROW_BYTES}"
_encode = msgspec.msgpack.Encoder().encode


class MoveLog(NamedTuple):
    seat: int
    time_ms: float
    printed: str

    @property
    def time_text(self) -> str:
        return f"{self.time_ms:,.{2 if self.time_ms < 1 else 1 if self.time_ms < 100 else 0}f} ms"


def read_move_logs(store: Store, game: StoredGame, seats: Collection[int]) -> dict[int, MoveLog]:
    """Returns the logs of the moves that these seats chose, by the move's index, as far as they are kept."""
    query = "SELECT times, printed FROM move_logs WHERE bot = ? AND record = ? AND seat = ?"
    unplaced = {}
    for seat in seats:
        key = (game.table.bot_ids[game.record.lineup[seat]], game.record_id, seat)
        if row := store.db.execute(query, key).fetchone():
            try:
                times, printed = msgspec.msgpack.decode(row[0], type=list[int]), unpack_printed(row[1])
            except (TypeError, zlib.error, msgspec.DecodeError):
                raise BrokenRecord(f"game {game.record.game}: its log cannot be read") from None
            logs = [MoveLog(seat, us / 1000, printed.get(n, "")) for n, us in enumerate(times, start=1)]
            unplaced[seat] = iter(logs)
    if not unplaced:
        return {}
    replay = game.replay()
    return {
        move: log
        for move, (seat, _) in enumerate(replay)
        if seat in unplaced and replay.is_asked and (log := next(unplaced[seat], None))
    }


def are_missing(logs: dict[int, MoveLog], game: StoredGame, seats: Collection[int]) -> bool:
    """Tells whether one of these seats chose a move and has no log. A forfeit's request chose none."""
    record, logged = game.record, {log.seat for log in logs.values()}
    forfeited = {fault.seat for fault in record.faults}
    return any(record.asked[seat] > (seat in forfeited) and seat not in logged for seat in seats)


class MoveLogWriter:
    """Its methods belong in the transaction that stores the games."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._sizes: dict[int, int] = {}

    def add(self, record_id: int, record: Record, bot_ids: Sequence[int]) -> None:
        """Stores the log of each seat that chose a move. `bot_ids` are those of the game's table."""
        for seat, times_us in enumerate(record.move_us):
            if times_us:
                bot, times = bot_ids[record.lineup[seat]], _encode(times_us)
                printed = record.printed[seat] if record.printed else b""
                self._sizes[bot] = self._size_of(bot) + len(times) + len(printed) + _ROW_BYTES
                row = (bot, record_id, seat, times, printed)
                self._db.execute("INSERT INTO move_logs VALUES (?, ?, ?, ?, ?)", row)

    def drop_oldest(self) -> None:
        """Brings each version back within its size."""
        for bot in [bot for bot, size in self._sizes.items() if size > VERSION_BYTES]:
            oldest_first = f"SELECT rowid, {_SIZE} FROM move_logs WHERE bot = ? ORDER BY record"
            dropped = []
            for row, size in self._db.execute(oldest_first, (bot,)):
                if self._sizes[bot] <= VERSION_BYTES:
                    break
                self._sizes[bot] -= size
                dropped.append((row,))
            self._db.executemany("DELETE FROM move_logs WHERE rowid = ?", dropped)

    def _size_of(self, bot: int) -> int:
        if bot in self._sizes:
            return self._sizes[bot]
        query = f"SELECT total({_SIZE}) FROM move_logs WHERE bot = ?"
        return int(self._db.execute(query, (bot,)).fetchone()[0])
