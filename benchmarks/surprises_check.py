"""Measures how often honest fields get a pair listed or a lead doubted, and how often a feeder is found.

Run `python -m benchmarks.surprises_check`. It is seeded, and prints the figures in docs/ratings.md.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from tabulate import tabulate

from arena.formats.covering import cover_pairs
from arena.results.outcomes import Evidence
from arena.results.store import open_store
from arena.stats.ratings import Games, fit
from arena.stats.surprises import prop_of_lead, surprising_pairs
from benchmarks.statistics_check import NOISY, STREAKY, Play, anchored, at_tables, joined


def alarms(fields: Iterable[Games]) -> tuple[int, int, int, int]:
    """Counts the fields, those with a pair listed, the real leads, and those said to rest on an opponent."""
    count = listed = leads = doubted = 0
    for games in fields:
        ratings = fit([games].copy, int(games.bots.max()) + 1)
        first, second = np.argsort([-(elo or 0) for elo in ratings.elo])[:2].tolist()
        count += 1
        listed += bool(surprising_pairs(ratings))
        leads += ratings.is_ahead(first, second)
        doubted += bool(prop_of_lead([games].copy, ratings, first, second))
    return count, listed, leads, doubted


def honest(bots: int, seats: int, deals: int, play: Play | None, runs: int) -> Iterator[Games]:
    """Yields round robins, or without `play` fields with two anchors. Their ratings deviate by 100 Elo."""
    rng = np.random.default_rng(1)
    tables = list(combinations(range(bots), 2)) if seats == 2 else cover_pairs(bots, seats, [], False)
    for _ in range(runs):
        elo = rng.normal(0, 100, bots).tolist()
        yield joined(at_tables(rng, elo, deals, play, tables)) if play else anchored(rng, elo, deals, seats)


def with_a_feeder(bots: int, deals: int, thrown: float, runs: int) -> Iterator[Games]:
    """Yields round robins of equal bots, in which bot 1 throws this share of its games against bot 0."""
    rng = np.random.default_rng(1)
    for _ in range(runs):
        tables = at_tables(rng, [0] * bots, deals, NOISY, list(combinations(range(bots), 2)))
        throws = rng.random(2 * deals) < thrown
        tables[0].ranks[throws] = 1 + tables[0].bots[throws]
        yield joined(tables)


def house_bots(kinds: list[str], seats: int, anchors: int, deals: int) -> tuple[Games, np.ndarray]:
    """Plays single hands of ethiopian-crazy. Returns the games, and the number of each one's deal."""
    bots = ", ".join(f'{{name = "b{n}", path = "builtin:{kind}"}}' for n, kind in enumerate(kinds))
    keys = f"anchors = {json.dumps([f'b{n}' for n in range(anchors)])}" if anchors else 'tables = "pairs"'
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "cup.toml")
        config.write_text(
            f'variant = "ethiopian-crazy"\nrules = {{target = 0}}\nseed = 1\nseats = {seats}\n'
            f"deals = {deals}\nbots = [{bots}]\n{keys}\n"
        )
        subprocess.run([sys.executable, "-m", "arena", "tournament", config], check=True, capture_output=True)
        with open_store(config.with_suffix(".db")) as store:
            samples = Evidence(store).samples
    deal = np.concatenate([each.deal + (number << 32) for number, each in enumerate(samples)])
    game, seated, ranks, _ = map(np.concatenate, zip(*(each.outcomes for each in samples), strict=True))
    return Games(deal, seated, ranks), (game - 1) // seats % deals


def _row(name: str, deals: int, fields: Iterable[Games]) -> list[object]:
    count, listed, leads, doubted = alarms(fields)
    return [name, deals, count, listed, leads, doubted]


def _simulated(runs: int) -> Iterator[list[object]]:
    for bots, seats, deals, play in [
        (3, 2, 100, NOISY),
        (5, 2, 10, NOISY),
        (5, 2, 100, NOISY),
        (5, 2, 100, STREAKY),
        (20, 2, 20, NOISY),
        (20, 2, 20, STREAKY),
        (8, 4, 100, NOISY),
        (40, 4, 20, NOISY),
        (32, 2, 100, None),
        (32, 3, 100, None),
    ]:
        name = f"{bots} {play.name + ' bots' if play else 'bots with 2 anchors'}, {seats} seats"
        yield _row(name, deals, honest(bots, seats, deals, play, runs))
    for bots, deals, thrown in [(5, 10, 1), (5, 40, 1), (20, 40, 1), (5, 100, 0.3)]:
        name = f"{bots} equal bots, one throws {thrown:.0%}"
        yield _row(name, deals, with_a_feeder(bots, deals, thrown, runs))


def _real(total: int = 600) -> Iterator[list[object]]:
    for bots, seats, anchors in [(3, 2, 0), (6, 2, 0), (9, 4, 0), (12, 2, 2)]:
        games, deal = house_bots((["random", "greedy", "counter"] * 4)[:bots], seats, anchors, total)
        name = f"{bots} house bots{' with 2 anchors' if anchors else ''}, {seats} seats"
        for deals in (20, 100, total):
            parts = (deal // deals == part for part in range(total // deals))
            yield _row(name, deals, (Games(games.deal[p], games.bots[p], games.ranks[p]) for p in parts))


def main(runs: int = 500) -> None:
    headings = ["field", "deals", "fields", "a pair listed", "real leads", "said to rest on an opponent"]
    for rows in (_simulated(runs), _real()):
        print(tabulate(rows, headings, "github"), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
