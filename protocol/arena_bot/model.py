"""A forward model: guess the hidden cards, then play on with the referee's own rules.

model = Model(request)
game = model.sample()
game.stop_after_hand()
while game.legal:
    game.apply(request.rng.choice(game.legal))
score = game.scores[request.seat]
"""

from arena.games import VARIANTS, Game, Knowledge
from arena_bot import Request

__all__ = ["Game", "Model"]


class Model:
    """What the seat knows at one decision. Make one for the decision and sample it many times."""

    def __init__(self, request: Request) -> None:
        self._rng = request.rng
        self._knowledge = Knowledge(
            VARIANTS[request.variant],
            request.rules,
            request.seats,
            request.seat,
            request.history,
            request.phase,
            request.view,
        )

    def sample(self) -> Game:
        """A whole game at this decision, with a fresh guess at the hidden cards. Its `events` start empty."""
        return self._knowledge.sample(self._rng)
