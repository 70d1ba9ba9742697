"""Reads who sat where and how they placed, for the games of the standings, as arrays in chunks.

A deal counts only once it has been played in every rotation, since until then some bot had better cards.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, compress
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from arena.formats.history import ANCHORED
from arena.results.file import damaged
from arena.results.ranking import Judge
from arena.results.repeats import find_repeats
from arena.results.store import Block, Store, StoredBot, StoredTable, decode_scores

_DEALS_PER_CHUNK = 4096
_SHARED_GAMES_PER_CHUNK = 1 << 15


class Outcomes(NamedTuple):
    """A row for each game, and but for `game` a column for each seat. A deal never spans two chunks.

    The arrays are laid out by column, since numpy is many times slower to work along short rows.
    """

    game: NDArray[np.int64]
    bots: NDArray[np.int32]
    """Indexes into the field, which by default is `store.field()`."""
    ranks: NDArray[np.int8]
    forfeits: NDArray[np.bool_]

    def only(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Outcomes":
        return Outcomes._make(np.asfortranarray(column[rows]) for column in self)

    def firsts(self) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Returns the seats that won, and those that drew: that share first place with another bot."""
        first = (self.ranks == 1) & ~self.forfeits
        lowest = np.where(first, self.bots, np.iinfo(self.bots.dtype).max).min(axis=1, keepdims=True)
        shared = (first & (self.bots != lowest)).any(axis=1, keepdims=True)
        return first & ~shared, first & shared


class WeightedOutcomes(NamedTuple):
    """Outcomes, with what each game is worth as evidence."""

    outcomes: Outcomes
    deal: NDArray[np.int64]
    """It counts up, and is equal for games that share their luck, at whichever table."""
    weight: NDArray[np.float64]
    """It is below 1 for repeats, which together count once."""


def read_outcomes(store: Store) -> Iterator[Outcomes]:
    """Yields the games by number."""
    reader = _Reader(store, None)
    return reader.in_order(reader.is_counted)


class Evidence:
    """The games of the standings, arranged so that the same cards and the same game count once."""

    def __init__(self, store: Store, versions: list[StoredBot] | None = None) -> None:
        """Takes the games of the standings, or else all those that `versions` played among themselves."""
        self._store, self._reader = store, _Reader(store, versions)
        self.field, blocks = self._reader.field, compress(store.blocks, self._reader.is_counted)
        tables = list({block.table.id: block.table for block in blocks}.values())
        self.repeats = find_repeats(store, tables)
        self.only_repeats = len(self.repeats) == len(tables)
        self._judge = Judge(replace(store.setup.ranking, by="score"), store.setup.terms)
        self._groups = self._sharing_luck(tables)
        group_of = {table.id: number for number, group in enumerate(self._groups) for table in group}
        weights = {table: each.distinct / each.deals for table, each in self.repeats.items()}
        self._group = np.array([group_of.get(block.table.id, -1) for block in store.blocks], dtype=np.int64)
        self._weight = np.array([weights.get(block.table.id, 1.0) for block in store.blocks])
        self._first_deal = np.array([block.first_deal for block in store.blocks], dtype=np.int64)
        self._is_alone = self._reader.is_counted & (self._group < 0)

    @cached_property
    def samples(self) -> list[WeightedOutcomes]:
        """The games, which are read once and kept. At four seats they take 48 bytes each."""
        return list(self._read_samples())

    def _read_samples(self) -> Iterator[WeightedOutcomes]:
        reader, sides = self._reader, self._store.setup.terms.sides
        for chunk in reader.in_order(self._is_alone):
            yield WeightedOutcomes(
                chunk, (chunk.game - 1) // sides, self._weight[reader.block_of(chunk.game)]
            )
        for chunk in chain.from_iterable(map(reader.read, self._shared_chunks())):
            block = reader.block_of(chunk.game)
            deal = self._first_deal[block] + (chunk.game - reader.first_games[block]) // sides
            _, luck = np.unique(self._group[block] << 32 | deal, return_inverse=True)
            order = np.argsort(luck, kind="stable")
            yield WeightedOutcomes(chunk.only(order), luck[order], self._weight[block[order]])

    def stands_for(self, chunk: Outcomes) -> NDArray[np.float64]:
        """Returns how often each game counts in a mean, so that the tables of a settled run count alike.

        Otherwise a bot's mean would lean on the opponents that it played on with, who may suit it or not.
        """
        return self._stands_for[self._reader.block_of(chunk.game)]

    @cached_property
    def _stands_for(self) -> NDArray[np.float64]:
        blocks = self._store.blocks
        if not self._store.setup.format.settle:
            return np.ones(len(blocks))
        table_ids = np.array([block.table.id for block in blocks])
        games = np.zeros(table_ids.max() + 1)
        for sample in self.samples:
            np.add.at(games, table_ids[self._reader.block_of(sample.outcomes.game)], 1)
        healthy = {each.id for each in self.field if each.current and not each.set_aside}
        is_due = [block.table.current and healthy.issuperset(block.table.bot_ids) for block in blocks]
        return np.where(is_due, games.max() / games[table_ids].clip(1), 1.0)

    def merits(self, chunk: Outcomes) -> NDArray[np.float64]:
        """Returns each seat's merit in these games. Only those who ask pay for reading the scores."""
        played_out = self._played_out(chunk)
        return np.where(chunk.forfeits, self._forfeit, played_out) if chunk.forfeits.any() else played_out

    @cached_property
    def _forfeit(self) -> float:
        for chunk in self._reader.in_order(self._reader.is_counted):
            self._played_out(chunk)
        return self._judge.forfeit

    def _played_out(self, chunk: Outcomes) -> NDArray[np.float64]:
        query = (
            "SELECT game, details FROM games JOIN records ON records.id = record "
            f"WHERE game IN ({','.join(map(str, games := chunk.game.tolist()))})"
        )
        details = dict(self._store.db.execute(query))
        try:
            merits = [self._judge.see(decode_scores(details[game]).scores) for game in games]
            return np.array(merits, dtype=np.float64).reshape(chunk.bots.shape)
        except (ValueError, TypeError, LookupError, msgspec.DecodeError) as error:
            raise damaged(self._store.path, error) from None

    def _sharing_luck(self, tables: list[StoredTable]) -> list[list[StoredTable]]:
        """Returns the groups of tables that have the same cards, or that repeat the same games."""
        names = [stored.bot.name for stored in self.field]
        # Only anchors, or two versions of one bot, can meet the same cards. Other fields skip the hashing.
        may_share = len(set(names)) < len(names) or any(table.stage == ANCHORED for table in tables)
        groups: dict[object, list[StoredTable]] = defaultdict(list)
        for table in tables:
            if table.id in self.repeats:
                groups[self.repeats[table.id].games].append(table)
            elif may_share:
                groups[self._store.secret(table, 0)].append(table)
        return [group for group in groups.values() if len(group) > 1]

    def _shared_chunks(self) -> Iterator[list[range]]:
        """Yields the numbers of each chunk's games: some deals of a group, at all of its tables."""
        store, chunk, size = self._store, list[range](), 0
        for group in self._groups:
            step = max(_SHARED_GAMES_PER_CHUNK // (len(group) * store.setup.terms.sides), 1)
            deals = max(self._deals_begun(block) for table in group for block in store.blocks_at[table.id])
            for start in range(0, deals, step):
                window = range(start, min(start + step, deals))
                ranges = [numbers for table in group for _, numbers in store.numbers_at(table, window)]
                chunk += ranges
                size += sum(map(len, ranges))
                if 2 * size >= _SHARED_GAMES_PER_CHUNK:
                    yield chunk
                    chunk, size = [], 0
        yield chunk

    def _deals_begun(self, block: Block) -> int:
        """Counts the table's deals up to the block's last stored game. Far more may have been numbered."""
        numbers, sides = self._store.numbers(block), self._store.setup.terms.sides
        query = "SELECT max(game) FROM games WHERE game >= ? AND game < ?"
        (last,) = self._store.db.execute(query, (numbers.start, numbers.stop)).fetchone()
        return block.first_deal + (last - numbers.start) // sides + 1 if last else 0


class _Reader:
    def __init__(self, store: Store, versions: list[StoredBot] | None) -> None:
        self._store, self._sides = store, store.setup.terms.sides
        self.field = store.field() if versions is None else versions
        index = {stored.id: position for position, stored in enumerate(self.field)}
        self.first_games = np.array([block.first_game for block in store.blocks])
        self.is_counted = np.zeros(len(store.blocks), dtype=bool)
        self._members = np.zeros((len(store.blocks), self._sides), dtype=np.int32)
        for row, (_, table, _, _) in enumerate(store.blocks):
            if table.current if versions is None else index.keys() >= set(table.bot_ids):
                self.is_counted[row] = True
                self._members[row, : len(table.bot_ids)] = [index[bot] for bot in table.bot_ids]

    def block_of(self, games: NDArray[np.int64]) -> NDArray[np.intp]:
        return np.searchsorted(self.first_games, games, side="right") - 1

    def in_order(self, wanted: NDArray[np.bool_]) -> Iterator[Outcomes]:
        """Yields the games of the blocks that are `wanted`."""
        db, sides = self._store.db, self._sides
        start, end = 1, self._store.next_number() if wanted.any() else 1
        while first := db.execute("SELECT min(game) FROM games WHERE game >= ?", (start,)).fetchone()[0]:
            if first >= end:  # It was numbered by a run that began after the store was loaded.
                return
            # A chunk is measured in stored games, since early in a large field most numbers are unplayed.
            following = "SELECT game FROM games WHERE game >= ? ORDER BY game LIMIT 1 OFFSET ?"
            (stop,) = db.execute(following, (first, _DEALS_PER_CHUNK * sides)).fetchone() or (end,)
            start = min(stop - (stop - 1) % sides, end)
            yield from self.read([range(first, start)], wanted)

    def read(self, ranges: list[range], wanted: NDArray[np.bool_] | None = None) -> Iterator[Outcomes]:
        """Yields the whole deals among these games as one chunk, if there are any."""
        sides = self._sides
        rows = map(self._joined, sorted(ranges, key=lambda numbers: numbers.start))
        if not (found := [row for row in rows if len(row[0])]):
            return
        numbers, texts = zip(*found, strict=True)
        try:
            game = np.concatenate(numbers)
            lineup, ranks, forfeits = (
                _digits("".join(column), len(game)) for column in zip(*texts, strict=True)
            )
            block = self.block_of(game)
            bots = self._members[block, lineup.T].T
        except (ValueError, TypeError, IndexError) as error:
            raise damaged(self._store.path, error) from None
        deal = np.cumsum(np.diff((game - 1) // sides, prepend=0) > 0)
        keep = (np.bincount(deal)[deal] == sides) & (True if wanted is None else wanted[block])
        if keep.any():
            outcomes = Outcomes(game, bots, ranks, forfeits == 1)
            yield outcomes if keep.all() else outcomes.only(keep)

    def _joined(self, numbers: range) -> tuple[NDArray[np.int64], list[str]]:
        """Returns the games that are stored, and their lineups, ranks and forfeits as one text each."""
        # SQLite joins them, since a Python object for each game would cost several times as much.
        columns = "group_concat(lineup, ''), group_concat(ranks, ''), group_concat(forfeits, '')"
        where, bounds = "FROM games WHERE game >= ? AND game < ?", (numbers.start, numbers.stop)
        with self._store.consistent():
            count, *texts = self._store.db.execute(f"SELECT count(*), {columns} {where}", bounds).fetchone()
            if count == len(numbers):
                return np.arange(*bounds, dtype=np.int64), texts
            (games,) = self._store.db.execute(f"SELECT group_concat(game) {where}", bounds).fetchone()
        return np.fromstring(games or "", dtype=np.int64, sep=","), texts


def _digits(text: str, games: int) -> NDArray[np.int8]:
    return np.asfortranarray(np.frombuffer(text.encode(), dtype=np.int8).reshape(games, -1) - ord("0"))
