"""The submitted bots: a file for each in the entries folder, replaced at one stroke by its next version.

An entry is a zip of `entry.json` and `snapshot.zip`. Dot-files in the folder are not entries.
"""

import hashlib
import itertools
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

import msgspec

from arena.errors import BadInput
from arena.files import Versioned, decode_versioned, locked, replace_file
from arena.referee.data import Bot
from arena.text import suggestion
from arena.tournament.config import MAX_BOTS, Config
from arena.tournament.field import Candidate
from arena.tournament.snapshot import Snapshot
from arena.tournament.sources import listed_bots

FORMAT = 1
_SUFFIX = ".entry"


class _Label(Versioned):
    bot: Bot
    submitted: datetime
    earlier: list[str]


@dataclass(frozen=True)
class Entry:
    path: Path
    name: str
    version: str
    submitted: datetime
    earlier: list[str]
    """The versions that it replaced, oldest first."""
    required: bool = False

    def snapshot(self) -> Snapshot:
        """The newest version, which may have come since this was listed."""
        try:
            with _opened(self.path) as (label, contents):
                return Snapshot(label.bot, contents.read("snapshot.zip"))
        except FileNotFoundError:
            raise BadInput("it has been withdrawn") from None


def list_entries(config: Config) -> list[Entry]:
    entries = (_read(path) for path in config.entries.glob(f"[!.]*{_SUFFIX}"))
    return sorted((entry for entry in entries if entry), key=lambda entry: entry.name)


def all_candidates(config: Config) -> list[Candidate]:
    """The bots that the config lists, and then the submitted ones."""
    listed, entries = listed_bots(config), list_entries(config)
    for name in {source.name for source in listed} & {entry.name for entry in entries}:
        raise BadInput(
            f"{config.path}: two bots are named {name}: one under bots, and one that was submitted. "
            "Rename the first, or take the second out with `arena withdraw`."
        )
    return [*listed, *entries]


def check_may_enter(config: Config, name: str, received: datetime | None = None) -> None:
    if config.closes and (received or datetime.now(UTC)) > config.closes:
        raise BadInput(f"{config.name} closed to submissions at {config.closes:%Y-%m-%d %H:%M:%S %Z}")
    try:
        listed = {source.name for source in listed_bots(config)}
    except BadInput:  # the organiser's to mend, as a run will say, and no reason to turn an entrant away
        listed = set()
    if name in listed:
        raise BadInput(f"the name {name} belongs to a bot that the contest lists itself. Choose another.")
    entered = sum(1 for _ in config.entries.glob(f"*{_SUFFIX}"))
    if len(listed) + entered >= MAX_BOTS and not _path(config, name).exists():
        raise BadInput(f"{config.name} is full: the limit is {MAX_BOTS:,} bots")


def enter(config: Config, snapshot: Snapshot, received: datetime | None = None) -> Entry:
    """`received` is when it was handed in, so that the time taken to check it cannot make it late."""
    bot, received = snapshot.bot, received or datetime.now(UTC)
    config.entries.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(config.entries):
        check_may_enter(config, bot.name, received)
        path = _path(config, bot.name)
        old = _read(path)
        if old and old.version == bot.version:
            return old
        label = _Label(FORMAT, bot, received, [*old.earlier, old.version] if old else [])
        content = BytesIO()
        with zipfile.ZipFile(content, "w") as contents:
            contents.writestr("entry.json", msgspec.json.encode(label))
            contents.writestr("snapshot.zip", snapshot.archive)
        replace_file(path, content.getvalue(), mode=0o600)
    return _entry(path, label)


def withdraw(config: Config, name: str) -> Path:
    """Returns where its file is kept."""
    path = _path(config, name)
    if not path.exists():
        hint = suggestion(name, [entry.name for entry in list_entries(config)])
        raise BadInput(f"no bot named {name} has been submitted to {config.path}{hint}")
    with locked(config.entries):
        names = (path.with_suffix(f".withdrawn{number}") for number in itertools.count(1))
        return path.rename(next(each for each in names if not each.exists()))


def _path(config: Config, name: str) -> Path:
    # The hash keeps names apart on any file system, whatever their case or script.
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:40] or "bot"
    return config.entries / f"{readable}-{hashlib.sha256(name.encode()).hexdigest()[:16]}{_SUFFIX}"


def _read(path: Path) -> Entry | None:
    try:
        with _opened(path) as (label, _):
            return _entry(path, label)
    except FileNotFoundError:
        return None


def _entry(path: Path, label: _Label) -> Entry:
    return Entry(path, label.bot.name, label.bot.version, label.submitted, label.earlier)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[_Label, zipfile.ZipFile]]:
    try:
        with zipfile.ZipFile(path) as contents:
            yield decode_versioned(contents.read("entry.json"), _Label, FORMAT, path), contents
    except (zipfile.BadZipFile, KeyError, msgspec.DecodeError) as error:
        raise BadInput(f"{path} is damaged ({error}). Move it away, and submit that bot again.") from None
