"""Works out the messages that one seat got in a stored game, by refereeing that game again."""

from collections import deque
from typing import NamedTuple

from arena.referee.data import Fixture, Record, Terms
from arena.referee.game import Player, play_game
from arena.referee.replay import Replay
from arena.referee.replies import Forfeit, Message


class Exchange(NamedTuple):
    message: Message
    move: int | None = None
    """For a request, the number of its decision in the game."""
    answer: str | None = None
    """The move that was made. None if the bot forfeited here."""


class _Understudy:
    """Plays a seat as it was played: the same moves, the same time taken and the same fault."""

    def __init__(self, terms: Terms, record: Record, seat: int) -> None:
        self.moves: deque[tuple[int, str]] = deque()
        self.exchanges: list[Exchange] = []
        self._charges_ms = {move: terms.limits.move_ms + overrun for move, overrun in record.overruns}
        self._fault = next((fault for fault in record.faults if fault.seat == seat), None)

    def tell(self, message: Message) -> None:
        self.exchanges.append(Exchange(message))

    def ask(self, request: Message, limit_ms: int) -> tuple[Message, int]:
        number, move = self.moves.popleft()
        if self._fault and number >= self._fault.move:
            self.exchanges.append(Exchange(request, number))
            raise Forfeit(self._fault.kind, self._fault.detail)
        self.exchanges.append(Exchange(request, number, move))
        return {"id": request["id"], "move": move}, 1000 * self._charges_ms.get(number, 0)

    def last_words(self) -> str:
        return ""


def transcript(terms: Terms, fixture: Fixture, record: Record, seat: int) -> list[Exchange]:
    """All that came after hello. That is nothing for a bot that did not start."""
    if not record.asked[seat] and any(fault.seat == seat for fault in record.faults):
        return []
    understudies = [_Understudy(terms, record, each) for each in range(terms.seats)]
    replay = Replay(terms, fixture.secret, record)
    for number, (mover, move) in enumerate(replay):
        if len(replay.game.legal) > 1:
            understudies[mover].moves.append((number, move))
    players: list[Player] = [*understudies]
    play_game(terms, fixture, players)
    return understudies[seat].exchanges
