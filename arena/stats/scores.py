"""Mean scores that allow for who met whom, with intervals clustered by deal.

A seat's merit is its table's mean plus its lead over that mean. A bot has a part in each: what it adds to
the mean, and its strength. In a zero-sum game the first is 0, and only the strengths matter.

Least squares finds both parts. A bot's plain mean is then corrected by what they say about the opponents that
it met too often or too seldom. The covariance is the sandwich estimate, as for Elo. As a guard, each bot's
variance gains 2 s² / G², where s² is the variance of one game's score and G the bot's number of deals. A
repeating table has its full weight in the mean, and the uncertainty of one deal.
"""

from collections.abc import Callable, Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.stats.estimates import Estimates
from arena.stats.intervals import half_width
from arena.stats.tally import Floats, Ints, add_products


class ScoredGames(NamedTuple):
    """A chunk of games. A deal's games are adjacent, and all in one chunk."""

    deal: Ints  # [game], counting up
    bots: Ints  # [game, side]
    merits: Floats  # [game, side]: higher is better
    weight: Floats  # [game]: below 1 for repeats, which are less evidence than their number suggests
    stands_for: Floats  # [game]: how often it counts in the means; above 1 at a table that stopped early


def fit_scores(
    chunks: Callable[[], Iterable[ScoredGames]], links: Estimates, opponents: NDArray[np.bool_]
) -> Estimates:
    """Estimates the mean merit of each bot i, had it met each bot j of `opponents[i, j]` equally often.

    `chunks` is called twice. `links` is any other fit of the same games, for its groups and deals.
    """
    bots = len(opponents)
    met, sums, spread = _totals(chunks(), bots)
    played = met.sum(axis=1)
    if not played.any():
        return links
    centre = sums[bots:].sum() / played.sum()
    sums[bots:] -= centre * played
    to_strength, to_addition = _inverse(np.diag(played) - met, played), _inverse(met, played)
    strength, addition = to_strength @ sums[:bots], to_addition @ sums[bots:] + centre
    # The estimate is the bot's plain mean, corrected by how its opponents differ from those that are due.
    per_game = np.diag(1 / np.where(played > 0, played, 1))
    missed = per_game @ (_due(met, opponents) - met)
    response = np.hstack([per_game - missed @ to_strength, per_game + missed @ to_addition])
    values = response @ sums + centre
    deals = np.maximum(links.deals, 1)
    response_to_noise = response * np.tile(np.sqrt(deals / np.maximum(deals - 1, 1)), 2)
    covariance = response_to_noise @ _scatter(chunks(), strength, addition) @ response_to_noise.T
    # Bots that split every deal show no noise, yet may not have met a deal that separates them.
    covariance += np.diag(2 * spread / deals**2)
    return Estimates(
        values=[None if links.values[bot] is None else float(values[bot]) for bot in range(bots)],
        margin=[half_width(covariance[bot, bot], links.deals[bot]) for bot in range(bots)],
        groups=links.groups,
        deals=links.deals,
        _covariance=covariance,
    )


def _totals(chunks: Iterable[ScoredGames], bots: int) -> tuple[Floats, Floats, float]:
    """Returns how much each two bots met, the sums that the fit needs, and the variance of one merit.

    The sums are each bot's leads over its tables' means, and then those means.
    """
    met, sums, moments = np.zeros((bots, bots)), np.zeros(2 * bots), np.zeros(3)
    for games in chunks:
        sides = games.bots.shape[1]
        for a, b in product(range(sides), repeat=2):
            np.add.at(met, (games.bots[:, a], games.bots[:, b]), games.stands_for / sides)
        index, parts = _parts(games, games.merits, bots)
        np.add.at(sums, index.ravel(), parts.ravel())
        moments += [(games.merits**power).sum() for power in range(3)]
    _, mean, square = moments / (moments[0] or 1)
    return met, sums, max(float(square - mean**2), 0)


def _parts(games: ScoredGames, merits: Floats, bots: int) -> tuple[Ints, Floats]:
    """Splits each merit into its lead and its table's mean, and says to which of the sums each belongs."""
    mean = np.broadcast_to(merits.mean(axis=1, keepdims=True), merits.shape)
    parts = np.hstack([merits - mean, mean]) * games.stands_for[:, None]
    return np.hstack([games.bots, games.bots + bots]), parts


def _inverse(matrix: Floats, played: Floats) -> Floats:
    """Inverts normal equations. What the games leave open, such as a group's level, is taken as average."""
    root = np.sqrt(np.where(played > 0, played, 1))
    scale = np.outer(root, root)
    sizes, directions = np.linalg.eigh(matrix / scale)
    known = sizes > 1e-9
    inverse: Floats = directions[:, known] / sizes[known] @ directions[:, known].T / scale
    return inverse


def _due(met: Floats, opponents: NDArray[np.bool_]) -> Floats:
    """Returns `met` as it would be if each bot had met its due opponents evenly, or else its own copies."""
    own, played = np.diag(met), met.sum(axis=1)
    wanted = opponents & (played > 0)
    wanted |= np.diag(~wanted.any(axis=1))
    due: Floats = np.diag(own) + wanted * ((played - own) / wanted.sum(axis=1))[:, None]
    return due


def _scatter(chunks: Iterable[ScoredGames], strength: Floats, addition: Floats) -> Floats:
    """Sums u u' over deals, where u is what a deal added to the sums, less what the fit expects."""
    bots = len(strength)
    products = np.zeros((2 * bots, 2 * bots))
    for games in chunks:
        expected = strength[games.bots] + (addition - strength)[games.bots].mean(axis=1, keepdims=True)
        index, parts = _parts(games, games.merits - expected, bots)
        keys, key = np.unique((games.deal[:, None] << 32 | index).ravel(), return_inverse=True)
        # A mean has each repeat in it, but n repeats err together, as one deal of n times the size.
        residual = np.bincount(key, (parts / np.sqrt(games.weight)[:, None]).ravel()).astype(float)
        _, deal, company = np.unique(keys >> 32, return_inverse=True, return_counts=True)
        add_products(products, deal, keys & 0xFFFFFFFF, residual, company[deal])
    return (products + products.T) / 2
