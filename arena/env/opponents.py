"""Python bots that play in the learner's own process, with no sandbox and no clock."""

import contextlib
import os
import runpy
import sys
from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any, NoReturn

import arena_bot
from arena.errors import BadInput
from arena.games.contract import as_sent
from arena.process.replies import Message
from arena.registry.listing import find_bot
from arena.text import shortened
from arena_bot import Request

Choose = Callable[[Request], str]
OnEnd = Callable[[Request, list[int], list[int]], object]
OpponentSource = str | os.PathLike[str] | Choose


class Opponent:
    """Does for a bot's functions what the kit's `run` does with the same messages."""

    def __init__(
        self, name: str, choose: Choose, on_end: OnEnd | None = None, script: Path | None = None
    ) -> None:
        self._name, self._choose, self._on_end, self._script = name, choose, on_end, script

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles the bot without its game. A script's functions cannot be imported, so it is run again."""
        return load_opponent, (self._script or self._choose,)

    def __deepcopy__(self, memo: dict[int, object]) -> "Opponent":
        return Opponent(self._name, deepcopy(self._choose, memo), self._on_end, self._script)

    def start(self, message: Message) -> None:
        self._request = Request.at_start(as_sent(message))

    def act(self, message: Message) -> str:
        request = self._request
        request.update(as_sent(message))
        move = self._choose(request)
        request.note = None
        if move not in message["legal"]:
            raise BadInput(
                f"the opponent {self._name} chose {shortened(repr(move))}, "
                f"but the legal moves were: {shortened(', '.join(message['legal']), 200)}"
            )
        return move

    def end(self, message: Message) -> None:
        if self._on_end:
            self._request.events = as_sent(message["events"])
            self._request.history += self._request.events
            self._on_end(self._request, message["scores"], message["ranks"])


class _CalledRun(BaseException):
    """Stops a script where it would begin to wait for the referee. `except Exception` lets it pass."""


def _stop_at_run(choose: Choose, on_end: OnEnd | None = None) -> NoReturn:
    raise _CalledRun(choose, on_end)


def load_opponent(source: OpponentSource) -> Opponent:
    if callable(source):
        return Opponent(getattr(source, "__name__", repr(source)), source)
    if not isinstance(source, str | os.PathLike):
        raise BadInput(f"an opponent is builtin:NAME, a path or a function, not {shortened(repr(source))}")
    bot = find_bot(os.fspath(source))
    assert bot.path
    script = (bot.path / "main.py" if bot.path.is_dir() else bot.path).resolve()
    if script.suffix.lower() != ".py" or not script.is_file():
        raise BadInput(f"{source} cannot play in process: give a .py file, or a folder that has a main.py")

    try:
        with _as_if_started(script):
            runpy.run_path(str(script), run_name="__main__")
    except _CalledRun as called:
        choose, on_end = called.args
        return Opponent(bot.name, choose, on_end, script)
    raise BadInput(f"{source} cannot play in process: it never calls the kit's run(choose)")


@contextlib.contextmanager
def _as_if_started(script: Path) -> Iterator[None]:
    """Gives the script its own folder, modules, arguments and input, and makes the kit's `run` stop it."""
    folder, loaded_before = script.parent, set(sys.modules)
    saved = sys.argv, sys.path, sys.stdin, arena_bot.run
    with contextlib.chdir(folder), Path(os.devnull).open() as nothing:
        sys.argv, sys.path, sys.stdin = [str(script)], [str(folder), *sys.path], nothing
        arena_bot.run = _stop_at_run
        try:
            yield
        finally:
            sys.argv, sys.path, sys.stdin, arena_bot.run = saved
            # The next bot may have other modules of the same names.
            for name in set(sys.modules) - loaded_before:
                own = folder / name.partition(".")[0]
                file = Path(getattr(sys.modules[name], "__file__", None) or "")
                if file == own.with_suffix(".py") or file.is_relative_to(own):
                    del sys.modules[name]
