"""How each two bots did against each other, and how often each forfeited, by whole deals."""

from functools import cached_property
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arena.results.outcomes import Evidence, WeightedOutcomes
from arena.results.store import Store
from arena.stats.shares import Mean, Share
from arena.stats.tally import sorted_by_bot

_Ints = NDArray[np.integer[Any]]
_Floats = NDArray[np.float64]


class Meetings(NamedTuple):
    """The games between two bots, counted from the side of one of them."""

    wins: int
    draws: int
    losses: int
    share: Share
    """How often it finished ahead of the other. A draw counts half."""
    score: Mean | None = None
    """Its own mean score in those games, if the contest goes by score."""

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses


class HeadToHead:
    def __init__(self, store: Store, evidence: Evidence) -> None:
        self._index = {stored.bot.name: index for index, stored in enumerate(store.field())}
        self._size = size = len(self._index)
        # A pair is numbered `first * size + second`, where `first` is the bot with the lower index.
        self._results = np.zeros((3, size * size), dtype=np.int64)
        self._shares, self._evidence = np.zeros((3, size * size)), evidence
        self._ranking = store.setup.ranking
        # Here each bot of a pair has sums of its own, at `own * size + other`.
        self._scores = np.zeros((4, size * size if self._ranking.by_score else 0))
        for sample in evidence.samples:
            if self._ranking.by_score:
                self._add_scores(sample, self._ranking.turned(1) * evidence.merits(sample.outcomes))
            self._add_meetings(sample)
        # The weights of repeats add up to a whole number, but for rounding.
        for sums in (self._shares, self._scores[0]):
            sums.round(9, out=sums)

    def between(self, name: str, other: str) -> Meetings | None:
        """Returns one bot's results against another, or None if they never met."""
        own, others = self._index[name], self._index[other]
        pair = min(own, others) * self._size + max(own, others)
        losses, draws, wins = self._results[:, pair].tolist()
        deals, total, squares = self._shares[:, pair].tolist()
        if not deals:
            return None
        score = Mean(*self._scores[:, own * self._size + others].tolist()) if self._ranking.by_score else None
        if own < others:
            return Meetings(wins, draws, losses, Share(deals, total, squares), score)
        return Meetings(losses, draws, wins, Share(deals, deals - total, deals - 2 * total + squares), score)

    def forfeits(self, name: str) -> Share:
        """Returns the share of its games that a bot forfeited."""
        return Share(*self._forfeits[:, self._index[name]].tolist())

    def _add_meetings(self, sample: WeightedOutcomes) -> None:
        bots, ranks = sorted_by_bot(sample.outcomes.bots, sample.outcomes.ranks)
        seats, games = bots.shape
        left, right = map(list, zip(*combinations(range(seats), 2), strict=True))
        pair, lead = (
            (bots[left] * self._size + bots[right]).ravel(),
            np.sign(ranks[right] - ranks[left]).ravel(),
        )
        row = np.tile(np.arange(games), len(left))
        if not (counts := (bots[left] != bots[right]).ravel()).all():
            # A bot that fills several seats meets each opponent once, with its mean result.
            row, pair, lead = _means(row[counts], pair[counts], lead[counts])
        np.add.at(self._results.reshape(-1), (np.sign(lead).astype(np.intp) + 1) * self._size**2 + pair, 1)
        _add_deals(self._shares, sample, row, pair, (lead + 1) / 2)

    def _add_scores(self, sample: WeightedOutcomes, scores: _Floats) -> None:
        bots = sample.outcomes.bots
        left, right = map(list, zip(*permutations(range(bots.shape[1]), 2), strict=True))
        counts = bots[:, left] != bots[:, right]
        pair = bots[:, left] * self._size + bots[:, right]
        row, pair, score = _means(np.nonzero(counts)[0], pair[counts], scores[:, left][counts])
        _add_deals(self._scores[:3], sample, row, pair, score)
        _, owner, square, weight = _means(sample.deal[row], pair, score**2, sample.weight[row])
        np.add.at(self._scores[3], owner, weight * square)

    @cached_property
    def _forfeits(self) -> _Floats:
        sums = np.zeros((3, self._size))
        for sample in self._evidence.samples:
            chunk = sample.outcomes
            games, seats = chunk.bots.shape
            row, bot, forfeited = _means(
                np.arange(games).repeat(seats), chunk.bots.ravel(), chunk.forfeits.ravel()
            )
            _add_deals(sums, sample, row, bot, np.ceil(forfeited))
        return sums.round(9)


def _add_deals(sums: _Floats, sample: WeightedOutcomes, row: _Ints, whose: _Ints, scores: _Floats) -> None:
    """Adds one score for each deal to the sums of a `Share`. `row` says which game a score is from."""
    _, owner, score, weight = _means(sample.deal[row], whose, scores, sample.weight[row])
    for power, total in enumerate(sums):
        np.add.at(total, owner, weight * score**power)


def _means(when: _Ints, whose: _Ints, *columns: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Returns each distinct `when` and `whose`, with its mean in each column."""
    keys = when << 24 | whose
    # Equal keys mostly lie side by side, and adding those up first leaves far fewer to sort.
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    distinct, group = np.unique(keys[starts], return_inverse=True)
    sizes = np.bincount(group, np.diff(starts, append=len(keys)))
    sums = (np.bincount(group, np.add.reduceat(column, starts, dtype=np.float64)) for column in columns)
    return distinct >> 24, distinct & 0xFFFFFF, *(total / sizes for total in sums)
