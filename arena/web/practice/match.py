"""A match that stops at the person's turn, and tells what happened as the page needs it.

A scene is plain data for JSON:

    turn      a random mark, which the person's move must name, so that it fits no other turn or game
    bots      the name of each seat
    teams     the seats of each side, in a game of partnerships
    frames    since the person's last move: `seat`, `words`, `atRandom` and the whole `table`, as in frames.py
    earlier   the words of the frames before those
    question, moves, taps   what the person is asked, the legal moves, and what each tap does
    suits     for each legal move, the letter of the suit that it names, or None
    ranks, scores, ending   once the game is over
"""

import secrets
from collections import deque
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from arena.games.game import Event
from arena.games.presenter import SEAT_MARKS, Presenter, score_text
from arena.process.replies import Forfeit, Message
from arena.referee.data import Fixture, Terms
from arena.referee.match import Match
from arena.referee.story import tell_ending, tell_forfeit, tell_terms
from arena.text import printable
from arena.web.frames import table_of
from arena.web.practice.seat import PERSON, SeatPresenter

Scene = dict[str, Any]

_MOST_FRAMES = 200
"""Of the moves between two of the person's turns, and of the earlier ones, only so many are kept."""


class _Step(NamedTuple):
    """A move or a deal that is still to be worded as a frame."""

    seat: int | None
    """Who moved, unless it is a deal."""
    events: list[Event]
    table: dict[str, Any]
    unannounced: Sequence[str] = ()
    """What to say if the events say nothing."""
    remarks: Sequence[str] = ()
    """What to say after them in any case."""
    is_random: bool = False


class PracticeMatch(Match):
    def __init__(self, terms: Terms, opponents: Sequence[str], secret: bytes | None = None) -> None:
        super().__init__(terms, Fixture(1, secret or secrets.token_bytes(32), 0, tuple(range(terms.seats))))
        self._names = ["human", *map(printable, opponents)]
        self._presenter = SeatPresenter(terms.variant, self.game)
        self._earlier: deque[Sequence[str]] = deque(maxlen=_MOST_FRAMES)
        events = self._presenter.events(PERSON, 0)
        opening = _Step(None, events, self._seen(self._presenter), remarks=tell_terms(terms))
        self._steps = deque([opening], maxlen=_MOST_FRAMES)
        self._last_table = opening.table

    def next_request(self) -> Message | None:
        """Returns the next request to a bot. The person is left even a forced move, to learn its rule."""
        self.play_opening()
        while (legal := self.game.legal) and self.game.seat != PERSON:
            if len(legal) > 1 and self.game.seat not in self.faults:
                return self.request()
            self.play(0)
        return None

    def play(self, choice: int) -> None:
        game, presenter = self.game, self._presenter
        seat, move, phase, told = game.seat, game.legal[choice], game.phase, len(game.events)
        # A move may end the hand and deal the next, and the end must be shown too.
        before = presenter.copy() if presenter.conventions.is_shedding else presenter
        is_random = self.move < self.terms.opening_moves
        super().play(choice)
        events = presenter.events(PERSON, told)
        own, public = presenter.conventions.silent_move(SEAT_MARKS[seat], printable(move), phase)
        unannounced = [public or own] if public or seat == PERSON else []
        deal = next((at for at, event in enumerate(events) if presenter.conventions.is_deal(event)), None)
        if deal is None:
            self._note(_Step(seat, events, self._seen(presenter), unannounced, is_random=is_random))
        else:
            hand_end = before.before_deal(move)
            self._note(_Step(seat, events[:deal], self._seen(hand_end), unannounced, is_random=is_random))
            self._note(_Step(None, events[deal:], self._seen(presenter)))

    def forfeit(self, seat: int, forfeit: Forfeit) -> None:
        super().forfeit(seat, forfeit)
        words = tell_forfeit(self.faults[seat], self.record())
        self._note(_Step(seat, [], self._seen(self._presenter), words))

    def scene(self) -> Scene:
        """Returns the scene. Call it at each of the person's turns, and at the end."""
        game, earlier, frames = self.game, list(self._earlier), self._take_frames()
        self._earlier.extend(frame["words"] for frame in frames if frame["words"])
        scene = {
            "turn": secrets.token_hex(8),
            "bots": self._names,
            "teams": self.terms.teams,
            "frames": frames,
            "earlier": earlier,
        }
        if not game.legal:
            scores, ending = list(map(score_text, game.scores)), tell_ending(self._presenter, self.record())
            return scene | {"ranks": self.ranks(), "scores": scores, "ending": ending}
        return scene | {
            "question": printable(self._presenter.conventions.question(game.phase)),
            "moves": list(map(printable, game.legal)),
            "suits": list(map(self._presenter.conventions.named_suit, game.legal)),
            "taps": self._presenter.taps(),
        }

    def _seen(self, presenter: Presenter) -> dict[str, Any]:
        table = table_of(SeatPresenter(presenter.variant, presenter.game))
        return table | {"turn": None, "forfeited": list(self.faults)}

    def _note(self, step: _Step) -> None:
        """Keeps a step, unless the person cannot see it: even to know of it may tell of a card."""
        if step.events or step.unannounced or step.table != self._last_table:
            self._steps.append(step)
            self._last_table = step.table

    def _take_frames(self) -> list[dict[str, Any]]:
        steps = list(self._steps)
        self._steps.clear()
        # They are worded all together, since what a card did may show only in the events of the next move.
        sentences = iter(self._presenter.sentences(list(chain.from_iterable(each.events for each in steps))))
        next_movers = [*(step.seat for step in steps[1:]), PERSON if self.game.legal else None]
        frames = []
        for step, next_mover in zip(steps, next_movers, strict=True):
            words = list(filter(None, islice(sentences, len(step.events))))
            frames.append(
                {
                    "seat": step.seat,
                    "words": [*(words or step.unannounced), *step.remarks],
                    "atRandom": step.is_random,
                    "table": step.table | {"turn": next_mover},
                }
            )
        return frames
