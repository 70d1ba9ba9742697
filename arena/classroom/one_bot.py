"""Marks one bot by itself, as an autograder does. It stores nothing."""

from dataclasses import replace
from pathlib import Path

from arena.checks.bot import check_bot
from arena.classroom.marks import SET_ASIDE, Mark, Part, Scoring
from arena.config import Config
from arena.formats.history import Format
from arena.process.host import Host
from arena.registry.listing import Candidate, listed_bots
from arena.registry.records import Entrant, HandIn, Person
from arena.results.store import open_store
from arena.rubric import Rank, Rubric
from arena.tournament.machine import host_for
from arena.tournament.rounds import Listener
from arena.tournament.run import Options, run_tournament

_NAME = "your bot"
"""It plays under a name that no opponent has."""


def without_the_class(rubric: Rubric) -> Rubric:
    """Returns the rubric without what depends on other students, or on when the work is handed in."""
    return Rubric([line for line in rubric.lines if not isinstance(line, Rank)], [], None, [])


async def mark_one_bot(
    config: Config, rubric: Rubric, bot: Candidate, host: Host, options: Options, listener: Listener
) -> Mark:
    """Checks the bot as an import would, and plays it against the rubric's opponents."""
    # It meets the anchors too, if there are any, so that its tables are those of the real run.
    names = rubric.yardsticks(config) or ("random",)
    format_ = Format("gauntlet", anchors=names, settle=config.format.settle and bool(rubric.opponents))
    own_lines = {key: lines for key, lines in config.grading.items() if key in ("check", "beat", "faults")}
    config = replace(config, grading=own_lines).scratch_contest(Path(host.workspace, "one-bot.db"), format_)
    opponents = [each for each in listed_bots(config) if each.name in names]
    verdict = await check_bot(bot.snapshot(), config.terms, host_for(host, [bot]), persist=True)
    student = Entrant(bot.name, hand_in=HandIn(verdict=verdict.text))
    if not verdict.can_finish:
        return refused(student, rubric, verdict.summary)
    await run_tournament(config, [bot.renamed(_NAME), *opponents], host, options, listener)
    with open_store(config.results) as store:
        scoring = Scoring(rubric, store)
    row = scoring.rows[_NAME]
    parts = [scoring.part(line, row, was_checked=True) for line in rubric.lines]
    return Mark(
        student,
        Person(),
        row,
        None,
        parts,
        [SET_ASIDE] * row.set_aside,
        [],
    )


def refused(student: Entrant, rubric: Rubric, reason: str) -> Mark:
    parts = [Part(line.label, 0, line.points, "no bot played") for line in rubric.lines]
    return Mark(student, Person(), None, None, parts, [f"The hand-in was refused: {reason}"], [])
