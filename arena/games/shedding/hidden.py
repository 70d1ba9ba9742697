"""Where the cards that a seat cannot see may be, and random guesses at them."""

from collections.abc import Iterable, Sequence
from math import floor
from random import Random
from typing import TypeVar

T = TypeVar("T")


def shuffled(items: Iterable[T], rng: Random) -> list[T]:
    """Returns the items in a random order, in about half the time of `rng.shuffle`."""
    random = rng.random
    return sorted(items, key=lambda _: random())


class Unseen:
    """One card with its face hidden.

    Either `card` is known all the same, or it is one of `pool`: the cards of one shuffle that have not
    shown since. Everything that came from that shuffle shares the one list.
    """

    __slots__ = ("card", "pool", "ruled_out")

    def __init__(self, pool: list[str], card: str = "") -> None:
        self.pool = pool
        self.card = card
        self.ruled_out: set[str] = set()


class HiddenCards:
    """Follows the hidden cards of one hand as they are drawn, shown, burnt and reshuffled."""

    def __init__(self, pack: Sequence[str]) -> None:
        self._pool_members: list[Unseen] = []
        self.stock = self.shuffled(pack)  # top last

    def shuffled(self, cards: Sequence[str]) -> list[Unseen]:
        pool = list(cards)
        unseen = [Unseen(pool) for _ in pool]
        self._pool_members += unseen
        return unseen

    def take(self, number: int) -> list[Unseen]:
        return [self.stock.pop() for _ in range(number)]

    def put_under_stock(self, cards: Sequence[str]) -> None:
        self.stock[:0] = [Unseen([], card) for card in reversed(cards)]

    def show(self, held: list[Unseen], card: str) -> Unseen:
        """Removes and returns the one of `held`, oldest first, that has turned out to be `card`."""
        shown = next((unseen for unseen in held if unseen.card == card), None)
        if shown is None:
            shown = self._likeliest([unseen for unseen in held if not unseen.card], card)
            shown.pool.remove(card)
            shown.card = card
        held.remove(shown)
        return shown

    def _likeliest(self, held: list[Unseen], card: str) -> Unseen:
        # Among equals the oldest goes, since most is ruled out for it: what stays is then surely true.
        fitting = [unseen for unseen in held if card in unseen.pool and card not in unseen.ruled_out]
        if fitting:
            return max(fitting, key=lambda unseen: unseen.pool.count(card) / len(unseen.pool))
        # With several packs a card may come from either of two shuffles, and an earlier choice was wrong.
        # Forget the difference between two shuffles rather than search for a choice that fits.
        shown = held[0]
        if card not in shown.pool:
            other = next(unseen.pool for unseen in self._pool_members if card in unseen.pool)
            shown.pool += other
            for unseen in self._pool_members:
                if unseen.pool is other:
                    unseen.pool = shown.pool
        return shown

    def guesser(self) -> "Guesser":
        return Guesser([unseen for unseen in self._pool_members if not unseen.card], self.stock)


class Guesser:
    """Guesses, again and again, the cards that were unknown when it was made."""

    def __init__(self, unknown: Sequence[Unseen], stock: Sequence[Unseen]) -> None:
        # Only an empty stock is refilled by a shuffle, so its unknown cards share a pool, and lie on top.
        self._burnt = [unseen.card for unseen in stock if unseen.card]
        in_stock = set(stock)
        pools: dict[int, tuple[list[str], list[Unseen], list[Unseen]]] = {}
        for unseen in sorted(unknown, key=lambda unseen: -len(unseen.ruled_out)):
            _, limited, free = pools.setdefault(id(unseen.pool), (unseen.pool, [], []))
            if unseen not in in_stock:
                (limited if unseen.ruled_out else free).append(unseen)
        self._pools = list(pools.values())

    def guess(self, rng: Random) -> list[str]:
        """Writes a guess into the `card` of each that a seat holds, and returns the stock, top last."""
        stock = self._burnt.copy()
        for pool, limited, free in self._pools:
            cards = pool.copy()
            placed: list[Unseen] = []
            for unseen in limited:
                if not _place(unseen, cards, placed, set(), rng):
                    unseen.card = cards.pop()  # only after a wrong choice in `_likeliest`
                placed.append(unseen)
            cards = shuffled(cards, rng)
            for unseen in free:
                unseen.card = cards.pop()
            stock += cards
        return stock


def _place(unseen: Unseen, cards: list[str], placed: list[Unseen], tried: set[Unseen], rng: Random) -> bool:
    """Gives `unseen` any of `cards`, or else the card of one placed earlier that can take another."""
    if not unseen.ruled_out.issuperset(cards):
        index = floor(rng.random() * len(cards))
        while cards[index] in unseen.ruled_out:
            index = floor(rng.random() * len(cards))
        unseen.card = cards.pop(index)
        return True
    for other in placed:
        card = other.card
        if other not in tried and card not in unseen.ruled_out:
            tried.add(other)
            if _place(other, cards, placed, tried, rng):
                unseen.card = card
                return True
    return False
