"""The two passes that the ratings make over the games. A run may have millions, so all is done by column."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]

_RANK_BITS = 12
_MOST_BOTS_IN_A_NARROW_DEAL = 16


class Games(NamedTuple):
    """A chunk of games with one number of seats. A deal's games are adjacent, and all in one chunk."""

    deal: Ints  # [game]
    bots: Ints  # [game, seat]: the bot's index; one bot may fill several seats
    ranks: Ints  # [game, seat]: from 0 to 4095, and lower is better
    weight: Floats | None = None  # [game]: the share of a game that it counts as, if not 1


class Lineups(NamedTuple):
    """Games merged where the deal and the bots are the same. A place is a seat, once sorted by bot."""

    deal: Ints  # [lineup], counting up from 1
    bots: Ints  # [place, lineup]
    weight: Floats  # [lineup]
    stake: Floats  # [lineup]: the points that each two places share
    taken: dict[tuple[int, int], Floats]  # [lineup]: what the first of two places took of them


def count_points(chunks: Iterable[Lineups], bots: int) -> Floats:
    """Returns, as [i, j], the weighted points that bot i took from bot j."""
    won, lost = np.zeros(bots * bots), np.zeros(bots * bots)
    for lineups in chunks:
        for (a, b), taken in lineups.taken.items():
            pair = lineups.bots[a] * bots + lineups.bots[b]
            np.add.at(won, pair, taken * lineups.weight)
            np.add.at(lost, pair, (lineups.stake - taken) * lineups.weight)
    points = won.reshape(bots, bots) + lost.reshape(bots, bots).T
    np.fill_diagonal(points, 0)
    return points


def scatter_by_deal(
    chunks: Iterable[Lineups], expected: Floats, without: Sequence[int] = ()
) -> tuple[Floats, Ints]:
    """Sums u u' over deals, where u is each bot's points less those expected, and counts each bot's deals.

    What happened against the bots in `without` is left out.
    """
    bots = len(expected)
    products, deals = np.zeros((bots, bots)), np.zeros(bots)
    is_counted = ~np.isin(np.arange(bots), without)
    for lineups in chunks:
        deal, bot, weight, residual = _total_by_deal_and_bot(
            lineups, _residuals(lineups, expected, is_counted)
        )
        company = np.bincount(deal, is_counted[bot])[deal]
        deals += np.bincount(bot, weight * (company > 1), minlength=bots)
        add_products(products, deal, bot, residual, company)
    return (products + products.T) / 2, np.ceil(deals.round(6)).astype(np.int64)


def add_products(products: Floats, deal: Ints, bot: Ints, residual: Floats, company: Ints | Floats) -> None:
    """Adds each deal's u u', up to symmetry. The rows go by deal, and `company` counts a deal's rows."""
    if (wide := company > _MOST_BOTS_IN_A_NARROW_DEAL).any():
        _add_wide_deals(products, deal[wide], bot[wide], residual[wide])
    _add_narrow_deals(products.reshape(-1), len(products), deal[~wide], bot[~wide], residual[~wide])


def _add_wide_deals(products: Floats, deal: Ints, bot: Ints, residual: Floats) -> None:
    """Adds deals that many bots played, as a class does against anchors."""
    row = np.cumsum(_starts_run(deal)) - 1
    matrix = np.zeros((row[-1] + 1, len(products)))
    matrix[row, bot] = residual
    products += matrix.T @ matrix


def _add_narrow_deals(products: Floats, bots: int, deal: Ints, bot: Ints, residual: Floats) -> None:
    """Adds each pair twice, above the diagonal. A deal's bots are adjacent, so its pairs lie close."""
    np.add.at(products, bot * (bots + 1), residual**2)
    for distance in range(1, bots):
        together = deal[distance:] == deal[:-distance]
        if not together.any():
            break
        pair = bot[:-distance] * bots + bot[distance:]
        np.add.at(products, pair, 2 * residual[:-distance] * residual[distance:] * together)


def merged(chunks: Iterable[Games]) -> list[Lineups]:
    """Returns all that the passes need of the games. At four seats it takes about 26 bytes a game."""
    return [_merge(games) for games in chunks if len(games.deal)]


def _merge(games: Games) -> Lineups:
    """Merges each lineup's games. Most deals are one lineup, so this divides later work by the seats."""
    bots, ranks = sorted_by_bot(games.bots, games.ranks)
    new_deal = _starts_run(games.deal)
    weight = np.ones(len(new_deal)) if games.weight is None else games.weight
    starts = np.flatnonzero(np.logical_or.reduce([new_deal, _starts_run(weight), *map(_starts_run, bots)]))
    ends = np.append(starts[1:], len(new_deal))
    played = ends - starts
    half_weight = 1.5 / (len(bots) + 1)
    taken = {}
    for a, b in combinations(range(len(bots)), 2):
        lead_so_far = np.cumsum(np.sign(ranks[b] - ranks[a]), dtype=np.int32).take(ends - 1)
        halves = played + lead_so_far
        halves[1:] -= lead_so_far[:-1]
        taken[a, b] = halves * half_weight
    lineup = bots.take(starts, axis=1).astype(np.intp)
    return Lineups(
        np.cumsum(new_deal.take(starts)), lineup, weight.take(starts), 2 * played * half_weight, taken
    )


def sorted_by_bot(bots: Ints, ranks: Ints) -> tuple[Ints, Ints]:
    """Returns bots and ranks as [place, game]. Swapping whole columns is quicker than sorting each game."""
    packed = bots.astype(np.int32) << _RANK_BITS | ranks.astype(np.int32)
    places = np.ascontiguousarray(packed.T)
    for a, b in combinations(range(len(places)), 2):
        places[a], places[b] = np.minimum(places[a], places[b]), np.maximum(places[a], places[b])
    return places >> _RANK_BITS, places & ((1 << _RANK_BITS) - 1)


def _residuals(lineups: Lineups, expected: Floats, is_counted: NDArray[np.bool_]) -> Floats:
    """Returns points less those expected, as [place, lineup]. Those taken from a copy cancel in a total."""
    residuals, counts = np.zeros(lineups.bots.shape), is_counted.take(lineups.bots)
    for (a, b), taken in lineups.taken.items():
        surprise = taken - lineups.stake * expected.take(lineups.bots[a] * len(expected) + lineups.bots[b])
        surprise *= counts[a] & counts[b]
        residuals[a] += surprise
        residuals[b] -= surprise
    # The residuals are squared later, and n repeats must then add up to one deal.
    return residuals * np.sqrt(lineups.weight)


def _total_by_deal_and_bot(lineups: Lineups, values: Floats) -> tuple[Ints, Ints, Floats, Floats]:
    """Sums [place, lineup] values for each bot of each deal. Gives deal, bot, weight and total, by deal."""
    keys = (lineups.deal << 32 | lineups.bots).T.ravel()
    order = np.argsort(keys, kind="stable")  # quick on keys that are nearly in order, as these are
    keys = keys.take(order)
    first = _starts_run(keys)
    totals = np.bincount(np.cumsum(first) - 1, values.T.ravel().take(order))
    keys, weight = keys[first], lineups.weight.take(order[first] // len(values))
    return keys >> 32, keys & 0xFFFFFFFF, weight, np.asarray(totals, dtype=np.float64)


def _starts_run(values: Ints | Floats) -> NDArray[np.bool_]:
    return np.concatenate(([True], values[1:] != values[:-1]))
