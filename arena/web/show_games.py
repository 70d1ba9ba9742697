"""Chooses the games that the show plays, and cuts each down to what a room will sit through."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from arena.formats.history import Heat, Table
from arena.referee.data import Record
from arena.results.ranking import Judge
from arena.results.store import Store, StoredGame, StoredTable
from arena.web.frames import game_frames

MOST_FRAMES = 60

_LEADERS_GAMES = 6
_TABLES_SEARCHED = 50
_LATEST_GAMES = 100
"""How many of a table's games are looked at."""


def leaders_games(store: Store, names: Sequence[str]) -> list[int]:
    """Returns close games from the tables at which the best bots met. `names` are best first."""
    places = {name: place for place, name in enumerate(names)}

    def best_two(table: StoredTable) -> list[int]:
        return sorted(places.get(bot.name, len(places)) for bot in table.bots)[1::-1]

    tables = sorted(store.current_tables().values(), key=best_two)
    judge = Judge(store.setup.ranking, store.setup.terms)
    played = (
        [each for each in _latest_games(store, table) if not each.faults]
        for table in tables[:_TABLES_SEARCHED]
    )
    chosen = [
        sorted(games, key=lambda game: _dullness(judge, game))
        for games in islice(filter(None, played), _LEADERS_GAMES)
    ]
    each_table = math.ceil(_LEADERS_GAMES / (len(chosen) or 1))
    return [games[turn].game for turn in range(each_table) for games in chosen if turn < len(games)]


def deciding_game(store: Store, stage: int, heats: Sequence[Heat]) -> StoredGame | None:
    """Returns a game from the round's closest table: the narrowest that went the way that the table did."""
    contested = [heat for heat in heats if heat.shares]
    for heat in sorted(contested, key=_margin):
        table = store.current_tables().get(Table(tuple(sorted(heat.shares)), stage))
        if table and (game := _narrowest_win(store, table, heat)):
            return store.game(game.game)
    return None


def closing_frames(stored: StoredGame) -> dict[str, Any]:
    """Returns the end of a game as frames.py does, with nobody's notes or logs."""
    game = game_frames(stored, notes_for=())
    skipped, frames = game["frames"][: -MOST_FRAMES + 1], game["frames"][-MOST_FRAMES + 1 :]
    if skipped:
        table = {key: value for frame in skipped for key, value in frame["set"].items()}
        faults = [fault for frame in skipped for fault in frame.get("fault", ())]
        frames.insert(0, skipped[-1] | {"set": table, "fault": faults})
    return game | {"frames": frames}


def _margin(heat: Heat) -> float:
    """Returns the gap between the last bot that went on and the first that did not."""
    last_in, first_out = (heat.shares[name] for name in heat.bots[heat.through - 1 : heat.through + 1])
    return abs(last_in - first_out)


def _narrowest_win(store: Store, table: StoredTable, heat: Heat) -> Record | None:
    judge, names = Judge(store.setup.ranking, store.setup.terms), [bot.name for bot in table.bots]

    def order(game: Record) -> tuple[int, bool, tuple[float, int]]:
        worth = [judge.worth(game, names.index(name)) for name in heat.bots if name in names]
        against = sum(won <= lost for won in worth[: heat.through] for lost in worth[heat.through :])
        return against, bool(game.faults), _dullness(judge, game)

    return min(_latest_games(store, table), key=order, default=None)


def _dullness(judge: Judge, game: Record) -> tuple[float, int]:
    """Orders games by the winner's lead, with draws last. Of equal leads, the longer game is first."""
    merits = dict(sorted(zip(game.lineup, judge.see(game.scores), strict=True)))
    best, *others = sorted(merits.values(), reverse=True)
    return (best - max(others, default=best)) or math.inf, -len(game.choices)


def _latest_games(store: Store, table: StoredTable) -> Iterator[Record]:
    """Yields a table's last games. Every deal of a completed step has been played from all seats."""
    deals = range(max(table.done - math.ceil(_LATEST_GAMES / store.setup.terms.sides), 0), table.done)
    for _, numbers in store.numbers_at(table, deals):
        yield from (
            store.game(game).record for game in sorted(store.played(numbers)) if store.deal_is_complete(game)
        )
