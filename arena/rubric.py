"""The rubric under [grading]: lines whose points add up, a penalty for late work, and adjustments."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from arena.bots.names import stored_name
from arena.config import MAX_BOTS, Config
from arena.errors import BadInput
from arena.formats.history import Threshold
from arena.results.ranking import Ranking
from arena.toml_file import Text, convert, whole

EXAMPLE = """[grading]
check = 40
beat = [{ bot = "random", share = 0.6, points = 30 }]
faults = [{ share = 0.01, points = 20 }]
rank = [{ top = 10, points = 10 }]"""

_Points = Annotated[float, Meta(ge=0, le=1_000_000, description="a number of points from 0 to 1,000,000")]
_Share = Annotated[float, Meta(ge=0, le=1, description="a share from 0 to 1, such as 0.6 for 60%")]
_SHARES = "a share from 0 to 1, such as 0.6 for 60%, or the two ends of a sliding scale, such as [0.4, 0.6]"
_ShareOrScale = Annotated[float | list[float], Meta(description=_SHARES)]
_SCORES = (
    "a mean score for a game, such as 0.5, or those at which the points begin and are full, such as [0, 1]"
)
_ScoreOrScale = Annotated[float | list[float], Meta(description=_SCORES)]
_Lines = Annotated[
    list[dict[str, Any]] | dict[str, Any], Meta(description="a list of tables, each with its `points`")
]
_Names = Annotated[list[Text], Meta(description='a list of names, such as ["reference"]')]


class Beat(Struct, frozen=True):
    """It has a `score` if the contest goes by score, and otherwise a `share`."""

    bot: Text
    points: _Points
    share: _ShareOrScale | None = None
    score: _ScoreOrScale | None = None

    @property
    def _ends(self) -> list[float]:
        given = self.score if self.share is None else self.share
        return [] if given is None else given if isinstance(given, list) else [given, given]

    @property
    def scale(self) -> tuple[float, float]:
        """The shares or scores at which the points begin, and at which they are full."""
        return self._ends[0], self._ends[-1]

    @property
    def label(self) -> str:
        ends = dict.fromkeys(self.scale)
        if self.share is None:
            return f"score {' to '.join(f'{score:g}' for score in ends)} against {self.bot}"
        return f"beat {self.bot} {' to '.join(f'{share * 100:g}%' for share in ends)}"

    def problem(self, ranking: Ranking) -> str | None:
        """Says what is wrong with the line in a contest that is ranked in this way."""
        ends = self._ends
        if not ranking.by_score:
            if self.score is not None:
                return 'score goes with rank_by = "score". This contest goes by place, so give a share'
            if len(ends) != 2 or not 0 <= ends[0] <= ends[1] <= 1:
                return f"share must be {_SHARES}" + ("" if self.share is None else f", not {self.share}")
        elif self.share is not None or self.score is None:
            return f"this contest goes by score, so in place of a share give `score`: {_SCORES}"
        elif len(ends) != 2 or not -math.inf < ranking.turned(ends[0]) <= ranking.turned(ends[1]) < math.inf:
            return f"score must be {_SCORES}, with the worse first, not {self.score}"
        return None


class FewFaults(Struct, frozen=True):
    share: _Share
    points: _Points

    @property
    def label(self) -> str:
        return f"faults up to {self.share * 100:g}%"


class Rank(Struct, frozen=True):
    top: Annotated[int, whole(1, MAX_BOTS)]
    points: _Points

    @property
    def label(self) -> str:
        return f"top {self.top}"


class Check(Struct, frozen=True):
    points: float

    @property
    def label(self) -> str:
        return "check"


Line = Check | Beat | FewFaults | Rank
_Line = TypeVar("_Line", bound=Struct)


class Late(Struct, frozen=True):
    per_day: _Share
    most: _Share = 1


class Adjustment(Struct, frozen=True):
    student: Text
    points: (
        Annotated[float, Meta(ge=-1_000_000, le=1_000_000, description="a number of points, such as 5 or -5")]
        | None
    ) = None
    mark: _Points | None = None
    excused: Annotated[bool, Meta(description="true or false")] = False
    days_late: Annotated[int, whole(0, 1000)] | None = None
    reason: Text | None = None


class _Keys(Struct):
    check: _Points | None = None
    beat: _Lines = []
    faults: _Lines = []
    rank: _Lines = []
    settle: Annotated[bool, Meta(description="true or false")] = False
    exclude: _Names = []
    late: (
        Annotated[dict[str, Any], Meta(description="a table such as { per_day = 0.1, most = 0.5 }")] | None
    ) = None
    adjust: Annotated[
        list[dict[str, Any]] | dict[str, Any], Meta(description="a list of tables, each with its `student`")
    ] = []


@dataclass(frozen=True)
class Rubric:
    lines: list[Line]
    exclude: list[str]
    """The bots that are no student's."""
    late: Late | None
    adjustments: list[Adjustment]

    @property
    def out_of(self) -> float:
        return sum(line.points for line in self.lines)

    @property
    def opponents(self) -> list[str]:
        return [line.bot for line in self.lines if isinstance(line, Beat)]

    def threshold(self, line: Beat, ranking: Ranking) -> Threshold:
        low, high = map(ranking.turned, line.scale) if ranking.by_score else line.scale
        return Threshold(line.bot, low, high, line.points / (self.out_of or 1))

    def yardsticks(self, config: Config) -> tuple[str, ...]:
        """Names the bots that students are measured against: the anchors, and then those in `beat`."""
        return tuple(dict.fromkeys((*config.format.anchors, *self.opponents)))


def read_rubric(config: Config) -> Rubric:
    """It has no lines if the config has no rubric."""
    where = f"{config.path}: grading."
    keys = convert(config.grading, _Keys, where)
    lines: list[Line] = [] if keys.check is None else [Check(keys.check)]
    lines += [replace(line, bot=_name(line.bot)) for line in _lines(keys.beat, Beat, f"{where}beat")]
    lines += _lines(keys.faults, FewFaults, f"{where}faults")
    lines += _lines(keys.rank, Rank, f"{where}rank")
    for line in lines:
        if isinstance(line, Beat) and (problem := line.problem(config.ranking)):
            raise BadInput(f"{where}beat: {problem}")
    if keys.settle and not (keys.beat or keys.rank):
        raise BadInput(f"{where}settle needs a `beat` or a `rank` line, since it plays only for their points")
    labels = set()
    for line in lines:
        if line.label in labels:
            raise BadInput(f'{config.path}: grading has the line "{line.label}" twice. Make them one.')
        labels.add(line.label)
    adjustments = _lines(keys.adjust, Adjustment, f"{where}adjust")
    for number, each in enumerate(adjustments, start=1):
        given = [each.points is not None, each.mark is not None, each.excused, each.days_late is not None]
        if sum(given) != 1:
            raise BadInput(
                f"{where}adjust, item {number} must have one of points, mark, excused and days_late"
            )
        if each.days_late is not None and keys.late is None:
            raise BadInput(f"{where}adjust, item {number}: days_late costs nothing, since late is not set")
    late = None if keys.late is None else convert(keys.late, Late, f"{where}late.")
    return Rubric(lines, [*map(_name, keys.exclude)], late, adjustments)


def _lines(given: list[dict[str, Any]] | dict[str, Any], kind: type[_Line], where: str) -> list[_Line]:
    items = [given] if isinstance(given, dict) else given
    return [convert(item, kind, f"{where}, item {number}: ") for number, item in enumerate(items, start=1)]


def _name(typed: str) -> str:
    return stored_name(typed).removeprefix("builtin:")
