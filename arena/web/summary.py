"""What the macros of templates/parts.html show, worked out from a results file and its standings."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from arena.results.head_to_head import HeadToHead, Meetings
from arena.results.ranking import Ranking
from arena.results.standings import Figure, OddPair, Row, Standings
from arena.results.store import Store
from arena.stats.units import Unit
from arena.text import printable
from arena.web.bracket import Bracket

HEAT_MAP_BOTS = 40

_PLACES_SEARCHED = 40
_MOST_INTERVALS = 5
_LEAST_SPAN = 20.0
"""In units of the last digit shown."""
_SHADE_STARTS = (2, 6, 12, 25)
"""Percent from an even score. The steps are finer near it, where most pairs of card players are."""


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]

    def place(self, value: float) -> str:
        """Returns a value's place in percent, so that a chart stretches and its text does not."""
        return f"{100 * (value - self.low) / (self.high - self.low):.1f}%"


class Lead(NamedTuple):
    """A bot's gap to one below it in the standings."""

    over: Row
    gap: float
    margin: float | None
    real: bool
    """Whether it holds with 95% confidence, does not rest on one opponent, and is not disputed."""


class Seat(NamedTuple):
    games: int
    wins: int
    draws: int


class FirstFault(NamedTuple):
    game: int
    kind: str
    move: int
    """Counted from 1."""
    seat: int


class Cell(NamedTuple):
    share: float
    """In whole hundredths, so that the two cells of a pair show figures that add up to 100."""
    shade: str
    meetings: Meetings
    score: str = ""
    """The mean score, if the contest goes by that. `share` then only places it among the other cells."""


@dataclass
class BotSummary:
    row: Row
    rank: int | None
    reached: str
    """How far it has come in a knockout."""
    figure: Figure | None
    unit: Unit
    score: Figure | None
    """It is shown beside the Elo in a game of one's own."""
    lead: Lead | None
    clear_of: Row | None
    """The nearest bot below that it really leads."""
    charted: bool
    move_us: float | None
    """The mean time charged for a request. None if it was never asked."""
    asked: int
    seats: list[Seat]
    first_fault: FirstFault | None


@dataclass
class Summary:
    name: str
    variant: str
    seats: int
    games: int
    verdict: str
    ranking: Ranking
    unit: Unit
    lead_is_propped: bool
    is_disputed: bool
    remarks: list[str]
    is_provisional: bool
    is_ladder: bool
    bracket: Bracket | None
    bots: dict[str, BotSummary]
    """By name, best first."""
    axis: Axis
    rated: int
    heat: dict[str, list[Cell | None]]
    """For each of the best bots, its results against each of them: None where the two never met."""
    odd_pairs: list[OddPair]
    """They may look like accusations, so only the organiser is shown them."""


def summarise(store: Store, standings: Standings) -> Summary:
    """Works out what the pages show, which includes no seed, source, note, stderr or fault's detail."""
    rows = standings.rows
    rated = [row.bot for row in rows if row.elo is not None]
    mapped, head_to_head = rated[:HEAT_MAP_BOTS], HeadToHead(store, standings.evidence)
    figures = filter(None, map(standings.figure, filter(_is_charted, rows)))
    ends = [value for figure in figures for value in (figure.low, figure.value, figure.high)]
    meetings = {name: [head_to_head.between(name, other) for other in mapped] for name in mapped}
    cell = _score_cells(standings, meetings) if standings.ranking.by_score else _cell
    return Summary(
        name=printable(standings.name),
        variant=standings.variant,
        seats=store.setup.terms.seats,
        games=standings.tally.total,
        verdict=standings.verdict(),
        ranking=standings.ranking,
        unit=standings.unit,
        is_disputed=standings.is_disputed,
        lead_is_propped=standings.prop is not None,
        remarks=standings.remarks(),
        is_provisional=standings.provisional,
        is_ladder=standings.is_ladder,
        bracket=Bracket(store, standings) if standings.status.bracket else None,
        bots={row.bot: _bot(store, standings, place) for place, row in enumerate(rows)},
        axis=_axis_for([value for value in ends if value is not None], standings.unit.digits),
        rated=len(rated),
        heat={name: [*map(cell, row)] for name, row in meetings.items()},
        odd_pairs=standings.odd_pairs(),
    )


def _bot(store: Store, standings: Standings, place: int) -> BotSummary:
    row, index, tally = standings.rows[place], standings.order[place], standings.tally
    stored = store.field()[index]
    by_seat = (
        each[:, index].tolist() for each in (tally.games_by_seat, tally.wins_by_seat, tally.draws_by_seat)
    )
    forfeited = tally.first_forfeit.get(index)
    return BotSummary(
        row=row,
        rank=standings.shown_rank(row),
        reached=standings.reached(row),
        figure=standings.figure(row),
        unit=standings.unit,
        score=None if standings.ranking.by_score else row.figure(True, standings.score_unit),
        lead=next(_leads(standings, place), None),
        clear_of=next((lead.over for lead in _leads(standings, place) if lead.real), None),
        charted=_is_charted(row),
        move_us=stored.time_us / stored.asked if stored.asked else None,
        asked=stored.asked,
        seats=list(map(Seat, *by_seat)),
        first_fault=_first_fault(store, forfeited, row.bot) if forfeited else None,
    )


def _first_fault(store: Store, game: int, name: str) -> FirstFault:
    fault = store.game(game).fault_of(name)
    return FirstFault(game, fault.kind, fault.move + 1, fault.seat)


def _is_charted(row: Row) -> bool:
    """Whether a bot is on the chart. One that forfeited every game would squeeze the others together."""
    return row.elo is not None and row.faults < row.games


def _leads(standings: Standings, place: int) -> Iterator[Lead]:
    """Yields a bot's leads over the rated bots below it, nearest first.

    Only places that go by the ratings have leads: not a knockout's, nor that of a bot that is set aside.
    """
    if standings.status.places or standings.rows[place].elo is None:
        return
    for below in range(place + 1, len(standings.rows))[:_PLACES_SEARCHED]:
        if (row := standings.rows[below]).elo is not None and not row.set_aside:
            pair = standings.order[place], standings.order[below]
            is_propped = standings.prop and not standings.prop.ratings.is_ahead(*pair)
            is_doubted = place == 0 and (is_propped or standings.is_disputed)
            yield Lead(
                row, *standings.measure.gap(*pair), standings.measure.is_ahead(*pair) and not is_doubted
            )


def _cell(meetings: Meetings | None) -> Cell | None:
    if not meetings:
        return None
    # This removes float noise and then rounds half to even, so that a pair's figures add up to 100.
    share = round(round(100 * meetings.share.mean, 6)) / 100
    return Cell(share, _shade(share), meetings)


def _score_cells(
    standings: Standings, meetings: dict[str, list[Meetings | None]]
) -> Callable[[Meetings | None], Cell | None]:
    """Returns a maker of cells, which shades each by how far its score is from the mean of all."""
    scores = [met.score.mean for row in meetings.values() for met in row if met and met.score]
    centre = fmean(scores or [0])
    reach = max((abs(score - centre) for score in scores), default=0) or 1

    def cell(met: Meetings | None) -> Cell | None:
        if not (met and met.score):
            return None
        share = 0.5 + standings.ranking.turned(met.score.mean - centre) / (3 * reach)
        return Cell(share, _shade(share), met, standings.unit.number(met.score.mean))

    return cell


def _axis_for(values: Sequence[float], digits: int = 0) -> Axis:
    """Returns an axis that holds all the values, with round ticks."""
    least, most = min(values, default=0), max(values, default=0)
    span = max(most - least, _LEAST_SPAN / 10**digits)
    low, high = ((least + most) / 2 + side * 0.54 * span for side in (-1, 1))
    power = 10 ** math.floor(math.log10(span / _MOST_INTERVALS))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * _MOST_INTERVALS >= span)
    steps = range(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(low, high, [round(each * step, digits) for each in steps])


def _shade(share: float) -> str:
    """Returns the class of a heat map's cell: `even`, or `ahead1` to `ahead4`, or `behind1` to `behind4`."""
    # The share is rounded as the cell shows it, so that equal figures have equal shades.
    depth = sum(abs(round(100 * share) - 50) >= start for start in _SHADE_STARTS)
    return f"{'ahead' if share > 0.5 else 'behind'}{depth}" if depth else "even"
