"""One game under the protocol, stepped from outside: a request comes out, and an answer goes in.

It does no I/O and reads no clock. Live games, replays and the debugger all step this class.
"""

import hashlib
from collections.abc import Collection, Sequence
from statistics import fmean
from typing import Any

import msgspec

from arena.games import contract
from arena.games.chance import Chance
from arena.games.game import Event, Game
from arena.games.modelling import is_replayed
from arena.games.registry import BUILT_IN, game_failure, is_built_in
from arena.games.watch import watched
from arena.process.replies import MAX_NOTE, Forfeit, Message, chosen_move
from arena.referee.data import Fault, Fixture, Record, Terms, pack_choices
from arena.referee.deal import bot_seed, opening_choice
from arena.referee.lending import lent_model


class Match:
    """Every method raises GameFailed if the game's own code fails or hangs."""

    def __init__(self, terms: Terms, fixture: Fixture, chance: Chance | None = None) -> None:
        self.terms, self.fixture = terms, fixture
        self.move = 0
        """The index of the next decision. Forced ones count too."""
        self.faults: dict[int, Fault] = {}
        self.time_ms = [terms.limits.move_ms + terms.limits.bank_ms] * terms.seats
        """For each seat, the most that its next answer may take."""
        self._time_us, self._asked, self._told = ([0] * terms.seats for _ in range(3))
        self._move_us: list[list[int]] = [[] for _ in range(terms.seats)]
        self._choices: list[int] = []
        self._overruns: list[tuple[int, int]] = []
        self._notes: list[tuple[int, str]] = []
        game_type = terms.game_type()
        # The built-in games are held to the contract by their tests, which costs no time in play.
        self._is_checked = not is_built_in(game_type)
        self._has_own_view = self._is_checked and all(
            game_type.view is not each.view for each in BUILT_IN.values()
        )
        self._events_checked = 0
        self._moves: list[tuple[int, str]] = []
        self._chance = chance or Chance(fixture.secret)
        self._is_replayed = is_replayed(game_type)
        self._past_told = [(0, 0)] * terms.seats
        if self._is_replayed:
            self._chance.outcomes = []
        try:
            self.game = watched(self._begin, game_type) if self._is_checked else self._begin(game_type)
        except (Exception, SystemExit) as error:
            raise game_failure(self.terms.variant, error) from None

    def start_message(self, seat: int) -> Message:
        return start_message(self.terms, self.fixture.secret, self.fixture.rotation, seat)

    @property
    def is_asked(self) -> bool:
        """Whether the next move is the seat's to choose: it is not forced, and the opening is over."""
        return len(self.game.legal) > 1 and self.move >= self.terms.opening_moves

    def play_opening(self) -> None:
        """Makes the random moves that begin the game. They are the same in every rotation of a deal."""
        while self.move < self.terms.opening_moves and (legal := self.game.legal):
            self.play(opening_choice(self.fixture.secret, self.move, len(legal)))

    def next_request(self) -> Message | None:
        """Plays on until `game.seat` must be asked, and returns its request. At the end there is none."""
        game = self.game
        if not self.move:
            self.play_opening()
        while legal := game.legal:
            if len(legal) > 1 and game.seat not in self.faults:
                return self.request()
            self.play(0)
        return None

    def request(self) -> Message:
        """Makes the request for the seat to move. Call it once, since it marks that seat's events as told."""
        game = self.game
        seat = game.seat
        self._asked[seat] = request_id = self._asked[seat] + 1
        try:
            if self._is_checked:
                view, events = watched(self._checked_news, seat)
            else:
                view, events = game.view(seat), game.events_for(seat, self._told[seat])
        except (Exception, SystemExit) as error:
            raise game_failure(self.terms.variant, error) from None
        self._told[seat] = len(game.events)
        request = {
            "type": "act",
            "id": request_id,
            "phase": game.phase,
            "legal": game.legal,
            "view": view,
            "events": events,
            "time_ms": self.time_ms[seat],
        }
        return request | self._untold_past(seat) if self._is_replayed else request

    def _untold_past(self, seat: int) -> Message:
        """Lists the moves and draws since the seat's last request, from which its model builds the game."""
        (moves_told, draws_told), outcomes = self._past_told[seat], self._chance.outcomes or []
        self._past_told[seat] = len(self._moves), len(outcomes)
        return {"moves": [move for _, move in self._moves[moves_told:]], "outcomes": outcomes[draws_told:]}

    def answer(self, message: Message, charged_us: int = 0) -> None:
        """Plays the answer to the last request. Raises Forfeit if it is no legal move."""
        seat = self.game.seat
        self._time_us[seat] += charged_us
        choice = chosen_move(message, self._asked[seat], self.game.legal)
        self._move_us[seat].append(charged_us)
        if (overrun := charged_us // 1000 - self.terms.limits.move_ms) > 0:
            self.time_ms[seat] -= overrun
            self._overruns.append((self.move, overrun))
        if (note := message.get("note")) and type(note) is str:
            self._notes.append((self.move, note[:MAX_NOTE]))
        self.play(choice)

    def forfeit(self, seat: int, forfeit: Forfeit) -> None:
        """Records a fault. From here on, the first legal move is made for that seat."""
        if self._is_checked and not self._has_own_view:
            # A house rule can spoil the built-in view that it inherits, and that must cost no bot a game.
            try:
                contract.check_view(watched(self.game.view, seat))
            except (Exception, SystemExit) as error:
                raise game_failure(self.terms.variant, error) from None
        self._time_us[seat] += forfeit.charged_us
        self.faults[seat] = Fault(seat, forfeit.kind, self.move, forfeit.detail, forfeit.stderr)

    def play(self, choice: int) -> None:
        """Makes the legal move with this index."""
        legal = self.game.legal
        if len(legal) > 1:
            self._choices.append(choice)
        self.move += 1
        try:
            if self._is_checked:
                watched(self._checked_apply, legal[choice])
            else:
                self.game.apply(legal[choice])
        except (Exception, SystemExit) as error:
            raise game_failure(self.terms.variant, error) from None

    def end_message(self, seat: int) -> Message:
        events_for, told = self.game.events_for, self._told[seat]
        try:
            events = watched(events_for, seat, told) if self._is_checked else events_for(seat, told)
        except (Exception, SystemExit) as error:
            raise game_failure(self.terms.variant, error) from None
        return {"type": "end", "events": events, "scores": list(self.game.scores), "ranks": self.ranks()}

    def ranks(self) -> list[int]:
        """Ranks the seats. Partners share a rank, by their mean score, and one's forfeit loses for all."""
        scores = list(self.game.scores)
        for side in self.terms.teams:
            mean = fmean(scores[seat] for seat in side)
            for seat in side:
                scores[seat] = mean
        return ranks_of(scores, self.game.highest_wins, self.terms.with_partners(self.faults))

    def record(self) -> Record:
        return Record(
            game=self.fixture.game,
            lineup=self.fixture.lineup,
            ranks=self.ranks(),
            scores=list(self.game.scores),
            choices=pack_choices(self._choices),
            time_us=self._time_us,
            asked=self._asked,
            overruns=self._overruns,
            notes=self._notes,
            faults=list(self.faults.values()),
            trace=self.trace(),
            move_us=self._move_us,
        )

    def trace(self) -> bytes:
        """Returns a hash of the moves, events and scores, and of the deal if the game drew any chance.

        Two games have the same trace only if they are the same game. The built-in games need none, since
        they always shuffle and their tests show that they are repeatable.
        """
        if not self._is_checked:
            return b""
        deal = self.fixture.secret if self._chance.was_used else b""
        happened = (deal, self._moves, self.game.events, self.game.scores)
        return hashlib.blake2b(msgspec.msgpack.encode(happened, order="sorted"), digest_size=8).digest()

    def _begin(self, game_type: type[Game]) -> Game:
        game = game_type(self.terms.seats, dict(self.terms.rules), self._chance)
        if self._is_checked:
            self._check(game)
        return game

    def _checked_news(self, seat: int) -> tuple[dict[str, Any], list[Event]]:
        view = self.game.view(seat)
        if self._has_own_view:
            contract.check_view(view)
        self._check_events(self.game)
        return view, self.game.events_for(seat, self._told[seat])

    def _checked_apply(self, move: str) -> None:
        self._moves.append((self.game.seat, move))
        self.game.apply(move)
        self._check(self.game)

    def _check(self, game: Game) -> None:
        contract.check_position(game, self.move)
        if not game.legal:
            self._check_events(game)

    def _check_events(self, game: Game) -> None:
        """Checks those that are new. It is called before any of them can go to a bot."""
        contract.check_events(game.events[self._events_checked :])
        self._events_checked = len(game.events)


def start_message(terms: Terms, secret: bytes, rotation: int, seat: int) -> Message:
    return {
        "type": "start",
        "variant": terms.variant,
        "rules": terms.rules,
        "seats": terms.seats,
        "seat": seat,
        "seed": bot_seed(secret, rotation, seat),
        **({"teams": terms.teams} if terms.teams else {}),
        **({"model": model} if (model := lent_model(terms)) else {}),
    }


def ranks_of(
    scores: Sequence[float], highest_wins: bool = False, forfeited: Collection[int] = ()
) -> list[int]:
    """Ranks the seats. Equal scores share a rank, and those that forfeited tie behind all others."""
    sign = -1 if highest_wins else 1
    costs = [float("inf") if seat in forfeited else sign * score for seat, score in enumerate(scores)]
    ordered = sorted(costs)
    return [1 + ordered.index(cost) for cost in costs]
