"""A Swiss tournament: in each round, bots of about equal rating that have not yet met share a table."""

import math
from collections import Counter
from itertools import permutations

from arena.formats.history import Format, History, Round, Status, Table
from arena.formats.pairing import fair_byes, fill_tables, pair_off
from arena.formats.ties import deals_wanted
from arena.text import counted


def round_count(format_: Format, bots: int) -> int:
    return format_.rounds or max(math.ceil(math.log2(bots or 1)), 1)


def swiss(history: History) -> Round:
    rounds = round_count(history.format, len(history.field))
    stage = max((table.stage for table in history.tables), default=0)
    wanted = {table: deals.done for table, deals in history.tables.items() if table.stage < stage}
    for table, deals in history.tables.items():
        if table.stage != stage:
            continue
        if history.can_play(table):
            wanted[table] = deals_wanted(history, table, cuts=[1])
        elif deals.done < deals.wanted:
            # The others at the table play their round without the bot that was set aside.
            rest = Table(tuple(name for name in table.names if name not in history.set_aside), stage)
            if len(rest.names) > 1:
                wanted[rest] = deals_wanted(history, rest, cuts=[1])
    if all(deals <= history.done(table) for table, deals in wanted.items()):
        if stage >= rounds or len(history.healthy) < 2:
            return Round(wanted, Status(f"It took {counted(stage, 'round')} of the Swiss system."))
        stage += 1
        wanted |= {Table(tuple(sorted(names)), stage): history.deals for names in _pairings(history, stage)}
    return Round(wanted, Status(f"This is round {stage} of {rounds}."))


def _pairings(history: History, stage: int) -> list[list[str]]:
    order, seats = history.healthy, history.seats
    if len(order) <= seats:
        return [order]
    if stage == 1:
        count = len(order) // seats
        # The lowest seeds get the byes, and the best do not meet at once.
        return [order[first : count * seats : count] for first in range(count)]
    leads = history.results.ratings()
    # A bot that has had only byes starts in the middle, where the mean rating is.
    elo = {name: round(leads.rating(name) or 1500, 6) for name in order}
    order.sort(key=lambda name: -elo[name])
    stages_played = Counter(
        name for name, _ in {(n, table.stage) for table in history.tables for n in table.names}
    )
    byes = fair_byes(order, stages_played, seats)
    met = Counter(pair for table in history.tables for pair in permutations(table.names, 2))
    if seats == 2:
        return pair_off({name: elo[name] for name in order}, met, byes)
    return fill_tables(order, met, byes, seats)
