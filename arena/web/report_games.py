"""Chooses the games that a report replays, from a bounded sample however many were played."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from arena.referee.data import Fault
from arena.results.outcomes import read_outcomes
from arena.results.standings import Row, Standings
from arena.results.store import Store

MOST_GAMES = 60

_SAMPLE = 2000
_OF_EACH_KIND = 3
_MOST_FORFEITS = 10


class Pick(NamedTuple):
    game: int
    title: str
    bot: str
    """The one that the title is about."""
    move: int | None = None
    """The move of the forfeit that it is about, counted from 1."""
    seat: int | None = None
    """The seat of that forfeit."""


class _Game(NamedTuple):
    number: int
    length: int
    bots: list[Row]
    """Each once, best placed first."""
    lead: float
    """The first bot's lead in score over the second. 0 unless it beat it, in a game with no forfeit."""
    forfeits: dict[str, Fault]
    """By name."""


def choose_games(store: Store, standings: Standings) -> list[Pick]:
    """Picks games, the most telling first. Bots that forfeited the same game may share it.

    None is of a deal that is still to be played in some rotation.
    """
    rows = {row.bot: row for row in standings.rows}
    numbers = filter(store.deal_is_complete, _sample(store, standings.tally.total))
    # Where games are otherwise equal the shorter is taken, as quicker to watch.
    games = sorted((_read(store, number, rows) for number in numbers), key=lambda game: game.length)
    won = [game for game in games if game.lead]
    picks: list[Pick] = []

    def take(offers: Iterable[Pick], most: int) -> None:
        """Adds up to `most` games not yet taken, each about a different bot."""
        taken, bots = {pick.game for pick in picks}, set[str]()
        for pick in offers:
            if len(bots) < most and pick.game not in taken and pick.bot not in bots:
                picks.append(pick)
                taken.add(pick.game)
                bots.add(pick.bot)

    take(_between(standings.rows[:2], won), 2)
    take(_upsets(won, standings), _OF_EACH_KIND)
    take(_close_finishes(won), _OF_EACH_KIND)
    forfeits = _first_forfeits(games)
    # A broken bot has nothing else to show and is last in the standings, so no limit on number applies to it.
    broken = [pick for pick in forfeits if _is_broken(rows[pick.bot])]
    room = MOST_GAMES + len(broken)
    picks += broken + [pick for pick in forfeits if pick not in broken][:_MOST_FORFEITS]
    for row in standings.rows:
        if len(picks) < room and all(pick.bot != row.bot for pick in picks):
            take(chain(_best_wins(row, won, standings), _appearances(row, games)), 1)
    return picks


def _sample(store: Store, total: int) -> list[int]:
    """Returns games at random, and each bot's first game, win and forfeit, which chance might miss."""
    random = np.random.default_rng(0)
    numbers: set[int] = set()
    firsts: dict[tuple[int, int], int] = {}
    for chunk in read_outcomes(store):
        numbers.update(chunk.game[random.random(len(chunk.game)) * total < _SAMPLE].tolist())
        for kind, marked in enumerate((chunk.ranks > 0, chunk.firsts()[0], chunk.forfeits)):
            bots, first = np.unique(chunk.bots[marked], return_index=True)
            for bot, row in zip(bots.tolist(), np.nonzero(marked)[0][first].tolist(), strict=True):
                firsts.setdefault((kind, bot), int(chunk.game[row]))
    return sorted(numbers.union(firsts.values()))


def _read(store: Store, number: int, rows: dict[str, Row]) -> _Game:
    stored = store.game(number)
    record, names = stored.record, [bot.name for bot in stored.bots]
    best_scores: dict[str, float] = {}
    for _, name, score in sorted(zip(record.ranks, names, record.scores, strict=True)):
        best_scores.setdefault(name, score)
    first, *others = best_scores.values()
    lead = abs(others[0] - first) if others and not record.faults else 0
    forfeits = {names[fault.seat]: fault for fault in reversed(record.faults)}
    return _Game(number, len(record.choices), [rows[name] for name in best_scores], lead, forfeits)


def _between(top_two: Sequence[Row], won: Sequence[_Game]) -> Iterator[Pick]:
    closest_first = sorted(won, key=lambda game: game.lead)
    for winner, loser in zip(top_two, reversed(top_two), strict=True):
        for game in closest_first:
            if game.bots[0] is winner and loser in game.bots:
                yield _win("The top two", game, loser)


def _upsets(won: Sequence[_Game], standings: Standings) -> Iterator[Pick]:
    """Yields wins over a bot whose whole interval is better than the winner's, the widest gap first."""
    merit = partial(_merit, standings)
    for game in sorted(won, key=lambda game: merit(game.bots[0]) - merit(_best_beaten(game, standings))):
        winner, loser = game.bots[0], _best_beaten(game, standings)
        ours, theirs = standings.figure(winner), standings.figure(loser)
        if ours and theirs and merit(winner) < merit(loser) and ours.is_clear_of(theirs):
            yield _win("Upset", game, loser)


def _close_finishes(won: Sequence[_Game]) -> Iterator[Pick]:
    """Yields the closest tenth of the games."""
    for game in sorted(won, key=lambda game: game.lead)[: len(won) // 10]:
        yield _win("Close finish", game, game.bots[1])


def _first_forfeits(games: Sequence[_Game]) -> list[Pick]:
    firsts: dict[str, Pick] = {}
    for game in sorted(games, key=lambda game: game.number):
        for name, fault in game.forfeits.items():
            title = f"Forfeit: {_isolated(name)} ({fault.kind})"
            firsts.setdefault(name, Pick(game.number, title, name, fault.move + 1, fault.seat))
    return list(firsts.values())


def _is_broken(row: Row) -> bool:
    return row.set_aside or 2 * row.faults > row.games


def _best_wins(row: Row, won: Sequence[_Game], standings: Standings) -> Iterator[Pick]:
    own = (game for game in won if game.bots[0] is row)
    for game in sorted(own, key=lambda game: -_merit(standings, _best_beaten(game, standings))):
        yield _win("A good win", game, _best_beaten(game, standings))


def _appearances(row: Row, games: Sequence[_Game]) -> Iterator[Pick]:
    return (Pick(game.number, f"{_isolated(row.bot)} at play", row.bot) for game in games if row in game.bots)


def _win(kind: str, game: _Game, loser: Row) -> Pick:
    winner = game.bots[0].bot
    return Pick(game.number, f"{kind}: {_isolated(winner)} beats {_isolated(loser.bot)}", winner)


def _best_beaten(game: _Game, standings: Standings) -> Row:
    return max(game.bots[1:], key=partial(_merit, standings))


def _merit(standings: Standings, row: Row) -> float:
    return round(standings.rating(row.bot) or 0, 2)


def _isolated(name: str) -> str:
    """Keeps a right-to-left name from moving its neighbours, as <bdi> would if an <option> could hold it."""
    return f"\N{FIRST STRONG ISOLATE}{name}\N{POP DIRECTIONAL ISOLATE}"
