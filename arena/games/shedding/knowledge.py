"""What one seat knows at its decision, and whole games that agree with it."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import Any, TypeVar

from arena.games.chance import Chance
from arena.games.shedding.cards import CARDS
from arena.games.shedding.engine import SheddingGame
from arena.games.shedding.hidden import HiddenCards, Unseen, shuffled

T = TypeVar("T")


class _RandomChance(Chance):
    """A guessed game need not be repeatable from a secret, and this shuffles faster."""

    def __init__(self, rng: Random) -> None:
        super().__init__(b"")
        self._rng = rng

    def shuffle(self, items: Iterable[T], *key: int) -> list[T]:
        return shuffled(items, self._rng)


class _NoChance(Chance):
    def shuffle(self, items: Iterable[T], *key: int) -> list[T]:
        return list(items)


class Knowledge:
    """Reads the events of the current hand once, so that each sample is cheap."""

    def __init__(
        self,
        variant: type[SheddingGame],
        rules: Mapping[str, Any],
        seats: int,
        seat: int,
        events: Sequence[Sequence[Any]],
        phase: str,
        view: Mapping[str, Any],
    ) -> None:
        start = next(index for index in reversed(range(len(events))) if events[index][0] == "deal")
        self._game = game = variant(seats, rules, _NoChance(b""))
        game.deal(events[start][1])
        self._lay_out(seat, view)
        self._cause = events[start]  # the event before this one, passing over a reshuffle
        for event in events[start + 1 :]:
            self._follow(event)
        self._hands[seat] = [self._hidden.show(self._hands[seat], card) for card in view["hand"]]
        self._guesser = self._hidden.guesser()
        self._guess(game, Random(0))  # any guess gives the seat the same legal moves
        game.resume(seat, phase, view)

    def sample(self, rng: Random) -> SheddingGame:
        """Returns a game at this decision with the hidden cards guessed. `rng` makes later shuffles too."""
        game = self._game.copy()
        game.chance = _RandomChance(rng)
        self._guess(game, rng)
        return game

    def _guess(self, game: SheddingGame, rng: Random) -> None:
        stock = self._guesser.guess(rng)
        game.lay_out([[unseen.card for unseen in hand] for hand in self._hands], stock)
        if self._down:
            down = [[slot[0].card if slot else None for slot in slots] for slots in self._down]
            game.lay_face_down(down, self._looked)

    def _lay_out(self, seat: int, view: Mapping[str, Any]) -> None:
        """Deals unknown cards in the shape of the game's own deal, and shows those seen on the table."""
        game = self._game
        dealt = game.open_view()
        self._hidden = hidden = HiddenCards(game.pack())
        self._hands = [hidden.take(count) for count in dealt["counts"]]
        self._up = [hidden.take(len(cards)) for cards in dealt.get("up", ())]
        self._down = [[hidden.take(1) for _ in range(count)] for count in dealt.get("down", ())]
        self._looked: set[tuple[int, int]] = set()
        for held, cards in zip(self._up, view.get("up", ()), strict=True):
            for card in cards:
                hidden.show(held, card)
        for slot, card in enumerate(view.get("slots", ())):
            if card in CARDS:
                self._down[seat][slot] = [hidden.show(self._down[seat][slot], card)]

    def _follow(self, event: Sequence[Any]) -> None:
        game, hidden = self._game, self._hidden
        match event:
            case ["play", seat, card]:
                self._show(self._source(seat), [card])
            case ["dump", seat, cards]:
                self._show(self._hands[seat], cards)
                self._rule_out(self._hands[seat], {card for card in CARDS if card[1] == cards[0][1]})
            case ["draw", seat, number]:
                self._follow_draw(seat, number)
            case ["flip", card]:
                self._show(hidden.take(1), [card])
            case ["burn"]:
                hidden.put_under_stock(game.open_view()["discards"])
            case ["reshuffle", _]:
                hidden.stock[:0] = hidden.shuffled(game.open_view()["discards"][:-1])
        if event[0] != "reshuffle":
            self._cause = event
        game.follow(event)

    def _source(self, seat: int) -> list[Unseen]:
        if self._cause[0] == "look":
            return self._down[seat][self._cause[2]]
        return self._hands[seat] or self._up[seat]

    def _follow_draw(self, seat: int, number: int) -> None:
        """Follows a draw. One that the seat could not have chosen shows that it had nothing to play."""
        game, cause = self._game, self._cause
        if cause[0] != "catch":
            if cause[0] == "look":
                self._looked.add((seat, cause[2]))
                self._rule_out(self._down[seat][cause[2]], set(game.playable()))
                game.follow_draw(number)
            else:
                self._rule_out(self._hands[seat], game.follow_draw(number))
        self._hands[seat] += self._hidden.take(number)

    def _show(self, held: list[Unseen], cards: Sequence[str]) -> None:
        for card in cards:
            self._hidden.show(held, card)

    @staticmethod
    def _rule_out(held: list[Unseen], cards: set[str]) -> None:
        for unseen in held:
            unseen.ruled_out |= cards
