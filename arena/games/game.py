"""The interface of a game, and the rules that all the games share: turns, drawing and the turn limit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from arena.games.cards import card_order
from arena.games.options import Choice, Number, Option, RulesError, resolve

Event = tuple[Any, ...]

# shuffle(cards, hand, count) returns a new list, top first. `hand` counts hands from 0. `count` is 0 for
# that hand's pack, passed in card order, and 1, 2, ... for its reshuffles, passed oldest discard first.
Shuffle = Callable[[list[str], int, int], list[str]]

MOST_SEATS = 8


def ranks_of(scores: Sequence[int]) -> list[int]:
    """The lowest score ranks first, and equal scores share a rank."""
    return [1 + sum(other < score for other in scores) for score in scores]


class Game(ABC):
    """One game in progress: `seat` must choose one of `legal`, which is empty once the game is over."""

    name: ClassVar[str]
    fewest_seats: ClassVar[int]
    default_seats: ClassVar[int]
    phases: ClassVar[tuple[str, ...]]

    seat: int
    phase: str
    legal: Sequence[str]
    events: list[Event]
    scores: Sequence[int]

    @classmethod
    def resolve_rules(cls, seats: int, given: Mapping[str, object]) -> dict[str, Any]:
        """Return every option of the game, with defaults filled in, or raise RulesError."""
        try:
            Number(cls.default_seats, cls.fewest_seats, MOST_SEATS).check("seats", seats)
        except RulesError as error:
            raise RulesError("seats", f"for {cls.name} {error.problem}") from None
        return resolve(cls.name, cls._options(seats), given)

    @classmethod
    def _options(cls, seats: int) -> dict[str, Option]:
        return {"draw": Choice("when-stuck", "any-time"), "max_turns": Number(1000, 1, 1_000_000)}

    def __init__(self, seats: int, rules: Mapping[str, Any], shuffle: Shuffle) -> None:
        """Deal the first hand. `rules` comes from `resolve_rules`."""
        self.seats = seats
        self.rules = rules
        self.events = []
        self.scores = (0,) * seats
        self._shuffle = shuffle
        self._draw_any_time: bool = rules["draw"] == "any-time"
        self._max_turns: int = rules["max_turns"]
        self._hand_number = -1

    @abstractmethod
    def apply(self, move: str) -> None:
        """Make a move, which must be one of `legal`: it is not checked."""

    @abstractmethod
    def view(self, seat: int) -> dict[str, Any]:
        """What the seat may know now. Later moves do not change it."""

    @abstractmethod
    def _start_turn(self, seat: int) -> None:
        """Set `seat`, `phase` and `legal`."""

    @abstractmethod
    def _end_hand(self, winner: int | None) -> None:
        """Score the hand, then deal again or empty `legal`."""

    def _start_hand(self, dealer: int, pack: list[str]) -> list[str]:
        """Clear the table and return the shuffled pack, top first."""
        self._hand_number += 1
        self._reshuffles = 0
        self._turns = 0
        self._dealer = dealer
        self._direction = 1
        self._penalty = 0
        self._skip_pending = False
        self._top: str | None = None
        self._discards: list[str] = []  # oldest first
        self.events.append(("deal", dealer))
        return self._shuffle(pack, self._hand_number, 0)

    def _lay_out(self, hands: list[list[str]], stock: list[str]) -> None:
        """Give out the hands, and the stock listed top first."""
        self._hands = [sorted(hand, key=card_order) for hand in hands]
        self._counts = [len(hand) for hand in hands]  # kept in step because every view needs it
        self._stock = stock[::-1]  # top last, to pop

    def _can_take(self) -> bool:
        return bool(self._stock) or len(self._discards) > 1

    def _draw(self, seat: int) -> None:
        self._take(seat, self._penalty or 1)
        self._penalty = 0
        self._end_turn(seat)

    def _take(self, seat: int, wanted: int) -> None:
        hand = self._hands[seat]
        stock = self._stock
        taken = 0
        while taken < wanted and (stock or self._reshuffle()):
            hand.append(stock.pop())
            taken += 1
        hand.sort(key=card_order)
        self._counts[seat] = len(hand)
        self.events.append(("draw", seat, taken))

    def _reshuffle(self) -> bool:
        """Refill the stock from under the top discard, and say whether there was anything there."""
        spent = self._discards[:-1]
        if not spent:
            return False
        del self._discards[:-1]
        self._reshuffles += 1
        self.events.append(("reshuffle", len(spent)))
        self._stock.extend(reversed(self._shuffle(spent, self._hand_number, self._reshuffles)))
        return True

    def _reverse(self) -> None:
        self._direction = -self._direction
        self.events.append(("reverse",))

    def _after(self, seat: int) -> int:
        return (seat + self._direction) % self.seats

    def _end_turn(self, seat: int) -> None:
        if self._skip_pending:
            self._skip_pending = False
            seat = self._after(seat)
            self.events.append(("skip", seat))
        self._turns += 1
        if self._turns < self._max_turns:
            self._start_turn(self._after(seat))
        else:
            self._penalty = 0
            self.events.append(("limit",))
            self._end_hand(None)

    def _go_out(self, seat: int) -> None:
        self._penalty = 0
        self.events.append(("out", seat))
        self._end_hand(seat)
