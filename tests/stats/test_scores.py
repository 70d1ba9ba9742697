"""Mean scores and their sequential test, on simulated bots whose true means are known.

`pytest -s tests/stats/test_scores.py` prints the figures in docs/measurements.md.
"""

from itertools import combinations

import numpy as np
import pytest

from arena.stats.ratings import Games, fit
from arena.stats.scores import ScoredGames, fit_scores
from arena.stats.sprt import ScoreTest

OWN = np.array([1.0, 0.6, 0.3, 0.0, -0.5, -1.4])
GIVEN = {"zero-sum": -OWN, "general": np.array([0.5, -1.0, 0.0, 0.8, -0.2, 0.3])}
"""What each bot adds to an opponent's score."""
SCHEDULES = {
    "round robin": [*combinations(range(6), 2)],
    "uneven": [(0, 1), (0, 2), (1, 2), (2, 3), (3, 4), (3, 5), (4, 5)],
    "four seats": [(0, 1, 2, 3), (0, 1, 4, 5), (2, 3, 4, 5), (0, 2, 3, 4)],
}
OTHERS = ~np.eye(6, dtype=bool)


def played(rng, tables, deals, given, luck=1.0):
    """Plays each deal in every rotation. Most luck goes with the seat's cards, and it has heavy tails."""
    seats = len(tables[0])
    bots = np.array([np.roll(table, turn) for table in tables for turn in range(seats)])
    bots = bots.reshape(-1, 1, seats, seats).repeat(deals, axis=1).reshape(-1, seats, seats)
    noise = 3 * rng.normal(size=(len(bots), 1, seats)) + rng.standard_t(4, bots.shape)
    if given is GIVEN["zero-sum"]:
        noise -= noise.mean(axis=2, keepdims=True)
    from_others = (given[bots].sum(axis=2, keepdims=True) - given[bots]) / (seats - 1)
    merits = (OWN[bots] + from_others + luck * noise).reshape(-1, seats)
    ones = np.ones(len(merits))
    return ScoredGames(np.arange(len(merits)) // seats, bots.reshape(-1, seats), merits, ones, ones)


def fitted(games):
    ranks = (games.merits[:, :, None] < games.merits[:, None, :]).sum(axis=2)
    links = fit(lambda: [Games(games.deal, games.bots, ranks, games.weight)], 6)
    return fit_scores(lambda: [games], links, OTHERS)


def truth(given):
    return OWN + OTHERS @ given / 5


@pytest.mark.parametrize("kind", GIVEN)
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_it_allows_for_who_met_whom(kind, schedule):
    tables = SCHEDULES[schedule] if schedule != "four seats" else [*combinations(range(6), 4)][3:]
    games = played(np.random.default_rng(0), tables, 2, GIVEN[kind], luck=0)
    assert fitted(games).values == pytest.approx(truth(GIVEN[kind]))


def test_a_round_robin_gives_the_plain_means_whatever_the_scores():
    games = played(np.random.default_rng(0), SCHEDULES["round robin"], 3, GIVEN["general"], luck=50)
    assert fitted(games).values == pytest.approx([games.merits[games.bots == bot].mean() for bot in range(6)])


@pytest.mark.parametrize("deals", [10, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("kind", "schedule"), [("zero-sum", "round robin"), ("general", "uneven"), ("zero-sum", "four seats")]
)
def test_the_intervals_hold_the_truth(kind, schedule, deals):
    rng, true, held, leads_held = np.random.default_rng(1), truth(GIVEN[kind]), [], []
    for _ in range(300):
        scores = fitted(played(rng, SCHEDULES[schedule], deals, GIVEN[kind]))
        held += [*(abs(scores.values - true) <= scores.margin)]
        gap, margin = scores.gap(0, 1)
        leads_held.append(abs(gap - (true[0] - true[1])) <= margin)
    print(f"\n{kind}, {schedule}, {deals} deals: {np.mean(held):.1%} / {np.mean(leads_held):.1%}")
    most = 0.98 if deals == 100 else 1
    assert 0.93 <= np.mean(held) <= most and np.mean(leads_held) >= 0.92


def test_all_leads_at_once_agree_with_each_alone():
    scores = fitted(played(np.random.default_rng(2), SCHEDULES["uneven"], 40, GIVEN["general"]))
    ahead = scores.all_ahead()
    assert ahead.tolist() == [[scores.is_ahead(i, j) for j in range(6)] for i in range(6)]
    assert 0 < ahead.sum() < scores.all_ahead(is_exact=True).sum() == 15


def verdict(rng, lead, scale=1.0):
    """Tests 0 against 60 Elo, in games whose margins have a root mean square of about `scale`."""
    test = ScoreTest(0, 60)
    while test.verdict == "undecided":
        leads = scale * (lead + rng.laplace(0, 0.5) * np.array([1, -1]) + rng.laplace(0, 0.5, 2))
        test.add_deal(leads.tolist(), [0, 0])
    return test.verdict, test.deals


@pytest.mark.slow
@pytest.mark.parametrize(("lead", "wrong"), [(0, "stronger"), (0.174, "not-stronger")])
def test_the_sequential_test_keeps_its_risks(lead, wrong):
    rng = np.random.default_rng(3)
    risk = np.mean([verdict(rng, lead)[0] == wrong for _ in range(1000)])
    print(f"\n{wrong} at a lead of {lead}: {risk:.1%}")
    assert 0.01 < risk < 0.07


def test_the_sequential_test_does_not_depend_on_the_size_of_a_point():
    verdicts = {verdict(np.random.default_rng(4), 0.3, scale) for scale in (0.001, 1, 1000)}
    assert [each for each, _ in verdicts] == ["stronger"]


@pytest.mark.parametrize(("lead", "expected"), [(0, "not-stronger"), (3, "stronger"), (-3, "not-stronger")])
def test_the_sequential_test_decides_games_that_all_end_alike(lead, expected):
    test = ScoreTest(0, 20)
    while test.verdict == "undecided" and test.deals < 100:
        test.add_deal([5 + lead] * 2, [5, 5])
    assert test.verdict == expected and test.deals > 20
