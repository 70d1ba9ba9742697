"""Crazy Eights with table cards. docs/crazy-eights.md has the rules in prose."""

from collections.abc import Mapping
from functools import cache
from typing import Any, TypeVar

from arena.games.cards import CARD_PLAYED, CARDS, COLOUR, JOKER, PACK, card_order, plays_where
from arena.games.game import Game, Shuffle
from arena.games.options import Choice, Number, Option, RulesError, Switch

T = TypeVar("T")

DEALT = 12  # four face down, four face up, four in hand
UNSEEN = "??"
WILD_RANKS = "8X"
PENALTIES = {"2": 2, "4": 4}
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
def _pack(packs: int, jokers: bool) -> tuple[str, ...]:
    return tuple(sorted((PACK + (JOKER,) * 2 * jokers) * packs, key=card_order))


def _replaced(items: tuple[T, ...], index: int, item: T) -> tuple[T, ...]:
    return (*items[:index], item, *items[index + 1 :])


class CrazyEights(Game):
    name = "crazy-eights"
    fewest_seats = 3
    default_seats = 4
    phases = ("turn", "declare")

    _top: str

    @classmethod
    def _options(cls, seats: int) -> dict[str, Option]:
        return super()._options(seats) | {
            "match": Choice("colour-or-suit", "rank-or-suit"),
            "jokers": Switch(),
            "packs": Number(1 if seats == 3 else 2, 1, 4),
        }

    @classmethod
    def resolve_rules(cls, seats: int, given: Mapping[str, object]) -> dict[str, Any]:
        rules = super().resolve_rules(seats, given)
        cards = len(_pack(rules["packs"], rules["jokers"]))
        if cards <= DEALT * seats:
            raise RulesError(
                "packs",
                f"must be from 2 to 4 with {seats} seats, not {rules['packs']}: "
                f"the deal needs {DEALT * seats + 1} cards and would have {cards}",
            )
        return rules

    def __init__(self, seats: int, rules: Mapping[str, Any], shuffle: Shuffle) -> None:
        super().__init__(seats, rules, shuffle)
        self._plays_by_top = _plays_by_top(rules["match"])
        cards = self._start_hand(seats - 1, list(_pack(rules["packs"], rules["jokers"])))
        shares = [cards[DEALT * seat : DEALT * (seat + 1)] for seat in range(seats)]
        # The table changes seldom, so it is held in tuples that views and copies can share.
        self._down: tuple[tuple[str | None, ...], ...] = tuple(tuple(share[:4]) for share in shares)
        self._slots: tuple[tuple[str | None, ...], ...] = ((UNSEEN,) * 4,) * seats
        self._down_counts = (4,) * seats
        self._up = tuple(tuple(sorted(share[4:8], key=card_order)) for share in shares)
        self._lay_out([share[8:] for share in shares], cards[DEALT * seats :])
        self._flip()
        self._start_turn(0)

    def view(self, seat: int) -> dict[str, Any]:
        return {
            "hand": tuple(self._hands[seat]),
            "top": self._top,
            "penalty": self._penalty,
            "direction": self._direction,
            "counts": tuple(self._counts),
            "stock": len(self._stock),
            "up": self._up,
            "down": self._down_counts,
            "slots": self._slots[seat],
        }

    def apply(self, move: str) -> None:
        seat = self.seat
        if move in CARD_PLAYED:
            card = CARD_PLAYED[move]
            if self._counts[seat]:
                self._hands[seat].remove(card)
                self._counts[seat] -= 1
            else:
                self._remove_face_up(seat, card)
            self._play(seat, card)
        elif move == "draw":
            self._draw(seat)
        elif self.phase == "declare":
            self._top = move[-2:]
            self.events.append(("declare", seat, self._top))
            self._end_turn(seat)
        else:
            self._look(seat, LOOKS.index(move))

    def _playable(self) -> dict[str, str]:
        return (ANSWERS if self._penalty else self._plays_by_top)[self._top]

    def _start_turn(self, seat: int) -> None:
        if cards := self._hands[seat] or self._up[seat]:
            playable = self._playable()
            legal = []
            previous = None
            for card in cards:
                if card in playable and card != previous:
                    legal.append(playable[card])
                    previous = card
        else:
            legal = [look for look, card in zip(LOOKS, self._down[seat], strict=True) if card]
        if not legal or self._penalty or (self._draw_any_time and self._can_take()):
            legal.append("draw")
        self.seat = seat
        self.phase = "turn"
        self.legal = legal

    def _remove_face_up(self, seat: int, card: str) -> None:
        up = list(self._up[seat])
        up.remove(card)
        self._up = _replaced(self._up, seat, tuple(up))

    def _look(self, seat: int, slot: int) -> None:
        card = self._down[seat][slot]
        assert card is not None
        self.events.append(("look", seat, slot))
        if card in self._playable():
            self._slots = _replaced(self._slots, seat, _replaced(self._slots[seat], slot, None))
            self._down = _replaced(self._down, seat, _replaced(self._down[seat], slot, None))
            self._down_counts = _replaced(self._down_counts, seat, self._down_counts[seat] - 1)
            self._play(seat, card)
        else:
            self._slots = _replaced(self._slots, seat, _replaced(self._slots[seat], slot, card))
            self._draw(seat)

    def _play(self, seat: int, card: str) -> None:
        self._discards.append(card)
        self._top = card
        self.events.append(("play", seat, card))
        rank = card[0]
        if not (self._down_counts[seat] or self._counts[seat]):  # the face-up cards went before these
            self._go_out(seat)
        elif rank in WILD_RANKS:
            self.phase = "declare"
            self.legal = DECLARES
        else:
            if rank in PENALTIES:
                self._penalty += PENALTIES[rank]
            elif rank == "3":
                self._skip_pending = True
            elif rank == "5":
                self._burn()
            elif rank == "J":
                self._reverse()
            self._end_turn(seat)

    def _burn(self) -> None:
        self._stock[:0] = reversed(self._discards)
        self.events.append(("burn",))
        self._flip()

    def _flip(self) -> None:
        self._top = self._stock.pop()
        self._discards = [self._top]
        self.events.append(("flip", self._top))

    def _end_hand(self, winner: int | None) -> None:
        self.scores = tuple(
            self._counts[seat] + len(self._up[seat]) + self._down_counts[seat] for seat in range(self.seats)
        )
        self.legal = ()
