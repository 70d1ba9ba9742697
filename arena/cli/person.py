"""A person at the terminal, as a player. They know only what a bot in their seat would be sent."""

import os
from collections.abc import Sequence
from threading import Thread

import trio

from arena.cli.narration import Narrator, are_numbered, typed_move
from arena.games.presenter import Presenter
from arena.process.replies import Message
from arena.text import printable

_MOST_LISTED = 20
_LONGEST_LINE = 4096


class Quit(Exception):
    """The person has left the table."""


class Person:
    def __init__(self, presenter: Presenter, seat: int, narrator: Narrator) -> None:
        self._presenter, self._seat, self._narrator = presenter, seat, narrator
        self._conventions = presenter.conventions

    def tell(self, message: Message) -> None:
        events = message.get("events", [])
        for event, sentence in zip(events, self._presenter.sentences(events), strict=True):
            if self._conventions.is_deal(event):
                self._narrator.gap()
            self._narrator.events([sentence])

    def ask(self, request: Message, limit_ms: int) -> tuple[Message, int]:
        self.tell(request)
        self._narrator.gap()
        self._narrator.table(self._seat)
        return {"id": request["id"], "move": self._choose(request["phase"], request["legal"])}, 0

    def stop_and_read_log(self) -> str:
        return ""

    def _choose(self, phase: str, legal: Sequence[str]) -> str:
        self._narrator.say(self._offer(legal))
        while True:
            text = _read_line(printable(self._conventions.question(phase)))
            if (move := typed_move(text, legal)) is not None:
                return move
            if text.lower() in ("q", "quit", "exit"):
                raise Quit
            if text.lower() in ("?", "help"):
                self._narrator.say(_listed(legal))
            elif (move := self._conventions.meant_move(text, phase)) in legal:
                return move
            else:
                self._narrator.say(f"No: {self._presenter.refusal(move).removesuffix('.')}.")

    def _offer(self, legal: Sequence[str]) -> str:
        if len(legal) <= _MOST_LISTED:
            return _listed(legal)
        return self._conventions.in_place_of_many_moves or (
            f"{_listed(legal, _MOST_LISTED)}   and {len(legal) - _MOST_LISTED:,} more: type ? to list all"
        )


def _listed(legal: Sequence[str], most: int | None = None) -> str:
    moves = [printable(move) for move in legal[:most]]
    if not are_numbered(legal):
        return "Type one of:   " + "   ".join(moves)
    return "   ".join(f"{number}) {move}" for number, move in enumerate(moves, start=1))


def _read_line(question: str) -> str:
    line = ""
    while not line:
        print(f"{question}> ", end="", flush=True)
        typed = _typed()
        line = typed.decode(errors="replace").strip()
        if not typed or not os.isatty(0):
            print()
        if not typed:
            raise Quit
    return line


def _typed() -> bytes:
    """Reads a line on a spare thread, since no read can be cancelled, and Ctrl-C must end this wait."""
    lines: list[bytes] = []

    def read() -> None:
        # A buffer would swallow the lines that follow.
        with open(0, "rb", buffering=0, closefd=False) as keyboard:
            lines.append(keyboard.readline(_LONGEST_LINE))

    (reader := Thread(target=read, daemon=True)).start()
    while reader.is_alive():
        trio.from_thread.check_cancelled()
        reader.join(0.1)
    return b"".join(lines)
