"""One entrant's work in a download, and the bot in it."""

import re
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import PurePosixPath
from posixpath import dirname

from arena.bots.archives import is_archive
from arena.bots.handed_out import is_untouched_starter
from arena.bots.snapshot import Recipe, Snapshot, file_snapshot, folder_snapshot, refusing_unreadable
from arena.bots.tree import File, Folder, Link, Node
from arena.classroom.similarity import code_fingerprint
from arena.errors import BadInput
from arena.registry.records import Lateness, Person
from arena.text import printable

# What browsers, file managers and course sites add to a name that is taken: "main (1).py" or "main-1.py".
_COPY_MARK = re.compile(r"( ?\(\d+\)|[- ]\d{1,2}|( -)? copy( \d+)?)\Z", re.IGNORECASE)
_MOST_ARCHIVES_OPENED = 10
_ON_TIME = Lateness()


@dataclass(frozen=True)
class Work:
    people: tuple[Person, ...]
    """More than one for a team whose members the course site lists."""
    where: str
    """Its name in the download."""
    files: Callable[[], Node]
    """It may raise BadInput, which then refuses this work alone."""
    lateness: Lateness = _ON_TIME
    address: str = ""
    """How the download names it, where the site finds feedback by that."""
    is_by_team: bool = False
    """Whether it has a team's name, and no person's."""

    @property
    def identifier(self) -> str:
        return " ".join(sorted(filter(None, (each.identifier or each.email for each in self.people))))

    @property
    def real_name(self) -> str:
        return " & ".join(each.real_name for each in self.people if each.real_name)

    def snapshot(self, name: str) -> Snapshot:
        where = printable(self.where)
        with refusing_unreadable():
            node = self.files()
            if isinstance(node, File):
                snapshot = file_snapshot(name, self.where, node, Recipe(), where)
            elif isinstance(node, Mapping):
                snapshot = folder_snapshot(name, node, Recipe(), where)
            elif isinstance(node, Link):
                raise BadInput(f"{where} is a link. Replace it with a copy.")
            else:
                raise BadInput(f"{where} {node.reason}")
        if rivals := _rivals(snapshot):
            raise two_bots(where, rivals)
        return snapshot


def only_item(items: Folder, names: list[str], where: str) -> Node:
    """Returns the one item that holds somebody's work."""
    if len(names) > 1:
        raise two_bots(where, names)
    if names[0] not in items:
        raise BadInput(f"the download has no files for {where}")
    return items[names[0]]


def two_bots(where: str, names: list[str]) -> BadInput:
    listed = printable(" and ".join(names[:6]))
    return BadInput(f"{where} has more than one bot: {listed}. Keep only the one that should play.")


def _rivals(snapshot: Snapshot) -> list[str]:
    """The script that would play and any other attempts beside it, if there are some.

    An author who submits sees which script was taken. Here nobody does, so the rule is stricter.
    """
    with zipfile.ZipFile(BytesIO(snapshot.archive)) as packed:
        script = snapshot.bot.command[-1].removeprefix("./")
        # A project's command may end in a class, a module, or a program that is yet to be built.
        if script not in packed.namelist():
            return []
        names = [name for name in packed.namelist() if dirname(name) == dirname(script)]
        if "bot.toml" in names:
            return []
        rivals = [
            name
            for name in names
            if _original(name) == _original(script)
            and packed.read(name) != packed.read(script)
            and not is_untouched_starter(packed.read(name))
        ]
        for name in [*filter(is_archive, names)][:_MOST_ARCHIVES_OPENED]:
            if _holds_another_bot(name, packed.read(name), snapshot):
                rivals.append(name)
    return [script, *rivals] if rivals else []


def _original(filename: str) -> str:
    path = PurePosixPath(filename)
    return _COPY_MARK.sub("", path.stem) + path.suffix


def _holds_another_bot(filename: str, content: bytes, snapshot: Snapshot) -> bool:
    try:
        inner = file_snapshot("", filename, File(len(content), False, lambda: content), Recipe(), filename)
    except BadInput:  # It is the bot's data.
        return False
    with zipfile.ZipFile(BytesIO(inner.archive)) as packed:
        script = inner.bot.command[-1].removeprefix("./")
        if script in packed.namelist() and is_untouched_starter(packed.read(script)):  # It is the handout.
            return False
    return code_fingerprint(inner.archive) != code_fingerprint(snapshot.archive)
