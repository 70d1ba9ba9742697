"""The standings of a results file, and what can be said about them in words."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from arena.formats.history import Heat, Table
from arena.results.outcomes import Evidence, Outcomes
from arena.results.store import Store, StoredBot
from arena.stats.estimates import Estimates
from arena.stats.intervals import CENTRE
from arena.stats.ratings import Games, fit
from arena.stats.scores import ScoredGames, fit_scores
from arena.stats.surprises import prop_of_lead, surprising_pairs
from arena.stats.units import ELO, Unit, points
from arena.text import counted, listed

_SCORE_COLUMNS = ("score", "score_low", "score_high")
_ELO_PER_DEVIATION = 200
_FEW_FORFEITS = 0.01


class Figure(NamedTuple):
    """A bot's Elo or mean score, with the ends of its 95% interval."""

    value: float
    low: float | None
    high: float | None
    unit: Unit

    def __str__(self) -> str:
        return self.unit.number(self.value)

    def is_clear_of(self, other: "Figure") -> bool:
        """Tells whether both have intervals, and these do not overlap."""
        if self.low is None or self.high is None or other.low is None or other.high is None:
            return False
        return self.high < other.low or other.high < self.low

    @property
    def margin(self) -> str:
        return "" if self.high is None else self.unit.number(self.high - self.value)

    @property
    def interval(self) -> str:
        return " to ".join(self.unit.number(end) for end in (self.low, self.high) if end is not None)


class Row(msgspec.Struct):
    """A row of `--format json`, which has the keys of `Standings.columns`."""

    rank: int | None
    bot: str
    version: str
    elo: float | None
    low: float | None
    high: float | None
    games: int
    wins: int
    draws: int
    faults: int
    set_aside: bool
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None

    def figure(self, by_score: bool, unit: Unit) -> Figure | None:
        value, low, high = (
            (self.score, self.score_low, self.score_high) if by_score else (self.elo, self.low, self.high)
        )
        return None if value is None else Figure(value, low, high, unit)

    def status(self) -> str:
        """Says why its figures should not be taken at face value, or returns an empty string."""
        labels = {
            "no games": not self.games,
            "forfeited every game": 0 < self.games == self.faults,
            "set aside": self.set_aside,
        }
        return ", ".join(label for label, applies in labels.items() if applies)


class Counts:
    """Counts for each bot. One that fills several seats of a game counts once, but for `*_by_seat`."""

    def __init__(self, bots: int, seats: int) -> None:
        self.total = 0
        self.games, self.wins, self.draws, self.faults = np.zeros((4, bots), dtype=np.int64)
        self.games_by_seat, self.wins_by_seat, self.draws_by_seat = np.zeros((3, seats, bots), dtype=np.int64)
        self.first_forfeit: dict[int, int] = {}

    def add(self, chunk: Outcomes) -> None:
        won, drew = chunk.firsts()
        self.total += len(chunk.game)
        kinds = (
            (chunk.bots >= 0, self.games, self.games_by_seat),
            (won, self.wins, self.wins_by_seat),
            (drew, self.draws, self.draws_by_seat),
            (chunk.forfeits, self.faults, None),
        )
        for applies, counts, by_seat in (kind for kind in kinds if kind[0].any()):
            for seat, bots in enumerate(chunk.bots.T):
                here = np.bincount(bots[applies[:, seat]], minlength=len(counts))
                is_counted = (applies[:, :seat] & (chunk.bots[:, :seat] == bots[:, None])).any(axis=1)
                counts += here - np.bincount(bots[applies[:, seat] & is_counted], minlength=len(counts))
                if by_seat is not None:
                    by_seat[seat] += here
        for row, seat in np.argwhere(chunk.forfeits) if chunk.forfeits.any() else ():
            bot, game = int(chunk.bots[row, seat]), int(chunk.game[row])
            self.first_forfeit[bot] = min(game, self.first_forfeit.get(bot, game))


class OddPair(NamedTuple):
    """Two bots whose results against each other are far from what their other games predict."""

    bot: str
    opponent: str
    share: float
    predicted: float

    def __str__(self) -> str:
        return (
            f"{self.bot} finished ahead of {self.opponent} {self.share:.0%} of the time, "
            f"where their other games predict {self.predicted:.0%}."
        )


class Standings:
    def __init__(self, store: Store, evidence: Evidence) -> None:
        self.name, self.variant, self.status = store.setup.name, store.setup.terms.variant, store.status
        self.provisional, self.is_ladder = not store.is_finished(), store.is_ladder()
        self.evidence, self.ranking = evidence, store.setup.ranking
        self.tally = Counts(len(evidence.field), store.setup.terms.seats)
        for sample in evidence.samples:
            self.tally.add(sample.outcomes)
        self.ratings = fit(self._rated_games, len(evidence.field))
        self._terms = store.setup.terms
        has_scores = self.ranking.by_score or bool(self._terms.checksum)
        self.scores = self._fit_scores(store.setup.format.anchors) if has_scores else None
        """The mean merits. A built-in game has them only if the contest goes by score."""
        self.measure: Estimates = self.scores if self.scores and self.ranking.by_score else self.ratings
        """What the order goes by."""
        self.columns = [key for key in Row.__struct_fields__ if has_scores or key not in _SCORE_COLUMNS]
        self.order = sorted(range(len(evidence.field)), key=self._sort_key)
        """For each row, its bot's index in `evidence.field`, `ratings` and `tally`."""
        has_lead = len(self.order) > 1 and not self.status.places and not self.ranking.by_score
        self.prop = prop_of_lead(self._rated_games, self.ratings, *self.order[:2]) if has_lead else None
        """What the leader's lead rests on, if it is real only through some opponents."""
        self.rows: list[Row] = []
        """Best first."""
        for index in self.order:
            self.rows.append(self._next_row(index))
        self._index = {row.bot: index for row, index in zip(self.rows, self.order, strict=True)}
        self._names = {index: name for name, index in self._index.items()}

    def _rated_games(self) -> Iterator[Games]:
        for chunk, deal, weight in self.evidence.samples:
            # A game that all forfeited would pass for a draw, and make broken bots look average.
            games, rated = Games(deal, chunk.bots, chunk.ranks, weight), ~chunk.forfeits.all(axis=1)
            yield (
                games
                if rated.all()
                else Games(deal[rated], chunk.bots[rated], chunk.ranks[rated], weight[rated])
            )

    def _fit_scores(self, anchors: tuple[str, ...]) -> Estimates:
        """Measures each bot against the anchors, or else against the rest of today's healthy field."""
        field = self.evidence.field
        healthy = [each.bot.name for each in field if each.current and not each.set_aside]
        due = set(anchors or (healthy if len(healthy) > 1 else [each.bot.name for each in field]))
        is_due = np.array([each.current and each.bot.name in due for each in field], dtype=bool)
        names = np.array([each.bot.name for each in field], dtype=object)
        # An anchor is measured against its own copy too, so that it has the same opponents as the others.
        may_meet = (names[:, None] != names) | bool(anchors)
        return fit_scores(self._scored_games, self.ratings, is_due & may_meet)

    def _scored_games(self) -> Iterator[ScoredGames]:
        sides = [side[0] for side in self._terms.teams] or list(range(self._terms.seats))
        for chunk, deal, weight in self.evidence.samples:
            merits = self.evidence.merits(chunk)[:, sides]
            yield ScoredGames(deal, chunk.bots[:, sides], merits, weight, self.evidence.stands_for(chunk))

    def _sort_key(self, index: int) -> tuple[bool, int, bool, float, bool, str]:
        stored, value = self.evidence.field[index], self.measure.values[index]
        by_value = value is None, -round(value or 0, 6), not self.tally.games[index], stored.bot.name
        return stored.set_aside, self.status.places.get(stored.bot.name, 0), *by_value

    def _next_row(self, index: int) -> Row:
        stored, elo, margin = self.evidence.field[index], self.ratings.elo[index], self.ratings.margin[index]
        position = None if elo is None else len(self.rows) + 1
        if stored.set_aside:  # It is last, and is not first even if every other bot was set aside too.
            rank = position if self.rows and self.rows[0].rank else None
        else:
            rank = self.status.places.get(stored.bot.name, position)
        row = Row(
            rank=rank,
            bot=stored.bot.name,
            version=stored.bot.version,
            elo=None if elo is None else round(elo, 2),
            low=None if elo is None or margin is None else round(elo - margin, 2),
            high=None if elo is None or margin is None else round(elo + margin, 2),
            games=int(self.tally.games[index]),
            wins=int(self.tally.wins[index]),
            draws=int(self.tally.draws[index]),
            faults=int(self.tally.faults[index]),
            set_aside=stored.set_aside,
        )
        if self.scores and (merit := self.scores.values[index]) is not None:
            score = self.ranking.turned(merit)
            row.score = round(score, 6) + 0
            if (margin := self.scores.margin[index]) is not None:
                row.score_low, row.score_high = round(score - margin, 6), round(score + margin, 6)
        return row

    @cached_property
    def score_unit(self) -> Unit:
        return points(min(filter(None, self.scores.margin), default=None) if self.scores else None)

    @property
    def unit(self) -> Unit:
        """That of `measure`."""
        return self.score_unit if self.ranking.by_score else ELO

    @property
    def bracket(self) -> list[list[Heat]]:
        """A knockout's rounds. If it goes by score, `shares` has the mean scores."""
        if not self.ranking.by_score:
            return self.status.bracket
        turned = self.ranking.turned
        return [
            [
                replace(heat, shares={name: turned(merit) for name, merit in heat.shares.items()})
                for heat in heats
            ]
            for heats in self.status.bracket
        ]

    def shown_rank(self, row: Row) -> int | None:
        """Returns the rank to show people. In a knockout's round, all who began it share rank 1 so far."""
        is_open = self.status.places.get(row.bot) == 1 and not self.status.conclusion
        return None if is_open else row.rank

    def reached(self, row: Row) -> str:
        """Says how far a bot has come in a knockout. It is empty in other formats."""
        for number, heats in reversed(list(enumerate(self.status.bracket, start=1))):
            for heat in (each for each in heats if row.bot in each.bots):
                is_through = row.bot in heat.bots[: heat.through]
                if not row.set_aside and (is_through or not heat.through):
                    return "winner" if self.status.conclusion else "still in"
                return "finalist" if len(heats) == 1 else f"out in round {number}"
        return ""

    def figure(self, row: Row) -> Figure | None:
        """Returns the figure that a row is ranked by."""
        return row.figure(self.ranking.by_score, self.unit)

    def in_heat(self, figure: float) -> str:
        """Writes a bot's figure in a heat of `bracket`."""
        return self.unit.number(figure) if self.ranking.by_score else f"{figure:.0%}"

    def rating(self, name: str) -> float | None:
        value = self.measure.values[self._index[name]]
        if value is None or not self.ranking.by_score:
            return value
        mean, deviation = self._spread
        return CENTRE + _ELO_PER_DEVIATION * (round(value, 6) - mean) / (deviation or 1)

    @cached_property
    def _spread(self) -> tuple[float, float]:
        values = np.round([value for value in self.measure.values if value is not None], 6)
        return float(values.mean()), float(values.std())

    def lead(self, name: str, other: str) -> tuple[float, float | None]:
        return self.measure.gap(self._index[name], self._index[other])

    @cached_property
    def reversal(self) -> tuple[str, str] | None:
        """The highest pair in which one bot really finishes ahead, and the other really scores better."""
        if not self.scores:
            return None
        is_exact = self.evidence.only_repeats
        differs = self.ratings.all_ahead(is_exact) & self.scores.all_ahead(is_exact).T
        # A forfeit costs more in score than in place, which says nothing of how the game is won.
        order = [
            index
            for index, row in zip(self.order, self.rows, strict=True)
            if not row.set_aside and row.faults <= _FEW_FORFEITS * row.games
        ]
        for first, second in np.argwhere(differs[np.ix_(order, order)])[:1]:
            return self._names[order[first]], self._names[order[second]]
        return None

    @property
    def is_disputed(self) -> bool:
        """Whether the order goes by place although the scores really give another."""
        return not self.ranking.by_score and self.reversal is not None

    def repeating(self) -> set[Table]:
        return {each.table.key for each in self.evidence.repeats.values()}

    @cached_property
    def repeats(self) -> str:
        """Says that games were repeats, or is empty."""
        tables = self.evidence.repeats.values()
        if not tables:
            return ""
        deals, distinct = sum(each.deals for each in tables), sum(each.distinct for each in tables)
        names = Counter(bot.name for each in tables for bot in each.table.bots)
        return (
            f"Games were repeats: {listed([name for name, _ in names.most_common()])} played the same games "
            f"again and again, so {counted(deals, 'deal')} at {counted(len(tables), 'table')} "
            f"count as {distinct:,}."
        )

    def odd_pairs(self) -> list[OddPair]:
        if self.ranking.by_score:  # They are found by places, which such a contest does not go by.
            return []
        names = self._names
        return [OddPair(names[i], names[j], *shares) for i, j, *shares in surprising_pairs(self.ratings)]

    def as_json(self) -> dict[str, Any]:
        summary = {
            "name": self.name,
            "variant": self.variant,
            "games": self.tally.total,
            "standings": [{key: getattr(row, key) for key in self.columns} for row in self.rows],
            "provisional": self.provisional,
            "ladder": self.is_ladder,
            "conclusion": self.status.conclusion,
        }
        if self.scores:
            summary |= {"rank_by": self.ranking.by, "orders_differ": self.reversal is not None}
        if self.status.bracket:
            summary["bracket"] = msgspec.to_builtins(self.bracket)
        return summary

    def verdict(self) -> str:
        """Says in a sentence whether the leader is really ahead of the second."""
        if self.status.places:
            return self.status.conclusion or "The knockout has no winner yet."
        contenders = [row.bot for row in self.rows if row.elo is not None and not row.set_aside]
        if len(contenders) == 1 and any(row.set_aside for row in self.rows):
            return f"{contenders[0]} is the only rated bot that was not set aside."
        if len(contenders) < 2:
            return "There is no ranking yet: that takes games between two different bots."
        (first, second), (leader, runner_up) = self.order[:2], (row.bot for row in self.rows[:2])
        if not any(first in group and second in group for group in self.ratings.groups):
            return f"No games link {leader} and {runner_up}, so it is not known which is ahead."
        gap, margin = self.measure.gap(first, second)
        if margin is None and any({leader, runner_up} & {*table.names} for table in self.repeating()):
            return f"It cannot be told whether {leader} is ahead of {runner_up}: too few of the games differ."
        if margin is None:
            return f"It is too early to tell whether {leader} is ahead of {runner_up}: that takes five deals."
        figure = self.unit.amount(gap, margin)
        if round(gap, self.unit.digits) == 0:
            within = self.unit.amount(margin)
            return f"Too close to call: {leader} and {runner_up} are level, to within {within}."
        if self.prop:
            opponents = [self._names[bot] for bot in self.prop.opponents]
            rest, doubt = self.prop.gap(first, second)
            few = "one opponent" if len(opponents) == 1 else counted(len(opponents), "opponent")
            left = (
                "too few games link them" if doubt is None else f"the lead is {round(rest)} ± {doubt:.0f} Elo"
            )
            lead = f"{leader} leads {runner_up} by {figure}"
            return f"{lead}, but that rests on {few}: without {listed(opponents)}, {left}."
        if gap > margin and self.is_disputed:
            return f"{leader} leads {runner_up} by {figure}, but the scores disagree, so no leader is sure."
        if gap > margin:
            return f"{leader} is really ahead of {runner_up}: by {figure}, with 95% confidence."
        return f"Too close to call: {leader} leads {runner_up} by {figure}, which may be luck."

    def remarks(self) -> list[str]:
        """Returns sentences on what the ratings do not show."""
        remarks = []
        if self.is_ladder:
            remarks.append("This is a ladder. The final standings are played on new deals after the close.")
        if self.provisional:
            remarks.append("These standings are provisional: games are still to be played.")
        remarks += filter(None, ["" if self.status.places else self.status.conclusion, self.repeats])
        remarks += self._remarks_on_scores()
        remarks += [
            f"{self._names[bot]} {verb} everything, so the size of its gap to the others is only a guess."
            for verb, bots in (("won", self.ratings.won_all), ("lost", self.ratings.lost_all))
            for bot in bots
            if not self.ranking.by_score
        ]
        if len(self.ratings.groups) > 1:
            groups = counted(len(self.ratings.groups), "group")
            remarks.append(
                f"The bots fall into {groups} that never met, so compare {self.unit.heading} only within a "
                "group."
            )
        return remarks

    def _remarks_on_scores(self) -> Iterator[str]:
        if self.ranking.by_score:
            best = "highest" if self.ranking.highest_wins else "lowest"
            yield f"The score is a bot's mean for a game, allowing for who met whom. The {best} is best."
            if self.tally.faults.any():
                yield "A forfeit counts as one point worse than the worst score of any game."
        if self.reversal:
            ahead, scorer = self.reversal
            advice = ' If the game is won on points, set rank_by = "score".' * self.is_disputed
            yield (
                f"The order by score differs from the order by place: {ahead} finishes ahead more often, "
                f"but {scorer} scores better.{advice}"
            )


def compute_standings(store: Store, versions: list[StoredBot] | None = None) -> Standings:
    """Rates the field, or else the given versions on all the games that they played among themselves."""
    with store.consistent():
        return Standings(store, Evidence(store, versions))
