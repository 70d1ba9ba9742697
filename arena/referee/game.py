"""Referees one game. It does no I/O of its own: the players do."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from arena.games import VARIANTS, ranks_of
from arena.referee.data import Fault, Fixture, Record, Terms
from arena.referee.deal import bot_seed, shuffler
from arena.referee.replies import MAX_NOTE, Forfeit, Message, chosen_move


class Player(Protocol):
    def tell(self, message: Message) -> None: ...

    def ask(self, request: Message, limit_ms: int) -> tuple[Message, int]:
        """The answer, and the microseconds charged for it. Raises Forfeit."""

    def last_words(self) -> str:
        """Called once if the player forfeits. Returns the end of its log."""


def play_game(terms: Terms, fixture: Fixture, seated: Sequence[Player | Forfeit]) -> Record:
    """A seat that holds a Forfeit is one whose bot did not start."""
    seats = range(terms.seats)
    game = VARIANTS[terms.variant](terms.seats, terms.rules, shuffler(fixture.secret))
    players = [None if isinstance(player, Forfeit) else player for player in seated]
    faults = {
        seat: Fault(seat, player.kind, 0, player.detail, player.stderr)
        for seat, player in enumerate(seated)
        if isinstance(player, Forfeit)
    }
    for seat, player in enumerate(players):
        if player:
            player.tell(_start_message(terms, fixture, seat))

    move_ms = terms.limits.move_ms
    time_ms = [move_ms + terms.limits.bank_ms for _ in seats]
    time_us, asked, told = [0 for _ in seats], [0 for _ in seats], [0 for _ in seats]
    choices, overruns, notes = bytearray(), [], []
    events, apply, view = game.events, game.apply, game.view
    move = -1
    while legal := game.legal:
        move += 1
        if len(legal) == 1:
            apply(legal[0])
            continue
        seat = game.seat
        choice = 0
        if player := players[seat]:
            asked[seat] = request_id = asked[seat] + 1
            request = {
                "type": "act",
                "id": request_id,
                "phase": game.phase,
                "legal": legal,
                "view": view(seat),
                "events": events[told[seat] :],
                "time_ms": time_ms[seat],
            }
            told[seat] = len(events)
            try:
                answer, charged_us = player.ask(request, time_ms[seat])
                time_us[seat] += charged_us
                choice = chosen_move(answer, request_id, legal)
            except Forfeit as forfeit:
                time_us[seat] += forfeit.charged_us
                faults[seat] = Fault(seat, forfeit.kind, move, forfeit.detail, player.last_words())
                players[seat] = None
            else:
                if (overrun := charged_us // 1000 - move_ms) > 0:
                    time_ms[seat] -= overrun
                    overruns.append((move, overrun))
                if (note := answer.get("note")) and type(note) is str:
                    notes.append((move, note[:MAX_NOTE]))
        choices.append(choice)
        apply(legal[choice])

    scores = list(game.scores)
    ranks = final_ranks(scores, faults)
    for seat, player in enumerate(players):
        if player:
            player.tell({"type": "end", "events": events[told[seat] :], "scores": scores, "ranks": ranks})
    return Record(
        fixture.game, fixture.lineup, ranks, scores, bytes(choices), time_us, asked, overruns, notes,
        list(faults.values()),
    )  # fmt: skip


def final_ranks(scores: Sequence[int], faults: Mapping[int, Fault]) -> list[int]:
    """Seats that forfeited tie behind all that did not."""
    behind = max(scores) + 1
    return ranks_of([behind if seat in faults else score for seat, score in enumerate(scores)])


def _start_message(terms: Terms, fixture: Fixture, seat: int) -> Message:
    return {
        "type": "start",
        "variant": terms.variant,
        "rules": terms.rules,
        "seats": terms.seats,
        "seat": seat,
        "seed": bot_seed(fixture.secret, fixture.rotation, seat),
    }
