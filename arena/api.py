"""Tournaments and their results, for scripts and notebooks. docs/python-api.md describes it."""

import json
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any

import trio

from arena.config import Config, load_config
from arena.errors import BadInput, CannotGoOn, machine_failure
from arena.nursery import poll, until_stopped
from arena.registry.contests import open_results_file, results_path
from arena.registry.field import all_candidates
from arena.results.export import exported
from arena.results.file import run_lock
from arena.results.standings import compute_standings
from arena.results.store import StoredGame
from arena.text import printable
from arena.tournament import run as running
from arena.tournament.machine import open_host
from arena.tournament.rounds import Listener
from arena.web.notebook import embedded_viewer

_MOST_WORKERS = 1024
_POLL_SECONDS = 0.1


class _PlayedGame(dict[str, Any]):
    """A game as `arena export` writes it. A notebook shows it in the replay viewer."""

    def __init__(self, path: Path, stored: StoredGame) -> None:
        super().__init__(json.loads(json.dumps(exported(stored))))
        self._path, self._number = path, stored.record.game

    def _repr_html_(self) -> str:
        with _machine_errors(), open_results_file(self._path, _warn) as store:
            return embedded_viewer(store.game(self._number))


class Results:
    """A run's results. It keeps no file open, and `standings` are as they were when it was made."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        with _machine_errors(), open_results_file(self._path, _warn) as store:
            self.standings: list[dict[str, Any]] = compute_standings(store).as_json()["standings"]

    def games(self) -> Iterator[dict[str, Any]]:
        """Yields the games behind the standings, as `arena export` writes them."""
        with _machine_errors(), open_results_file(self._path, _warn) as store:
            for game in store.games():
                yield _PlayedGame(self._path, game)

    def game(self, number: int) -> dict[str, Any]:
        """Returns the game with this number, in the form of `games`."""
        if not hasattr(number, "__index__"):
            raise BadInput(f"a game's number is a whole number, not {number!r}")
        with _machine_errors(), open_results_file(self._path, _warn) as store:
            return _PlayedGame(self._path, store.game(int(number)))

    def __repr__(self) -> str:
        return f"arena.open_results({str(self._path)!r})"


def open_results(run: str | PathLike[str]) -> Results:
    """Reads the results of `run`, which is a config or a results file."""
    with _machine_errors():
        return Results(results_path(Path(run).expanduser()))


def run_tournament(config_path: str | PathLike[str], workers: int | None = None) -> Results:
    """Plays the games that are missing. After a KeyboardInterrupt, another call goes on from there."""
    if workers is not None and (type(workers) is not int or not 1 <= workers <= _MOST_WORKERS):
        raise BadInput(f"workers must be a whole number from 1 to {_MOST_WORKERS}, not {workers!r}")
    stop = Event()
    # A thread of its own keeps the run apart from the caller's event loop, and from KeyboardInterrupt.
    with _machine_errors(), ThreadPoolExecutor(1, "arena") as thread:
        config = load_config(Path(config_path).expanduser().absolute())
        try:
            outcome = thread.submit(trio.run, _play, config, running.Options(workers=workers), stop)
            while not outcome.done():
                wait([outcome], _POLL_SECONDS)  # An endless wait would miss an interrupt that is no signal.
        finally:
            stop.set()
        outcome.result()
    return Results(config.results)


async def _play(config: Config, options: running.Options, stop: Event) -> None:
    candidates = all_candidates(config)
    with run_lock(config.results), open_host(config, _warn) as host:
        work = partial(running.run_tournament, config, candidates, host, options, Listener(_warn))
        await until_stopped(work, partial(poll, stop.is_set, _POLL_SECONDS))


def _warn(message: str) -> None:
    logging.getLogger("arena").warning("%s", printable(message, keep="\n\t"))


@contextmanager
def _machine_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotGoOn(machine_failure(error)) from error
