import json
import math
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from arena.stats.intervals import half_width
from arena.stats.ratings import Games, fit
from arena.stats.tally import count_points, merged, scatter_by_deal
from benchmarks.statistics_check import (
    ALIKE,
    NOISY,
    SHARED_EVIDENCE,
    STREAKY,
    coverage,
    coverage_of,
    simulate,
)

FIXTURES = Path(__file__).parent / "fixtures"
PAIRWISE = json.loads((FIXTURES / "reference_ratings.json").read_text())["tables"]
CLUSTERED = json.loads((FIXTURES / "reference_clustered.json").read_text())
NAMES = "ABCD"


def duels(*rows):
    """Two-seat games, each a deal of its own, from rows of (a, b, wins, draws, losses)."""
    games = [
        ((a, b), ranks)
        for a, b, *counts in rows
        for ranks, count in zip([(1, 2), (1, 1), (2, 1)], counts, strict=True)
        for _ in range(count)
    ]
    return Games(np.arange(len(games)), *map(np.array, zip(*games, strict=True)))


def clustered_chunks():
    for deal in CLUSTERED["deals"]:
        games = [game.split(":") for game in deal.split()]
        bots = [[NAMES.index(name) for name in seats] for seats, _ in games]
        cards_left = [[int(cards) for cards in left.split(",")] for _, left in games]
        yield Games(np.zeros(len(games), dtype=int), np.array(bots), np.array(cards_left))


def near(by_name, centre=0):
    return pytest.approx([centre + by_name[name] for name in NAMES], abs=0.001)


@pytest.mark.parametrize("tool", ["choix", "ordo"])
@pytest.mark.parametrize(("table", "prior"), [("four_bots", 0), ("four_bots", 1), ("sweep", 1)])
def test_ratings_match_other_tools(table, prior, tool):
    games = duels(*((NAMES.index(a), NAMES.index(b), *rest) for a, b, *rest in PAIRWISE[table]["rows"]))
    expected = PAIRWISE[table]["prior" if prior else "no_prior"][tool]
    assert fit(lambda: [games], 4, prior).elo == near(expected, 1500)


def test_the_clustered_error_matches_statsmodels_once_our_corrections_are_taken_off():
    ratings = fit(clustered_chunks, 4, prior=0)
    assert ratings.elo == near(CLUSTERED["statsmodels"]["elo"], 1500)

    deals, t = 28, 2.051831
    p = 1 / (1 + 10 ** (-np.subtract.outer(ratings.elo, ratings.elo) / 400))
    information = (ratings.points + ratings.points.T) * p * (1 - p)
    hessian = (np.diag(information.sum(axis=1)) - information) * (math.log(10) / 400) ** 2
    guard = 2 / deals * np.diag(np.linalg.pinv(hessian, rtol=1e-9))
    variance = ((np.array(ratings.margin) / t) ** 2 - guard) * (deals - 1) / deals
    assert np.sqrt(variance) == near(CLUSTERED["statsmodels"]["se"])


def test_the_whole_method_matches_its_prototype():
    ratings = fit(clustered_chunks, 4)
    assert ratings.elo == near(CLUSTERED["prototype"]["elo"], 1500)
    assert ratings.margin == near(CLUSTERED["prototype"]["half_width_95"])


@pytest.mark.parametrize(("deals", "t"), [(5, 2.776), (6, 2.571), (11, 2.228), (31, 2.042), (10**6, 1.960)])
def test_an_interval_is_students_t_times_the_standard_error(deals, t):
    assert half_width(100, deals) == pytest.approx(10 * t, abs=0.01)


@pytest.mark.parametrize("seats", [2, 3, 4, 8])
def test_the_tallies_match_plain_loops_with_copies_ties_and_changing_lineups(seats):
    rng = np.random.default_rng(seats)
    deal = np.repeat(rng.permutation(40) - 20, rng.integers(1, 6, 40))
    games = Games(deal, rng.integers(5, size=(len(deal), seats)), rng.integers(1, 4, (len(deal), seats)))
    games.bots[deal == 0] = 3
    strength = rng.normal(size=5)
    expected = 1 / (1 + np.exp(-np.subtract.outer(strength, strength)))
    points, residuals, played = np.zeros((5, 5)), np.zeros((40, 5)), np.zeros((40, 5))
    for number, bots, ranks in zip(*games[:3], strict=True):
        played[number, bots] = 1
        for i, rank in zip(bots, ranks, strict=True):
            for j, other in zip(bots, ranks, strict=True):
                if i != j:
                    result = (rank < other) + (rank == other) / 2
                    points[i, j] += 3 / (seats + 1) * result
                    residuals[number, i] += 3 / (seats + 1) * (result - expected[i, j])

    scatter, deals = scatter_by_deal(merged([games]), expected)
    assert count_points(merged([games]), 5) == pytest.approx(points)
    assert scatter == pytest.approx(residuals.T @ residuals)
    in_company = played.sum(axis=1) > 1
    assert deals.tolist() == played[in_company].sum(axis=0).tolist()


def test_deals_with_many_bots_and_with_few_are_tallied_alike():
    rng = np.random.default_rng(0)
    deal = np.repeat(np.arange(6), [40, 2, 60, 1, 3, 50])
    bots = np.array([rng.choice(30, 2, replace=False) for _ in deal])
    won = rng.integers(2, size=len(deal))
    residuals = np.zeros((6, 30))
    np.add.at(residuals, (deal[:, None], bots), np.column_stack([won, 1 - won]) - 0.5)
    scatter, _ = scatter_by_deal(
        merged([Games(deal, bots, np.column_stack([1 - won, won]))]), np.full((30, 30), 0.5)
    )
    assert scatter == pytest.approx(residuals.T @ residuals)


@pytest.mark.slow
@pytest.mark.parametrize("case", SHARED_EVIDENCE)
def test_the_intervals_hold_with_anchors_and_repeats(case):
    assert min(coverage_of(*SHARED_EVIDENCE[case], deals=10, runs=150)) >= 0.94


def test_chunks_their_order_and_their_integer_types_do_not_matter():
    games = simulate(np.random.default_rng(0), [0, 50, 100, 150], 60, STREAKY)
    games = games._replace(bots=games.bots * 60)
    chunks = [
        Games(*(column[start:end].astype(np.uint8) for column in games[:3]))
        for start, end in [(100, 240), (0, 0), (0, 100)]
    ]
    whole, parts = fit(lambda: [games], 181), fit(lambda: chunks, 181)
    assert parts.elo == pytest.approx(whole.elo)
    assert parts.margin == pytest.approx(whole.margin)


@pytest.mark.parametrize("bots", [0, 1, 3])
def test_nobody_is_rated_without_games(bots):
    ratings = fit(list, bots)
    assert ratings.elo == ratings.margin == [None] * bots
    assert ratings.won_all == ratings.lost_all == ratings.groups == []


def test_a_bot_that_met_only_itself_is_unrated_and_changes_nothing():
    alone = fit(lambda: [duels((0, 1, 7, 0, 3))], 2)
    ratings = fit(lambda: [duels((0, 2, 7, 0, 3), (1, 1, 9, 0, 0), (0, 0, 4, 0, 0))], 3)
    assert ratings.elo == pytest.approx([alone.elo[0], None, alone.elo[1]])
    assert ratings.margin == pytest.approx([alone.margin[0], None, alone.margin[1]])
    with pytest.raises(ValueError, match="bot 1 has no rating"):
        ratings.gap(0, 1)


def test_a_sweep_is_flagged_and_has_a_wide_finite_interval():
    ratings = fit(lambda: [duels((0, 1, 200, 0, 0))], 2)
    assert (ratings.won_all, ratings.lost_all) == ([0], [1])
    gap, margin = ratings.gap(0, 1)
    assert 200 < margin < gap < 1200


def test_one_draw_is_no_sweep():
    ratings = fit(lambda: [duels((0, 1, 200, 1, 0))], 2)
    assert ratings.won_all == ratings.lost_all == []


def test_a_long_ladder_of_sweeps_keeps_its_order():
    games = duels(*((i, i + 1, 2000, 0, 0) for i in range(29)))
    ratings = fit(lambda: [games], 30)
    assert all(ratings.gap(i, i + 1)[0] > 500 for i in range(29))
    assert all(0 < margin < math.inf for margin in ratings.margin)


@pytest.mark.parametrize("prior", [0, 1])
def test_groups_that_never_met_are_named_and_not_compared(prior):
    ratings = fit(lambda: [duels((0, 4, 6, 0, 4), (1, 3, 5, 0, 5), (4, 5, 3, 0, 7))], 6, prior)
    assert ratings.groups == [[0, 4, 5], [1, 3]]
    assert ratings.gap(0, 1)[1] is None
    assert ratings.gap(0, 5)[1] > ratings.gap(0, 4)[1] > 0


@pytest.mark.parametrize("deals", [1, 4, 5])
def test_an_interval_needs_five_deals(deals):
    ratings = fit(lambda: [duels((0, 1, 9, 0, 9), (0, 2, deals - 1, 0, 1))], 3)
    assert ratings.margin[0] > 0
    assert (ratings.margin[2] is None) == (ratings.gap(0, 2)[1] is None) == (deals < 5)


def test_a_gap_can_be_clear_although_the_two_intervals_overlap():
    ratings = fit(lambda: [duels((0, 1, 560, 0, 440), (0, 2, 5, 0, 5))], 3)
    gap, margin = ratings.gap(0, 1)
    assert margin < gap < ratings.margin[0] + ratings.margin[1]
    assert ratings.gap(1, 0) == pytest.approx((-gap, margin))


def test_a_gap_means_the_same_at_any_table_size():
    for seats in (2, 4, 6):
        games = simulate(np.random.default_rng(0), [400] + [0] * (seats - 1), 5000, NOISY)
        assert fit(lambda games=games: [games], seats).gap(0, 1)[0] == pytest.approx(400, abs=15)


def test_an_even_field_is_level():
    ratings = fit(lambda: [duels(*((a, b, 0, 10, 0) for a, b in combinations(range(3), 2)))], 3)
    assert ratings.elo == pytest.approx([1500] * 3)
    assert min(ratings.margin) > 10


@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.parametrize(("play", "most"), [(STREAKY, 0.99), (ALIKE, 1)], ids=["streaky", "alike"])
def test_the_intervals_hold_the_truth_about_95_times_in_100(seats, play, most):
    for held in coverage(seats, 50, play, runs=200):
        assert 0.91 <= held <= most
