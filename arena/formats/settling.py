"""A round robin or a gauntlet in which more games go only to the tables that could still change a mark.

docs/marks.md has the method, and benchmarks/settling_check.py measures what it saves and what it costs.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean

from arena.formats.history import History, Round, Status, Table
from arena.formats.race import spent_tables
from arena.text import counted

FIRST_DEALS = 10
"""A bot has so many before it is judged at all, and a student has so many with each bot in `beat`."""
_GROWTH = 1.25

_Meetings = dict[tuple[str, str | None], list[Table]]
"""The tables of a student with a bot in `beat`. Under None in its place are all the tables of any bot."""


def settle(history: History, schedule: Callable[[History], Round]) -> Round:
    """Plays the tables that `schedule` chooses, each for at most `history.deals`."""
    tables = schedule(history._replace(deals=FIRST_DEALS)).tables
    meetings, wanted = _meetings(history, tables), _round_in_hand(history, tables)
    too_few = [group for group in meetings.values() if sum(wanted[each] for each in group) < FIRST_DEALS]
    for group in too_few:
        _raise(wanted, group, min(math.ceil(FIRST_DEALS / len(group)), history.deals))
    if not wanted or any(deals > history.done(table) for table, deals in wanted.items()):
        return Round(wanted)
    spent, in_doubt = spent_tables(wanted, history.results.ratings().repeating()), set[str]()
    for student, group in _open_meetings(history, meetings):
        in_doubt.add(student)
        # The tables that are furthest behind go first, so that a student's games end up evenly spread.
        if useful := [table for table in group if table not in spent]:
            _raise(wanted, useful, min(_grown(min(map(history.done, useful))), history.deals))
    if any(deals > history.done(table) for table, deals in wanted.items()):
        return Round(wanted)
    conclusion = "Bots played only while luck could change a mark, so some have far fewer games than others."
    if in_doubt:
        repeated = ", or only repeated the same games" * bool(spent)
        limit = counted(history.deals, "deal")
        conclusion += f" {counted(len(in_doubt), 'bot')} reached the limit of {limit}{repeated}."
    return Round(wanted, Status(conclusion))


def _meetings(history: History, tables: Iterable[Table]) -> _Meetings:
    stakes, meetings = history.stakes, defaultdict(list)
    opponents, unmarked = {each.bot for each in stakes.thresholds}, set(stakes.unmarked)
    for table in tables:
        for name in table.names:
            for other in (None, *(() if name in unmarked else opponents.intersection(table.names))):
                meetings[name, other].append(table)
    return dict(meetings)


def _round_in_hand(history: History, tables: Iterable[Table]) -> dict[Table, int]:
    """Returns the deals that were last asked for. A run that began without settling asked for all at once."""
    in_hand = {}
    for table in tables:
        wanted, done = history.tables.get(table, (0, 0))
        in_hand[table] = max(min(wanted, max(_grown(done), FIRST_DEALS), history.deals), done, 1)
    return in_hand


def _open_meetings(history: History, meetings: _Meetings) -> Iterator[tuple[str, list[Table]]]:
    """Yields each student with the tables behind a line of their mark that luck could still change."""
    stakes, unmarked = history.stakes, set(history.stakes.unmarked)
    students = [name for name in history.healthy if name not in unmarked]
    doubts = history.results.doubts(students)
    # A bot that was set aside and is tried again is far behind by its forfeits, and must still get its games.
    unjudged = history.results.forfeiting()
    for name in students:
        for threshold in stakes.thresholds:
            group = meetings.get((name, threshold.bot))
            if group and (name in unjudged or doubts.about_beat(name, threshold, _intervals(history, group))):
                yield name, group
        # One forfeit in the first few games must not cost points that a long run would have given.
        if any(doubts.about_faults(name, allowed) for allowed in stakes.faults_allowed):
            yield name, meetings[name, None]
        for top in stakes.tops:
            group = meetings.get((name, None))
            # After a few games equal ratings are mostly chance, so a tie must last to the limit to count.
            is_open = name in unjudged or doubts.is_in_by_a_tie(name, top)
            if group and (is_open or doubts.about_rank(name, top, _intervals(history, group))):
                yield name, group


def _intervals(history: History, group: list[Table]) -> float:
    """Returns how many 95% intervals a result at these tables must be from its threshold.

    It is looked at after every round, and a higher limit brings more looks and more exact marks to match. So
    it begins at 2.4 standard errors for 200 deals and 2.8 for 1,000, which keeps the wrong marks in the same
    proportion. The deals that are left can move it less and less, so the number falls to the flags' own 1.
    """
    left = max(1 - fmean(map(history.done, group)) / history.deals, 0)
    standard_errors = math.sqrt(math.log(2 * history.deals) * left)
    return max(standard_errors / 1.96, 1)


def _grown(deals: int) -> int:
    return math.ceil(_GROWTH * deals)


def _raise(wanted: dict[Table, int], tables: Iterable[Table], deals: int) -> None:
    for table in tables:
        wanted[table] = max(wanted[table], deals)
