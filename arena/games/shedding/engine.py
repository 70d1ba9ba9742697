"""The rules that both games share: turns, drawing, reshuffling and the turn limit."""

from abc import abstractmethod
from bisect import insort
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self

from arena.games.chance import Chance
from arena.games.description import Layout, Pile
from arena.games.game import Event, Game
from arena.games.options import Choice, Number, Option
from arena.games.shedding import wording
from arena.games.shedding.cards import CARD_PLAYED, card_order
from arena.games.shedding.conventions import SheddingConventions


@cache
def _next_seats(seats: int, direction: int) -> tuple[int, ...]:
    return tuple((seat + direction) % seats for seat in range(seats))


class SheddingGame(Game):
    """A game in which seats shed their cards on a pile.

    Searches and learners make millions of moves, so a plain play or draw passes through few calls. Every
    event is for all seats, so they go straight into `events`, which is quicker than `announce`.
    """

    options: ClassVar[Mapping[str, Option]] = {
        "draw": Choice("when-stuck", "any-time"),
        "max_turns": Number(1000, 1, 1_000_000),
    }
    # For each phase but "turn", its moves, and what the seat must do in words.
    _moves: ClassVar[Mapping[str, Sequence[str]]]
    _demands: ClassVar[Mapping[str, str]]
    _conventions = SheddingConventions()

    # CPython reads attributes more slowly once an object has 30 of its own, and CrazyEights has 29.
    # A new one must also be named in `_copy_to`.
    scores: Sequence[int]
    _top: str | None
    _penalty: int
    _discards: list[str]  # The oldest is first.
    _hands: list[list[str]]
    _stock: list[str]
    _dealer: int
    _direction: int
    _seat_after: tuple[int, ...]  # It goes by seat, in the direction of play.
    _reshuffles: int
    _turns_left: int
    _skip_pending: bool

    def __init__(self, seats: int, rules: Mapping[str, Any], chance: Chance) -> None:
        super().__init__(seats, rules, chance)
        self._draw_any_time: bool = rules["draw"] == "any-time"
        self._hand_number = -1
        self._turns_held_back = 0
        self._draws_unasked = False

    def open_view(self) -> dict[str, Any]:
        """Shows every seat's cards, for tests and guesses. A bot in a real game must never get this."""
        view = self.view(0)
        del view["hand"]
        return view | {"hands": tuple(map(tuple, self._hands)), "discards": tuple(self._discards)}

    def copy(self) -> Self:
        """Copies only what is changed in place, since searches copy a game for every playout."""
        twin = object.__new__(type(self))
        if "_copy_to" in vars(type(self)):
            self._copy_to(twin)
        else:  # A house rule may have attributes of its own. This takes them all, in several times as long.
            for name, value in vars(self).items():
                setattr(twin, name, value)
        twin.events = self.events.copy()
        twin._audiences = self._audiences.copy()
        twin._hands = list(map(list.copy, self._hands))
        twin._stock = self._stock.copy()
        twin._discards = self._discards.copy()
        return twin

    def _copy_to(self, twin: Self) -> None:
        """Gives the twin each attribute that is never changed in place."""
        twin.seats, twin.rules, twin.chance = self.seats, self.rules, self.chance
        twin.seat, twin.phase, twin.legal = self.seat, self.phase, self.legal
        twin.scores, twin._dealer, twin._draw_any_time = self.scores, self._dealer, self._draw_any_time
        twin._hand_number, twin._turns_held_back = self._hand_number, self._turns_held_back
        twin._draws_unasked = self._draws_unasked
        twin._reshuffles, twin._turns_left = self._reshuffles, self._turns_left
        twin._direction, twin._seat_after = self._direction, self._seat_after
        twin._top, twin._penalty, twin._skip_pending = self._top, self._penalty, self._skip_pending

    def hand(self, seat: int) -> tuple[str, ...]:
        """Returns a seat's hand, several times more quickly than its view does."""
        return tuple(self._hands[seat])

    def stop_after_hand(self) -> None:
        """Makes the current hand the last, so that a playout ends with it and can read `scores`."""

    def stop_after_turns(self, turns: int) -> None:
        """Stops the hand in the phase "stopped", after so many more turns and any penalty then pending."""
        self.stop_after_hand()
        turns_to_limit = self._turns_left + self._turns_held_back
        self._turns_left = max(0, min(turns, turns_to_limit))
        self._turns_held_back = turns_to_limit - self._turns_left

    def draw_unasked(self) -> None:
        """Lets a stuck seat draw from the stock at once, for a playout that need not stop there."""
        self._draws_unasked = True

    def layout(self) -> Layout:
        playable = [CARD_PLAYED[move] for move in self.legal if move in CARD_PLAYED]
        piles = [
            pile for seat in range(self.seats) for pile in self._piles(seat, playable * (seat == self.seat))
        ]
        piles += [
            Pile("stock", self._stock, stacked=True),
            Pile("pile", self._discards, face_up=True, stacked=True),
        ]
        return Layout(
            piles,
            text=f"counts as {self._top}" if self._top and self._top != self._discards[-1] else "",
            warning=f"penalty +{self._penalty}" if self._penalty else "",
            direction=self._direction,
        )

    def _piles(self, seat: int, playable: Sequence[str]) -> list[Pile]:
        return [Pile("hand", self._hands[seat], seat, playable=playable)]

    @classmethod
    def describe(cls, event: Sequence[Any], names: Sequence[str], following: Sequence[Any] = ()) -> str:
        """Puts an event and its effect in plain words, given a name for each seat.

        Pass the next event, if it is known, as `following`: it shows when a card had no effect.
        """
        text = wording.describe(event, names)
        if event[0] != "play" or (following and following[0] == "out"):
            return text
        effect = cls._effect(event[2], following)
        return f"{text}: {effect}" if effect else text

    def why_not(self, move: str) -> str:
        """Tells the seat to move why it may not make this move. It is empty if it may."""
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
        """Says what playing the card does, unless an event of its own says so."""

    @abstractmethod
    def ending(self, names: Sequence[str]) -> list[str]:
        """Says why the game ended, and what its scores count."""

    @abstractmethod
    def _why_not_on_turn(self, verb: str, named: str) -> str:
        """Says why a move other than `draw` is illegal, or nothing if no turn starts with such a move."""

    @abstractmethod
    def pack(self) -> list[str]:
        """Lists every card of the game, in card order."""

    @abstractmethod
    def deal(self, dealer: int) -> None:
        """Starts a hand and its first turn."""

    @abstractmethod
    def playable(self) -> dict[str, str]:
        """Maps each card that could be played now to its move."""

    @abstractmethod
    def _start_turn(self, seat: int) -> None:
        """Counts a turn, and sets `seat`, `phase` and `legal`. With no turn left, it stops the hand."""

    @abstractmethod
    def _end_hand(self, winner: int | None) -> None:
        """Scores the hand, and then deals again or empties `legal`."""

    @abstractmethod
    def _take_effect(self, card: str, covered: str | None) -> None:
        """Does all that a card does as it lands, except to move hidden cards or ask for a decision."""

    @abstractmethod
    def _declare(self, named: str) -> None:
        """Puts in force what a seat has named for its wild card."""

    # Knowledge uses the methods from here to `resume` to bring a new game to a seat's decision.

    def follow(self, event: Event) -> None:
        """Does to the open part of the table what happened in another game. The hands stay as they are."""
        match event:
            case ["play", _, card]:
                covered = self._top
                self._discard((card,))
                self._take_effect(card, covered)
                self._turns_left -= 1
            case ["dump", _, cards]:
                self._discard(cards)
                self._turns_left -= 1
            case ["declare", _, named]:
                self._declare(named)
            case ["flip", card]:
                self._turn_up(card)
            case ["reshuffle", _]:
                del self._discards[:-1]
            case ["skip", _]:
                self._skip_pending = False

    def follow_draw(self, cards: int) -> set[str]:
        """Follows a draw that was a seat's turn. Returns the cards that this shows it did not hold."""
        was_stuck = not self._penalty and not (self._draw_any_time and cards)
        lacking = set(self.playable()) if was_stuck else set()
        self._penalty = 0
        self._turns_left -= 1
        return lacking

    def lay_out(self, hands: list[list[str]], stock: list[str]) -> None:
        """Gives out the hands, and the stock, whose top is last, where it is quick to pop."""
        self._hands = [sorted(hand, key=card_order) for hand in hands]
        self._stock = stock

    def lay_face_down(self, down: list[list[str | None]], looked: Iterable[tuple[int, int]]) -> None:
        """Sets the face-down cards, if the game has any, and which (seat, slot) their owners have seen."""

    def resume(self, seat: int, phase: str, view: Mapping[str, Any]) -> None:
        """Offers the seat its decision. A subclass first takes from the view what no event told."""
        self.events.clear()
        if phase != "turn":
            self._turns_left += 1  # `follow` has counted the play, but the next turn has not begun.
        self._turns_left += 1  # This turn is counted already.
        self._start_turn(seat)
        if phase != "turn":
            self._ask(phase)

    def _ask(self, phase: str) -> None:
        self.phase = phase
        self.legal = self._moves[phase]

    def _discard(self, cards: Sequence[str]) -> None:
        self._discards += cards
        self._top = cards[-1]

    def _turn_up(self, card: str) -> None:
        self._top = card
        self._discards = [card]

    def _start_hand(self, dealer: int) -> list[str]:
        """Clears the table and returns the shuffled pack, top first."""
        self._hand_number += 1
        self._reshuffles = 0
        self._turns_left = self.rules["max_turns"]
        self._dealer = dealer
        self._set_direction(1)
        self._penalty = 0
        self._skip_pending = False
        self._top = None
        self._discards = []
        self.events.append(("deal", dealer))
        return self.chance.shuffle(self.pack(), self._hand_number, 0)

    def _can_take(self) -> bool:
        return bool(self._stock) or len(self._discards) > 1

    def _draw(self, seat: int) -> None:
        if self._penalty or not self._stock:
            self._take(seat, self._penalty or 1)
            self._penalty = 0
        else:
            insort(self._hands[seat], self._stock.pop(), key=card_order)
            self.events.append(("draw", seat, 1))
        self._start_turn(self._seat_after[seat])

    def _take(self, seat: int, wanted: int) -> None:
        hand = self._hands[seat]
        stock = self._stock
        taken = 0
        while taken < wanted and (stock or self._reshuffle()):
            insort(hand, stock.pop(), key=card_order)
            taken += 1
        self.events.append(("draw", seat, taken))

    def _reshuffle(self) -> bool:
        """Refills the stock from under the top discard, and says whether there was anything there."""
        spent = self._discards[:-1]
        if not spent:
            return False
        del self._discards[:-1]
        self._reshuffles += 1
        self.events.append(("reshuffle", len(spent)))
        self._stock.extend(reversed(self.chance.shuffle(spent, self._hand_number, self._reshuffles)))
        return True

    def _reverse(self) -> None:
        self._set_direction(-self._direction)
        self.events.append(("reverse",))

    def _set_direction(self, direction: int) -> None:
        self._direction = direction
        self._seat_after = _next_seats(self.seats, direction)

    def _end_turn(self, seat: int) -> None:
        """Starts the next turn, where a card may have skipped a seat."""
        if self._skip_pending:
            self._skip_pending = False
            seat = self._seat_after[seat]
            self.events.append(("skip", seat))
        self._start_turn(self._seat_after[seat])

    def _run_out_of_turns(self, seat: int) -> None:
        """Ends the hand at the turn limit, or stops a playout where `stop_after_turns` asked."""
        if not self._turns_held_back:
            self._penalty = 0
            self.events.append(("limit",))
            self._end_hand(None)
        elif self._penalty:
            self.stop_after_turns(1)
            self._start_turn(seat)
        else:
            self.seat, self.phase, self.legal = seat, "stopped", ()

    def _go_out(self, seat: int) -> None:
        self._penalty = 0
        self.events.append(("out", seat))
        self._end_hand(seat)
