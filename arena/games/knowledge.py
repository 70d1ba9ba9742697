"""What one seat knows at its decision, and whole games that agree with it.

This module builds games in mid-hand, so it alone sets a game's private state from outside.
"""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

from arena.games.cards import CARDS
from arena.games.game import Game
from arena.games.hidden import HiddenCards, Unseen


class Knowledge:
    """Reads the events of the current hand once, so that each sample is cheap."""

    def __init__(
        self,
        variant: type[Game],
        rules: Mapping[str, Any],
        seats: int,
        seat: int,
        events: Sequence[Sequence[Any]],
        phase: str,
        view: Mapping[str, Any],
    ) -> None:
        start = next(index for index in reversed(range(len(events))) if events[index][0] == "deal")
        self._game = game = variant(seats, rules, lambda cards, hand, count: list(cards))
        game._deal(events[start][1])
        self._lay_out(seat, view)
        self._cause = events[start]  # the event before this one, passing over a reshuffle
        for event in events[start + 1 :]:
            self._follow(event)
        self._hands[seat] = [self._hidden.show(self._hands[seat], card) for card in view["hand"]]
        self._guesser = self._hidden.guesser()
        game.events.clear()
        game._turns -= phase != "turn"  # this turn has begun but not ended
        game._direction = view["direction"]
        self._guess(game, Random(0))  # any guess gives the seat the same legal moves
        game._resume(seat, phase, view)

    def sample(self, rng: Random) -> Game:
        """A game at this decision, with the hidden cards guessed. `rng` makes its later shuffles too."""
        game = self._game.copy()
        game._shuffle = lambda cards, hand, count: rng.sample(cards, len(cards))
        self._guess(game, rng)
        return game

    def _guess(self, game: Game, rng: Random) -> None:
        self._guesser.guess(rng)
        hands = [[unseen.card for unseen in hand] for hand in self._hands]
        game._lay_out(hands, [unseen.card for unseen in reversed(self._hidden.stock)])
        if self._down:
            down = [[slot[0].card if slot else None for slot in slots] for slots in self._down]
            game._lay_face_down(down, self._looked)

    def _lay_out(self, seat: int, view: Mapping[str, Any]) -> None:
        """Deal unknown cards in the shape of the game's own deal, and show those seen on the table."""
        game = self._game
        dealt = game.open_view()
        self._hidden = hidden = HiddenCards(game._pack())
        self._hands = [hidden.take(count) for count in dealt["counts"]]
        self._up = [hidden.take(len(cards)) for cards in dealt.get("up", ())]
        self._down = [[hidden.take(1) for _ in range(count)] for count in dealt.get("down", ())]
        self._looked: set[tuple[int, int]] = set()
        game._discards = []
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
                self._discard(self._source(seat), [card])
                game._turns += 1
            case ["dump", seat, cards]:
                self._discard(self._hands[seat], cards)
                self._rule_out(self._hands[seat], {card for card in CARDS if card[1] == cards[0][1]})
                game._turns += 1
            case ["draw", seat, number]:
                self._follow_draw(seat, number)
            case ["flip", card]:
                self._discard(hidden.take(1), [card])
            case ["burn"]:
                hidden.put_under_stock(game._discards)
                game._discards = []
            case ["reshuffle", _]:
                hidden.stock[:0] = hidden.shuffled(game._discards[:-1])
                del game._discards[:-1]
        if event[0] != "reshuffle":
            self._cause = event
        game._follow(event)

    def _source(self, seat: int) -> list[Unseen]:
        if self._cause[0] == "look":
            return self._down[seat][self._cause[2]]
        return self._hands[seat] or self._up[seat]

    def _follow_draw(self, seat: int, number: int) -> None:
        """A draw that a seat could not have chosen shows that it had nothing to play."""
        game, cause = self._game, self._cause
        if cause[0] != "catch":
            if cause[0] == "look":
                self._looked.add((seat, cause[2]))
                self._rule_out(self._down[seat][cause[2]], set(game._playable()))
            elif not game._penalty and not (game._draw_any_time and number):
                self._rule_out(self._hands[seat], set(game._playable()))
            game._penalty = 0
            game._turns += 1
        self._hands[seat] += self._hidden.take(number)

    def _discard(self, held: list[Unseen], cards: Sequence[str]) -> None:
        for card in cards:
            self._hidden.show(held, card)
            self._game._discards.append(card)

    @staticmethod
    def _rule_out(held: list[Unseen], cards: set[str]) -> None:
        for unseen in held:
            unseen.ruled_out |= cards
