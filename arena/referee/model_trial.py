"""Tries a game's forward model in random play: briefly before it is lent, and at length in `check --game`."""

from collections.abc import Sequence
from random import Random

from arena.games import contract
from arena.games.chance import Chance
from arena.games.contract import Breach, as_sent
from arena.games.game import Game
from arena.games.modelling import is_replayed
from arena.games.registry import own_traceback
from arena.games.watch import watched
from arena.referee.data import Terms
from arena_bot import Request
from arena_bot.model import Model

_SAMPLES, _OTHER_MOVES, _OTHER_DRAWS = 8, 6, 20


class _Nudged(Chance):
    """Draws as Chance does, but for one draw: there a choice is made afresh, or two shuffled items swap."""

    def __init__(self, secret: bytes, draw: int, rng: Random) -> None:
        super().__init__(secret)
        self._draws_to_go, self._rng = draw + 1, rng

    def _numbers(self, purpose: bytes, key: Sequence[int], count: int) -> tuple[int, ...]:
        numbers = list(super()._numbers(purpose, key, count))
        self._draws_to_go -= 1
        if self._draws_to_go == 0 and count == 1:
            numbers = [self._rng.getrandbits(64)]
        elif self._draws_to_go == 0 and count > 1:
            one, other = self._rng.sample(range(count), 2)
            numbers[one], numbers[other] = numbers[other], numbers[one]
        return tuple(numbers)


def try_model(terms: Terms, seed: int, most_moves: int) -> None:
    """Plays one game at random. Raises Breach at a wrong sample, or a false claim of perfect information."""
    trial = _Trial(terms, seed, most_moves)
    if is_replayed(terms.game_type()):
        trial.look_for_secrets()
    trial.try_samples()


class _Trial:
    def __init__(self, terms: Terms, seed: int, most_moves: int) -> None:
        self._terms, self._most_moves = terms, most_moves
        self._rng, self._secret = Random(seed), b"model %d" % seed
        self._moves: list[str] = []
        self._choices: list[int] = []
        """The indexes of the moves that were not forced."""
        game = self._start()
        self._draws = [len(game.chance.outcomes or ())]
        """How many draws there had been before each move, and at the end."""
        while game.legal and len(self._moves) < most_moves:
            if len(game.legal) > 1:
                self._choices.append(len(self._moves))
            self._moves.append(self._rng.choice(game.legal))
            watched(game.apply, self._moves[-1])
            self._draws.append(len(game.chance.outcomes or ()))

    def try_samples(self) -> None:
        game, chosen = self._start(), self._some_choices(_SAMPLES)
        told = [0] * game.seats
        for index, move in enumerate(self._moves):
            if index in chosen:
                self._try_sample(game, index, told[game.seat])
            if len(game.legal) > 1:
                told[game.seat] = len(game.events)
            watched(game.apply, move)

    def look_for_secrets(self) -> None:
        """Changes one move or one draw at a time, and sees whether every seat is shown the change."""
        for index in self._some_choices(_OTHER_MOVES):
            game, twin = self._start(index), self._start(index)
            mover, move = game.seat, self._moves[index]
            other = self._rng.choice([each for each in game.legal if each != move])
            watched(game.apply, move)
            watched(twin.apply, other)
            secret = f"whether seat {mover} chose {move} or {other}"
            self._compare(game, twin, index + 1, {mover}, secret)
        for _ in range(_OTHER_DRAWS if self._draws[-1] else 0):
            # Every other try is at the deal, where most hidden cards come from.
            draw = self._rng.randrange(self._rng.choice([self._draws[0], 0]) or self._draws[-1])
            index = next(index for index, draws in enumerate(self._draws) if draws > draw)
            twin = self._start(index, _Nudged(self._secret, draw, self._rng))
            self._compare(self._start(index), twin, index, set(), "all that came of a shuffle or a choice")

    def _compare(self, game: Game, twin: Game, start: int, aware: set[int], secret: str) -> None:
        """Plays both on alike. Raises Breach if they differ after a seat had to choose with no sign of it."""
        fooled, since = None, (0, 0)
        for move in [*self._moves[start:], None]:
            seat = game.seat
            if fooled is None:
                if _turn(game) != _turn(twin) or len(aware) == game.seats:
                    return
                if len(game.legal) > 1 and seat not in aware:
                    if _sight(game, seat) == _sight(twin, seat):
                        fooled, since = seat, (len(game.events), len(twin.events))
                    else:
                        aware.add(seat)
            if fooled is not None and _position(game, since[0]) != _position(twin, since[1]):
                raise Breach(
                    f"says perfect_information = True, but seat {fooled} had to move before its view or its "
                    f"events showed {secret}. If that is no secret, announce it. If it is, remove "
                    "perfect_information, and write the class method from_request"
                )
            if move is not None:
                watched(game.apply, move)
                watched(twin.apply, move)

    def _try_sample(self, game: Game, index: int, told: int) -> None:
        seat = game.seat
        try:
            sample = watched(Model(self._request(game, index, told), type(game)).sample)
            if not isinstance(sample, Game):
                raise Breach(f"must return a game from from_request, not {sample!r}")
            real, sampled = _decision(game, seat), _decision(sample, seat)
            for name in (name for name in real if sampled[name] != real[name]):
                raise Breach(
                    f"gives a sample whose {name} is {sampled[name]!r}, when seat {seat} was sent "
                    f"{real[name]!r}"
                )
            for made in range(self._most_moves):
                contract.check_position(sample, made)
                if not sample.legal:
                    break
                watched(sample.apply, self._rng.choice(sample.legal))
        except Breach:
            raise
        except Exception as error:
            raise Breach(f"raised an exception in a sample of its model.\n{own_traceback(error)}") from None

    def _request(self, game: Game, index: int, told: int) -> Request:
        terms, seat = self._terms, game.seat
        request = Request(terms.variant, as_sent(terms.rules), terms.seats, seat, self._rng.getrandbits(32))
        request.teams, request.model = as_sent(terms.teams), {"rank_by": game.rank_by}
        request.phase, request.legal, request.view = game.phase, list(game.legal), as_sent(game.view(seat))
        request.history, request.events = as_sent([game.events_for(seat), game.events_for(seat, told)])
        if is_replayed(type(game)):
            request.moves, request.outcomes = self._moves[:index], list(game.chance.outcomes or ())
        return request

    def _some_choices(self, most: int) -> list[int]:
        return self._rng.sample(self._choices, min(most, len(self._choices)))

    def _start(self, moves: int = 0, chance: Chance | None = None) -> Game:
        """Begins the game again, and makes the first of its moves."""
        chance = chance or Chance(self._secret)
        chance.outcomes = []
        game = watched(self._terms.game_type(), self._terms.seats, dict(self._terms.rules), chance)
        for move in self._moves[:moves]:
            watched(game.apply, move)
        return game


def _turn(game: Game) -> tuple[int, str, list[str]]:
    return game.seat, game.phase, list(game.legal)


def _decision(game: Game, seat: int) -> dict[str, object]:
    view = as_sent(game.view(seat))
    return {"seat": game.seat, "phase": game.phase, "legal": sorted(game.legal), "view": view}


def _sight(game: Game, seat: int) -> object:
    return game.view(seat), game.events_for(seat)


def _position(game: Game, since: int) -> object:
    views = [game.view(seat) for seat in range(game.seats)]
    return _turn(game), views, game.events[since:], list(game.scores)
