"""Gives a format the history of a results file."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from arena.formats.history import Deals, History, OpenMarks, Table
from arena.results.ranking import Judge
from arena.results.repeats import records_at
from arena.results.store import Store, StoredTable
from arena.stats.shares import pair_points

if TYPE_CHECKING:
    from arena.results.standings import Standings


class _StoredGames:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._standings: Standings | None = None

    def merits(self, table: Table) -> dict[str, float]:
        stored = self._store.current_tables()[table]
        if (setup := self._store.setup).ranking.by_score:
            # Only this table's games value a forfeit, so that later games cannot reopen a decided heat.
            judge, records = (
                Judge(setup.ranking, setup.terms),
                [*records_at(self._store, stored, range(stored.done))],
            )
            for record in records:
                judge.see(record.scores)
            return {bot.name: judge.mean_worth(records, index) for index, bot in enumerate(stored.bots)}
        points: dict[str, list[float]] = {bot.name: [] for bot in stored.bots}
        for lineup, ranks, _ in outcomes_at(self._store, stored, range(stored.done)):
            for index, bot in enumerate(stored.bots):
                points[bot.name] += pair_points(str(index), lineup, list(map(int, ranks)))
        return {name: sum(each) / len(each) for name, each in points.items()}

    def ratings(self) -> "Standings":
        from arena.results.standings import compute_standings  # numpy is slow to import.

        self._standings = self._standings or compute_standings(self._store)
        return self._standings

    def doubts(self, students: Collection[str]) -> OpenMarks:
        from arena.results.doubts import Doubts

        doubts = Doubts(self._store, self.ratings())
        doubts.rank(set(students))
        return doubts

    def forfeiting(self) -> set[str]:
        latest = {
            bot.name: (str(index), table)
            for _, table, first_deal, _ in self._store.blocks
            if table.current and first_deal < table.done
            for index, bot in enumerate(table.bots)
        }
        return {
            name
            for name, (own, table) in latest.items()
            if all(
                (own, "1") in zip(lineup, forfeits, strict=True)
                for lineup, _, forfeits in outcomes_at(self._store, table, range(table.done - 1, table.done))
            )
        }


def history_of(store: Store) -> History:
    setup = store.setup
    tables = {key: Deals(table.wanted, table.done) for key, table in store.current_tables().items()}
    set_aside = frozenset(each.bot.name for each in store.field() if each.set_aside)
    games = _StoredGames(store)
    return History(
        setup.format, setup.terms.sides, setup.deals, setup.field, set_aside, tables, games, setup.stakes
    )


def outcomes_at(store: Store, table: StoredTable, deals: range) -> Iterator[tuple[str, str, str]]:
    """Yields the lineup, ranks and forfeits of each game, in order. Each has a digit for each seat."""
    query = "SELECT lineup, ranks, forfeits FROM games WHERE game >= ? AND game < ? ORDER BY game"
    for _, numbers in store.numbers_at(table, deals):
        yield from store.db.execute(query, (numbers.start, numbers.stop))
