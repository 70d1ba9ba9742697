"""Elo ratings: a Bradley-Terry fit with intervals clustered by deal. docs/ratings.md has the method."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.results.student import half_width

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]

_CENTRE = 1500.0
_ELO_PER_LOG_ODDS = 400 / math.log(10)


class Games(NamedTuple):
    """A chunk of games with one number of seats. A deal's games are adjacent, and all in one chunk."""

    deal: Ints  # [game]
    bots: Ints  # [game, seat]: the bot's index; one bot may fill several seats
    ranks: Ints  # [game, seat]: lower is better


@dataclass(frozen=True, eq=False)
class Ratings:
    """What `fit` found, by the bots' indexes."""

    elo: list[float | None]  # None for a bot that met no other
    margin: list[float | None]  # half the 95% interval; None under five deals
    points: Floats  # [i, j]: the weighted points that i took from j
    won_all: list[int]
    lost_all: list[int]
    groups: list[list[int]]  # the rated bots, split where no chain of games links them
    _covariance: Floats = field(repr=False)
    _deals: list[int] = field(repr=False)

    def gap(self, i: int, j: int) -> tuple[float, float | None]:
        """How far i is rated above j, and half the 95% interval of that.

        There is no interval if either has under five deals, or if they are in different groups.
        """
        first, second = self.elo[i], self.elo[j]
        if first is None or second is None:
            raise ValueError(f"bot {i if first is None else j} has no rating")
        if not any(i in group and j in group for group in self.groups):
            return first - second, None
        variance = self._covariance[i, i] + self._covariance[j, j] - 2 * self._covariance[i, j]
        return first - second, half_width(variance, min(self._deals[i], self._deals[j]))


def fit(chunks: Callable[[], Iterable[Games]], bots: int, prior: float = 1.0) -> Ratings:
    """Rate the bots 0 to `bots` - 1. `chunks` is called twice, and must give the same games both times.

    `prior` is the weight of the game that each bot draws with a phantom player.
    """
    points = _count_points(chunks(), bots)
    met = points + points.T > 0
    rated = met.any(axis=1)
    block = np.ix_(rated, rated)
    elo, covariance, deals = np.zeros(bots), np.zeros((bots, bots)), np.zeros(bots, dtype=np.int64)
    if rated.any():
        all_points = _with_phantom(points[block], prior / 2)
        strength = _maximise_likelihood(all_points)
        elo[rated] = strength[:-1] - strength[:-1].mean()
        scatter, deals = _scatter_by_deal(chunks(), _expectation(elo))
        covariance[block] = _sandwich(all_points, strength, scatter[block], deals[rated], prior)
    elo = _CENTRE + _ELO_PER_LOG_ODDS * elo
    covariance *= _ELO_PER_LOG_ODDS**2
    return Ratings(
        elo=[float(elo[i]) if rated[i] else None for i in range(bots)],
        margin=[half_width(covariance[i, i], int(deals[i])) for i in range(bots)],
        points=points,
        won_all=np.flatnonzero(rated & ~points.any(axis=0)).tolist(),
        lost_all=np.flatnonzero(rated & ~points.any(axis=1)).tolist(),
        groups=_groups(met),
        _covariance=covariance,
        _deals=deals.tolist(),
    )


# The two passes over the games. They work on whole columns, since a run may have millions of games.


def _seat_pairs(games: Games, bots: int) -> Iterator[tuple[int, int, Ints, Floats]]:
    """For each two seats: their bots as an index into a flat bots-by-bots matrix, and the first's result."""
    seated = np.ascontiguousarray(games.bots.T, dtype=np.intp)
    ranks = np.ascontiguousarray(games.ranks.T, dtype=np.int16)
    for a, b in combinations(range(len(seated)), 2):
        yield a, b, seated[a] * bots + seated[b], (1 + np.sign(ranks[b] - ranks[a])) * 0.5


def _pair_weight(games: Games) -> float:
    return 3 / (int(games.bots.shape[1]) + 1)


def _count_points(chunks: Iterable[Games], bots: int) -> Floats:
    won, lost = np.zeros(bots * bots), np.zeros(bots * bots)
    for games in filter(_has_games, chunks):
        weight = _pair_weight(games)
        for _, _, pair, result in _seat_pairs(games, bots):
            np.add.at(won, pair, weight * result)
            np.add.at(lost, pair, weight * (1 - result))
    points = won.reshape(bots, bots) + lost.reshape(bots, bots).T
    np.fill_diagonal(points, 0)
    return points


def _has_games(games: Games) -> bool:
    return len(games.deal) > 0


def _scatter_by_deal(chunks: Iterable[Games], expected: Floats) -> tuple[Floats, Ints]:
    """The sum over deals of u u', where u is each bot's points less those expected; and each bot's deals."""
    bots = len(expected)
    products, squares, deals = np.zeros(bots * bots), np.zeros(bots), np.zeros(bots, dtype=np.int64)
    for games in filter(_has_games, chunks):
        deal, bot, residual = _total_by_deal_and_bot(games, _seat_residuals(games, expected), bots)
        np.add.at(squares, bot, residual**2)
        # A deal has few bots and they are adjacent here, so its pairs lie at small distances.
        in_company = np.zeros(len(deal), dtype=bool)
        for distance in range(1, bots):
            left = np.flatnonzero(deal[distance:] == deal[:-distance])
            if not len(left):
                break
            right = left + distance
            np.add.at(products, bot[left] * bots + bot[right], residual[left] * residual[right])
            in_company[left] = in_company[right] = True
        deals += np.bincount(bot[in_company], minlength=bots)
    one_way = products.reshape(bots, bots)
    return one_way + one_way.T + np.diag(squares), deals


def _seat_residuals(games: Games, expected: Floats) -> Floats:
    """Points less those expected, as [game, seat]. What a bot takes from its own copy cancels in a total."""
    residuals = np.zeros(games.bots.shape[::-1])
    for a, b, pair, result in _seat_pairs(games, len(expected)):
        surprise = result - expected.take(pair)
        residuals[a] += surprise
        residuals[b] -= surprise
    return residuals.T * _pair_weight(games)


def _total_by_deal_and_bot(games: Games, values: Floats, bots: int) -> tuple[Ints, Ints, Floats]:
    """Sum [game, seat] values for each bot of each deal. Gives deal, bot and total, in order of deal."""
    # numpy's stable sort takes linear time on 16-bit keys, so keys are kept as narrow as they can be.
    deal = np.cumsum(_starts_run(games.deal), dtype=np.min_scalar_type(len(games.deal)))
    bot = games.bots.astype(np.min_scalar_type(bots)).ravel()
    by_bot = np.argsort(bot, kind="stable")
    deal, bot = np.repeat(deal, games.bots.shape[1]).take(by_bot), bot.take(by_bot)
    starts = np.flatnonzero(_starts_run(deal) | _starts_run(bot))
    totals = np.add.reduceat(values.ravel().take(by_bot), starts)
    by_deal = np.argsort(deal[starts], kind="stable")
    return deal[starts[by_deal]], bot[starts[by_deal]].astype(np.intp), totals[by_deal]


def _starts_run(values: Ints) -> NDArray[np.bool_]:
    return np.concatenate(([True], values[1:] != values[:-1]))


# The model. Strengths are in log odds, and the phantom is the last player.


def _with_phantom(among_bots: Floats, with_phantom: float) -> Floats:
    matrix = np.full((len(among_bots) + 1,) * 2, float(with_phantom))
    matrix[:-1, :-1] = among_bots
    matrix[-1, -1] = 0
    return matrix


def _expectation(strength: Floats) -> Floats:
    """[i, j]: the chance that i finishes ahead of j."""
    return 0.5 + 0.5 * np.tanh(np.subtract.outer(strength, strength) / 2)


def _laplacian(weights: Floats) -> Floats:
    return np.diag(weights.sum(axis=1)) - weights


def _information(points: Floats, expected: Floats) -> Floats:
    """[i, j]: how much the games between i and j tell about their gap."""
    return (points + points.T) * expected * expected.T


def _anchor(points: Floats) -> Floats:
    """Games fix only gaps, so the Hessian is singular. Adding this holds each group's mean where it is."""
    anchor = np.eye(len(points))
    for group in _groups(points + points.T > 0):
        anchor[np.ix_(group, group)] = 1 / len(group)
    return anchor


def _maximise_likelihood(points: Floats) -> Floats:
    """Newton's method, halving any step that overshoots."""
    winners, losers = np.nonzero(points)
    taken = points[winners, losers]

    def misfit(strength: Floats) -> float:
        return float(np.sum(taken * np.logaddexp(0, strength[losers] - strength[winners])))

    anchor = _anchor(points)
    strength = np.zeros(len(points))
    current = misfit(strength)
    while True:
        expected = _expectation(strength)
        gradient = (points - (points + points.T) * expected).sum(axis=1)
        step = np.linalg.solve(_laplacian(_information(points, expected)) + anchor, gradient)
        # A gain this small would drown in rounding, and the last step is exact enough.
        negligible = 1e-12 * (1 + current)
        while gradient @ step > negligible and (trial := misfit(strength + step)) >= current:
            step /= 2
        strength = strength + step
        if not gradient @ step > negligible:
            return strength
        current = trial


def _sandwich(points: Floats, strength: Floats, scatter: Floats, deals: Ints, prior: float) -> Floats:
    """The covariance of the real bots' centred strengths."""
    information = _information(points, _expectation(strength))
    small_sample = np.sqrt(deals / np.maximum(deals - 1, 1))
    # Residuals alone are near zero after a sweep, and between bots that nearly always split a deal.
    guards = _with_phantom(2 * information[:-1, :-1] / np.sqrt(np.outer(deals, deals)), prior / 4)
    noise = _with_phantom(scatter * np.outer(small_sample, small_sample), 0) + _laplacian(guards)
    response = np.linalg.inv(_laplacian(information) + _anchor(points))[:-1]
    centred: Floats = response - response.mean(axis=0)
    return centred @ noise @ centred.T


def _groups(met: NDArray[np.bool_]) -> list[list[int]]:
    """The connected sets of players, leaving out any who met nobody."""
    groups = []
    unplaced = met.any(axis=1)
    while unplaced.any():
        group: list[int] = []
        reached = np.flatnonzero(unplaced)[:1]
        while len(reached):
            group += reached.tolist()
            unplaced[reached] = False
            reached = np.flatnonzero(met[reached].any(axis=0) & unplaced)
        groups.append(sorted(group))
    return groups
