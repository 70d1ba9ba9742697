"""Reads a results file: its setup, bots, tables and games."""

import copy
import hashlib
import json
import sqlite3
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from arena.bots.bot import Bot
from arena.errors import BadInput
from arena.formats.history import ANCHORED, Format, Stakes, Status, Table
from arena.games.options import RulesError
from arena.games.registry import BUILT_IN, resolve_rules
from arena.referee.data import Fault, Fixture, Record, Terms
from arena.referee.replay import BrokenRecord, Replay
from arena.results import file
from arena.results.ranking import Ranking

_PAGE = 500
_ALWAYS_CHECKED_BYTES = 32 << 20


class _Details(Struct, array_like=True):
    """The fields of a `Record` that have no column of their own."""

    scores: list[int | float]
    time_us: list[int]
    asked: list[int]
    overruns: list[tuple[int, int]]
    notes: list[tuple[int, str]]
    faults: list[Fault]
    trace: bytes = b""


class _Scores(Struct, array_like=True):
    """The start of `_Details`, which is quicker to read."""

    scores: list[float]


decode_scores = msgspec.msgpack.Decoder(_Scores).decode
_decode_ids = msgspec.json.Decoder(list[int]).decode
decode_details = msgspec.msgpack.Decoder(_Details).decode


class Setup(Struct, frozen=True):
    name: str
    terms: Terms
    seed: str
    seeded: bool
    """Whether the config gave the seed. If not, the bots' versions go into each deal too."""
    deals: int
    rules_revision: int
    format: Format
    field: tuple[str, ...]
    """The names of the bots in the standings, with the best seed first."""
    salt: str = ""
    """It gives a final new cards, even if it has the seed of the contest that led to it."""
    ranking: Ranking = Ranking()
    stakes: Stakes = Stakes()


class Cards(NamedTuple):
    """Which cards one version of a bot is dealt. tournament/cards.py decides that."""

    cohort: str = ""
    on_ladder: bool = False


class StoredBot(Struct):
    """One version of one bot."""

    id: int
    bot: Bot
    current: bool
    streak: int
    set_aside: bool
    time_us: int
    asked: int
    cards: Cards
    first_name: str
    """Its name when it first played. That goes into its cards, so a rename leaves them as they are."""


class StoredTable(Struct, frozen=True):
    id: int
    bot_ids: tuple[int, ...]
    bots: tuple[Bot, ...]
    stage: int
    cohorts: str
    current: bool
    wanted: int
    done: int

    @property
    def key(self) -> Table:
        """The table as a format knows it."""
        names = [bot.name for bot in self.bots]
        return Table(tuple(names if self.stage == ANCHORED else sorted(names)), self.stage)


class Block(NamedTuple):
    """A run of deals at one table, whose games have consecutive numbers."""

    first_game: int
    table: StoredTable
    first_deal: int
    deals: int


class StoredGame(Struct, frozen=True):
    setup: Setup
    table: StoredTable
    deal: int
    rotation: int
    secret: bytes
    record: Record
    sealed: bool
    """Whether it still has the checksum that it was stored with."""
    record_id: int

    @property
    def terms(self) -> Terms:
        return self.setup.terms

    @property
    def bots(self) -> list[Bot]:
        """The bots, by seat."""
        return [self.table.bots[bot] for bot in self.record.lineup]

    def seats_of(self, name: str | None) -> list[int]:
        return [seat for seat, bot in enumerate(self.bots) if bot.name == name]

    def fault_of(self, name: str) -> Fault:
        """Returns a bot's fault, in a game that it is listed as having forfeited."""
        for fault in self.record.faults:
            if fault.seat in self.seats_of(name):
                return fault
        raise BrokenRecord(f"game {self.record.game} was altered after it was stored. Run `arena verify`.")

    def replay(self) -> Replay:
        revision = self.terms.game_type().revision
        if self.setup.rules_revision != revision:
            raise BadInput(
                f"these games were played under revision {self.setup.rules_revision} of the rules of "
                f"{self.terms.variant}, and only revision {revision} is installed"
            )
        fixture = Fixture(self.record.game, self.secret, self.rotation, self.record.lineup)
        return Replay(self.terms, fixture, self.record)


class Store:
    """An open results file. Games are read live. `setup`, `bots`, `tables` and `blocks` are as loaded."""

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self.db = db
        self.path = path
        self.load()

    def load(self) -> None:
        try:
            with self.consistent():
                self._load()
        except (ValueError, TypeError, KeyError, AttributeError, msgspec.DecodeError, RulesError) as error:
            raise file.damaged(self.path, error) from None

    def _load(self) -> None:
        query = "SELECT setup, status, finished FROM tournament"
        setup, status, self._finished = self.db.execute(query).fetchone()
        stored = json.loads(setup)
        self.setup = msgspec.convert(stored, Setup)
        _check_terms(self.setup.terms, stored["terms"])
        if "ranking" not in stored and self.setup.terms.checksum:
            self.setup = replace(self.setup, ranking=Ranking("place", self._highest_won()))
        self.status = msgspec.json.decode(status, type=Status)
        self.bots = read_bots(self.db)
        self.tables: dict[int, StoredTable] = {}
        query = "SELECT id, bots, stage, cohorts, current, wanted, done FROM tables ORDER BY id"
        for table_id, bots, stage, cohorts, current, wanted, done in self.db.execute(query):
            ids = tuple(_decode_ids(bots))
            members = tuple([self.bots[each].bot for each in ids])
            self.tables[table_id] = StoredTable(
                table_id, ids, members, stage, cohorts, bool(current), wanted, done
            )
        self.blocks = [
            Block(first_game, self.tables[table_id], first_deal, deals)
            for first_game, table_id, first_deal, deals in self.db.execute(
                "SELECT first_game, table_id, first_deal, deals FROM blocks ORDER BY first_game"
            )
        ]
        self.blocks_at: dict[int, list[Block]] = defaultdict(list)
        for block in self.blocks:
            self.blocks_at[block.table.id].append(block)
        self._current: dict[Table, StoredTable] | None = None

    def _highest_won(self) -> bool:
        """Tells from a game with a winner whether the highest score wins, which older files do not say."""
        query = (
            "SELECT ranks, details FROM games JOIN records ON records.id = record "
            "WHERE NOT instr(forfeits, '1') AND trim(ranks, '1') != '' LIMIT 1"
        )
        for ranks, details in self.db.execute(query).fetchall():
            scores = decode_scores(details).scores
            return bool(dict(zip(ranks, scores, strict=True))["1"] > min(scores))
        return False

    @contextmanager
    def reopen(self) -> Iterator["Store"]:
        """Opens the file again, for any thread, and shares what is loaded, since loading can be slow."""
        store = copy.copy(self)
        with file.connect(self.path, write=False) as store.db:
            yield store

    @contextmanager
    def consistent(self) -> Iterator[None]:
        """Makes all reads in the block see the file as it was at one moment."""
        self.db.execute("SAVEPOINT reading")
        try:
            yield
        finally:
            if self.db.in_transaction:
                self.db.execute("RELEASE reading")

    def field(self) -> list[StoredBot]:
        """Returns the bots of the standings."""
        return [each for each in self.bots.values() if each.current]

    def current_tables(self) -> dict[Table, StoredTable]:
        """Returns the tables of the standings."""
        if self._current is None:
            self._current = {table.key: table for table in self.tables.values() if table.current}
        return self._current

    def games_missing(self) -> dict[int, int]:
        """Counts the games still to be played at each table that has any, by its id."""
        set_aside = {each.id for each in self.field() if each.set_aside}
        missing = {
            table.id: sum(
                len(numbers) - self.count_played(numbers)
                for _, numbers in self.numbers_at(table, range(table.done, table.wanted))
            )
            for table in self.tables.values()
            if table.current and table.done < table.wanted and set_aside.isdisjoint(table.bot_ids)
        }
        return {table: games for table, games in missing.items() if games}

    def games_played(self) -> int:
        """Counts the games at the current tables. Unlike the standings, it includes unfinished deals."""
        return sum(
            self.count_played(numbers)
            for table in self.tables.values()
            if table.current
            for _, numbers in self.numbers_at(table, range(table.wanted))
        )

    def is_finished(self) -> bool:
        return bool(self._finished)

    def is_ladder(self) -> bool:
        """Whether some bots in the standings will play again on new cards when the contest closes."""
        return any(each.cards.on_ladder for each in self.field())

    def has_fixed_field(self) -> bool:
        """Whether it is a Swiss or a knockout that has begun."""
        return any(table.stage > 0 for table in self.tables.values())

    def archive(self, version: str) -> bytes:
        return read_stored_archive(self.db, version)

    def secret(self, table: StoredTable, deal: int) -> bytes:
        """Returns the secret that fixes the cards of a deal."""
        bots = [self.bots[each] for each in table.bot_ids[table.stage == ANCHORED :]]
        versions = [] if self.setup.seeded else [each.bot.version for each in bots]
        ingredients = [self.setup.seed, [each.first_name for each in bots], versions, deal]
        # Each of these is left out where it is empty, since stored games were dealt without it.
        if table.stage or self.setup.salt:
            ingredients += [table.stage, self.setup.salt]
        if table.cohorts:
            ingredients.append(table.cohorts)
        return hashlib.sha256(json.dumps(ingredients).encode()).digest()

    def numbers(self, block: Block) -> range:
        return range(block.first_game, block.first_game + block.deals * self.setup.terms.sides)

    def numbers_at(self, table: StoredTable, deals: range) -> Iterator[tuple[Block, range]]:
        """Yields the numbers of the table's games in these deals."""
        sides = self.setup.terms.sides
        for block in self.blocks_at[table.id]:
            first, last = (max(deal - block.first_deal, 0) * sides for deal in (deals.start, deals.stop))
            if numbers := self.numbers(block)[first:last]:
                yield block, numbers

    def block_of(self, game: int) -> Block:
        return self.blocks[bisect_right(self.blocks, game, key=lambda block: block.first_game) - 1]

    def next_number(self) -> int:
        return self.numbers(self.blocks[-1]).stop if self.blocks else 1

    def played(self, numbers: range) -> set[int]:
        query = "SELECT game FROM games WHERE game >= ? AND game < ?"
        return {game for (game,) in self.db.execute(query, (numbers.start, numbers.stop))}

    def count_played(self, numbers: range) -> int:
        query = "SELECT count(*) FROM games WHERE game >= ? AND game < ?"
        return int(self.db.execute(query, (numbers.start, numbers.stop)).fetchone()[0])

    def count_stored(self) -> int:
        """Counts the games that were ever stored, those of old versions too."""
        return int(self.db.execute("SELECT coalesce(max(id), 0) FROM records").fetchone()[0])

    def deal_is_complete(self, game: int) -> bool:
        """Whether this game's deal has been played in every rotation, so that its cards are no secret."""
        sides = self.setup.terms.sides
        first = game - (game - 1) % sides
        return self.count_played(range(first, first + sides)) == sides

    def game(self, number: int) -> StoredGame:
        """Returns any stored game, in the standings or not."""
        row = self._rows(number, number + 1) if 0 < number < 1 << 62 else None
        if not row:
            raise BadInput(f"{self.path} has no game {number}. `arena games` lists those that it has.")
        return self._stored_game(*row[0])

    def replaced(self, number: int | None = None) -> list[StoredGame]:
        """Returns how a game went before it was played again, oldest first, or else all such games."""
        query = (
            "SELECT game, lineup, ranks, forfeits, moves, details, seal, record FROM replaced "
            "LEFT JOIN records ON records.id = record WHERE game = coalesce(?, game) ORDER BY record"
        )
        return [self._stored_game(*row) for row in self.db.execute(query, (number,)).fetchall()]

    def games(self) -> Iterator[StoredGame]:
        """Yields the games at the tables of the standings, by number. It holds no lock between pages."""
        for block in self.blocks:
            numbers = self.numbers(block)
            first = numbers.start
            while block.table.current and (rows := self._rows(first, numbers.stop)):
                yield from (self._stored_game(*row) for row in rows)
                first = rows[-1][0] + 1

    def _rows(self, start: int, stop: int) -> list[Any]:
        return self.db.execute(
            "SELECT game, lineup, ranks, forfeits, moves, details, seal, record FROM games "
            "LEFT JOIN records ON records.id = record WHERE game >= ? AND game < ? ORDER BY game LIMIT ?",
            (start, stop, _PAGE),
        ).fetchall()

    def _stored_game(
        self,
        game: int,
        lineup: str,
        ranks: str,
        forfeits: str,
        moves: bytes,
        details: bytes,
        seal: bytes,
        record_id: int,
    ) -> StoredGame:
        try:
            block = self.block_of(game)
            deals_in, rotation = divmod(game - block.first_game, self.setup.terms.sides)
            deal = block.first_deal + deals_in
            secret = self.secret(block.table, deal)
            scores, *rest = astuple(decode_details(details))
            record = Record(game, tuple(map(int, lineup)), list(map(int, ranks)), scores, moves, *rest)
            sealed = seal == seal_for(secret, game, lineup, ranks, forfeits, moves, details)
        except (ValueError, TypeError, IndexError, msgspec.DecodeError):
            raise BrokenRecord(f"game {game}: its record cannot be read") from None
        return StoredGame(self.setup, block.table, deal, rotation, secret, record, sealed, record_id)


def read_bots(db: sqlite3.Connection) -> dict[int, StoredBot]:
    bots = {}
    for bot_id, name, version, command, build, current, streak, aside, time_us, asked, *rest in db.execute(
        "SELECT id, name, version, command, build, current, streak, set_aside, time_us, asked, first_name, "
        "cohort, on_ladder FROM bots"
    ):
        bot = Bot(name, version, tuple(json.loads(command)), tuple(json.loads(build)))
        first_name, cards = rest[0], Cards(rest[1], bool(rest[2]))
        bots[bot_id] = StoredBot(
            bot_id, bot, bool(current), streak, bool(aside), time_us, asked, cards, first_name
        )
    return bots


def read_stored_archive(db: sqlite3.Connection, version: str) -> bytes:
    (archive,) = db.execute("SELECT archive FROM snapshots WHERE version = ?", (version,)).fetchone()
    return bytes(archive)


def _check_terms(terms: Terms, as_stored: Any) -> None:
    """Raises ValueError unless every key is stored. A damaged one would otherwise get its default."""
    rules = terms.rules
    if not terms.checksum:
        if terms.variant not in BUILT_IN:
            raise ValueError(f"it names an unknown game, {terms.variant}")
        rules = resolve_rules(BUILT_IN[terms.variant], terms.variant, terms.seats, terms.rules)
    if rules != terms.rules or json.loads(msgspec.json.encode(terms)) != as_stored:
        raise ValueError("some of its terms are missing")


def seal_for(
    secret: bytes, game: int, lineup: str, ranks: str, forfeits: str, moves: bytes, details: bytes
) -> bytes:
    content = f"{game} {lineup} {ranks} {forfeits} {len(moves)} ".encode() + moves + details
    return hashlib.blake2b(content, key=secret, digest_size=8).digest()


@contextmanager
def open_store(path: Path, check: bool = True, warn: Callable[[str], None] | None = None) -> Iterator[Store]:
    """Opens a file to read. `check` looks for damage at once in a small one, which is quick."""
    with file.connect(path, write=False, warn=warn) as db:
        if check and path.stat().st_size < _ALWAYS_CHECKED_BYTES:
            file.check_intact(db, path)
        yield Store(db, path)
