"""Turns the results into each student's mark, and says where luck may have decided it."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from arena.classroom import holds
from arena.classroom.holds import Hold
from arena.classroom.sheets import plain_number
from arena.classroom.sites import SITES
from arena.classroom.students import HandedIn, adjustments_by_person, candidates_of, students_of
from arena.config import Config
from arena.registry.contests import rounds_to
from arena.registry.records import IMPORTED, Entrant, Lateness, Person
from arena.registry.registry import Registry
from arena.registry.status import statuses
from arena.results.doubts import Doubts
from arena.results.standings import Row, compute_standings
from arena.results.store import Store
from arena.rubric import Beat, Check, FewFaults, Line, Rank, Rubric
from arena.stats import units
from arena.stats.luck import (
    ROUNDING,
    Doubt,
)
from arena.stats.shares import Share
from arena.text import counted

SET_ASIDE = "It was set aside for forfeiting game after game."


class Part(NamedTuple):
    """What one line of the rubric, the penalty or the adjustments gave."""

    label: str
    points: float | None
    """None if there is nothing to tell by."""
    out_of: float
    evidence: str
    doubt: Doubt | None = None
    """Set if luck could have changed the points."""


@dataclass(frozen=True)
class Mark:
    """Each member of a team has one."""

    student: Entrant
    person: Person
    row: Row | None
    """Their bot's line in the standings."""
    rank: int | None
    """Among the students alone."""
    parts: list[Part]
    remarks: list[str]
    holds: list[Hold]
    is_excused: bool = False

    @property
    def final(self) -> bool:
        return not self.holds

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *(hold.for_student for hold in self.holds)]

    @property
    def points(self) -> float | None:
        points = [part.points for part in self.parts if part.points is not None]
        return sum(points) if len(points) == len(self.parts) and not self.is_excused else None

    @property
    def final_points(self) -> float | None:
        return plain_number(self.points) if self.final else None


class Scoring:
    """Holds each bot's games against the lines of a rubric."""

    def __init__(self, rubric: Rubric, store: Store) -> None:
        self.rubric = rubric
        with store.consistent():
            store.load()  # It is read again, so that all is of one moment although a run may be going.
            self.standings = compute_standings(store)
            self.doubts = Doubts(store, self.standings)
        self.head_to_head, self.ranks = self.doubts.head_to_head, self.doubts.ranks
        self.rows = {row.bot: row for row in self.standings.rows}

    def part(self, line: Line, row: Row | None, was_checked: bool) -> Part:
        if row is None and not was_checked:
            return _part(line, 0, "no bot played")
        if isinstance(line, Check) and was_checked:
            return _part(line, 1, "passed")
        if row and row.set_aside and not isinstance(line, Check):
            return _part(line, 0, "set aside")
        if row is None or not row.games:
            return _part(line, None, "no games")
        match line:
            case Check():  # A bot that the config lists takes no check, so its games stand in for one.
                return _part(
                    line, row.faults < row.games, f"finished {counted(row.games - row.faults, 'game')}"
                )
            case Beat():
                return self._beat(line, row)
            case FewFaults():
                return self._few_faults(line, row)
            case Rank():
                return self._top(line, row)

    def _beat(self, line: Beat, row: Row) -> Part:
        met = self.head_to_head.between(row.bot, line.bot)
        if met is None:
            return _part(line, None, "they never met")
        if self.rows[line.bot].set_aside:
            return _part(line, None, f"{line.bot} was set aside")
        games, ranking = counted(met.games, "game"), self.standings.ranking
        if (line.score is not None) != ranking.by_score:
            return _part(line, None, f"the results are still ranked by {ranking.by}")
        threshold = self.rubric.threshold(line, ranking)
        if met.score:
            mean, margin = ranking.turned(met.score.mean), met.score.margin
            evidence = f"{units.points(margin).amount(met.score.mean, margin)} in {games}"
        else:
            mean, evidence = met.share.mean, f"ahead in {met.share.mean:.1%} of {games}{_interval(met.share)}"
        low, high = threshold.low, threshold.high
        earned = float(mean - low > -ROUNDING) if low == high else min(max((mean - low) / (high - low), 0), 1)
        return _part(line, earned, evidence, self.doubts.about_beat(row.bot, threshold))

    def _few_faults(self, line: FewFaults, row: Row) -> Part:
        is_earned = line.share - row.faults / row.games > -ROUNDING
        evidence = f"forfeited {row.faults:,} of {counted(row.games, 'game')}"
        return _part(line, is_earned, evidence, self.doubts.about_faults(row.bot, line.share))

    def _top(self, line: Rank, row: Row) -> Part:
        rank = self.ranks.get(row.bot)
        if rank is None:
            return _part(line, 0 if row.faults == row.games or row.rank else None, "no rank")
        doubt = self.doubts.about_rank(row.bot, line.top)
        return _part(line, rank <= line.top, f"rank {rank} of {len(self.ranks)}", doubt)


class Marking(Scoring):
    """The marks of a whole class."""

    def __init__(self, config: Config, rubric: Rubric, store: Store) -> None:
        super().__init__(rubric, store)
        self._config, candidates = config, candidates_of(config)
        self._statuses = statuses(Registry(config), store)
        self._deadlines = Registry(rounds_to(config)[-1]).deadlines()
        self._changed = holds.changed_bots(candidates, store, self._statuses)
        self._played_again = Counter(
            name
            for name, _ in {
                (game.bots[fault.seat].name, game.record.game)
                for game in store.replaced()
                for fault in game.record.faults
                if game.table.current
            }
        )
        self._has_other_terms = (
            holds.has_other_terms(config, store) or config.ranking.by != store.setup.ranking.by
        )
        students = students_of(config, rubric, candidates, self.rows)
        self._adjustments = adjustments_by_person(config, rubric, [student for student, _ in students])
        self._ranks_if_all_count = self.doubts.ranks_among({each.name for each, bot in students if bot})
        self.doubts.rank({each.name for each, bot in students if bot and each.takes_a_place})
        is_up_to_date = not (self._has_other_terms or self.standings.provisional)
        self._unsettled = holds.unsettled(config, candidates, store) if is_up_to_date else set()
        self.marks = [mark for each in students for mark in self._marks(each)]

    def _marks(self, handed_in: HandedIn) -> list[Mark]:
        student, bot = handed_in
        row = self.rows.get(student.name) if bot else None
        # One that is yet to play has not failed to start, so it gets no mark in place of 0.
        was_checked = bool(bot and (bot.checked or (not row and student.name in self._changed)))
        parts = [self.part(line, row, was_checked) for line in self.rubric.lines]
        held = self._holds(handed_in, row)
        if not held and any(part.points is None for part in parts):
            held.append(holds.NEVER_MET if row else holds.DID_NOT_START)
        remarks = _remarks(handed_in, row, was_checked)
        if again := self._played_again[student.name]:
            remarks.append(f"It played {counted(again, 'forfeited game')} again.")
        shared = Mark(student, Person(), row, self.ranks.get(student.name), parts, remarks, held)
        marks = [self._personal(replace(shared, person=person)) for person in student.people or [Person()]]
        is_graded_as_one = student.hand_in.is_by_team and SITES[student.site].grades_teams_as_one
        if is_graded_as_one and len({mark.final_points for mark in marks if not mark.is_excused}) > 1:
            return [
                mark if mark.is_excused else replace(mark, holds=[*mark.holds, holds.ONE_GRADE])
                for mark in marks
            ]
        return marks

    def _holds(self, handed_in: HandedIn, row: Row | None) -> list[Hold]:
        """Lists what the mark rests on that is not current."""
        name, hand_in = handed_in.student.name, handed_in.student.hand_in
        tops = [line.top for line in self.rubric.lines if isinstance(line, Rank)]
        others = self._changed if tops else self._changed & {*self.rubric.opponents}
        is_playing = bool(row and not row.set_aside)
        applies = {
            holds.NEW_VERSION: bool(handed_in.bot) and name in self._changed,
            holds.OTHERS_CHANGED: is_playing and bool(others) and name not in self._changed,
            holds.OTHER_TERMS: bool(row) and self._has_other_terms,
            holds.UNSETTLED: is_playing and name in self._unsettled,
            holds.RIVAL_IN_DOUBT: name in self.ranks
            and any(self.ranks[name] <= top < self._ranks_if_all_count[name] for top in tops),
            holds.UNFINISHED: is_playing and self.standings.provisional,
            holds.LADDER: bool(row) and self.standings.is_ladder,
            holds.OLD_REFUSAL: bool(hand_in.refusal)
            and hand_in.checked_under not in ("", holds.conditions_of(self._config)),
        }
        if hand_in.doubt and (handed_in.bot or hand_in.doubt != "earlier bot"):
            applies[holds.IMPORT_DOUBTS[hand_in.doubt]] = True
        return [hold for hold, is_held in applies.items() if is_held]

    def _personal(self, mark: Mark) -> Mark:
        """Adds the penalty for late work, and then the organiser's adjustments."""
        own = self._adjustments.get((mark.student.name, mark.person), [])
        reasons = [each.reason for each in own if each.reason]
        if late := self.rubric.late:
            days = next(
                (each.days_late for each in own[::-1] if each.days_late is not None), self._days_late(mark)
            )
            share = min((days or 0) * late.per_day, late.most)
            evidence = (
                "not known"
                if days is None
                else f"{counted(days, 'day')} late: {share:.0%} off"
                if days
                else "on time"
            )
            penalty = Part("late", round(-share * (mark.points or 0), 2) + 0, 0, evidence)
            unknown = [holds.DAYS_UNKNOWN] if days is None and mark.points else []
            mark = replace(mark, parts=[*mark.parts, penalty], holds=[*mark.holds, *unknown])
        elif (days := self._days_late(mark)) or (days is None and _lateness(mark).is_late):
            mark = replace(mark, remarks=[*mark.remarks, "It was handed in late."])
        if not self.rubric.adjustments:
            return mark
        is_excused = any(each.excused for each in own)
        if is_excused or any(each.mark is not None for each in own):
            parts = [part._replace(points=part.points or 0, doubt=None) for part in mark.parts]
            mark = replace(mark, parts=parts, holds=[], remarks=[*mark.remarks, *["Excused."] * is_excused])
        total = earned = mark.points or 0
        for each in own:
            total = total + (each.points or 0) if each.mark is None else each.mark
        total = max(total, 0)
        adjustment = Part("adjustment", round(total - earned, 6), 0, " ".join(reasons))
        return replace(mark, parts=[*mark.parts, adjustment], is_excused=is_excused)

    def _days_late(self, mark: Mark) -> int | None:
        return self._deadlines.days_late(mark.student.name, _lateness(mark))


def _lateness(mark: Mark) -> Lateness:
    """Returns that of the version which played. Only imported work can be late."""
    version = mark.student.find_version(mark.row.version) if mark.row else mark.student.entry
    if not version or version.origin != IMPORTED:
        return Lateness()
    return version.lateness or Lateness(seconds=None)


def _remarks(handed_in: HandedIn, row: Row | None, was_checked: bool) -> list[str]:
    student, bot = handed_in
    applies = {
        "No bot is entered.": not bot and not student.hand_in.refusal,
        "The hand-in was refused.": not bot and student.hand_in.refusal,
        "The latest hand-in was refused, so an earlier one counts.": bot and student.hand_in.refusal,
        "It did not build or start.": bot and not row and not was_checked,
        SET_ASIDE: row and row.set_aside,
    }
    return [remark for remark, is_so in applies.items() if is_so]


def _part(line: Line, share: float | None, evidence: str, doubt: Doubt | None = None) -> Part:
    points = None if share is None else line.points if share == 1 else round(line.points * share, 2)
    return Part(line.label, points, line.points, evidence, doubt)


def _interval(share: Share) -> str:
    low, high = share.interval()
    return "" if low is None else f" (95% interval {low:.1%} to {high:.1%})"
