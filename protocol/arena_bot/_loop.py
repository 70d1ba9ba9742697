"""The bot's side of the protocol."""

from __future__ import annotations

import gc
import os
import sys

import msgpack

from arena_bot import _streams
from arena_bot._clock import Stopwatch
from arena_bot._request import Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

NOTE_LENGTH = 200
# arena looks for this line at the end of the log, and for the words that begin the note below.
ON_END_FAILED = "That was in on_end, after a game had ended."

USAGE = """\
run() plays only when arena starts the bot. Give arena the bot's file:
  arena check {bot}    tests it
  arena play {bot}     seats you against it
To run a tournament, list it under `bots` in a config. To try your function here, call it on a request:
  choose(arena.new_game("crazy-eights").request())"""


def run(
    choose: Callable[[Request], str],
    on_end: Callable[[Request, list[int], list[int]], object] | None = None,
) -> None:
    """Play until the referee is done with this process.

    `choose(request)` returns one of `request.legal`. `on_end(request, scores, ranks)` follows each game.
    With no referee, as in a notebook or a test, it only says what to do.
    """
    first = b""
    if not _streams.is_claimed():
        caller = sys._getframe(1).f_globals
        usage = USAGE.format(bot=caller.get("__file__", "my_bot.py"))
        if not (first := _streams.await_referee(f"{usage}\nIt is waiting for arena, so stop it.")):
            print(usage, file=sys.stderr)
            if os.isatty(0) and caller.get("__name__") == "__main__" and not hasattr(sys, "ps1"):
                raise SystemExit(2)
            return
    from_referee, to_referee = _streams.claim()
    gc.freeze()  # so that no move pays for a collection that goes over all that the bot has loaded
    messages = msgpack.Unpacker()
    messages.feed(first)
    pack = msgpack.Packer(unicode_errors="replace").pack
    stopwatch = Stopwatch()
    request: Request
    on_end_error: Exception | None = None
    untold = ""
    while data := os.read(from_referee, 65536):
        stopwatch.start()
        messages.feed(data)
        for message in messages:
            kind = message["type"]
            if kind == "start":
                request = Request.at_start(message)
            elif kind == "act":
                request.update(message, stopwatch)
                move = choose(request)
                if not isinstance(move, str):
                    raise _not_a_move(choose, move, request.legal)
                answer = {"id": message["id"], "move": move}
                if request.note is not None:
                    answer["note"] = str(request.note)[:NOTE_LENGTH]
                    request.note = None
                if untold:
                    answer["note"] = f"on_end failed at seat {request.seat}: {untold}"[:NOTE_LENGTH]
                    untold = ""
                os.write(to_referee, pack(answer))
            elif kind == "end" and on_end is not None:
                request.events = message["events"]
                request.history += request.events
                try:
                    # The end comes with the next game's first request, in whose log this output lands.
                    with _streams.Labelled(b"[on_end, previous game] "):
                        on_end(request, message["scores"], message["ranks"])
                except Exception as error:
                    # That game is over, and a crash now would cost the next one, which had no part in it.
                    on_end_error = error
                    untold = _report_on_end(error)
            elif kind == "hello":
                stopwatch.is_fair = message.get("clock") == "fair"
                os.write(to_referee, pack({"type": "ready"}))
    if on_end_error is not None:
        _report_on_end(on_end_error)  # Later output may have pushed it out of the end of the log.
        raise SystemExit(1)


def _report_on_end(error: Exception) -> str:
    """Logs the traceback, and returns it in short."""
    import traceback

    traceback.print_exception(type(error), error, error.__traceback__)
    print(ON_END_FAILED, file=sys.stderr)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r}, in {os.path.basename(place.filename)}, line {place.lineno}"  # noqa: PTH119


def _not_a_move(choose: object, move: object, legal: list[str]) -> TypeError:
    name = getattr(choose, "__name__", "the bot's function")
    hint = " Is a `return` missing?" if move is None else ""
    return TypeError(f"{name} returned {move!r}, but a move is a string from request.legal: {legal}.{hint}")
