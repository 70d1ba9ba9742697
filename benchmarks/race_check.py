"""How many games a race saves, and how often it is wrong. docs/formats.md quotes the tables.

It runs the real format and the real ratings on two-seat games whose winners are drawn from known ratings.
"""

from collections.abc import Collection
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np
import typer
from tabulate import tabulate

from arena.formats.history import Deals, Format, History, OpenMarks, Table
from arena.formats.race import race
from arena.stats.ratings import Games, fit


class Run(NamedTuple):
    games: int
    is_right: bool
    is_settled: bool = False


class _Field:
    """Bots are named by their index."""

    def __init__(self, seed: int, bots: int, spread: float) -> None:
        self._rng = np.random.default_rng(seed)
        self._truth = self._rng.normal(0, spread, bots)
        self.names = tuple(map(str, range(bots)))
        self._chunks: list[Games] = []
        self.games = 0

    def play(self, deals: dict[Table, int]) -> None:
        pairs = np.array([[int(name) for name in table.names] for table in deals])
        bots = np.repeat(pairs, [2 * count for count in deals.values()], axis=0)
        gap = self._truth[bots[:, 1]] - self._truth[bots[:, 0]]
        first_wins = self._rng.random(len(bots)) < 1 / (1 + 10 ** (gap / 400))
        ranks = np.stack([2 - first_wins, 1 + first_wins], axis=1)
        self._chunks.append(Games(np.arange(len(bots)) // 2, bots, ranks))
        self.games += len(bots)

    def ratings(self) -> "_Field":
        self._fit = fit(lambda: self._chunks, len(self.names))
        return self

    def merits(self, table: Table) -> dict[str, float]:
        raise NotImplementedError("a race goes by the ratings alone")

    def doubts(self, students: Collection[str]) -> OpenMarks:
        raise NotImplementedError("a race gives no marks")

    def forfeiting(self) -> set[str]:
        return set()

    def repeating(self) -> set[Table]:
        return set()

    def rating(self, name: str) -> float | None:
        return self._fit.elo[int(name)]

    def lead(self, name: str, other: str) -> tuple[float, float | None]:
        return self._fit.gap(int(name), int(other))

    def is_right(self, places: int) -> bool:
        order = np.argsort(-np.array(self._fit.elo))
        return bool((order[:places] == np.argsort(-self._truth)[:places]).all())


def simulate(seed: int, bots: int, spread: float, places: int, deals: int) -> Run:
    field, tables = _Field(seed, bots, spread), dict[Table, Deals]()
    while True:
        history = History(Format("race", places=places), 2, deals, field.names, frozenset(), tables, field)
        wanted, status = race(history)
        more = {table: count - history.done(table) for table, count in wanted.items()}
        if not any(more.values()):
            return Run(field.games, field.is_right(places), "not settled" not in status.conclusion)
        field.play(more)
        tables = {table: Deals(count, count) for table, count in wanted.items()}


def round_robin(seed: int, bots: int, spread: float, deals: int) -> _Field:
    field = _Field(seed, bots, spread)
    field.play({Table(pair): deals for pair in combinations(field.names, 2)})
    return field.ratings()


def main(runs: int = 100, deals: int = 2000, round_robin_deals: int = 100) -> None:
    fields = [round_robin(seed, 40, 100, round_robin_deals) for seed in range(runs)]
    rows = []
    for bots, spread, places in [(40, 100, 1), (40, 100, 3), (10, 20, 3), (4, 5, 1), (2, 1, 1)]:
        races = [simulate(seed, bots, spread, places, deals) for seed in range(runs)]
        shares = [
            fmean(run.is_settled for run in races),
            fmean(run.is_settled and not run.is_right for run in races),
            fmean(run.is_right for run in races),
        ]
        if bots == 40:
            shares.append(fmean(field.is_right(places) for field in fields))
            shares.append(fmean(run.games for run in races) / fields[0].games)
        rows.append([bots, spread, places, *(f"{share:.1%}" for share in shares)])
    headings = ["bots", "spread", "places", "settled", "settled and wrong", "right"]
    print(tabulate(rows, [*headings, "round robin right", "share of its games"], tablefmt="github"))


if __name__ == "__main__":
    typer.run(main)
