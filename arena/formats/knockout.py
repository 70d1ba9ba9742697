"""A knockout: the better half of each table goes on, until one table is left to play the final."""

import math
from collections.abc import Sequence
from typing import TypeVar

from arena.formats.history import Heat, History, Round, Status, Table
from arena.formats.ties import deals_wanted, is_tied

_Bot = TypeVar("_Bot")


def knockout(history: History) -> Round:
    """Works out the whole bracket from the seeds, as far as the results go."""
    alive, wanted = list(history.field), dict[Table, int]()
    bracket: list[list[Heat]] = []
    places: dict[str, int] = {}
    while len(alive) > 1:
        is_final = len(alive) <= history.seats
        groups = draw_round(alive, history.seats)
        heats = [_heat(history, len(bracket) + 1, *group, is_final, wanted) for group in groups]
        bracket.append([heat for heat, _ in heats])
        if not all(is_decided for _, is_decided in heats):
            return Round(wanted, Status("", places | dict.fromkeys(alive, 1), bracket))
        if is_final:
            places |= {name: place for place, name in enumerate(heats[0][0].bots, start=1)}
            break
        # Whoever goes on takes over the best seed of its table, which keeps the bracket a tree.
        seeds = {
            name: seed
            for heat, _ in heats
            for name, seed in zip(
                heat.bots[: heat.through], sorted(map(alive.index, heat.bots)), strict=False
            )
        }
        places |= {name: len(seeds) + 1 for name in alive if name not in seeds}
        alive = sorted(seeds, key=seeds.__getitem__)
    places = dict.fromkeys(alive, 1) | places
    winners = [name for name, place in places.items() if place == 1 and name not in history.set_aside]
    return Round(wanted, Status(f"{winners[0]} wins the knockout." if winners else "", places, bracket))


def draw_round(alive: Sequence[_Bot], seats: int) -> list[tuple[list[_Bot], int]]:
    """Returns the bots of each table by seed, and how many of them go on. The best seeds get the byes."""
    if len(alive) <= seats:
        return [(list(alive), 1)]
    going_on = seats // 2
    # This finds the largest field below ours that full tables can bring down to a full final.
    target = seats
    while (larger := target // going_on * seats + target % going_on) < len(alive):
        target = larger
    leaving = len(alive) - target
    count = math.ceil(leaving / (seats - going_on))
    byes = max(len(alive) - count * seats, 0)
    tables: list[list[_Bot]] = [[] for _ in range(count)]
    for index, name in enumerate(alive[byes:]):
        row, column = divmod(index, count)
        tables[~column if row % 2 else column].append(name)
    through = [len(table) for table in tables]
    for _ in range(leaving):
        through[max(reversed(range(count)), key=through.__getitem__)] -= 1
    return [*(([name], 1) for name in alive[:byes]), *zip(tables, through, strict=True)]


def _heat(
    history: History, stage: int, group: list[str], through: int, is_final: bool, wanted: dict[Table, int]
) -> tuple[Heat, bool]:
    """Returns a table's heat and whether it is decided, and adds the table to `wanted`."""
    out = [name for name in group if _is_out(history, name, stage)]
    playing = [name for name in group if name not in out]
    note = f"set aside: {', '.join(out)}" if out else "a bye" if len(group) == 1 else ""
    if len(playing) <= through:
        return Heat([*playing, *out], len(playing), note=note), True
    table, cuts = Table(tuple(sorted(playing)), stage), range(1, len(playing)) if is_final else [through]
    deals = wanted[table] = deals_wanted(history, table, cuts)
    if history.done(table) < deals:
        return Heat([*playing, *out], 0, note=note), False
    merits = history.results.merits(table)
    if is_tied(history, table, cuts):
        note = "; ".join(filter(None, [note, "still tied, so the better seed goes first"]))
    finish = sorted(playing, key=lambda name: -merits[name])
    return Heat([*finish, *out], through, dict(merits), deals, note), True


def _is_out(history: History, name: str, stage: int) -> bool:
    """Tells whether a bot was set aside by this stage. What it won at earlier stages still stands."""
    return name in history.set_aside and not any(
        table.stage > stage and deals.done and name in table.names for table, deals in history.tables.items()
    )
