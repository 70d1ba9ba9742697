"""Writes a results file. Each method is one transaction, so a killed run leaves a consistent file."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from arena.bots.bot import Bot
from arena.formats.history import ANCHORED, Round, Table
from arena.formats.steps import forfeit_streaks
from arena.referee.data import Record
from arena.results import file
from arena.results.history import outcomes_at
from arena.results.move_logs import MoveLogWriter
from arena.results.store import Cards, Setup, Store, StoredBot, StoredTable, read_bots, seal_for

_encode = msgspec.msgpack.Encoder().encode

_TableKey = tuple[str, int, str]


class Writer(Store):
    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        super().__init__(db, path)
        self._move_logs = MoveLogWriter(db)

    def enter(
        self,
        setup: Setup,
        field: Mapping[Bot, Cards],
        archive: Callable[[Bot], bytes],
        renamed: Mapping[int, str] = {},
    ) -> None:
        """Makes these the bots of the standings, best seed first. `renamed` has new names by a bot's id."""
        setup = replace(setup, field=tuple(bot.name for bot in field))
        if (setup, field) == (self.setup, {each.bot: each.cards for each in self.field()}) and not renamed:
            return
        # The format may keep these tables, so that their games still count. An edited bot plays them again.
        is_same_format = setup.format == self.setup.format
        kept = dict.fromkeys(
            Table(tuple(renamed.get(each, self.bots[each].bot.name) for each in table.bot_ids), table.stage)
            for table in self.tables.values()
            if 0 < table.wanted <= table.done or (table.current and (table.done or is_same_format))
        )
        with self.db:
            self.db.executemany("UPDATE OR IGNORE bots SET name = ?2 WHERE id = ?1", renamed.items())
            self.db.execute("UPDATE tournament SET setup = ?, finished = 0", (_json(setup),))
            self.db.execute("UPDATE bots SET current = 0")
            self.db.execute("UPDATE tables SET current = 0")
            for bot, cards in field.items():
                self._enter_bot(bot, cards, archive)
            members = {each.bot.name: each for each in read_bots(self.db).values() if each.current}
            self.db.executemany(
                "INSERT INTO tables (bots, stage, cohorts, current) VALUES (?, ?, ?, 1) "
                "ON CONFLICT (bots, stage, cohorts) DO UPDATE SET current = 1",
                [_table_key(table, members) for table in kept if members.keys() >= set(table.names)],
            )
        self.load()

    def retry(self, name: str) -> bool:
        """Brings back a bot that was set aside. Returns whether it was."""
        update = "UPDATE bots SET streak = 0, set_aside = 0 WHERE current AND set_aside AND name = ?"
        with self.db:
            was_set_aside = self.db.execute(update, (name,)).rowcount > 0
            if was_set_aside:
                self.db.execute("UPDATE tournament SET finished = 0")
        self.load()
        return was_set_aside

    def begin_round(self, round_: Round) -> None:
        """Makes its tables those of the standings, and numbers the games that are new."""
        current = self.current_tables()
        members = {each.bot.name: each for each in self.field()}
        changed = {
            table: deals
            for table, deals in round_.tables.items()
            if table not in current or current[table].wanted != deals
        }
        dropped = [(table.id,) for key, table in current.items() if key not in round_.tables]
        with self.db:
            self.db.executemany("UPDATE tables SET current = 0 WHERE id = ?", dropped)
            table_ids = {
                self._enter_table(_table_key(table, members), deals): deals
                for table, deals in changed.items()
            }
            self._number_games(table_ids)
            self.db.execute(
                "UPDATE tournament SET status = ?, "
                "finished = NOT EXISTS (SELECT 1 FROM tables WHERE current AND done < wanted)",
                (_json(round_.status),),
            )
        self.load()

    def end_step(self, step: Mapping[Table, range]) -> None:
        """Counts these deals as done, and sets aside the bots that forfeited too many games in a row."""
        current, max_faults = self.current_tables(), self.setup.terms.limits.max_faults
        field = {entrant.bot.name: entrant for entrant in self.field() if not entrant.set_aside}
        games = (
            game for table, deals in sorted(step.items()) for game in self._forfeits(current[table], deals)
        )
        streaks = forfeit_streaks({name: each.streak for name, each in field.items()}, games, max_faults)
        with self.db:
            self.db.executemany(
                "UPDATE bots SET streak = ?, set_aside = ? WHERE id = ?",
                [(streak, streak >= max_faults, field[name].id) for name, streak in streaks.items()],
            )
            self.db.executemany(
                "UPDATE tables SET done = ? WHERE id = ?",
                [(deals.stop, current[table].id) for table, deals in step.items()],
            )
        self.load()

    def add(self, games: Sequence[tuple[StoredTable, bytes, Record]], again: bool = False) -> None:
        """Stores games, each with its table and its deal's secret. With `again` they replace earlier ones."""
        entrants = {}
        with self.db:
            for table, secret, record in games:
                if again:
                    self.db.execute("INSERT INTO replaced SELECT * FROM games WHERE game = ?", (record.game,))
                    self.db.execute("DELETE FROM games WHERE game = ?", (record.game,))
                    self.db.execute("UPDATE tournament SET finished = 0")
                self._insert(table, secret, record)
                for bot, time_us, asked in zip(record.lineup, record.time_us, record.asked, strict=True):
                    entrant = entrants[table.bot_ids[bot]] = self.bots[table.bot_ids[bot]]
                    entrant.time_us += time_us
                    entrant.asked += asked
            self.db.executemany(
                "UPDATE bots SET time_us = ?, asked = ? WHERE id = ?",
                [(each.time_us, each.asked, each.id) for each in entrants.values()],
            )
            self._move_logs.drop_oldest()

    def _forfeits(self, table: StoredTable, deals: range) -> Iterator[dict[str, bool]]:
        names = [bot.name for bot in table.bots]
        clean = dict.fromkeys(names, False)
        for lineup, _, forfeits in outcomes_at(self, table, deals):
            if "1" in forfeits:
                seats = zip(lineup, forfeits, strict=True)
                yield clean | {names[int(bot)]: True for bot, forfeit in seats if forfeit == "1"}
            else:
                yield clean

    def _insert(self, table: StoredTable, secret: bytes, record: Record) -> None:
        forfeited = self.setup.terms.with_partners([fault.seat for fault in record.faults])
        outcome = (
            record.game,
            "".join(map(str, record.lineup)),
            "".join(map(str, record.ranks)),
            "".join("1" if seat in forfeited else "0" for seat in range(len(record.lineup))),
        )
        fields = (record.scores, record.time_us, record.asked, record.overruns, record.notes, record.faults)
        details = _encode((*fields, record.trace) if record.trace else fields)
        row = (record.choices, details, seal_for(secret, *outcome, record.choices, details))
        record_id = self.db.execute("INSERT INTO records VALUES (NULL, ?, ?, ?)", row).lastrowid
        self.db.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?)", (*outcome, record_id))
        assert record_id
        self._move_logs.add(record_id, record, table.bot_ids)

    def _enter_bot(self, bot: Bot, cards: Cards, archive: Callable[[Bot], bytes]) -> None:
        if not self.db.execute("SELECT 1 FROM snapshots WHERE version = ?", (bot.version,)).fetchone():
            self.db.execute("INSERT INTO snapshots VALUES (?, ?)", (bot.version, archive(bot)))
        # With another cohort its old games leave the standings, and so do their forfeits.
        self.db.execute(
            "INSERT INTO bots (name, first_name, version, command, build, cohort, on_ladder, current) "
            "VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6, 1) ON CONFLICT (name, version) DO UPDATE SET current = 1, "
            "cohort = ?5, on_ladder = ?6, streak = streak * (cohort = ?5), "
            "set_aside = set_aside * (cohort = ?5)",
            (bot.name, bot.version, json.dumps(bot.command), json.dumps(bot.build), *cards),
        )

    def _enter_table(self, key: _TableKey, wanted: int) -> int:
        self.db.execute(
            "INSERT INTO tables (bots, stage, cohorts, wanted, current) VALUES (?, ?, ?, ?, 1) "
            "ON CONFLICT (bots, stage, cohorts) DO UPDATE SET current = 1, wanted = excluded.wanted",
            (*key, wanted),
        )
        # A RETURNING clause would need SQLite 3.35, and RHEL 9 has 3.34.
        query = "SELECT id FROM tables WHERE bots = ? AND stage = ? AND cohorts = ?"
        return int(self.db.execute(query, key).fetchone()[0])

    def _number_games(self, deals_by_table: Mapping[int, int]) -> None:
        numbered = {block.table.id: block.first_deal + block.deals for block in self.blocks}
        next_game = self.next_number()
        for table_id, deals in deals_by_table.items():
            first_deal = numbered.get(table_id, 0)
            if first_deal < deals:
                block = (next_game, table_id, first_deal, deals - first_deal)
                self.db.execute("INSERT INTO blocks VALUES (?, ?, ?, ?)", block)
                next_game += (deals - first_deal) * self.setup.terms.sides


@contextmanager
def open_writer(path: Path, setup: Setup) -> Iterator[Writer]:
    """Makes the file with `setup` if there is none. The caller holds `file.run_lock`."""
    if not path.exists():
        file.create(path, _json(setup))
    with file.connect(path, write=True) as db:
        yield Writer(db, path)


def _table_key(table: Table, field: Mapping[str, StoredBot]) -> _TableKey:
    """Returns what tells a table from all others. The order of its bots does not change with a rename."""
    bots = [field[name] for name in table.names]
    if table.stage != ANCHORED:
        bots.sort(key=lambda each: each.first_name)
    cohorts = dict.fromkeys(each.cards.cohort for each in bots if each.cards.cohort)
    return json.dumps([each.id for each in bots]), table.stage, " ".join(cohorts)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
