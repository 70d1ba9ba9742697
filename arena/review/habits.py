"""Names kinds of move, so that many small costs can be added up to a habit."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from arena.games.bundle import bundle_of
from arena.games.registry import find_game
from arena.review.decisions import Decision
from arena.review.judge import search_bot
from arena_bot import SUITS, Request, card_of, colour, rank, suit

OTHER = "other choices"


class Trait(NamedTuple):
    """Something that tells moves apart, and the habits of making a move with it and one without."""

    test: Callable[[str, Request], bool | None]
    """None for a move that is of neither kind."""
    habit: str
    opposite: str = ""


def _passes(phase: str) -> Callable[[str, Request], bool | None]:
    return lambda move, request: move == "pass" if request.phase == phase else None


def _takes_penalty(move: str, request: Request) -> bool | None:
    return move == "draw" if request.view["penalty"] else None


def _draws_freely(move: str, request: Request) -> bool | None:
    return None if request.view["penalty"] else move == "draw"


def _is_wild(card: str, request: Request) -> bool:
    return rank(card) in search_bot().STYLES[request.variant].wild_ranks


def _plays_wild(move: str, request: Request) -> bool | None:
    return _is_wild(card, request) if (card := card_of(move)) else None


def _plays_no_dump(move: str, request: Request) -> bool | None:
    return not move.startswith("dump") if card_of(move) else None


@cache
def _cards_with(effect: str, variant: str, seats: int) -> tuple[str, ...]:
    """Returns the ranks or cards that have the effect. At two seats, no card skips or reverses."""
    if seats == 2 and effect in ("skip", "reverse"):
        return ()
    return bundle_of(find_game(variant)).special_cards.get(effect, ())


def _holds_back(effect: str) -> Trait:
    def test(move: str, request: Request) -> bool | None:
        cards = _cards_with(effect, request.variant, request.seats)
        return not move[5:].startswith(cards) if move.startswith("play") else None

    return Trait(test, f"holds back a {effect} card", f"plays a {effect} card early")


def _following(a_suit: str, request: Request) -> int:
    """Counts the seat's plain cards that could follow that suit."""
    kind = colour if request.rules.get("match") == "colour-or-suit" else suit
    cards = request.view["hand"] or request.view["up"][request.seat]
    return sum(kind(card) == kind("A" + a_suit) for card in cards if not _is_wild(card, request))


def _names_short_suit(move: str, request: Request) -> bool | None:
    if request.phase != "declare":
        return None
    return _following(move[-1], request) < max(_following(each, request) for each in SUITS)


def _plays_short_suit(move: str, request: Request) -> bool | None:
    cards = {each: card for each in request.legal if (card := card_of(each)) and not _is_wild(card, request)}
    lengths = {each: _following(suit(card), request) for each, card in cards.items()}
    return lengths[move] < max(lengths.values()) if move in lengths else None


def _looks_again(move: str, request: Request) -> bool | None:
    return request.view["slots"][int(move[-1])] != "??" if move.startswith("look") else None


# A cost goes to the first of these that tells the move made from the better one.
TRAITS = [
    Trait(_passes("call"), "does not say crazy"),
    Trait(_passes("catch"), "does not catch"),
    Trait(_takes_penalty, "takes a penalty that it could answer", "answers a penalty"),
    Trait(_draws_freely, "draws when it could play", "plays when it could draw"),
    Trait(_plays_wild, "plays a wild card early", "holds back a wild card"),
    Trait(_plays_no_dump, "passes up a dump", "dumps when it could wait"),
    *map(_holds_back, ("penalty", "skip", "reverse", "burn")),
    Trait(_names_short_suit, "names a suit that it is short of", "names its longest suit"),
    Trait(_plays_short_suit, "plays from a short suit", "plays from its longest suit"),
    Trait(_looks_again, "picks a face-down card that it has seen", "picks a face-down card that is unseen"),
]


def traits_for(request: Request) -> list[Trait]:
    """Lists the traits of the request's game. Those of a game of one's own are not known."""
    return [] if request.model else TRAITS


def habit_behind(decision: Decision, better: str) -> str:
    for test, habit, opposite in traits_for(decision.request):
        made, other = test(decision.made, decision.request), test(better, decision.request)
        if {made, other} == {True, False}:
            return habit if made else opposite
    return OTHER


class HabitCounts:
    """How often some seats could show each habit, and how often they did. Nothing is judged here."""

    def __init__(self) -> None:
        self.chances: Counter[str] = Counter()
        self.taken: Counter[str] = Counter()

    def add(self, decision: Decision) -> None:
        for trait in _traits_at_stake(decision.request):
            has_it = trait.test(decision.made, decision.request)
            if has_it is not None:
                self.chances.update([trait.habit, trait.opposite])
                self.taken[trait.habit if has_it else trait.opposite] += 1


def _traits_at_stake(request: Request) -> Iterator[Trait]:
    for trait in traits_for(request):
        if {True, False} <= {trait.test(move, request) for move in request.legal}:
            yield trait
