"""Says which points luck could still change. The marks' flags go by it, and so does a run that settles."""

from collections import defaultdict
from collections.abc import Collection

from arena.formats.history import Table, Threshold
from arena.results.head_to_head import HeadToHead
from arena.results.standings import Standings
from arena.results.store import Store
from arena.stats.luck import (
    Doubt,
    doubt_about,
    doubt_about_no_faults,
    doubt_on_scale,
    rival_for_top,
)


class Doubts:
    """Each `about_` method returns None unless the points could differ within so many 95% `intervals`."""

    def __init__(self, store: Store, standings: Standings) -> None:
        self._standings, self._setup = standings, store.setup
        self.head_to_head = HeadToHead(store, standings.evidence)
        self.ranks: dict[str, int] = {}
        """Those of the students, best first."""
        self._deals = max((table.done for table in store.current_tables().values()), default=0)
        self._rows = {row.bot: row for row in standings.rows}
        self._repeating = standings.repeating()
        self._tables_of: dict[str, list[Table]] = defaultdict(list)
        for table in store.current_tables() if self._repeating else ():
            for name in table.names:
                self._tables_of[name].append(table)

    def rank(self, students: Collection[str]) -> None:
        """Fills `ranks`, by which the doubts about a rank go."""
        self.ranks |= self.ranks_among(students)

    def ranks_among(self, students: Collection[str]) -> dict[str, int]:
        """Ranks these bots. Those with the same results, as two copies have against anchors, share a rank."""
        ranks: dict[str, int] = {}
        rank_at: dict[float | None, int] = {}
        standings, by_score = self._standings, self._standings.ranking.by_score
        for row in standings.rows:
            if row.bot in students and row.rank and not row.set_aside:
                level = row.rank if standings.status.places else row.score if by_score else row.elo
                ranks[row.bot] = rank_at.setdefault(level, len(ranks) + 1)
        return ranks

    def about_beat(self, name: str, threshold: Threshold, intervals: float = 1) -> Doubt | None:
        if (met := self.head_to_head.between(name, threshold.bot)) is None:
            return None
        mean = self._standings.ranking.turned(met.score.mean) if met.score else met.share.mean
        margin, low, high = _times(intervals, (met.score or met.share).margin), threshold.low, threshold.high
        if low == high:
            doubt = doubt_about(mean - low, margin, self._deals)
        else:
            doubt = doubt_on_scale(mean, margin, (low, high), threshold.weight, self._deals)
        return self._given_repeats(doubt, name, threshold.bot)

    def about_rank(self, name: str, top: int, intervals: float = 1) -> Doubt | None:
        rival = name in self.ranks and rival_for_top(name, self.ranks, top)
        if not rival or self._standings.status.places:  # A knockout's places are final, however close.
            return None
        lead, margin = self._standings.lead(name, rival)
        doubt = doubt_about(lead, _times(intervals, margin), self._deals)
        return self._given_repeats(self._given_repeats(doubt, name), rival)

    def is_in_by_a_tie(self, name: str, top: int) -> bool:
        """Tells whether it shares the last of the `top` places with more students than there is room for."""
        inside = [rank for rank in self.ranks.values() if rank <= top]
        return len(inside) > top and self.ranks.get(name) == inside[-1]

    def about_faults(self, name: str, allowed: float) -> Doubt | None:
        row = self._rows[name]
        if not row.games:
            return None
        share = self.head_to_head.forfeits(name)
        # No number of deals proves that a bot never faults, and none undoes a fault where none is allowed.
        if allowed in (0, 1):
            doubt = None
        elif row.faults:
            doubt = doubt_about(allowed - row.faults / row.games, share.margin, self._deals)
        elif self._setup.format.settle:  # It stops most bots long before a clean record proves anything.
            doubt = None
        else:
            doubt = doubt_about_no_faults(allowed, share.deals * self._setup.terms.sides, self._deals)
        return self._given_repeats(doubt, name)

    def _given_repeats(self, doubt: Doubt | None, name: str, *others: str) -> Doubt | None:
        """Puts the doubt down to repeats, if at least half of the tables that seat these bots repeat."""
        tables = [table for table in self._tables_of[name] if set(others).issubset(table.names)]
        repeating = sum(table in self._repeating for table in tables)
        return Doubt(None, repeats=True) if doubt and 0 < len(tables) <= 2 * repeating else doubt


def _times(intervals: float, margin: float | None) -> float | None:
    return None if margin is None else intervals * margin
