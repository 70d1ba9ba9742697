"""The rules for entering, restoring, withdrawing and renaming a bot, and for a contest's deadlines.

The commands, the import and the site all come through here, and decide none of this themselves.
"""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from arena.bots.bot import Bot
from arena.bots.names import clean_name, known_name, stored_name
from arena.bots.snapshot import Snapshot
from arena.config import MAX_BOTS, Config
from arena.errors import BadInput
from arena.files import relative_path
from arena.registry.database import Database
from arena.registry.listing import listed_bots
from arena.registry.records import ANY_CONTEST, DAY, ContestState, Entrant, Lateness, Version
from arena.registry.versions import as_stored, is_set_aside, stored_snapshots
from arena.results.store import open_store
from arena.system.shell import quote
from arena.text import suggestion

KEPT_VERSIONS = 20
"""The files of so many of each entrant's earlier versions are kept. Uploads could otherwise fill the disk."""


class Arrival(NamedTuple):
    """How and when a version came."""

    origin: str = ""
    received: datetime | None = None
    """It is held against the deadline. The organiser's own work has none, and is taken at any time."""
    token: str = ""
    """The hash of the token that sent it, if one did."""
    may_replace: bool = True
    """Whether it may take the place of an entry that has another origin."""
    passed: bool = True
    """Whether it got through its check with no fault."""


class Closed(BadInput):
    def __init__(self, contest: str, closes: datetime) -> None:
        super().__init__(f"{contest} closed to submissions at {closes:%Y-%m-%d %H:%M:%S %Z}")
        self.contest, self.closes = contest, closes


class Deadlines(NamedTuple):
    """When a contest closes for each entrant, with all extensions."""

    general: datetime | None
    extensions: Mapping[str, datetime]
    """By name."""
    unextended: datetime | None

    def closes_for(self, name: str | None) -> datetime | None:
        return self.general and max(self.general, self.extensions.get(name or "", self.general))

    @property
    def last(self) -> datetime | None:
        """The time at which the last extension ends."""
        return self.general and max([self.general, *self.extensions.values()])

    def is_open(self, name: str | None, at: datetime | None = None) -> bool:
        closes = self.closes_for(name)
        return closes is None or (at or datetime.now(UTC)) <= closes

    def days_late(self, name: str, lateness: Lateness) -> int | None:
        """Counts each day that had begun after the entrant's deadline. Returns None if that is not known."""
        closes, seconds = self.closes_for(name), lateness.seconds
        if time := lateness.handed_in:
            time = time.replace(tzinfo=time.tzinfo or (self.unextended or time).tzinfo)
            seconds = (time - closes).total_seconds() if closes else None
        elif seconds and closes and self.unextended and not lateness.is_extended:
            seconds -= (closes - self.unextended).total_seconds()
        return None if seconds is None else max(math.ceil(seconds / DAY), 0)

    def is_closed(self) -> bool:
        """Whether nobody can submit any more."""
        return not any(map(self.is_open, [None, *self.extensions]))


class Registry:
    """The entrants of one contest. Every method that refuses raises BadInput, and changes nothing."""

    def __init__(self, config: Config) -> None:
        self.config, self.db = config, Database(config.entries)
        # A config that has its own entries folder can be renamed together with it.
        has_own_folder = config.entries.resolve() == config.path.with_suffix(".entries").resolve()
        self._key = "" if has_own_folder else relative_path(config.path, config.entries)

    def entrants(self) -> list[Entrant]:
        """Returns them all by name, whether or not they have a bot entered."""
        return self.db.records(Entrant, "SELECT record FROM entrants ORDER BY name")

    def find(self, name: str) -> Entrant | None:
        return next(iter(self.db.records(Entrant, "SELECT record FROM entrants WHERE name = ?", name)), None)

    def find_by_id(self, entrant_id: str) -> Entrant:
        return self.db.records(Entrant, "SELECT record FROM entrants WHERE id = ?", entrant_id)[0]

    def save(self, entrant: Entrant) -> Entrant:
        self.db.put("entrants", entrant.id, entrant.name, entrant)
        return entrant

    def snapshot(self, entrant: Entrant, version: str) -> Snapshot:
        """Returns the files of one of an entrant's versions."""
        query = "SELECT bot, archive FROM snapshots WHERE entrant = ? AND version = ?"
        for bot, archive in self.db.rows(query, entrant.id, version):
            return Snapshot(msgspec.json.decode(bot, type=Bot), archive).renamed(entrant.name)
        for snapshot in stored_snapshots(self.config.results, entrant.name):
            if snapshot.bot.version == version:
                return snapshot
        raise BadInput(
            f"the files of {entrant.name}@{version} are gone. Only an entrant's last {KEPT_VERSIONS} earlier "
            "versions are kept, and those that have played."
        )

    def holds(self, entrant: Entrant, snapshot: Snapshot) -> bool:
        """Whether this very bot is the one that the entrant has entered."""
        entered = [self.snapshot(entrant, entrant.entry.version)] if entrant.entry else []
        return as_stored(snapshot.renamed(entrant.name), entered) in entered

    # Entering and leaving.

    def check_takes_entries(self) -> None:
        name = self.config.name
        if self.config.qualifiers:
            raise BadInput(f"{name} takes no submissions, since its bots are the best of another contest")
        self.check_field_can_change(f"{name} takes no more submissions")

    def check_field_can_change(self, refusal: str) -> None:
        """Refuses, in words that begin with `refusal`, once a Swiss or a knockout has begun."""
        if self.has_fixed_field():
            raise BadInput(f"{refusal}, since its {self.config.format.schedule} has begun")

    def check_may_retry(self, name: str) -> None:
        """Refuses a retry that would undo a walkover."""
        self.check_field_can_change(f"{name} cannot come back into {self.config.name}")

    def has_fixed_field(self) -> bool:
        if not (self.config.format.has_stages and self.config.results.exists()):
            return False
        with open_store(self.config.results, check=False) as store:
            return store.has_fixed_field()

    def check_name_is_free(self, name: str) -> None:
        """A bot that is listed by itself always keeps its name. A pattern's match yields to an entry."""
        entrant = self.find(name)
        has_entry = bool(entrant and entrant.entry)
        listed = set()
        with suppress(BadInput):  # A run reports that to the organiser. It is no fault of the entrant's.
            listed = {each.name for each in listed_bots(self.config) if each.required or not has_entry}
        if name in listed:
            raise BadInput(f"the name {name} belongs to a bot that the contest lists itself. Choose another.")
        if not has_entry and len(listed) + sum(bool(each.entry) for each in self.entrants()) >= MAX_BOTS:
            raise BadInput(f"{self.config.name} is full: the limit is {MAX_BOTS:,} bots")

    def check_may_enter(self, name: str, arrival: Arrival, snapshot: Snapshot | None = None) -> None:
        """Refuses what `enter` would, as far as that can be told with or without the bot's files."""
        deadlines = self.deadlines()
        closes = deadlines.closes_for(name)
        if closes and arrival.received and not deadlines.is_open(name, arrival.received):
            raise Closed(self.config.name, closes)
        self.check_takes_entries()
        self.check_name_is_free(name)
        entrant = self.find(name) or Entrant(name)
        if arrival.token:
            self._check_upload(entrant, arrival, snapshot)
        is_from_elsewhere = entrant.entry and entrant.entry.origin not in ("", arrival.origin)
        if snapshot and is_from_elsewhere and not arrival.may_replace and not self.holds(entrant, snapshot):
            raise BadInput(
                f"that would replace the entry {name}, which came from {entrant.versions[0].origin}. "
                "If it is another entrant's, give it a --name of its own. To replace that entry, add "
                f"--name {quote(name)}"
            )

    def _check_upload(self, entrant: Entrant, arrival: Arrival, snapshot: Snapshot | None) -> None:
        if not self.db.rows(
            "SELECT 1 FROM tokens WHERE digest = ? AND entrant = ?", arrival.token, entrant.id
        ):
            raise BadInput("your token was replaced, or your bot was renamed, while this upload waited")
        entry = entrant.entry
        if entry and entry.entered and arrival.received and entry.entered > arrival.received:
            raise BadInput(f"version {entry.version} was entered while this upload waited, and stays")
        if snapshot and is_set_aside(self.config.results, snapshot):
            raise BadInput(
                "This version was set aside after too many forfeits in a row. It would not play again, so "
                "nothing was changed. Your bot's page shows its faults: mend them, and the new version "
                "starts afresh."
            )

    def enter(self, snapshot: Snapshot, arrival: Arrival) -> tuple[Entrant, bool]:
        """Makes this the version that plays under its name. Returns its entrant, and whether it is new."""
        name = snapshot.bot.name
        with self.db.transaction():
            self.check_may_enter(name, arrival, snapshot)
            entrant = self.find(name) or Entrant(name)
            if self.holds(entrant, snapshot):
                # To enter it once more is the organiser's word that this bot counts.
                if entrant.hand_in.doubt:
                    entrant = self.save(replace(entrant, hand_in=replace(entrant.hand_in, doubt="")))
                return entrant, False
            with suppress(BadInput):  # A run reports a damaged results file.
                snapshot = as_stored(snapshot, stored_snapshots(self.config.results, name))
            version = Version(snapshot.bot.version, arrival.received or datetime.now(UTC), arrival.origin)
            # A version that comes back was handed in when it first came.
            earlier = entrant.find_version(version.version) or replace(version, passed=arrival.passed)
            version = replace(version, lateness=earlier.lateness, passed=earlier.passed)
            hand_in = replace(entrant.hand_in, refusal="", verdict="", checked_under="", doubt="")
            entrant = replace(
                entrant, versions=(version, *entrant.versions), withdrawn=False, hand_in=hand_in
            )
            self.db.put("snapshots", entrant.id, version.version, snapshot.bot, snapshot.archive)
            for old in [*dict.fromkeys(each.version for each in entrant.versions)][1 + KEPT_VERSIONS :]:
                self.db.change("DELETE FROM snapshots WHERE entrant = ? AND version = ?", entrant.id, old)
            return self.save(entrant), True

    def restore(self, name: str, version: str, arrival: Arrival) -> Entrant:
        """Enters an earlier version again. It passed the check once, so it needs no other."""
        entrant = self.find(name)
        if not entrant or not (earlier := entrant.find_version(version)):
            raise BadInput(f"{name} has never entered the version {version}")
        return self.enter(self.snapshot(entrant, version), arrival._replace(origin=earlier.origin))[0]

    def withdraw(self, name: str) -> Entrant:
        """Takes an entrant's bot out of the contest. Its versions and its token stay."""
        entered = {each.name: each for each in self.entrants() if each.entry}
        if (name := stored_name(name)) not in entered:
            hint = suggestion(name, entered)
            raise BadInput(f"no bot named {name} has been submitted to {self.config.name}{hint}")
        with self.db.transaction():
            self.check_field_can_change(f"{name} cannot be withdrawn from {self.config.name}")
            self._check_is_no_anchor(name)
            return self.save(replace(self.find_by_id(entered[name].id), withdrawn=True))

    def rename(self, old: str, new: str) -> Entrant:
        """Gives an entrant another name. Its versions, games, token and extension stay with it."""
        names = {each.name: each.id for each in self.entrants()}
        old, new = known_name(old, names, self.config.name), clean_name(new)
        with self.db.transaction():
            if self.find(new):
                raise BadInput(f"{old} cannot be renamed to {new}, which is another entrant's name")
            self.check_name_is_free(new)
            self._check_is_no_anchor(old)
            entrant = self.find_by_id(names[old])
            return self.save(replace(entrant, name=new, former_names=(entrant.name, *entrant.former_names)))

    def _check_is_no_anchor(self, name: str) -> None:
        anchors = self.config.format.anchors
        if name in anchors and all(each.name != name for each in listed_bots(self.config)):
            raise BadInput(f"{name} is an anchor. Take it out of the config's anchors first.")

    def record_hand_in(self, found: Entrant, lateness: Lateness | None = None) -> None:
        """Stores what an import has found out about an entrant, and how late the version in it was."""
        with self.db.transaction():
            entrant = self.find(found.name) or Entrant(found.name)
            versions = tuple(
                replace(each, lateness=_better_known(each.lateness, lateness))
                if each.version == found.hand_in.version
                else each
                for each in entrant.versions
            )
            kept = {key: getattr(entrant, key) for key in ("id", "former_names", "withdrawn")}
            if (changed := replace(found, versions=versions, **kept)) != entrant:
                self.save(changed)

    def dissolve(self, entrant: Entrant) -> None:
        """Takes an entrant out of the class and the contest, since its people are now in other teams."""
        with self.db.transaction():
            self.save(replace(self.find_by_id(entrant.id), people=(), withdrawn=True))

    # Deadlines, and what else belongs to this contest alone.

    def state(self) -> ContestState:
        query = "SELECT record FROM contests WHERE key IN (?, ?) ORDER BY key = ?"
        return (*self.db.records(ContestState, query, self._key, ANY_CONTEST, ANY_CONTEST), ContestState())[0]

    @contextmanager
    def changing_state(self) -> Iterator[ContestState]:
        """Stores the changes that the block makes."""
        with self.db.transaction():
            yield (state := self.state())
            if state != self.state():
                self.db.put("contests", self._key, state)

    def deadlines(self) -> Deadlines:
        """Each entrant's is the latest of `closes`, the config's extensions and the organiser's."""
        with self.db.transaction(write=False):
            state, written = self.state(), self.config.extensions
            entrants = self.entrants() if written or state.extensions.keys() - {""} else []
        closes, extensions = self.config.closes or state.closed, dict(written)
        taken = {entrant.name for entrant in entrants}
        for entrant in entrants:
            names = {entrant.name, *({*entrant.former_names} - taken)}
            if given := [*filter(None, [state.extensions.get(entrant.id), *map(written.get, names)])]:
                extensions[entrant.name] = max(given)
        return Deadlines(closes and max(closes, state.extensions.get("", closes)), extensions, closes)

    def extend(self, name: str | None, until: datetime) -> None:
        """Moves one entrant's deadline, or with no name everyone's, in place of the last such extension."""
        self.check_takes_entries()
        ids = {each.name: each.id for each in self.entrants()}
        with self.changing_state() as state:
            if not (closes := self.config.closes or state.closed):
                raise BadInput("submissions are open, and the config does not set closes")
            if until < closes:
                raise BadInput("that is earlier than the deadline without any extension")
            state.extensions[ids[known_name(name, ids, self.config.name)] if name else ""] = until

    def close(self) -> None:
        """Ends the submissions to a contest whose config has no `closes`."""
        config = self.config
        if config.qualifiers:
            self.check_takes_entries()
        if config.closes:
            raise BadInput(
                f"{config.name} closes when its config says. To close it sooner, change closes there."
            )
        with self.changing_state() as state:
            if not self.deadlines().is_closed():
                state.closed, state.extensions = datetime.now(UTC), {}


def _better_known(old: Lateness | None, new: Lateness | None) -> Lateness | None:
    """An import without a roster may know less of a hand-in than an earlier one did."""
    knows_less = new is None or (old and new.seconds is None and old.is_late >= new.is_late)
    return old if knows_less else new
