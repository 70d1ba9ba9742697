"""Finds the bots that are compared in the search for copies: the students', and all that they may copy."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from arena.bots.snapshot import Recipe, file_snapshot
from arena.bots.tree import File
from arena.classroom.similarity import code_fingerprint, files_fingerprint
from arena.config import Config
from arena.errors import BadInput
from arena.games.registry import BUILT_IN
from arena.referee.data import Terms
from arena.registry.field import entered_candidate
from arena.registry.listing import Candidate, able_house_bots, find_bot, listed_bots
from arena.registry.registry import Registry
from arena.shipped import ROOT, house_bots, starter_files

RANDOM = "the house bot random"
_STARTERS = {"Python": "starter.py", "JavaScript": "starter.js"}
# These are not built and run, since each plays as the JavaScript one does.
_COMPILED_STARTERS = {"C": "c", "C++": "cpp", "Java": "java", "Rust": "rust"}

Role = Literal["student", "listed", "house", "starter"]


class Compared(NamedTuple):
    candidate: Candidate
    role: Role
    version: str
    code: frozenset[bytes]
    is_run: bool = True
    """If it is not, only its code is compared."""

    @property
    def name(self) -> str:
        return f"the listed bot {self.candidate.name}" if self.role == "listed" else self.candidate.name


def compared_bots(config: Config) -> list[Compared]:
    """Reads the students' bots, and before them all that they are compared with, if there are any."""
    if config.qualifiers:
        return []
    registry, listed = Registry(config), []
    with suppress(BadInput):  # A run reports a bot that is listed and missing.
        listed = listed_bots(config)
    students = {each.name: each for each in listed if not each.required} | {
        each.name: entered_candidate(registry, each, each.entry.version)
        for each in registry.entrants()
        if each.entry
    }
    if not students:
        return []
    shipped = list(_shipped(config.terms))
    own = [bot for each in listed if each.required for bot in _read(each, "listed")]
    own = [bot for bot in own if all(bot.version != each.version for each in shipped if each.is_run)]
    return [*shipped, *own, *(bot for each in students.values() for bot in _read(each, "student"))]


def _shipped(terms: Terms) -> Iterator[Compared]:
    """Yields the bots that come with arena. One that cannot play the game is not run."""
    for name, path in house_bots().items():
        house_bot = find_bot(str(path)).renamed(f"the house bot {name}")
        yield from _read(house_bot, "house", name in able_house_bots(terms))
    for language, path_name in (_STARTERS | _COMPILED_STARTERS).items():
        path = ROOT / "protocol/starters" / path_name
        starter = find_bot(str(path)).renamed(f"the {language} starter")
        for each in _read(starter, "starter", language in _STARTERS):
            yield each._replace(code=files_fingerprint(starter_files(path))) if path.is_dir() else each
    for code in re.findall(b"```python\n(.*?)```", (ROOT / "docs/tutorial.md").read_bytes(), re.DOTALL)[:1]:
        file = File(len(code), False, partial(bytes, code))
        load = partial(file_snapshot, "tutorial", "my_bot.py", file, Recipe(), "the tutorial")
        yield from _read(Candidate("the tutorial's bot", load), "starter", terms.variant in BUILT_IN)


def _read(candidate: Candidate, role: Role, is_run: bool = True) -> Iterator[Compared]:
    """Yields the bot, unless its files cannot be one."""
    with suppress(BadInput):
        bot, archive, _ = candidate.snapshot()
        yield Compared(candidate, role, bot.version, code_fingerprint(archive), is_run)
