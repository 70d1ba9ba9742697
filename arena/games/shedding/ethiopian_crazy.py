"""Ethiopian Crazy. docs/ethiopian-crazy.md has the rules in prose."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

from arena.games.bundle import Bundle, Scale
from arena.games.chance import Chance
from arena.games.description import Layout
from arena.games.game import Event
from arena.games.options import Number
from arena.games.shedding import wording
from arena.games.shedding.cards import CARD_PLAYED, CARDS, PACK, SUITS, plays_where
from arena.games.shedding.engine import SheddingGame

DEALT = 4
CAUGHT_TAKES = 5
WILD_RANKS = "8J"
TWOS = frozenset("2" + suit for suit in SUITS)
WILDS = frozenset(rank + suit for rank in WILD_RANKS for suit in SUITS)
SEVENS = frozenset("7" + suit for suit in SUITS)
NINES = frozenset("9" + suit for suit in SUITS)
PENALTIES = dict.fromkeys(TWOS, 2) | {"AS": 5}
SPECIAL_CARDS = frozenset({*WILDS, *PENALTIES, *SEVENS, *NINES})
DUMPS = {f"play 7{suit}": f"dump 7{suit}" for suit in SUITS}
SEVEN_PLAYS = frozenset(DUMPS)
DECLARES = tuple(f"declare {suit}" for suit in SUITS)


def _points(card: str) -> int:
    rank = card[0]
    if card == "AS" or rank in WILD_RANKS:
        return 25
    if rank in "TQK":
        return 10
    return 1 if rank == "A" else int(rank)


def _plays_on(top: str | None) -> dict[str, str]:
    return plays_where(
        lambda card: not top or card[0] in WILD_RANKS or card[0] == top[0] or card[1] == top[1]
    )


def _answers_to(top: str) -> dict[str, str]:
    return plays_where(lambda card: (top in TWOS and card in TWOS) or (top, card) == ("2S", "AS"))


POINTS = {card: _points(card) for card in PACK}
PLAYS = {top: _plays_on(top) for top in (None, *PACK)}
ANSWERS: dict[str | None, dict[str, str]] = {top: _answers_to(top) for top in PENALTIES}


class EthiopianCrazy(SheddingGame):
    name = "ethiopian-crazy"
    fewest_seats = 2
    default_seats = 2
    phases = ("turn", "declare", "call", "catch")
    _demands: ClassVar = {
        "declare": "you must name a suit: clubs, diamonds, hearts or spades",
        "call": "you have one card left: say crazy, or pass",
        "catch": "a seat with one card left did not say crazy: catch it, or pass",
    }
    _moves: ClassVar = {"declare": DECLARES, "call": ("crazy", "pass"), "catch": ("catch", "pass")}
    options: ClassVar = {**SheddingGame.options, "target": Number(101, 0, 1_000_000)}
    _bundle = Bundle(
        house_bots=("greedy", "random", "counter", "search"),
        rules_page="docs/ethiopian-crazy.md",
        review_scale=Scale("points", slight=2, decimals=1),
        special_cards={"penalty": tuple(PENALTIES), "skip": ("7",), "reverse": ("9",)},
    )

    _wild: bool

    def __init__(self, seats: int, rules: Mapping[str, Any], chance: Chance) -> None:
        super().__init__(seats, rules, chance)
        self._target: int = rules["target"]
        self._last_hand = False
        self._caller = 0  # the last seat to be left with one card
        self.deal(0)

    def _copy_to(self, twin: Self) -> None:
        SheddingGame._copy_to(self, twin)
        twin._target, twin._wild, twin._caller = self._target, self._wild, self._caller
        twin._last_hand = self._last_hand

    def stop_after_hand(self) -> None:
        self._last_hand = True

    def view(self, seat: int) -> dict[str, Any]:
        return {
            "hand": tuple(self._hands[seat]),
            "top": self._top,
            "penalty": self._penalty,
            "direction": self._direction,
            "counts": tuple(map(len, self._hands)),
            "stock": len(self._stock),
            "wild": self._wild,
            "scores": self.scores,
        }

    def apply(self, move: str) -> None:
        seat = self.seat
        if move in CARD_PLAYED:
            card = CARD_PLAYED[move]
            covered = self._top
            hand = self._hands[seat]
            hand.remove(card)
            self._discards.append(card)
            self._top = card
            self.events.append(("play", seat, card))
            if card not in SPECIAL_CARDS and len(hand) > 1:
                self._wild = False
                self._start_turn(self._seat_after[seat])
            elif not hand:
                self._wild = False
                self._go_out(seat)
            elif card in WILDS and not self._wild:
                self._ask("declare")
            else:
                self._take_effect(card, covered)
                self._call_or_end_turn(seat)
        elif move == "draw":
            self._draw(seat)
        elif self.phase == "declare":
            self._declare(move[-1])
            self.events.append(("declare", seat, move[-1]))
            self._call_or_end_turn(seat)
        elif self.phase == "turn":
            self._dump(seat, move[-2:])
        elif move == "crazy":
            self.events.append(("crazy", seat))
            self._end_turn(seat)
        elif move == "catch":
            offender = self._caller
            self.events.append(("catch", seat, offender))
            self._take(offender, CAUGHT_TAKES)
            self._end_turn(offender)
        else:
            self._pass(seat)

    def pack(self) -> list[str]:
        return list(PACK)

    def deal(self, dealer: int) -> None:
        cards = self._start_hand(dealer)
        hands = [cards[DEALT * seat : DEALT * (seat + 1)] for seat in range(self.seats)]
        hands[dealer].append(cards[DEALT * self.seats])
        self.lay_out(hands, cards[DEALT * self.seats + 1 :][::-1])
        self._wild = False
        self._start_turn(dealer)

    def playable(self) -> dict[str, str]:
        return (ANSWERS if self._penalty else PLAYS)[self._top]

    def _start_turn(self, seat: int) -> None:
        if not self._turns_left:
            self._run_out_of_turns(seat)
            return
        self._turns_left -= 1
        playable = (ANSWERS if self._penalty else PLAYS)[self._top]
        legal = []
        for card in self._hands[seat]:
            if card in playable:
                legal.append(playable[card])
        if not legal:
            if self._draws_unasked and self._stock:
                self._draw(seat)
                return
            legal = ["draw"]
        else:
            if not (self._wild or SEVEN_PLAYS.isdisjoint(legal)):
                suits = "".join(self._hands[seat])  # No rank has a suit's letter.
                for play in legal.copy():
                    if play in DUMPS and suits.count(play[-1]) > 1:
                        legal.append(DUMPS[play])
            if self._penalty or (self._draw_any_time and self._top and self._can_take()):
                legal.append("draw")
        self.seat = seat
        self.phase = "turn"
        self.legal = legal

    def _take_effect(self, card: str, covered: str | None) -> None:
        if card in PENALTIES:
            self._penalty += PENALTIES[card]
        elif card in WILDS and self._wild and covered:
            self._top = card[0] + covered[1]
        elif self.seats > 2 and card in NINES:
            self._reverse()
        elif self.seats > 2 and card in SEVENS:
            self._skip_pending = True
        self._wild = False

    def _dump(self, seat: int, seven: str) -> None:
        hand = self._hands[seat]
        dumped = (*[card for card in hand if card[1] == seven[1] and card != seven], seven)
        hand[:] = [card for card in hand if card[1] != seven[1]]
        self._discard(dumped)
        self.events.append(("dump", seat, dumped))
        if hand:
            self._call_or_end_turn(seat)
        else:
            self._go_out(seat)

    def _declare(self, named: str) -> None:
        self._top = self._discards[-1][0] + named
        self._wild = True

    def _call_or_end_turn(self, seat: int) -> None:
        if len(self._hands[seat]) == 1:
            self._caller = seat
            self._ask("call")
        else:
            self._end_turn(seat)

    def _pass(self, seat: int) -> None:
        if self.phase == "call":
            self._ask("catch")
        self.seat = self._seat_after[seat]
        if self.seat == self._caller:
            self._end_turn(self.seat)

    def _end_hand(self, winner: int | None) -> None:
        # Setting the 2s aside cannot empty every hand that counts, so some total rises and the game ends.
        dealer = self._dealer if winner is None else winner
        totals = list(self.scores)
        for step in range(1, self.seats + 1):
            seat = (dealer + step) % self.seats
            if seat != winner:
                totals[seat] += self._count(seat)
        self.scores = tuple(totals)
        if self._last_hand or max(totals) > self._target:
            self.legal = ()
        else:
            self.deal(dealer)

    def _count(self, seat: int) -> int:
        hand = self._hands[seat]
        while twos := TWOS.intersection(hand):
            hand.remove(min(twos))
            self._take(seat, 2)
        points = sum(map(POINTS.__getitem__, hand))
        self.events.append(("score", seat, points, tuple(hand)))
        return points

    def layout(self) -> Layout:
        return super().layout()._replace(scores=self.scores)

    @classmethod
    def describe(cls, event: Sequence[Any], names: Sequence[str], following: Sequence[Any] = ()) -> str:
        match event:
            case ["dump", seat, [*others, seven]]:
                return f"{names[seat]} dumps {' '.join(others)} under {seven}: nobody is skipped"
            case ["crazy", seat]:
                return f"{names[seat]} says crazy, with one card left"
            case ["catch", seat, offender]:
                return f"{names[seat]} catches {names[offender]}, who did not say crazy and must draw five"
            case ["score", seat, points, cards]:
                held = " ".join(cards) or "no cards"
                return f"{names[seat]} scores {wording.counted(points, 'point')} for {held}"
        return super().describe(event, names, following)

    @classmethod
    def _effect(cls, card: str, following: Sequence[Any]) -> str:
        if card == "AS":
            return f"the penalty rises by {PENALTIES[card]}, and the next seat must draw it"
        if card in TWOS:
            return wording.penalty_effect(PENALTIES[card])
        if card[0] not in WILD_RANKS:
            return ""
        if not following:
            return "it is wild, unless it lands on a wild"
        return "it is wild" if following[0] == "declare" else "it lands on a wild, so the suit stays"

    def ending(self, names: Sequence[str]) -> list[str]:
        if not self._target:
            return ["it ended after its one hand", "a score is the points of the cards left in hand"]
        over = [name for name, score in zip(names, self.scores, strict=True) if score > self._target]
        return [
            f"it ended when {' and '.join(over)} went over {wording.counted(self._target, 'point')}",
            "a score adds up the points of the cards left at the end of each hand",
        ]

    def _why_not_on_turn(self, verb: str, named: str) -> str:
        if verb not in ("play", "dump") or named not in CARDS:
            return ""
        if named not in self._hands[self.seat]:
            return f"you do not have {wording.card_name(named)} in your hand"
        if verb == "dump" and named[0] != "7":
            return "only a 7 can start a dump"
        if self._top and named not in self.playable():
            return self._why_no_match(named, self._top)
        if self._wild:
            return "you cannot dump on a wild"
        return f"you have no other {wording.SUIT_NAMES[named[1]]} to dump"

    def _why_no_match(self, card: str, top: str) -> str:
        if self._penalty:
            answers = {"AS": "nothing answers AS, so", "2S": "answer with a 2 or AS, or"}
            return f"a penalty of {self._penalty} is pending: {answers.get(top, 'answer with a 2, or')} draw"
        rank = "" if top[0] in WILD_RANKS else f", {wording.rank_name(top)}"
        return f"{card} does not match {top}: you need {wording.SUIT_NAMES[top[1]]}{rank}, an 8 or a jack"

    def follow(self, event: Event) -> None:
        if event[0] in ("play", "dump"):
            self._caller = event[1]
        super().follow(event)

    def resume(self, seat: int, phase: str, view: Mapping[str, Any]) -> None:
        self.scores = tuple(view["scores"])
        super().resume(seat, phase, view)
