"""What a bot's function is given."""

from __future__ import annotations

from random import Random

from arena_bot._clock import Stopwatch

TYPE_CHECKING = False  # Type checkers take this name as true, which spares bots the import of `typing`.
if TYPE_CHECKING:
    from typing import Any, TypeAlias, TypedDict

    Event: TypeAlias = list[Any]

    class View(TypedDict):
        """The table as one seat may know it. A key marked for one game is absent in the other."""

        hand: list[str]
        top: str | None
        penalty: int
        direction: int
        counts: list[int]
        stock: int
        up: list[list[str]]  # crazy-eights
        down: list[int]  # crazy-eights
        slots: list[str | None]  # crazy-eights
        wild: bool  # ethiopian-crazy
        scores: list[int]  # ethiopian-crazy

else:
    Event = list
    View = dict


class Request:
    """A decision to make. One object serves a whole game, and is brought up to date for each decision."""

    __slots__ = (
        "_stopwatch",
        "events",
        "history",
        "legal",
        "model",
        "moves",
        "note",
        "outcomes",
        "phase",
        "rng",
        "rules",
        "seat",
        "seats",
        "state",
        "teams",
        "time_ms",
        "variant",
        "view",
    )

    phase: str
    legal: list[str]
    view: View

    def __init__(self, variant: str, rules: dict[str, Any], seats: int, seat: int, seed: int) -> None:
        self.variant = variant
        self.rules = rules
        self.seats = seats
        self.seat = seat
        self.rng = Random(seed)
        self.time_ms = 1100  # as on the default clock, until a referee says otherwise
        self._stopwatch: Stopwatch | None = None
        self.events: list[Event] = []  # since this seat's last request
        self.history: list[Event] = []  # since the game began, `events` included
        self.state: dict[Any, Any] = {}  # the bot's own, for this game
        self.note: str | None = None  # stored with the move and shown in replays
        self.teams: list[list[int]] = []  # the seats of each side, in a game of partnerships
        self.model: dict[str, str] | None = None  # the game's code, if it is lent for a forward model
        self.moves: list[str] = []  # every move so far, in a game of perfect information
        self.outcomes: list[int | list[int]] = []  # and every draw of chance

    @classmethod
    def at_start(cls, message: dict[str, Any]) -> Request:
        """Makes the request for the game that a `start` message begins."""
        request = cls(
            message["variant"], message["rules"], message["seats"], message["seat"], message["seed"]
        )
        request.teams, request.model = message.get("teams", []), message.get("model")
        return request

    def update(self, message: dict[str, Any], stopwatch: Stopwatch | None = None) -> None:
        """Takes in an `act` message. The stopwatch has run since that arrived."""
        self._stopwatch = stopwatch
        self.phase = message["phase"]
        self.legal = message["legal"]
        self.view = message["view"]
        self.time_ms = message["time_ms"]
        self.events = events = message["events"]
        self.history += events
        if "moves" in message:
            self.moves += message["moves"]
            self.outcomes += message["outcomes"]

    def time_left_ms(self) -> float:
        """Returns what is left of `time_ms`. With no referee, it runs from this decision's first call."""
        self._stopwatch = self._stopwatch or Stopwatch()
        return self.time_ms - 1000 * self._stopwatch.seconds()

    def __repr__(self) -> str:
        shown = ("variant", "seat", "phase", "legal", "view")
        return f"Request({', '.join(f'{name}={getattr(self, name, None)!r}' for name in shown)})"
