"""How many games `settle = true` saves, and how many wrong marks it costs. docs/marks.md quotes the table.

It runs the real format, results file and marks on the class of docs/organising.md, with games whose winners
are drawn from known strengths. The run with fixed deals has the same games, and then all the others.
"""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import typer
from msgspec.structs import replace
from numpy.typing import NDArray
from tabulate import tabulate

from arena.bots.bot import Bot
from arena.bots.snapshot import Snapshot
from arena.classroom.marks import Scoring
from arena.config import make_config
from arena.formats.steps import next_round
from arena.referee.data import Record
from arena.registry.listing import Candidate
from arena.results.history import history_of
from arena.results.store import Cards
from arena.results.writer import Writer, open_writer
from arena.rubric import read_rubric
from arena.stats.luck import ROUNDING
from arena.tournament.stakes import stakes_of
from arena.tournament.terms import setup_for

ANCHORS = {"random": -530, "greedy": 0}
"""Their Elo, as `arena compare` measures it at two-seat ethiopian-crazy."""
SHARES = (0.6, 0.45)

_Wins = dict[tuple[str, ...], NDArray[np.bool_]]
"""For a student and an anchor, whether the student wins each game."""


def simulate(
    seed: int, students: int, deals: int, centre: float, spread: float, top: int, folder: Path
) -> Counter[str]:
    """Marks one class. A mark is wrong if any of its lines is on the other side of the truth."""
    rng, names = np.random.default_rng(seed), [f"student {number}" for number in range(students)]
    gaps = rng.normal(centre, spread, (students, 1)) - [*ANCHORS.values()]
    chances = 1 / (1 + 10 ** (-gaps / 400))
    wins = rng.random((*chances.shape, 2 * deals)) < chances[..., None]
    by_table: _Wins = {
        (name, anchor): wins[row, column]
        for row, name in enumerate(names)
        for column, anchor in enumerate(ANCHORS)
    }
    beat = [{"bot": bot, "share": share, "points": 1} for bot, share in zip(ANCHORS, SHARES, strict=True)]
    keys = {"variant": "ethiopian-crazy", "deals": deals, "anchors": [*ANCHORS], "seed": seed}
    grading = {"settle": True, "beat": beat, "rank": [{"top": top, "points": 1}] if top else []}
    config = make_config(folder / f"{seed}.toml", keys | {"grading": grading})
    bots = [Bot(name, "v", ()) for name in (*names, *ANCHORS)]
    stakes = stakes_of(config, [Candidate(bot.name, partial(Snapshot, bot, b"")) for bot in bots])
    with open_writer(config.results, setup := replace(setup_for(config), stakes=stakes)) as writer:
        writer.db.execute("PRAGMA synchronous=OFF")
        writer.enter(setup, dict.fromkeys(bots, Cards()), lambda bot: b"")
        _play(writer, by_table)
        scoring = Scoring(rubric := read_rubric(config), writer)
    config.results.unlink()
    scoring.doubts.rank(names)
    parts = [[scoring.part(line, scoring.rows[name], True) for line in rubric.lines] for name in names]
    truth = _earned(chances, top)
    is_wrong = (np.array([[part.points for part in own] for own in parts]) != truth).any(axis=1)
    is_settled = np.array([not any(part.doubt for part in own) for own in parts])
    return Counter(
        marks=students,
        games=scoring.standings.tally.total,
        fixed_games=wins.size,
        wrong=is_wrong.sum(),
        fixed_wrong=(_earned(wins.mean(axis=2), top) != truth).any(axis=1).sum(),
        settled=is_settled.sum(),
        settled_wrong=(is_settled & is_wrong).sum(),
    )


def _earned(shares: NDArray[np.float64], top: int) -> NDArray[np.bool_]:
    """Tells which lines each student earns. With equal games, the ratings are in the order of the wins."""
    earned, wins = shares - SHARES > -ROUNDING, shares.sum(axis=1)
    return np.column_stack([earned, wins - np.sort(wins)[-top] > -ROUNDING]) if top else earned


def _play(writer: Writer, wins: _Wins) -> None:
    while True:
        writer.begin_round(next_round(history_of(writer)))
        if writer.is_finished():
            return
        step = {key: range(table.done, table.wanted) for key, table in writer.current_tables().items()}
        games = []
        for key, table in writer.current_tables().items():
            numbers = [number for _, each in writer.numbers_at(table, step[key]) for number in each]
            for number, has_won in zip(numbers, wins[key.names][2 * table.done :], strict=False):
                ranks = [1, 2] if has_won else [2, 1]
                record = Record(number, (0, 1), ranks, [0, 0], b"", [0, 0], [0, 0], [], [], [])
                games.append((table, b"", record))
        writer.add(games)
        writer.end_step(step)


def main(
    classes: int = 50, students: int = 100, centre: float = 0, spread: float = 120, top: int = 0
) -> None:
    """The students' strengths lie around `centre`, in Elo above greedy. `top` adds a `rank` line."""
    rows = []
    for deals in (200, 1000):
        with tempfile.TemporaryDirectory() as folder:
            runs = (
                simulate(seed, students, deals, centre, spread, top, Path(folder)) for seed in range(classes)
            )
            total = sum(runs, Counter[str]())
        rows.append(
            [
                f"{deals:,}",
                f"{total['games'] / total['fixed_games']:.2f}",
                f"{total['wrong']} against {total['fixed_wrong']}",
                f"{total['settled'] / total['marks']:.0%}",
                f"{total['settled_wrong'] / total['settled']:.1%}",
            ]
        )
    wrong = f"wrong marks of {classes * students:,}, against fixed deals"
    headings = ["deals", "share of the games", wrong, "not flagged", "wrong among those"]
    print(tabulate(rows, headings, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    typer.run(main)
