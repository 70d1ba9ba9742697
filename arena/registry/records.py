"""What the registry keeps. These are stored as JSON, so a new field needs a default."""

import secrets
from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from arena.text import printable, shortened

IMPORTED, UPLOADED = "an import", "the site"
"""The origins of the versions that other people sent."""

ORGANISER = ""
"""It stands in place of an entrant's id, for the organiser's token."""
ANY_CONTEST = "*"
"""The key of the state that arena 0.2 kept. It holds for each config until that has a state of its own."""

DAY = 86400

UploadState = Literal["waiting", "checking", "accepted", "rejected", "failed"]
"""A bot is `rejected` for its own faults. `failed` is the site's doing."""


class Person(Struct, frozen=True):
    identifier: str = ""
    """What the course site knows them by."""
    real_name: str = ""
    email: str = ""
    site: str = ""
    """The course site's name. It is empty for work that came in a plain folder."""
    sheet_cells: tuple[tuple[str, str], ...] = ()
    """The headings and cells of their row in the site's own list that its grade sheet needs again."""


class Lateness(Struct, frozen=True):
    """What a course site says of when a hand-in came."""

    is_late: bool = False
    seconds: float | None = 0
    """How late it was. None if that is not known."""
    handed_in: datetime | None = None
    """If it is set, it decides. One that has no zone is in the zone of `closes`."""
    is_extended: bool = False
    """Whether the site has counted from an extension of its own."""


class Version(Struct, frozen=True):
    """One time that a version of a bot was entered."""

    version: str
    entered: datetime | None
    """arena 0.1 kept no time for a version that it replaced."""
    origin: str
    """IMPORTED, UPLOADED, or the folder from which it was submitted, if that is known."""
    lateness: Lateness | None = None
    """Only an import knows it."""
    passed: bool = True
    """An import may enter a bot that forfeited a game of its check."""

    @property
    def is_foreign(self) -> bool:
        return self.origin in (IMPORTED, UPLOADED)


Doubt = Literal["", "earlier bot", "may be in a team", "not settled", "withdrawn"]


class HandIn(Struct, frozen=True):
    """What became of an entrant's latest work in an import."""

    version: str = ""
    """It is empty if there was no bot in the work."""
    refusal: str = ""
    """Why it was not entered, in one line. An earlier version may still be playing."""
    verdict: str = ""
    """What the check said, if it came as far as that."""
    checked_under: str = ""
    """A hash of the terms of that check."""
    site: str | None = None
    """The course site that it came from. arena 0.2 did not keep that."""
    address: str = ""
    """How the download named it, where the site finds feedback by that."""
    is_by_team: bool = False
    """Whether it came under a team's name."""
    doubt: Doubt = ""
    """Why the entrant's mark cannot be final, if the import found a reason."""


class Entrant(Struct, frozen=True):
    """A person or a team, with the bot that they have in the contest."""

    name: str
    """The bot's name in the standings."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    former_names: tuple[str, ...] = ()
    people: tuple[Person, ...] = ()
    """Only those whom an import has found have any."""
    versions: tuple[Version, ...] = ()
    """Newest first."""
    withdrawn: bool = False
    hand_in: HandIn = HandIn()
    team: str = ""
    """The course site's or the roster's name for its people, if they are a team."""
    has_nickname: bool = False

    @property
    def entry(self) -> Version | None:
        """The version that is entered."""
        return self.versions[0] if self.versions and not self.withdrawn else None

    @property
    def takes_a_place(self) -> bool:
        """Whether their bot is ranked. One from an earlier assignment takes nobody's place."""
        return self.hand_in.doubt != "earlier bot"

    @property
    def real_name(self) -> str:
        return self.team or " & ".join(person.real_name for person in self.people if person.real_name)

    @property
    def identifier(self) -> str:
        return " ".join(sorted(person.identifier for person in self.people if person.identifier))

    @property
    def site(self) -> str:
        return self.people[0].site if self.people else ""

    def find_version(self, version: str) -> Version | None:
        return next((each for each in self.versions if each.version == version), None)


class StartFailure(Struct, frozen=True):
    """Why a bot could not be read, built or started."""

    name: str
    version: str
    """It is empty for a bot that the config lists."""
    detail: str
    stderr: str = ""
    files: str = ""
    """The version of the files that were tried, if they could be read."""

    def __str__(self) -> str:
        return f"{self.detail}\n{self.stderr}".rstrip()


class ContestState(Struct):
    """What belongs to one contest, although several configs may share the entrants."""

    paused: bool = False
    closed: datetime | None = None
    """When the organiser closed a contest whose config has no `closes`."""
    extensions: dict[str, datetime] = {}
    """By the entrant's id. The empty id stands for everyone."""
    start_failures: list[StartFailure] = []
    """Those of the latest run."""


class Upload(Struct, kw_only=True):
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    entrant: str
    """The entrant's id."""
    token: str
    """The hash of the token that sent it."""
    sent_as: str
    """The file's name as it came. It is empty if the entrant went back to an earlier version."""
    received: datetime
    state: UploadState = "waiting"
    text: str = ""
    refusal: str = ""
    """Why it was not entered, in one line."""
    version: str = ""

    @property
    def filename(self) -> str:
        """Its name, fit to be shown."""
        return shortened(printable(self.sent_as)) or f"back to {self.version}"

    @property
    def has_verdict(self) -> bool:
        return self.state not in ("waiting", "checking")
