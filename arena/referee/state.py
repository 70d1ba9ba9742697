"""`arena.new_game`: a game that a script steps, with its moves checked and its insides kept safe."""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

from arena.errors import BadInput
from arena.games.chance import Chance
from arena.games.contract import as_sent
from arena.games.game import Game
from arena.games.modelling import is_replayed
from arena.games.options import RulesError
from arena.games.registry import checksum, choose_game, default_seats, find_game, resolve_rules
from arena.process.host import Limits
from arena.referee.data import Terms
from arena.referee.match import start_message
from arena.text import shortened
from arena_bot import Request


class _Asked(NamedTuple):
    """A seat's last request, and how far the game had gone."""

    request: Request
    moves: int
    events_before: int
    events: int
    """The length of the seat's history before that request, and with it."""


class GameState:
    """A game in progress: `seat` must choose one of `legal`, which is empty once the game is over."""

    def __init__(self, game: Game, terms: Terms, secret: bytes, moves: list[str]) -> None:
        self._game, self._terms, self._secret, self._moves = game, terms, secret, moves
        self._asked: dict[int, _Asked] = {}

    @property
    def seat(self) -> int:
        return self._game.seat

    @property
    def phase(self) -> str:
        return self._game.phase

    @property
    def legal(self) -> list[str]:
        return list(self._game.legal)

    @property
    def scores(self) -> list[float]:
        return list(self._game.scores)

    def apply(self, move: str) -> None:
        """Makes a move. An illegal one raises ValueError, and leaves the game as it was."""
        legal = self._game.legal
        if move not in legal:
            reason = f"the moves are {shortened(', '.join(legal), 200)}" if legal else "the game is over"
            raise ValueError(f"{move!r} is not legal: {reason}")
        self._game.apply(str(move))
        self._moves.append(str(move))

    def view(self, seat: int | None = None) -> dict[str, Any]:
        """Returns a seat's view as a bot would get it. By default it is that of the seat to move."""
        view: dict[str, Any] = as_sent(self._game.view(self._chosen_seat(seat)))
        return view

    def request(self, seat: int | None = None) -> Request:
        """Returns what a bot in that seat would be given now. By default it is the seat to move.

        A seat's requests share their `rng` and `state`, and `events` are those since its request at an
        earlier move. A seat that is not to move has no `phase` and no `legal` moves.
        """
        game, seat = self._game, self._chosen_seat(seat)
        request = Request.at_start(as_sent(start_message(self._terms, self._secret, 0, seat)))
        told = 0
        if last := self._asked.get(seat):
            request.rng, request.state = last.request.rng, last.request.state
            told = last.events_before if last.moves == len(self._moves) else last.events
        history = as_sent(game.events_for(seat))
        is_to_move = seat == game.seat and bool(game.legal)
        request.phase, request.legal = (game.phase, self.legal) if is_to_move else ("", [])
        request.view, request.history, request.events = self.view(seat), history, history[told:]  # type: ignore[assignment]
        request.time_ms = self._terms.limits.move_ms + self._terms.limits.bank_ms
        if is_replayed(type(game)):
            request.moves, request.outcomes = self._moves.copy(), as_sent(game.chance.outcomes)
        self._asked[seat] = _Asked(request, len(self._moves), told, len(history))
        return request

    def copy(self) -> Self:
        """Returns a game that goes on independently from here, and would meet the same chance."""
        return type(self)(self._game.copy(), self._terms, self._secret, self._moves.copy())

    def _chosen_seat(self, seat: int | None) -> int:
        seat = self.seat if seat is None else seat
        if seat not in range(self._game.seats):
            raise ValueError(f"seat must be from 0 to {self._game.seats - 1}, not {seat!r}")
        return int(seat)


def new_game(
    variant: str | Path,
    seats: int | None = None,
    rules: Mapping[str, object] | None = None,
    seed: int | None = None,
) -> GameState:
    """Deals a game for a script to step. The arguments are as in a config."""
    if seed is not None and not hasattr(seed, "__index__"):
        raise BadInput(f"seed must be a whole number, not {seed!r}")
    terms = chosen_terms(variant, seats, rules)
    secret = secrets.token_bytes() if seed is None else b"seed %d" % seed
    game_type, chance = terms.game_type(), Chance(secret)
    if is_replayed(game_type):
        chance.outcomes = []
    return GameState(game_type(terms.seats, dict(terms.rules), chance), terms, secret, [])


def chosen_terms(variant: str | Path, seats: int | None, rules: Mapping[str, object] | None) -> Terms:
    """Checks a script's arguments, and fills in the defaults of a config."""
    try:
        name, source = choose_game(str(variant))
        game = find_game(name, source)
    except BadInput as error:
        raise BadInput(f"variant {error}") from None
    seats = default_seats(game) if seats is None else seats
    try:
        rules = resolve_rules(game, name, seats, rules or {})
    except RulesError as error:
        raise BadInput(str(error)) from None
    return Terms(name, seats, rules, Limits(), source, checksum(name, source), tuple(map(tuple, game.teams)))
