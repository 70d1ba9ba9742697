"""A forward model: guess what is hidden, then play on with the referee's own rules.

model = Model(request)
game = model.playout(model.sample(), request.legal[0])
payoff = model.payoffs(game)[request.seat]
"""

import linecache
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from itertools import repeat
from operator import attrgetter
from random import Random
from types import ModuleType
from typing import Any

import msgpack

from arena.games.chance import Chance, ScriptedChance
from arena.games.game import Game as AnyGame
from arena.games.modelling import HOW_TO_GET_ONE, is_guessed
from arena.games.shedding.crazy_eights import CrazyEights
from arena.games.shedding.engine import SheddingGame as Game
from arena.games.shedding.ethiopian_crazy import EthiopianCrazy
from arena.games.shedding.knowledge import Knowledge
from arena_bot import Request

__all__ = ["Game", "Model"]

_GAMES: dict[str, type[Game]] = {game.name: game for game in (CrazyEights, EthiopianCrazy)}
_SENT = ("variant", "rules", "seats", "seat", "teams", "phase", "legal", "view", "events", "history")


class Model:
    """What the seat knows at one decision. Make one for the decision and sample it many times."""

    def __init__(self, request: Request, game: type[AnyGame] | None = None) -> None:
        """Takes the game's class from the request, unless the caller has loaded it already."""
        if not hasattr(request, "model"):
            raise TypeError(
                f"a Model takes a request, not a {type(request).__name__}. "
                "For a game from arena.new_game(), pass game.request()."
            )
        if not request.model and request.variant not in _GAMES:
            raise ValueError(f"{request.variant} has no forward model. To have one, {HOW_TO_GET_ONE}")
        if not request.phase:
            raise ValueError(f"a Model needs a decision, and seat {request.seat} has none to make")
        self._rng = request.rng
        self._is_built_in = not request.model
        self._sides = request.teams or [[seat] for seat in range(request.seats)]
        self._by_score = False
        if lent := request.model:
            self._by_score = lent["rank_by"] == "score"
            game = game or _load(request.variant, lent["source"], lent["module"], lent["class"])
            if is_guessed(game):
                sent = msgpack.packb({name: getattr(request, name) for name in _SENT})
                self._sample = partial(_guess, game, sent)
            else:
                self._sample = partial(_replay, game, request)
        else:
            seen = (request.rules, request.seats, request.seat, request.history, request.phase, request.view)
            self._sample = partial(Knowledge(_GAMES[request.variant], *seen).sample)

    def sample(self) -> Any:
        """Returns a whole game at this decision, with a fresh guess at what is hidden, and its own chance."""
        return self._sample(self._rng)

    def playout(
        self,
        game: Any,
        move: str | None = None,
        policy: Callable[[Any], str] | None = None,
        until: Callable[[Any], object] | None = None,
    ) -> Any:
        """Makes `move` in a sample, plays on to the end, and returns it. A built-in game ends with the hand.

        `policy(game)` makes each choice, which is otherwise random. The playout stops early if `until(game)`
        is true before a move.
        """
        if self._is_built_in:
            game.stop_after_hand()
            if until is None:
                game.draw_unasked()
        if move is not None:
            game.apply(move)
        if policy is None:
            for number in map(self._rng.getrandbits, repeat(30)):  # This is quicker than `rng.choice`.
                if not (legal := game.legal) or (until and until(game)):
                    break
                game.apply(legal[number % len(legal)])
        else:
            while (legal := game.legal) and not (until and until(game)):
                game.apply(policy(game) if len(legal) > 1 else legal[0])
        return game

    def payoffs(self, game: AnyGame) -> list[float]:
        """Says what a finished game is worth to each seat. More is better, and partners get the same.

        If bots are ranked by score, it is the side's score, negated if the lowest wins. Otherwise it is the
        share of the other sides that it has beaten, from 0 to 1, with a half for a tie.
        """
        sign = 1 if game.highest_wins else -1
        worths = [sign * sum(game.scores[seat] for seat in side) / len(side) for side in self._sides]
        if not self._by_score:
            beaten = [sum(own > each for each in worths) + (worths.count(own) - 1) / 2 for own in worths]
            worths = [count / (len(worths) - 1) for count in beaten]
        by_seat = {seat: worth for side, worth in zip(self._sides, worths, strict=True) for seat in side}
        return [by_seat[seat] for seat in range(game.seats)]


def _guess(game: Any, packed: bytes, rng: Random) -> Any:
    """Gives the class a request of its own, so that a sample may keep its lists and change them."""
    sent = msgpack.unpackb(packed)
    request = Request(sent["variant"], sent["rules"], sent["seats"], sent["seat"], rng.getrandbits(32))
    for name, value in sent.items():
        setattr(request, name, value)
    return game.from_request(request, Chance(rng.randbytes(16)))


def _replay(game: Any, request: Request, rng: Random) -> Any:
    sample = game(request.seats, dict(request.rules), ScriptedChance(rng.randbytes(16), request.outcomes))
    for move in request.moves:
        sample.apply(move)
    return sample


@cache
def _load(variant: str, source: str, module_name: str, class_name: str) -> Any:
    """Imports an installed game if this Python can, and otherwise runs the text that was lent."""
    if module_name:
        with suppress(ImportError, OSError):
            return attrgetter(class_name)(import_module(module_name))
    module, filename = ModuleType(f"arena_lent_game_{hash(source):x}"), f"{variant}.py"
    sys.modules[module.__name__] = module  # Dataclasses and pickle look for their module there.
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    exec(compile(source, filename, "exec", dont_inherit=True), vars(module))
    return attrgetter(class_name)(module)
