"""Who gets a mark: the class, and whoever else has a bot of their own in the contest."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from arena.bots.names import known_name, stored_name
from arena.classroom.matching import is_same_name
from arena.config import Config
from arena.errors import BadInput
from arena.registry.field import all_candidates, entrants_of, fixed_field
from arena.registry.listing import Candidate
from arena.registry.records import Entrant, Person
from arena.rubric import Adjustment, Rubric
from arena.text import suggestion
from arena.tournament.stakes import is_students_bot


class HandedIn(NamedTuple):
    student: Entrant
    bot: Candidate | None


def candidates_of(config: Config) -> dict[str, Candidate]:
    """Returns the bots that count, by name. In a Swiss or a knockout, one that has played stays as it was."""
    fixed = fixed_field(config)
    return {
        each.name: each for each in (*(() if fixed and config.qualifiers else all_candidates(config)), *fixed)
    }


def students_of(
    config: Config, rubric: Rubric, candidates: dict[str, Candidate], played: Collection[str]
) -> list[HandedIn]:
    """Returns them by name. `played` has the names in the standings."""
    for name in rubric.opponents:
        if name not in played:
            raise BadInput(
                f"{config.path}: grading.beat names {name}, which has not played{suggestion(name, played)}. "
                "List it under `bots`, and run the tournament again."
            )
    entrants = {each.name: each for each in entrants_of(config)}
    if config.qualifiers:  # A final marks only its finalists, and no later hand-in of theirs counts there.
        # A finalist who was renamed after a knockout began plays on there under the earlier name.
        by_name = {name: each for each in entrants.values() for name in each.former_names} | entrants
        entrants = {
            name: replace(each, name=name, hand_in=replace(each.hand_in, refusal="", verdict=""))
            for name in candidates
            if (each := by_name.get(name))
        }
    students = {name: HandedIn(each, None) for name, each in entrants.items() if each.people}
    yardsticks = rubric.yardsticks(config)
    for name, bot in candidates.items():
        student = entrants.get(name, Entrant(name))
        if bot.path and student.entry and not bot.version:
            # Its author would get no points, for a fault that is not theirs.
            raise BadInput(f"{name} cannot be marked: a bot that the config lists has its name")
        if is_students_bot(bot, student, yardsticks):
            students[name] = HandedIn(student, bot)
    names = {*played, *students, *candidates}
    excluded = {known_name(name, names, f"{config.path}: grading.exclude") for name in rubric.exclude}
    return [
        students[name]
        for name in sorted(students.keys() - excluded, key=lambda name: (name.casefold(), name))
    ]


def adjustments_by_person(
    config: Config, rubric: Rubric, students: list[Entrant]
) -> dict[tuple[str, Person], list[Adjustment]]:
    """Finds whom each is for: everyone under a name in the standings, or else one person.

    A person's are in the order in which they apply: the team's before their own, and a mark before points.
    """
    people = [(each, person) for each in students for person in each.people or [Person()]]
    adjustments: dict[tuple[str, Person], list[tuple[bool, Adjustment]]] = defaultdict(list)
    for adjustment in rubric.adjustments:
        typed, where = stored_name(adjustment.student), f"{config.path}: grading.adjust"
        whole = [pair for pair in people if typed == pair[0].name]
        whole = whole or [pair for pair in people if typed in pair[0].former_names]
        found = whole or [
            (student, person)
            for student, person in people
            if typed
            in (
                person.identifier,
                person.email,
                *(cell.lstrip("#") for _, cell in person.sheet_cells if person.site == "brightspace"),
            )
            or is_same_name(typed, person.real_name)
        ]
        if not found:
            names = {text for student, person in people for text in (student.name, person.real_name)}
            raise BadInput(f"{where} names {typed}, who gets no mark{suggestion(typed, names)}")
        if len(found) > 1 and not whole:
            raise BadInput(f"{where}: more than one student is called {typed}. Give the identifier.")
        for student, person in found:
            own, is_personal = adjustments[student.name, person], not whole and len(student.people) > 1
            if any(level == is_personal and _contradict(adjustment, other) for level, other in own):
                raise BadInput(f"{where} has two lines for {typed} that contradict each other. Keep one.")
            own.append((is_personal, adjustment))
    return {
        key: [each for _, each in sorted(own, key=lambda pair: (pair[0], pair[1].mark is None))]
        for key, own in adjustments.items()
    }


def _contradict(one: Adjustment, other: Adjustment) -> bool:
    return None not in (one.mark, other.mark) or None not in (one.days_late, other.days_late)
