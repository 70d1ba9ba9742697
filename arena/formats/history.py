"""What a format is given, and what it gives back.

A format is a pure function from a `History` to a `Round`. It is asked again after every step of play, and
after a restart, so it must give the same round for as long as that round is unfinished.
"""

from collections.abc import Collection, Mapping, Set
from typing import Literal, NamedTuple, Protocol

from msgspec import Struct

Schedule = Literal["round-robin", "gauntlet", "race", "swiss", "knockout"]
TableMode = Literal["auto", "all", "pairs"]

ANCHORED = -1
"""The stage of a table whose cards depend only on its anchors, which are all its bots but the first."""

ENOUGH_REPEATS = 50
"""After so many deals of the same games, a bot that ever varies would most likely have done so."""


class Format(Struct, frozen=True):
    """The config's keys that say who plays whom."""

    schedule: Schedule = "round-robin"
    tables: TableMode = "auto"
    places: int = 0
    rounds: int = 0
    anchors: tuple[str, ...] = ()
    settle: bool = False
    """Whether a table plays only for as long as luck could change a mark."""

    @property
    def has_stages(self) -> bool:
        """Whether each round follows from the one before, so that no bot can join or change later."""
        return self.schedule in ("swiss", "knockout")


class Threshold(Struct, frozen=True):
    """A `beat` line of the rubric."""

    bot: str
    low: float
    high: float
    """The points begin at the share or merit `low`, and are full at this one."""
    weight: float
    """Its share of the whole mark."""


class Stakes(Struct, frozen=True):
    """What a run that settles needs to know of the rubric and the class."""

    thresholds: tuple[Threshold, ...] = ()
    tops: tuple[int, ...] = ()
    """The `top` of each `rank` line."""
    unmarked: tuple[str, ...] = ()
    """The bots that are no student's."""
    faults_allowed: tuple[float, ...] = ()
    """The `share` of each `faults` line."""


class Table(NamedTuple):
    names: tuple[str, ...]
    stage: int = 0
    """Bots that meet again at another stage get new cards."""


class Deals(NamedTuple):
    wanted: int
    done: int
    """These are those of completed steps. A game of an unfinished step decides nothing."""


class Leads(Protocol):
    def rating(self, name: str) -> float | None:
        """Returns a figure on the scale of Elo that gives the order, whatever the contest goes by."""

    def lead(self, name: str, other: str) -> tuple[float, float | None]:
        """Returns the gap in Elo or in points, and half its 95% interval if that is known."""

    def repeating(self) -> Set[Table]:
        """Returns the tables that have only played the same games again and again."""


class OpenMarks(Protocol):
    """Each `about_` method returns None unless the points could differ within so many 95% intervals."""

    def about_beat(self, name: str, threshold: Threshold, intervals: float) -> object: ...

    def about_rank(self, name: str, top: int, intervals: float) -> object: ...

    def about_faults(self, name: str, allowed: float) -> object: ...

    def is_in_by_a_tie(self, name: str, top: int) -> bool: ...


class PastGames(Protocol):
    def merits(self, table: Table) -> Mapping[str, float]:
        """Returns how well each bot did in the table's completed deals. Higher is better."""

    def ratings(self) -> Leads: ...

    def doubts(self, students: Collection[str]) -> OpenMarks: ...

    def forfeiting(self) -> Set[str]:
        """Returns the bots that forfeited every game of their latest deal."""


class History(NamedTuple):
    format: Format
    seats: int
    """The bots at a table. In a game of partnerships, that is one for each side."""
    deals: int
    field: tuple[str, ...]
    """The bots, with the best seed first."""
    set_aside: frozenset[str]
    tables: Mapping[Table, Deals]
    """The tables that count in the standings."""
    results: PastGames
    stakes: Stakes = Stakes()

    @property
    def healthy(self) -> list[str]:
        return [name for name in self.field if name not in self.set_aside]

    def can_play(self, table: Table) -> bool:
        return self.set_aside.isdisjoint(table.names)

    def done(self, table: Table) -> int:
        return self.tables[table].done if table in self.tables else 0


class Heat(Struct, frozen=True):
    """A table of a knockout, or a bye if it has one bot."""

    bots: list[str]
    """In their finishing order once that is decided, and until then by seed."""
    through: int
    """How many of them have gone on, or won the final."""
    shares: dict[str, float] = {}
    """The bots' merits at this table."""
    deals: int = 0
    note: str = ""


class Status(Struct, frozen=True):
    """What a format has to say beside the ratings."""

    conclusion: str = ""
    places: dict[str, int] = {}
    """The bots' ranks, if those do not go by the ratings."""
    bracket: list[list[Heat]] = []


class Round(NamedTuple):
    tables: dict[Table, int]
    """Every table that counts, from earlier rounds too, with the deals that it should have."""
    status: Status = Status()
