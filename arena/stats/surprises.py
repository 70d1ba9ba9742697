"""Finds the pairs whose results are far from what the ratings predict.

A pair's score is n KL(s, p) / (1 - h). s is its share, less half a point for the prior, p the share that the
ratings predict, and KL their binomial divergence. n is the weight of their games, at most twice the deals of
either bot. h is the pair's leverage: the part of its gap that its own games decide.

A pair is listed if its score is above ln(200 m), for the m pairs that met. Each is taken out before the next
is sought. A lead is fitted again without the opponents that score above ln(2 m), for the m pairs of the top
two bots, and rests on them if it is then no longer real.
"""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from arena.stats.ratings import Games, Ratings, fit, predict
from arena.stats.tally import Floats

_MOST_PAIRS = 10
_LEAST_DIFFERENCE = 0.05
"""With enough games any two real bots depart from the model, by too little to matter."""
_MOST_LEVERAGE = 0.9
"""Above this, a pair's own games set its gap, and the others predict nothing."""
# False alarms are much rarer than these risks, as `_limit` is a loose bound. See docs/measurements.md.
_RISK_FOR_A_FIELD = 0.01
_RISK_FOR_A_LEAD = 0.5


class Surprise(NamedTuple):
    bot: int
    opponent: int
    share: float
    """How often the bot finished ahead of the opponent."""
    predicted: float
    """The lower share that the other pairs' games predict."""


class Prop(NamedTuple):
    """Opponents that hold up a lead, and the ratings without them."""

    opponents: list[int]
    ratings: Ratings

    def gap(self, i: int, j: int) -> tuple[float, float | None]:
        elo = self.ratings.elo
        return (0, None) if elo[i] is None or elo[j] is None else self.ratings.gap(i, j)


def prop_of_lead(
    chunks: Callable[[], Iterable[Games]], ratings: Ratings, leader: int, second: int
) -> Prop | None:
    """Returns None unless the lead is real, and is no longer so without the opponents that favour it."""
    if not (ratings.is_ahead(leader, second) and (opponents := _lopsided(ratings, leader, second))):
        return None
    others = fit(chunks, len(ratings.elo), without=opponents)
    return None if others.is_ahead(leader, second) else Prop(opponents, others)


def surprising_pairs(ratings: Ratings) -> list[Surprise]:
    """Returns the worst first. Each is taken out before the next is sought, since it bends the ratings."""
    points, found = ratings.points.copy(), list[Surprise]()
    limit = _limit(int(np.count_nonzero(points + points.T)), _RISK_FOR_A_FIELD)
    expected = ratings.expected
    while len(found) < _MOST_PAIRS and points.any():
        scores = _scores(points, expected, ratings.deals, _LEAST_DIFFERENCE)
        if scores.max() <= limit:
            break
        bot, opponent = divmod(int(scores.argmax()), len(points))
        share = points[bot, opponent] / (points[bot, opponent] + points[opponent, bot])
        points[bot, opponent] = points[opponent, bot] = 0
        expected = predict(points)
        found.append(Surprise(bot, opponent, float(share), float(expected[bot, opponent])))
    return found


def _lopsided(ratings: Ratings, leader: int, second: int) -> list[int]:
    """Returns the bots against which the leader did far better than predicted, or the second far worse."""
    scores = _scores(ratings.points, ratings.expected, ratings.deals)
    met = (ratings.points + ratings.points.T)[[leader, second]] > 0
    is_lopsided = np.maximum(scores[leader], scores[:, second]) > _limit(int(met.sum()), _RISK_FOR_A_LEAD)
    return [bot for bot in np.flatnonzero(is_lopsided).tolist() if bot not in (leader, second)]


def _limit(tests: int, risk: float) -> float:
    """Returns the score that luck exceeds in any of so many tests with at most this risk (Chernoff)."""
    return math.log(max(tests, 1) / risk)


def _scores(points: Floats, expected: Floats, deals: list[int], least: float = 0.0) -> Floats:
    """Returns, as [i, j], the log-likelihood ratio of i's surplus against j. It is 0 where there is none."""
    stake = points + points.T
    # The prior moves a bot by up to half a point, which is no surprise.
    share = np.divide(points - 0.5, stake, out=np.zeros_like(stake), where=stake > 0)
    leverage = _leverage(stake * expected * expected.T)
    counts = (share - expected > least * (1 - leverage)) & (leverage < _MOST_LEVERAGE) & (stake > 0)
    seen, due = share[counts], expected[counts].clip(1e-12)
    divergence = seen * np.log(seen / due) + (1 - seen) * np.log((1 - seen) / (1 - due))
    # Two anchors meet the same cards at many tables, so the points may overstate the evidence.
    games = np.minimum(stake, 2 * np.minimum.outer(deals, deals))
    scores = np.zeros_like(stake)
    scores[counts] = games[counts] * divergence / (1 - leverage[counts])
    return scores


def _leverage(information: Floats) -> Floats:
    """Returns, as [i, j], how much of the gap between i and j comes from their own games."""
    # Games fix only gaps, so the matrix is singular without the small addition.
    inverse = np.linalg.inv(np.diag(information.sum(axis=1) + 1e-6) - information)
    own = np.diag(inverse)
    leverage: Floats = information * (own[:, None] + own - 2 * inverse)
    return leverage
