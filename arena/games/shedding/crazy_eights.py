"""Crazy Eights with table cards. docs/crazy-eights.md has the rules in prose."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress
from typing import Any, ClassVar, Self, TypeVar

from arena.games.bundle import Bundle, Scale
from arena.games.chance import Chance
from arena.games.description import Pile
from arena.games.options import Choice, Number, RulesError, Switch
from arena.games.shedding import wording
from arena.games.shedding.cards import CARD_PLAYED, CARDS, COLOUR, JOKER, PACK, card_order, plays_where
from arena.games.shedding.engine import SheddingGame

T = TypeVar("T")

DEALT = 12  # four face down, four face up, four in hand
UNSEEN = "??"
WILD_RANKS = "8X"
PENALTIES = {"2": 2, "4": 4}
SKIP, REVERSE, BURN = "3", "J", "5"
SPECIAL_CARDS = frozenset(card for card in CARDS if card[0] in (*WILD_RANKS, *PENALTIES, SKIP, REVERSE, BURN))
LOOKS = ("look 0", "look 1", "look 2", "look 3")
DECLARES = tuple(f"declare {card}" for card in PACK)


def _plays_on(top: str, match: str) -> dict[str, str]:
    def matches(card: str) -> bool:
        if card[0] in WILD_RANKS or top == JOKER or card[1] == top[1]:
            return True
        return card[0] == top[0] if match == "rank-or-suit" else COLOUR[card[1]] == COLOUR[top[1]]

    return plays_where(matches)


def _answers_to(top: str) -> dict[str, str]:
    return plays_where(lambda card: card[0] == top[0])


ANSWERS = {top: _answers_to(top) for top in PACK if top[0] in PENALTIES}


@cache
def _plays_by_top(match: str) -> dict[str, dict[str, str]]:
    return {top: _plays_on(top, match) for top in CARDS}


@cache
def _cards(packs: int, jokers: bool) -> tuple[str, ...]:
    return tuple(sorted((PACK + (JOKER,) * 2 * jokers) * packs, key=card_order))


def _replaced(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    changed = list(items)
    changed[index] = item
    return tuple(changed)


class CrazyEights(SheddingGame):
    name = "crazy-eights"
    fewest_seats = 3
    default_seats = 4
    phases = ("turn", "declare")
    _demands: ClassVar = {"declare": "you must name one of the 52 cards for the next seat to match"}

    _moves: ClassVar = {"declare": DECLARES}
    options: ClassVar = {
        **SheddingGame.options,
        "match": Choice("colour-or-suit", "rank-or-suit"),
        "jokers": Switch(),
        "packs": Number(2, 1, 4),
    }
    _bundle = Bundle(
        house_bots=("greedy", "random", "counter", "search"),
        rules_page="docs/crazy-eights.md",
        review_scale=Scale("places", slight=0.05, decimals=2),
        special_cards={"penalty": tuple(PENALTIES), "skip": (SKIP,), "reverse": (REVERSE,), "burn": (BURN,)},
    )

    _top: str
    # The table changes seldom, so it is held in tuples that views and copies can share.
    _up: tuple[tuple[str, ...], ...]
    _down: tuple[tuple[str | None, ...], ...]
    _slots: tuple[tuple[str | None, ...], ...]
    _down_counts: tuple[int, ...]

    @classmethod
    def complete_rules(cls, seats: int, given: Mapping[str, object]) -> dict[str, Any]:
        rules = super().complete_rules(seats, {"packs": 1, **given} if seats == 3 else given)
        cards = len(_cards(rules["packs"], rules["jokers"]))
        if cards <= DEALT * seats:
            raise RulesError(
                "packs",
                f"must be from 2 to 4 with {seats} seats, not {rules['packs']}: "
                f"the deal needs {DEALT * seats + 1} cards and would have {cards}",
            )
        return rules

    def __init__(self, seats: int, rules: Mapping[str, Any], chance: Chance) -> None:
        super().__init__(seats, rules, chance)
        self._plays_by_top = _plays_by_top(rules["match"])
        self.deal(seats - 1)

    def _copy_to(self, twin: Self) -> None:
        SheddingGame._copy_to(self, twin)
        twin._plays_by_top, twin._up = self._plays_by_top, self._up
        twin._down, twin._slots, twin._down_counts = self._down, self._slots, self._down_counts

    def pack(self) -> list[str]:
        return list(_cards(self.rules["packs"], self.rules["jokers"]))

    def deal(self, dealer: int) -> None:
        seats = self.seats
        cards = self._start_hand(dealer)
        shares = [cards[DEALT * seat : DEALT * (seat + 1)] for seat in range(seats)]
        self._down = tuple(tuple(share[:4]) for share in shares)
        self._slots = ((UNSEEN,) * 4,) * seats
        self._down_counts = (4,) * seats
        self._up = tuple(tuple(sorted(share[4:8], key=card_order)) for share in shares)
        self.lay_out([share[8:] for share in shares], cards[DEALT * seats :][::-1])
        self._flip()
        self._start_turn(0)

    def view(self, seat: int) -> dict[str, Any]:
        return {
            "hand": tuple(self._hands[seat]),
            "top": self._top,
            "penalty": self._penalty,
            "direction": self._direction,
            "counts": tuple(map(len, self._hands)),
            "stock": len(self._stock),
            "up": self._up,
            "down": self._down_counts,
            "slots": self._slots[seat],
        }

    def open_view(self) -> dict[str, Any]:
        view = super().open_view()
        del view["slots"]
        return view | {"down_cards": self._down}

    def apply(self, move: str) -> None:
        seat = self.seat
        hand = self._hands[seat]
        if move in CARD_PLAYED:
            card = CARD_PLAYED[move]
            if hand:
                hand.remove(card)
            else:
                self._remove_face_up(seat, card)
        elif move == "draw":
            return self._draw(seat)
        elif self.phase == "declare":
            self._declare(move[-2:])
            self.events.append(("declare", seat, self._top))
            return self._end_turn(seat)
        elif not (card := self._look(seat, LOOKS.index(move))):
            return self._draw(seat)

        self._discards.append(card)
        self._top = card
        self.events.append(("play", seat, card))
        if not (hand or self._down_counts[seat]):  # The face-up cards went before these.
            return self._go_out(seat)
        if card not in SPECIAL_CARDS:
            return self._start_turn(self._seat_after[seat])
        if card[0] in WILD_RANKS:
            return self._ask("declare")
        self._take_effect(card, None)
        if card[0] == BURN:
            self._burn()
        return self._end_turn(seat)

    def playable(self) -> dict[str, str]:
        return (ANSWERS if self._penalty else self._plays_by_top)[self._top]

    def _start_turn(self, seat: int) -> None:
        if not self._turns_left:
            self._run_out_of_turns(seat)
            return
        self._turns_left -= 1
        if cards := self._hands[seat] or self._up[seat]:
            playable = (ANSWERS if self._penalty else self._plays_by_top)[self._top]
            legal = []
            previous = None
            for card in cards:
                if card in playable and card != previous:
                    legal.append(playable[card])
                    previous = card
        else:
            legal = list(compress(LOOKS, self._down[seat]))
        if not legal:
            if self._draws_unasked and self._stock:
                self._draw(seat)
                return
            legal = ["draw"]
        elif self._penalty or (self._draw_any_time and self._can_take()):
            legal.append("draw")
        self.seat = seat
        self.phase = "turn"
        self.legal = legal

    def _remove_face_up(self, seat: int, card: str) -> None:
        up = list(self._up[seat])
        up.remove(card)
        self._up = _replaced(self._up, seat, tuple(up))

    def _look(self, seat: int, slot: int) -> str:
        """Looks at a face-down card. If that can be played, it takes it from the table and returns it."""
        card = self._down[seat][slot]
        assert card is not None
        self.events.append(("look", seat, slot))
        if card not in self.playable():
            self._slots = _replaced(self._slots, seat, _replaced(self._slots[seat], slot, card))
            return ""
        self._slots = _replaced(self._slots, seat, _replaced(self._slots[seat], slot, None))
        self._down = _replaced(self._down, seat, _replaced(self._down[seat], slot, None))
        self._down_counts = _replaced(self._down_counts, seat, self._down_counts[seat] - 1)
        return card

    def _take_effect(self, card: str, covered: str | None) -> None:
        rank = card[0]
        if rank in PENALTIES:
            self._penalty += PENALTIES[rank]
        elif rank == SKIP:
            self._skip_pending = True
        elif rank == REVERSE:
            self._reverse()

    def _declare(self, named: str) -> None:
        self._top = named

    def _burn(self) -> None:
        self._stock[:0] = reversed(self._discards)
        self.events.append(("burn",))
        self._flip()

    def _flip(self) -> None:
        self._turn_up(self._stock.pop())
        self.events.append(("flip", self._top))

    def _end_hand(self, winner: int | None) -> None:
        self.scores = tuple(
            len(self._hands[seat]) + len(self._up[seat]) + self._down_counts[seat]
            for seat in range(self.seats)
        )
        self.legal = ()

    def _piles(self, seat: int, playable: Sequence[str]) -> list[Pile]:
        looked_at = [slot for slot, card in enumerate(self._slots[seat]) if card in CARDS]
        return [
            *super()._piles(seat, playable),
            Pile(
                "face up", self._up[seat], seat, face_up=True, playable=() if self._hands[seat] else playable
            ),
            Pile("face down", self._down[seat], seat, seen_by=(), looked_at=looked_at),
        ]

    @classmethod
    def describe(cls, event: Sequence[Any], names: Sequence[str], following: Sequence[Any] = ()) -> str:
        match event:
            case ["flip", card]:
                effect = ": anything may be played on it" if card == JOKER else ""
                return f"{wording.card_name(card)} is flipped to start the discard pile{effect}"
            case ["look", seat, slot]:
                failed = following and following[0] != "play"
                effect = ": it cannot be played, and stays there" if failed else ""
                return f"{names[seat]} looks at the face-down card in slot {slot}{effect}"
            case ["burn"]:
                return "the discard pile is burnt: it goes under the stock, unshuffled"
        return super().describe(event, names, following)

    @classmethod
    def _effect(cls, card: str, following: Sequence[Any]) -> str:
        if card[0] in PENALTIES:
            return wording.penalty_effect(PENALTIES[card[0]])
        return "it is wild" if card[0] in WILD_RANKS else ""

    def ending(self, names: Sequence[str]) -> list[str]:
        out = [name for name, score in zip(names, self.scores, strict=True) if not score]
        return [
            f"it ended when {out[0]} had no cards left" if out else "it ended at the turn limit",
            "a score is the number of cards left in hand and on the table",
        ]

    def _why_not_on_turn(self, verb: str, named: str) -> str:
        hand, up = self._hands[self.seat], self._up[self.seat]
        if verb == "look":
            if hand or up:
                return f"you must play your {'hand' if hand else 'face-up cards'} before your face-down cards"
            return "you have no face-down card in that slot"
        if verb != "play" or named not in CARDS:
            return ""
        if not hand and not up:
            return "you have only face-down cards: look at one of their slots"
        if named in (hand or up):
            return self._why_no_match(named)
        if named in up:
            return "you must play your hand before your face-up cards"
        return f"you do not have {wording.card_name(named)} {'in your hand' if hand else 'face up'}"

    def _why_no_match(self, card: str) -> str:
        top = self._top
        if self._penalty:
            return f"a penalty of {self._penalty} is pending: answer with {wording.rank_name(top)}, or draw"
        if self.rules["match"] == "rank-or-suit":
            needed = f"{wording.SUIT_NAMES[top[1]]}, {wording.rank_name(top)}"
        else:
            needed = f"a {COLOUR[top[1]]} card"
        wilds = "a wild (an 8 or a joker)" if self.rules["jokers"] else "a wild (an 8)"
        return f"{card} does not match {top}: you need {needed} or {wilds}"

    def resume(self, seat: int, phase: str, view: Mapping[str, Any]) -> None:
        self._up = tuple(map(tuple, view["up"]))
        self._down_counts = tuple(view["down"])
        super().resume(seat, phase, view)

    def lay_face_down(self, down: list[list[str | None]], looked: Iterable[tuple[int, int]]) -> None:
        slots = [[card and UNSEEN for card in cards] for cards in down]
        for seat, slot in looked:
            slots[seat][slot] = down[seat][slot]
        self._down, self._slots = tuple(map(tuple, down)), tuple(map(tuple, slots))
