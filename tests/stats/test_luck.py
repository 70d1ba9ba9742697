"""Simulates marks whose truth is known. docs/measurements.md quotes what this prints under `pytest -s`."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from arena.stats.luck import ROUNDING, Doubt, doubt_about, doubt_about_no_faults, rival_for_top
from arena.stats.ratings import Games, fit
from arena.stats.shares import Share

DEALS = 100
NO_DEALS = Share(0, 0, 0)


def played(rng, truth, deals, before=NO_DEALS):
    """Deals of two games, which are not independent: in a third of the deals both go the same way."""
    both = truth / 3 + 2 / 3 * truth**2
    split = 2 * (truth - both)
    won, halved, _ = rng.multinomial(deals, [both, split, 1 - both - split]).tolist()
    return Share(before.deals + deals, before.total + won + halved / 2, before.squares + won + halved / 4)


def doubt_of(share, threshold):
    if not share.total:
        return doubt_about_no_faults(threshold, 2 * share.deals, share.deals)
    return doubt_about(share.mean - threshold, share.margin, share.deals)


def report(case, counts):
    print(f"\n{case}:", {key: f"{count / counts['marks']:.1%}" for key, count in counts.items()})


@pytest.mark.parametrize(("threshold", "low", "high"), [(0.6, 0.4, 0.8), (0.05, 0, 0.1), (0.01, 0, 0.02)])
def test_a_share_on_the_wrong_side_is_flagged(threshold, low, high):
    rng, counts = np.random.default_rng(1), Counter()
    for truth in rng.uniform(low, high, 5000):
        share = played(rng, truth, DEALS)
        is_wrong = (share.mean > threshold + ROUNDING) != (truth > threshold)
        is_flagged = bool(doubt_of(share, threshold))
        counts.update(
            marks=1, flagged=is_flagged, wrong=int(is_wrong), missed=int(is_wrong and not is_flagged)
        )
    report(f"threshold {threshold}", counts)
    assert counts["wrong"] > 300
    assert counts["missed"] < 0.005 * counts["marks"]


def test_the_number_of_deals_settles_a_share():
    rng, counts = np.random.default_rng(2), Counter()
    for truth in rng.uniform(0.4, 0.8, 10_000):
        share = played(rng, truth, DEALS)
        doubt = doubt_of(share, 0.6)
        if doubt and doubt.deals_to_settle:
            more = doubt.deals_to_settle - DEALS
            counts.update(
                marks=1,
                if_as_measured=not doubt_of(played(rng, share.mean, more, share), 0.6),
                in_truth=not doubt_of(played(rng, truth, more, share), 0.6),
            )
    report("settled", counts)
    assert 0.78 < counts["if_as_measured"] / counts["marks"] < 0.9
    assert counts["in_truth"] / counts["marks"] > 0.7


def rated(rng, strengths, deals):
    """A round robin at two seats."""
    pairs = np.array(list(combinations(range(len(strengths)), 2))).repeat(2 * deals, axis=0)
    first_lost = rng.logistic(size=len(pairs)) > strengths[pairs[:, 0]] - strengths[pairs[:, 1]]
    games = Games(np.arange(len(pairs)) // 2, pairs, np.column_stack([first_lost, ~first_lost]).astype(int))
    return fit(lambda: [games], len(strengths))


def test_a_rank_on_the_wrong_side_is_flagged():
    rng, counts = np.random.default_rng(3), Counter()
    for _ in range(100):
        strengths = np.sort(rng.normal(0, 0.4, 20))[::-1]
        ratings = rated(rng, strengths, 10)
        ranks = {bot: rank for rank, bot in enumerate(np.argsort(ratings.elo)[::-1].tolist(), start=1)}
        for bot, rank in ranks.items():
            is_flagged = bool(doubt_about(*ratings.gap(bot, rival_for_top(bot, ranks, 5)), 10))
            is_wrong = (rank <= 5) != (bot < 5)
            counts.update(marks=1, flagged=is_flagged, wrong=is_wrong, missed=is_wrong and not is_flagged)
    report("top 5 of 20", counts)
    assert counts["wrong"] > 100 and counts["flagged"] < 0.5 * counts["marks"]
    assert counts["missed"] < 0.01 * counts["marks"]


def test_no_number_is_given_where_none_can_be_told():
    assert doubt_about(0, 0.1, 100) == doubt_about(0.3, None, 4) == Doubt(None)


def test_a_clean_record_takes_enough_games():
    assert 0.99**368 < 0.025 < 0.99**367
    assert doubt_about_no_faults(0.01, 368, 92) is None
    assert doubt_about_no_faults(0.01, 40, 10) == Doubt(92)


def test_bots_that_share_a_rank_are_on_one_side_of_the_line():
    ranks = {"a": 1, "b": 2, "copy of b": 2, "c": 4}
    assert [rival_for_top(name, ranks, 2) for name in ranks] == ["c", "c", "c", "copy of b"]
    assert rival_for_top("a", ranks, 4) is None
