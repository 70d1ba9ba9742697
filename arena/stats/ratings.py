"""Elo ratings: a Bradley-Terry fit with intervals clustered by deal. docs/ratings.md has the method."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from arena.stats.estimates import Estimates
from arena.stats.intervals import CENTRE, ELO_PER_LOG_ODDS, half_width
from arena.stats.tally import Floats, Games, Ints, count_points, merged, scatter_by_deal

__all__ = ["Games", "Ratings", "fit", "predict"]


@dataclass(frozen=True, eq=False)
class Ratings(Estimates):
    """What `fit` found, by the bots' indexes."""

    points: Floats  # [i, j]: the weighted points that i took from j
    won_all: list[int]
    lost_all: list[int]
    expected: Floats = field(repr=False)  # [i, j]: the chance that i finishes ahead of j

    @property
    def elo(self) -> list[float | None]:
        return self.values

    def centred_on(self, bots: list[int]) -> "Ratings":
        """Measures from the mean of these bots, so that the intervals lose the doubt about the others."""
        shift = CENTRE - sum(self.elo[bot] or 0 for bot in bots) / len(bots)
        with_mean = self._covariance[:, bots].mean(axis=1)
        covariance = self._covariance - with_mean - with_mean[:, None] + with_mean[bots].mean()
        return replace(
            self,
            values=[None if elo is None else elo + shift for elo in self.elo],
            margin=[half_width(covariance[bot, bot], deals) for bot, deals in enumerate(self.deals)],
            _covariance=covariance,
        )


def fit(
    chunks: Callable[[], Iterable[Games]], bots: int, prior: float = 1.0, without: Sequence[int] = ()
) -> Ratings:
    """Rates the bots 0 to `bots` - 1.

    `prior` is the weight of the game that each bot draws with a phantom player. The bots in `without` are
    left out, as if the others had been alone at their tables.
    """
    lineups = merged(chunks())
    points = count_points(lineups, bots)
    points[list(without)] = points[:, list(without)] = 0
    met = points + points.T > 0
    rated = met.sum(axis=1) > 0
    block = np.ix_(rated, rated)
    centred, covariance = np.zeros(bots), np.zeros((bots, bots))
    deals: Ints = np.zeros(bots, dtype=np.int64)
    if rated.any():
        all_points = _with_phantom(points[block], prior / 2)
        strength = _maximise_likelihood(all_points)
        centred[rated] = strength[:-1] - strength[:-1].mean()
        scatter, deals = scatter_by_deal(lineups, _expectation(centred), without)
        covariance[block] = _sandwich(all_points, strength, scatter[block], deals[rated], prior)
    elo = CENTRE + ELO_PER_LOG_ODDS * centred
    covariance *= ELO_PER_LOG_ODDS**2
    return Ratings(
        values=[float(elo[i]) if rated[i] else None for i in range(bots)],
        margin=[half_width(covariance[i, i], int(deals[i])) if rated[i] else None for i in range(bots)],
        points=points,
        won_all=np.flatnonzero(rated & ~points.any(axis=0)).tolist(),
        lost_all=np.flatnonzero(rated & ~points.any(axis=1)).tolist(),
        groups=_groups(met),
        deals=deals.tolist(),
        expected=_expectation(centred),
        _covariance=covariance,
    )


def predict(points: Floats) -> Floats:
    """Returns `Ratings.expected` for these points."""
    return _expectation(_maximise_likelihood(_with_phantom(points, 0.5))[:-1])


# The model. Strengths are in log odds, and the phantom is the last player.


def _with_phantom(among_bots: Floats, with_phantom: float) -> Floats:
    matrix = np.full((len(among_bots) + 1,) * 2, float(with_phantom))
    matrix[:-1, :-1] = among_bots
    matrix[-1, -1] = 0
    return matrix


def _expectation(strength: Floats) -> Floats:
    """Returns, as [i, j], the chance that i finishes ahead of j."""
    return 0.5 + 0.5 * np.tanh(np.subtract.outer(strength, strength) / 2)


def _laplacian(weights: Floats) -> Floats:
    totals: Floats = weights.sum(axis=1)
    return np.diag(totals) - weights


def _information(points: Floats, expected: Floats) -> Floats:
    """Returns, as [i, j], how much the games between i and j tell about their gap."""
    return (points + points.T) * expected * expected.T


def _anchor(points: Floats) -> Floats:
    """Returns a term that holds each group's mean. Games fix only gaps, so the Hessian alone is singular."""
    anchor = np.eye(len(points))
    for group in _groups(points + points.T > 0):
        anchor[np.ix_(group, group)] = 1 / len(group)
    return anchor


def _maximise_likelihood(points: Floats) -> Floats:
    """Fits the strengths by Newton's method, halving any step that overshoots."""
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
    """Estimates the covariance of the real bots' centred strengths."""
    information = _information(points, _expectation(strength))
    small_sample = np.sqrt(deals / np.maximum(deals - 1, 1))
    # Residuals alone are near zero after a sweep, and between bots that nearly always split a deal.
    guards = _with_phantom(2 * information[:-1, :-1] / np.sqrt(np.outer(deals, deals)), prior / 4)
    noise = _with_phantom(scatter * np.outer(small_sample, small_sample), 0) + _laplacian(guards)
    response = np.linalg.inv(_laplacian(information) + _anchor(points))[:-1]
    centred: Floats = response - response.mean(axis=0)
    return centred @ noise @ centred.T


def _groups(met: NDArray[np.bool_]) -> list[list[int]]:
    """Finds the connected sets of players, leaving out any who met nobody."""
    groups = []
    unplaced = met.sum(axis=1) > 0
    while unplaced.any():
        group: list[int] = []
        reached = np.flatnonzero(unplaced)[:1]
        while len(reached):
            group += reached.tolist()
            unplaced[reached] = False
            reached = np.flatnonzero(met[reached].any(axis=0) & unplaced)
        groups.append(sorted(group))
    return groups
