"""The interface of a game, and the rules that all the games share: turns, drawing and the turn limit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, ClassVar, Self

from arena.games import wording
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
    _demands: ClassVar[Mapping[str, str]]  # for each phase but "turn", what the seat must do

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
        self._last_hand = False

    @abstractmethod
    def apply(self, move: str) -> None:
        """Make a move, which must be one of `legal`: it is not checked."""

    @abstractmethod
    def view(self, seat: int) -> dict[str, Any]:
        """What the seat may know now. Later moves do not change it."""

    def open_view(self) -> dict[str, Any]:
        """The table with every seat's cards shown, for a replay. Never for a bot in a real game."""
        view = self.view(0)
        del view["hand"]
        return view | {"hands": tuple(map(tuple, self._hands)), "discards": tuple(self._discards)}

    def copy(self) -> Self:
        """A game that goes on independently from here, with the same `shuffle`."""
        twin = object.__new__(type(self))
        for name, value in vars(self).items():
            setattr(twin, name, value)
        twin.events = self.events.copy()
        twin._hands = list(map(list, self._hands))
        twin._counts = self._counts.copy()
        twin._stock = self._stock.copy()
        twin._discards = self._discards.copy()
        return twin

    def stop_after_hand(self) -> None:
        """Make the current hand the last, so that a rollout ends with it and can read `scores`."""
        self._last_hand = True

    @classmethod
    def describe(cls, event: Sequence[Any], names: Sequence[str], following: Sequence[Any] = ()) -> str:
        """Put an event and its effect in plain words, given a name for each seat.

        Pass the next event, if it is known, as `following`: it shows when a card had no effect.
        """
        text = wording.describe(event, names)
        if event[0] != "play" or (following and following[0] == "out"):
            return text
        effect = cls._effect(event[2], following)
        return f"{text}: {effect}" if effect else text

    def why_not(self, move: str) -> str:
        """Tell the seat to move why it may not make this move. Empty if it may."""
        if move in self.legal:
            return ""
        if not self.legal:
            return "the game is over"
        if self.phase != "turn":
            return self._demands[self.phase]
        verb, _, named = move.partition(" ")
        if verb == "draw":
            if self._top is None:
                return "the dealer must lead a card"
            if self._draw_any_time:
                return "there are no cards to draw, and you have another move"
            return "you may draw only when you have no other move, or to take a penalty"
        return self._why_not_on_turn(verb, named) or "that is not a move at the start of a turn"

    @classmethod
    @abstractmethod
    def _effect(cls, card: str, following: Sequence[Any]) -> str:
        """What playing the card does, unless an event of its own says so."""

    @abstractmethod
    def _why_not_on_turn(self, verb: str, named: str) -> str:
        """Why a move other than `draw` is illegal. Empty if no turn starts with such a move."""

    @abstractmethod
    def _pack(self) -> list[str]:
        """Every card of the game, in card order."""

    @abstractmethod
    def _deal(self, dealer: int) -> None:
        """Start a hand and its first turn."""

    @abstractmethod
    def _playable(self) -> dict[str, str]:
        """Each card that could be played now, with its move."""

    @abstractmethod
    def _start_turn(self, seat: int) -> None:
        """Set `seat`, `phase` and `legal`."""

    @abstractmethod
    def _end_hand(self, winner: int | None) -> None:
        """Score the hand, then deal again or empty `legal`."""

    @abstractmethod
    def _follow(self, event: Sequence[Any]) -> None:
        """For Knowledge: track what an event does to the card in force and to effects still pending."""

    @abstractmethod
    def _resume(self, seat: int, phase: str, view: Mapping[str, Any]) -> None:
        """For Knowledge: take what `_follow` left out from the view, and offer the seat its decision."""

    def _lay_face_down(self, down: list[list[str | None]], looked: Container[tuple[int, int]]) -> None:
        """For Knowledge, in a game with face-down cards: set them, and which (seat, slot) were seen."""
        raise NotImplementedError

    def _start_hand(self, dealer: int) -> list[str]:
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
        return self._shuffle(self._pack(), self._hand_number, 0)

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
