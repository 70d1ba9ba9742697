"""Keeps the forfeits of a comparison or a search where `arena debug` and `arena replay` can find them.

Those commands never run code on the word of a results file. So the file gets a config beside it, which names
the game's file and the user's own bots.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.config import Config
from arena.errors import BadInput
from arena.referee.data import Fault, Record
from arena.registry.listing import Candidate
from arena.results.file import back_up
from arena.results.store import StoredTable, open_store
from arena.toml_file import assignments, read_toml

_HEADING = "# arena wrote this, so that `arena replay` and `arena debug` can find the game and the bots."


class Forfeits(NamedTuple):
    """How many games a bot forfeited, and the one of them with the lowest number."""

    games: int
    first_game: int
    fault: Fault


def count_forfeits(by_name: dict[str, Forfeits], table: StoredTable, record: Record) -> None:
    """Adds a game's forfeits to `by_name`."""
    for name, fault in {table.bots[record.lineup[each.seat]].name: each for each in record.faults}.items():
        own = Forfeits(0, record.game, fault)
        before = by_name.get(name, own)
        by_name[name] = (own if record.game < before.first_game else before)._replace(games=before.games + 1)


def keep_copy(results: Path, config: Config, bots: Iterable[Candidate]) -> Path:
    """Copies a results file to a temporary folder that outlasts the command. Returns its config."""
    copy = Path(tempfile.mkdtemp(prefix="arena-forfeits-"), "games.db")
    with open_store(results, check=False) as store:
        back_up(store.db, copy)
    return write_config_beside(copy, config, bots)


def write_config_beside(results: Path, config: Config, bots: Iterable[Candidate]) -> Path:
    """Writes the config that leads to these results, and returns its path. It replaces no user's file."""
    path, terms = results.with_suffix(".toml"), config.terms
    if path.exists() and not _is_arenas_own(path):
        raise BadInput(f"{results} would pass for the results of {path}. Choose another name.")
    keys = {
        "variant": str(config.game_file.absolute()) if config.game_file else terms.variant,
        "seats": terms.seats,
        "rules": {key: value for key, value in terms.rules.items() if key in terms.game_type().options},
        "python": config.python or None,
        "sandbox": config.sandbox,
        "results": results.name,
        "bots": [
            {"name": bot.name, "path": str(bot.path.absolute())}
            for bot in bots
            if bot.path and not bot.foreign
        ],
    }
    path.write_text("\n".join([_HEADING, *assignments(keys), ""]), encoding="utf-8", errors="replace")
    return path


def comparisons_in(folder: Path) -> Iterator[Path]:
    """Yields each config that `write_config_beside` has left in a folder or below it, and its results."""
    for path in folder.resolve().rglob("*.toml"):
        with suppress(OSError, BadInput):  # A file that cannot be read counts as the user's own.
            if _is_arenas_own(path) and isinstance(results := read_toml(path).get("results"), str):
                yield from (path, path.parent / results)


def _is_arenas_own(path: Path) -> bool:
    return path.is_file() and path.read_bytes().startswith(_HEADING.encode())
