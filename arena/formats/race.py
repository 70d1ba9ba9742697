"""A race: games go only to the bots whose order in the top places is still open.

docs/formats.md has the method, and benchmarks/race_check.py measures how often it is wrong.
"""

import math
from collections import Counter
from collections.abc import Mapping, Set
from statistics import median

from arena.formats.history import ENOUGH_REPEATS, History, Leads, Round, Status, Table, TableMode
from arena.formats.tables import choose_tables
from arena.text import counted, listed

# The ratings are looked at after every round, so a lead must be well past one 95% interval to be safe.
STANDARD_ERRORS = 2.8
_INTERVALS = STANDARD_ERRORS / 1.96
_GROWTH = 0.4
"""A round adds this share to the deals that its bots have had."""


def race(history: History) -> Round:
    wanted = {
        table: max(min(wanted, history.deals), done)
        for table, (wanted, done) in history.tables.items()
        if wanted and history.can_play(table)
    }
    if any(deals > history.done(table) for table, deals in wanted.items()):
        return Round(wanted)
    healthy, leads, had = history.healthy, history.results.ratings(), _deals_by_bot(wanted)
    if len(healthy) < 2:
        return Round(wanted | {Table((name,)): 1 for name in healthy if not _has_played(history, name)})
    places = min(history.format.places, len(healthy))
    # A bot that was set aside and is tried again is far behind by its forfeits, and must still get its games.
    unjudged = history.results.forfeiting()
    groups = _open_groups(healthy, places, leads, unjudged)
    top = "The winner is" if places == 1 else f"The top {places} places are"
    if not groups:
        return Round(wanted, Status(f"{top} settled."))
    # Meeting in pairs is enough, and takes far fewer starts of a process than every combination would.
    mode: TableMode = "all" if history.format.tables == "all" else "pairs"
    more: dict[Table, int] = {}
    for group in groups:
        tables = choose_tables(group, history.seats, mode, False, [table.names for table in wanted])
        tables_each = sum(map(len, tables)) / len(group)
        deals = max(math.ceil(_GROWTH * median(had[name] for name in group) / tables_each), 1)
        more |= {table: min(history.done(table) + deals, history.deals) for table in map(Table, tables)}
    spent = spent_tables(wanted, leads.repeating())
    full = {table for table in more.keys() - spent if history.done(table) >= history.deals}
    # The limit ends the race for the bots that have reached it. One that came late still gets its turn.
    at_limit = {name for table in full for name in table.names if name not in unjudged}
    closed = spent | full | {table for table in more if at_limit.issuperset(table.names)}
    more = {table: deals for table, deals in more.items() if table not in closed}
    if more:
        return Round(wanted | more)
    limit = f"a table reached its limit of {counted(history.deals, 'deal')}"
    reason = limit if full else "more deals would only repeat the same games"
    still_open = "; ".join(listed(group) for group in groups)
    return Round(wanted, Status(f"{top} not settled: {reason}. The order is open among {still_open}."))


def _has_played(history: History, name: str) -> bool:
    return any(deals.done for table, deals in history.tables.items() if name in table.names)


def _deals_by_bot(tables: Mapping[Table, int]) -> Counter[str]:
    had = Counter[str]()
    for table, deals in tables.items():
        had.update(dict.fromkeys(table.names, deals))
    return had


def spent_tables(tables: Mapping[Table, int], repeating: Set[Table]) -> set[Table]:
    """Returns the repeating tables whose bots have all shown that they do not vary."""
    repeated = _deals_by_bot({table: tables.get(table, 0) for table in repeating})
    return {table for table in repeating if all(repeated[name] >= ENOUGH_REPEATS for name in table.names)}


def _open_groups(names: list[str], places: int, leads: Leads, unjudged: Set[str]) -> list[list[str]]:
    """Groups each bot in a top place with those that it does not safely lead, and joins any overlaps."""
    ratings = {name: leads.rating(name) for name in names}
    order = sorted(names, key=lambda name: (ratings[name] is None, -(ratings[name] or 0), name))

    def is_safely_ahead(name: str, other: str) -> bool:
        if ratings[name] is None or ratings[other] is None or other in unjudged:
            return False
        gap, margin = leads.lead(name, other)
        return margin is not None and gap > _INTERVALS * margin

    groups: list[set[str]] = []
    for place, name in enumerate(order[:places]):
        if rivals := {other for other in order[place + 1 :] if not is_safely_ahead(name, other)}:
            group = {name, *rivals}
            group = group.union(*(other for other in groups if other & group))
            groups = [*(other for other in groups if not other & group), group]
    return [[name for name in order if name in group] for group in groups]
