"""Recognises a bot that is stored already, so that it keeps its version and its games."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path

from arena.bots.archives import read_archive
from arena.bots.contents import Content, HandIn, names_in
from arena.bots.snapshot import Snapshot
from arena.bots.versions import first_release_version, foreign_build_output, version_of
from arena.errors import BadInput
from arena.results.file import connect, damaged
from arena.results.store import read_bots, read_stored_archive


def as_stored(snapshot: Snapshot, stored: Iterable[Snapshot]) -> Snapshot:
    """The first of `stored` that has the same name and is the same bot, or else `snapshot` itself."""
    for each in stored:
        if each.bot.name == snapshot.bot.name and (
            each.bot.version == snapshot.bot.version or _was_hashed_otherwise(snapshot, each)
        ):
            return each
    return snapshot


def stored_snapshots(results: Path, name: str, only_set_aside: bool = False) -> Iterator[Snapshot]:
    """The versions of one bot in a results file, if there is one. The one in the standings comes first."""
    if not results.exists():
        return
    # A whole `Store` also loads every table, which in a large contest is too slow for each upload.
    with connect(results, write=False) as db:
        try:
            entrants = [each for each in read_bots(db).values() if each.bot.name == name]
        except (ValueError, TypeError) as error:
            raise damaged(results, error) from None
        for entrant in sorted(entrants, key=lambda each: not each.current):
            if entrant.set_aside or not only_set_aside:
                yield Snapshot(entrant.bot, read_stored_archive(db, entrant.bot.version))


def is_set_aside(results: Path, snapshot: Snapshot) -> bool:
    """Whether this very bot has played and was set aside."""
    with suppress(BadInput):  # A run reports a damaged results file, which is no fault of the entrant's.
        set_aside = stored_snapshots(results, snapshot.bot.name, only_set_aside=True)
        return as_stored(snapshot, set_aside) is not snapshot
    return False


def _was_hashed_otherwise(snapshot: Snapshot, stored: Snapshot) -> bool:
    """Whether an earlier release stored this very bot under another version."""
    command, build = stored.bot.command, stored.bot.build
    try:
        contents = _stored_contents(stored)
        if first_release_version(contents, command, build) == stored.bot.version:
            return _common_version(stored) == _common_version(snapshot)
    except (BadInput, zipfile.BadZipFile):
        return False  # What is damaged, or over today's limits, is not the bot that was just read.
    for path in foreign_build_output(contents, command, build):
        del contents[path]
    return version_of(contents, command, build) == snapshot.bot.version


def _stored_contents(snapshot: Snapshot) -> dict[str, Content | None]:
    contents: dict[str, Content | None] = {}
    with zipfile.ZipFile(BytesIO(snapshot.archive)) as archive:
        for member in archive.infolist():
            content = Content(archive.read(member), bool(member.external_attr >> 16 & 0o100))
            contents[member.filename.rstrip("/")] = None if member.is_dir() else content
        # The zip may have come from a copy of the script that has another name, which its comment gives.
        if (script := archive.comment.decode(errors="replace")) in contents:
            own = next((word[2:] for word in snapshot.bot.command if word.startswith("./")), script)
            contents[own] = contents.pop(script)
    return contents


def _common_version(snapshot: Snapshot) -> str:
    """Today's version, of only what the first release and this one both keep and read alike.

    That release kept environments, dropped empty folders and all dot-files, and misread names beyond ASCII.
    """
    bot = snapshot.bot
    hand_in = HandIn(read_archive(snapshot.archive, bot.name), bot.name, names_in((*bot.command, *bot.build)))
    files = {path: item for path, item in hand_in.contents().items() if item and "/." not in f"/{path}"}
    contents = {}
    for path, item in sorted(files.items(), key=lambda pair: pair[1]):
        name = _in_ascii(path)
        while name in contents:
            name += "?"
        contents[name] = item._replace(executable=item.executable or len(files) == 1)
    return version_of(contents, [*map(_in_ascii, bot.command)], bot.build)


def _in_ascii(text: str) -> str:
    return re.sub(r"[^\x00-\x7f]+", "?", text)
