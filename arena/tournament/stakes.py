"""Works out what a run with `settle = true` plays for, from the rubric and the class."""

from collections.abc import Collection, Iterable

from arena.config import Config
from arena.formats.history import Stakes
from arena.registry.field import entrants_of
from arena.registry.listing import Candidate
from arena.registry.records import Entrant
from arena.rubric import Beat, FewFaults, Rank, read_rubric


def stakes_of(config: Config, candidates: Iterable[Candidate]) -> Stakes:
    """Returns empty stakes, and reads no rubric, unless the config settles."""
    if not config.format.settle:
        return Stakes()
    rubric, entrants = read_rubric(config), {each.name: each for each in entrants_of(config)}
    yardsticks = rubric.yardsticks(config)
    unmarked = set(rubric.exclude)
    for bot in candidates:
        student = entrants.get(bot.name, Entrant(bot.name))
        if not (is_students_bot(bot, student, yardsticks) and student.takes_a_place):
            unmarked.add(bot.name)
    return Stakes(
        tuple(rubric.threshold(line, config.ranking) for line in rubric.lines if isinstance(line, Beat)),
        tuple(line.top for line in rubric.lines if isinstance(line, Rank)),
        tuple(sorted(unmarked)),
        tuple(line.share for line in rubric.lines if isinstance(line, FewFaults)),
    )


def is_students_bot(bot: Candidate, student: Entrant, yardsticks: Collection[str]) -> bool:
    """Tells whether a bot earns a mark for the entrant that has its name."""
    # A student who was refused must not get the marks of a listed bot that has their name.
    is_nobodys = bot.is_house_bot or bot.name in yardsticks or (bot.path and student.hand_in.refusal)
    return bool(student.people and not bot.path) or not is_nobodys
