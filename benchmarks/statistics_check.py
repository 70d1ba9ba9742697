"""Checks the intervals and the sequential test on simulated bots whose true ratings are known.

Run `python benchmarks/statistics_check.py`. It is seeded, and prints the tables of docs/measurements.md.
"""

import math
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from tabulate import tabulate

from arena.referee.data import Record
from arena.results.repeats import Repetition
from arena.stats.ratings import Games, fit
from arena.stats.sprt import SequentialTest
from arena.stats.tally import Floats, Ints


class Play(NamedTuple):
    """Where a game's luck comes from: each share of it that is not named here is drawn afresh."""

    name: str
    cards: float = 0.0  # the share that stays with the seat through a deal, so that rotation cancels it
    form: float = 0.0  # the share that stays with the bot through a deal, so that its games agree


NOISY = Play("independent")
STREAKY = Play("streaky", form=0.7)
ALIKE = Play("near-identical", cards=0.98)


def simulate(rng: np.random.Generator, elo: Sequence[float], deals: int, play: Play) -> Games:
    """One table with a seat for each rating, and every deal in every rotation.

    The luck is Gumbel-distributed, which makes the odds between two bots exactly what their ratings say.
    """
    seats = len(elo)
    order = rng.permuted(np.tile(np.arange(seats), (deals, 1)), axis=1)
    bots = np.stack([np.roll(order, turn, axis=1) for turn in range(seats)], axis=1)
    by_seat, by_bot = rng.gumbel(size=(2, deals, 1, seats))
    source = rng.random(bots.shape)
    luck = np.select(
        [source < play.cards, source < play.cards + play.form],
        [by_seat, np.take_along_axis(by_bot, bots, axis=2)],
        rng.gumbel(size=bots.shape),
    )
    return Games(np.repeat(np.arange(deals), seats), bots.reshape(-1, seats), _ranks(elo, bots, luck))


def _ranks(elo: Sequence[float], bots: Ints, luck: Floats) -> Ints:
    performance = (np.array(elo)[bots] * math.log(10) / 400 + luck).reshape(-1, bots.shape[-1])
    ranks: Ints = 1 + (performance[:, None, :] > performance[:, :, None]).sum(axis=2)
    return ranks


def joined(tables: Sequence[Games]) -> Games:
    """Puts the tables' games into one chunk, in which those with the same deal share their luck."""
    deal, bots, ranks = (np.concatenate([table[column] for table in tables]) for column in range(3))
    weight = np.concatenate(
        [np.ones(len(each.deal)) if each.weight is None else each.weight for each in tables]
    )
    order = np.argsort(deal, kind="stable")
    return Games(deal[order], bots[order], ranks[order], weight[order])


def at_tables(
    rng: np.random.Generator, elo: Sequence[float], deals: int, play: Play, tables: Sequence[Sequence[int]]
) -> list[Games]:
    """Plays these tables, each on cards of its own."""
    played = []
    for number, bots in enumerate(tables):
        games = simulate(rng, [elo[bot] for bot in bots], deals, play)
        played.append(Games(games.deal + number * deals, np.array(bots)[games.bots], games.ranks))
    return played


def anchored(rng: np.random.Generator, elo: Sequence[float], deals: int, seats: int) -> Games:
    """Plays all other bots against the first two. Four fifths of the luck goes with the seat's cards."""
    tables = []
    for number, anchors in enumerate([(0,), (1,)] if seats == 2 else [(0, 1)]):
        cards = rng.gumbel(size=(deals, 1, seats))
        for bot in range(2, len(elo)):
            bots = np.tile([np.roll([bot, *anchors], turn) for turn in range(seats)], (deals, 1, 1))
            luck = np.where(rng.random(bots.shape) < 0.8, cards, rng.gumbel(size=bots.shape))
            ranks = _ranks(elo, bots, luck)
            tables.append(
                Games(np.arange(deals).repeat(seats) + number * deals, bots.reshape(-1, seats), ranks)
            )
    return joined(tables)


def without_chance(rng: np.random.Generator, elo: Sequence[float], deals: int, fixed: int) -> Games:
    """Plays a round robin of a game so small that only its winner tells two games apart.

    The first `fixed` bots have no randomness, so two of them play their first deal again and again.
    """
    pairs, tables = list(combinations(range(len(elo)), 2)), []
    for pair, games in zip(pairs, at_tables(rng, elo, deals, NOISY, pairs), strict=True):
        if max(pair) < fixed:
            games = Games(
                games.deal, np.tile(games.bots[:2], (deals, 1)), np.tile(games.ranks[:2], (deals, 1))
            )
        seen = Repetition(2)
        for number, (bots, ranks) in enumerate(
            zip(games.bots.tolist(), games.ranks.tolist(), strict=True), 1
        ):
            seen.add(Record(number, tuple(bots), ranks, ranks, b"", [], [], [], [], []))
            if seen.has_varied:
                break
        tables.append(games._replace(weight=np.full(2 * deals, seen.distinct / seen.deals)))
    return joined(tables)


Contest = Callable[[np.random.Generator, Sequence[float], int], Games]
SHARED_EVIDENCE: dict[str, tuple[Contest, int]] = {
    "2 anchors and 30 others, 2 seats": (partial(anchored, seats=2), 32),
    "2 anchors and 30 others, 3 seats": (partial(anchored, seats=3), 32),
    "8 bots that repeat their games": (partial(without_chance, fixed=8), 8),
    "4 that repeat and 4 that vary": (partial(without_chance, fixed=4), 8),
    "8 that vary, in a tiny game": (partial(without_chance, fixed=0), 8),
}


def coverage(seats: int, deals: int, play: Play, runs: int) -> tuple[float, float]:
    """Measures `coverage_of` at one table."""
    return coverage_of(partial(simulate, play=play), seats, deals, runs, 10 if play is ALIKE else 100)


def coverage_of(
    contest: Contest, bots: int, deals: int, runs: int, spread: float = 100
) -> tuple[float, float]:
    """Measures how often the interval holds the truth: for a rating, and for the best bot's lead."""
    rng = np.random.default_rng(1)
    truth = np.linspace(1500 + spread, 1500 - spread, bots).tolist()
    ratings_held = gaps_held = 0
    for _ in range(runs):
        ratings = fit([contest(rng, truth, deals)].copy, bots)
        for elo, margin, true in zip(ratings.elo, ratings.margin, truth, strict=True):
            assert elo is not None and margin is not None
            ratings_held += abs(elo - true) <= margin
        gap, margin = ratings.gap(0, 1)
        assert margin is not None
        gaps_held += abs(gap - (truth[0] - truth[1])) <= margin
    return ratings_held / (runs * bots), gaps_held / runs


def _deal_scores(rng: np.random.Generator, seats: int, lead: float, play: Play) -> list[float]:
    """The new bot's scores in some deals, where each of the two bots fills half the seats."""
    half = seats // 2
    games = simulate(rng, [lead] * half + [0.0] * half, 100, play)
    ranks = np.take_along_axis(games.ranks, games.bots.argsort(axis=1), axis=1)
    ahead = ranks[:, :half, None] < ranks[:, None, half:]
    return [float(score) for score in ahead.reshape(100, -1).mean(axis=1)]


def sequential_tests(seats: int, lead: float, elo1: float, play: Play, runs: int) -> list[SequentialTest]:
    """Tests of 0 against `elo1`, each played to its verdict, of a bot that is truly `lead` ahead."""
    rng = np.random.default_rng(1)
    tests = [SequentialTest(0, elo1) for _ in range(runs)]
    scores: list[float] = []
    for test in tests:
        while test.verdict == "undecided":
            scores = scores or _deal_scores(rng, seats, lead, play)
            test.add(scores.pop())
    return tests


def _error_row(seats: int, play: Play, runs: int) -> list[object]:
    equal, ahead = (sequential_tests(seats, lead, 20, play, runs) for lead in (0, 20))
    held = 0
    for lead, tests in ((0, equal), (20, ahead)):
        for _, low, high in map(SequentialTest.estimate, tests):
            held += low is not None and high is not None and low <= lead <= high
    return [
        play.name,
        seats,
        f"{sum(test.verdict == 'stronger' for test in equal) / runs:.1%}",
        f"{sum(test.verdict == 'not-stronger' for test in ahead) / runs:.1%}",
        round(statistics.mean(test.deals for test in equal + ahead)),
        f"{held / (2 * runs):.1%}",
    ]


def shared_evidence_table(runs: int) -> str:
    rows = [
        [name, *("{:.1%} / {:.1%}".format(*coverage_of(*case, deals, runs)) for deals in (10, 100))]
        for name, case in SHARED_EVIDENCE.items()
    ]
    return tabulate(rows, ["field", "10 deals", "100 deals"], "github")


def main(runs: int = 1000) -> None:
    cases = [(play, seats) for play in (NOISY, STREAKY, ALIKE) for seats in (2, 4)]
    lengths = (10, 100, 1000)
    rows: list[list[object]] = [
        [play.name, seats, *("{:.1%} / {:.1%}".format(*coverage(seats, n, play, runs)) for n in lengths)]
        for play, seats in cases
    ]
    print(tabulate(rows, ["bots", "seats", *(f"{n} deals" for n in lengths)], "github"), end="\n\n")
    print(shared_evidence_table(runs), end="\n\n")
    headers = ["bots", "seats", "false gain", "missed gain", "mean deals", "interval holds"]
    print(tabulate([_error_row(seats, play, runs) for play, seats in cases], headers, "github"))


if __name__ == "__main__":
    main()
