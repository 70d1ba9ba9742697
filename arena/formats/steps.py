"""Asks a format for its round, cuts that into steps, and decides after each step who is set aside.

Every game of a step is played and counts. So nothing here can depend on the order in which games end.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from arena.formats.history import History, Round, Table
from arena.formats.knockout import knockout
from arena.formats.race import race
from arena.formats.round_robin import anchored_gauntlet, round_robin
from arena.formats.settling import settle
from arena.formats.swiss import swiss

_FORMATS = {
    "round-robin": round_robin,
    "gauntlet": round_robin,
    "race": race,
    "swiss": swiss,
    "knockout": knockout,
}
_GROWTH = 4
_MOST_DEALS_IN_A_STEP = 512


def next_round(history: History) -> Round:
    format_ = anchored_gauntlet if history.format.anchors else _FORMATS[history.format.schedule]
    tables, status = settle(history, format_) if history.format.settle else format_(history)
    # The games that put a bot aside stay in the standings, where its author can find them.
    halted = {
        table: done for table, (_, done) in history.tables.items() if done and not history.can_play(table)
    }
    return Round(tables | halted, status)


def bots_still_to_play(history: History) -> set[str]:
    """Names the bots at the tables where the format wants more deals."""
    wanted = next_round(history).tables
    return {name for table, deals in wanted.items() if deals > history.done(table) for name in table.names}


def next_step(history: History, max_faults: int) -> dict[Table, range]:
    """Returns the deals to play next at each table. There are none when the round is over.

    Steps start small and grow, so that everyone meets early and a broken bot is found at little cost.
    """
    waiting = {table: deals for table, deals in history.tables.items() if deals.done < deals.wanted}
    if not waiting:
        return {}
    deals_to_judge = math.ceil(max_faults / history.seats)
    unplayed = [table for table, deals in waiting.items() if not deals.done]
    opening = _opening_tables(history, unplayed, deals_to_judge)
    if 0 < 2 * len(opening) <= len(unplayed):
        return dict.fromkeys(opening, range(1))
    least, stop = min(deals.done for deals in waiting.values()), 1
    while stop <= least:
        stop = deals_to_judge if stop < deals_to_judge <= _GROWTH**2 else _GROWTH * stop
    stop = min(stop, least + _MOST_DEALS_IN_A_STEP)
    return {table: range(done, min(stop, wanted)) for table, (wanted, done) in waiting.items() if done < stop}


def forfeit_streaks(
    streaks: Mapping[str, int], games: Iterable[Mapping[str, bool]], max_faults: int
) -> dict[str, int]:
    """Extends each bot's run of forfeits over these games. One that reaches `max_faults` stays."""
    after = dict(streaks)
    for game in games:
        for name, forfeited in game.items():
            if after[name] < max_faults:
                after[name] = after[name] + 1 if forfeited else 0
    return after


def _opening_tables(history: History, unplayed: list[Table], deals_each: int) -> list[Table]:
    """Picks a few tables at which one deal gives every new bot enough games to be set aside."""
    had = Counter[str]()
    for table, deals in history.tables.items():
        for name in table.names if deals.done else ():
            had[name] += deals.done
    chosen: dict[Table, None] = {}
    for newcomers in range(history.seats, 0, -1):
        for table in unplayed:
            if table not in chosen and sum(had[name] < deals_each for name in table.names) >= newcomers:
                chosen[table] = None
                had.update(table.names)
    return list(chosen)
