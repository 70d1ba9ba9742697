"""The rules of the games, as pure code: no input, output, clock or randomness of their own.

Bots import this package inside the sandbox, so it uses only light parts of the standard library.
"""

from arena.games.crazy_eights import CrazyEights
from arena.games.ethiopian_crazy import EthiopianCrazy
from arena.games.game import Event, Game, Shuffle, ranks_of
from arena.games.knowledge import Knowledge
from arena.games.options import RulesError

__all__ = ["RULES_REVISION", "VARIANTS", "Event", "Game", "Knowledge", "RulesError", "Shuffle", "ranks_of"]

VARIANTS: dict[str, type[Game]] = {
    CrazyEights.name: CrazyEights,
    EthiopianCrazy.name: EthiopianCrazy,
}

# Stored games are replayed from their moves: raise this when the same moves would give another game.
RULES_REVISION = 1
