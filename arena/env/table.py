"""What both environments share: a game that stops only where a bot would be asked, seen as numbers."""

import operator
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from arena.errors import BadInput
from arena.games.registry import is_built_in
from arena.referee.data import Fixture
from arena.referee.match import Match
from arena.referee.state import chosen_terms
from arena.stats.shares import pair_points
from arena_bot.encoding import MOVES, Encoder, Mask, Observation, parts

_MOST_DEALS = 1000
_MOST_CARDS = 216  # four packs with their jokers
_MOST_POINTS_IN_A_HAND = 500
_NOBODY = -1  # This seat is told only the events that are for all seats.


class Table:
    def __init__(self, variant: str | Path, seats: int | None, rules: Mapping[str, object] | None) -> None:
        self.terms = chosen_terms(variant, seats, rules)
        name = self.terms.variant
        if name not in MOVES:
            raise BadInput(
                f"arena.env can encode {' and '.join(MOVES)}, and a house rule that keeps one of those "
                f"names, but not {name}. arena.new_game steps any game, for an encoding of your own."
            )
        self.moves = MOVES[name]
        self.encoder = Encoder(name, self.terms.seats)
        self.played: list[str] = []
        """The moves that were chosen in this game."""
        self._is_built_in = is_built_in(self.terms.game_type())
        self._match: Match | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Keeps a game as its deal and its moves, since no other process can import a house rule."""
        return vars(self) | {"_match": self._match and self._match.fixture.secret}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)
        self.terms.load_game()
        if secret := state["_match"]:
            self.deal(secret)
            for move in state["played"]:
                self.play(move)

    @property
    def match(self) -> Match:
        if self._match is None:
            raise ResetNeeded("call reset() first")
        return self._match

    def observation_space(self) -> spaces.Space[Any]:
        slices = parts(self.terms.variant, self.terms.seats)
        high = numpy.ones(max(part.stop for part in slices.values()), numpy.float32)
        for name in slices.keys() & {"hand", "penalty", "stock", "counts", "pile", "up", "down"}:
            high[slices[name]] = _MOST_CARDS
        if "scores" in slices:
            high[slices["scores"]] = self.terms.rules["target"] + _MOST_POINTS_IN_A_HAND
        return spaces.Box(0, high)

    def deals(self, rng: numpy.random.Generator) -> Iterator[Match]:
        """Deals again and again, for a caller that stops at the first game with a decision to make."""
        for _ in range(_MOST_DEALS):
            yield self.deal(rng.bytes(16))
        raise BadInput(f"with these rules, {_MOST_DEALS:,} games in a row had no decision to learn from")

    def deal(self, secret: bytes) -> Match:
        self._match = match = Match(self.terms, Fixture(0, secret, 0, ()))
        self.played, self._events_seen = [], 0
        while len(match.game.legal) == 1:
            match.play(0)
        return match

    def move_of(self, action: Any) -> str:
        try:
            if (index := operator.index(action)) >= 0:
                return self.moves[index]
        except (TypeError, IndexError):
            pass
        raise ValueError(f"an action is a whole number from 0 to {len(self.moves) - 1}, not {action!r}")

    def play(self, move: str) -> None:
        """Makes a legal move, and the forced ones that follow it."""
        match = self.match
        game = match.game
        self.played.append(move)
        if self._is_built_in:  # The match would only check the game, and keep a record that nobody reads.
            game.apply(move)
            while len(legal := game.legal) == 1:
                game.apply(legal[0])
        else:
            match.play(game.legal.index(move))
            while len(game.legal) == 1:
                match.play(0)

    def observe(self, seat: int) -> tuple[Observation, Mask]:
        game, encoder = self.match.game, self.encoder
        encoder.see(game.events_for(_NOBODY, self._events_seen))
        self._events_seen = len(game.events)
        # A seat that waits is told neither the phase nor the moves of the seat that must choose.
        phase, legal = (game.phase, game.legal) if seat == game.seat and game.legal else (None, ())
        return encoder.observation(seat, phase, game.view(seat)), encoder.mask(legal)

    def reward_and_info(self, seat: int) -> tuple[float, dict[str, Any]]:
        """Scores a finished game from -1 to 1, counting each pair of seats as the ratings do."""
        ranks = self.match.ranks()
        points = pair_points(seat, range(len(ranks)), ranks)
        return (2 * sum(points) - len(points)) / len(points), {
            "scores": list(self.match.game.scores),
            "ranks": ranks,
        }
