"""Plays a stored game again, to derive what is not stored: its shuffles, moves and events."""

from collections.abc import Iterator

from arena.errors import CannotGoOn
from arena.games import VARIANTS
from arena.referee.data import Record, Terms
from arena.referee.deal import shuffler


class BrokenRecord(CannotGoOn):
    """The stored moves are not those of a whole, legal game."""


class Replay:
    """Iterate for (seat, move) at every decision; `game` is then as it was before that move."""

    def __init__(self, terms: Terms, secret: bytes, record: Record) -> None:
        self.shuffles: list[list[str]] = []
        self._record = record
        self._shuffle = shuffler(secret)
        self.game = VARIANTS[terms.variant](terms.seats, terms.rules, self._noted_shuffle)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        choices = iter(self._record.choices)
        while legal := self.game.legal:
            choice = next(choices, None) if len(legal) > 1 else 0
            if choice is None:
                raise BrokenRecord(f"game {self._record.game}: its moves stop before the game ends")
            if choice >= len(legal):
                raise BrokenRecord(f"game {self._record.game}: one of its moves is not legal")
            yield self.game.seat, legal[choice]
            self.game.apply(legal[choice])
        if next(choices, None) is not None:
            raise BrokenRecord(f"game {self._record.game}: its moves go on after the game ends")

    def _noted_shuffle(self, cards: list[str], hand: int, count: int) -> list[str]:
        pile = self._shuffle(cards, hand, count)
        self.shuffles.append(list(pile))
        return pile
