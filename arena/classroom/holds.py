"""Why a mark may not be final, and what the student and the organiser are told of it."""

import hashlib
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from arena.bots.snapshot import Snapshot
from arena.config import Config
from arena.errors import BadInput
from arena.formats.steps import bots_still_to_play
from arena.registry.listing import Candidate
from arena.registry.status import Status
from arena.registry.versions import as_stored
from arena.results.history import history_of
from arena.results.store import Store
from arena.tournament.stakes import stakes_of
from arena.tournament.terms import changed_terms


class Hold(NamedTuple):
    for_student: str
    for_organiser: str
    """{run} stands for the command that plays the missing games."""


UNFINISHED = Hold("Games are still to be played.", "Games are still to be played. Run: {run}")
LADDER = Hold(
    "The contest is still a ladder, and its final standings are yet to be played.",
    "The contest is still a ladder. After `closes` or `arena close`, its site plays the final standings, and "
    "so does: {run}",
)
OTHER_TERMS = Hold(
    "The contest has been changed since these games.", "The config has changed since the run. Run: {run}"
)
UNSETTLED = Hold(
    "More games are needed to settle this mark.",
    "The rubric, the class or `deals` has changed since the run, and they now need more games. Run: {run}",
)
NEW_VERSION = Hold("Its latest version has not played.", "Their latest bots have not played. Run: {run}")
OTHERS_CHANGED = Hold(
    "Other bots that this mark depends on have changed since these games.",
    "Bots that their marks depend on have been added, edited or removed. Run: {run}",
)
RIVAL_IN_DOUBT = Hold(
    "Its rank depends on whether another student's bot counts, which is not yet decided.",
    "They would lose points for `rank` to a bot from an earlier assignment. Withdraw or restore that one.",
)
DID_NOT_START = Hold(
    "It did not build or start, so it has not played.",
    "Their bots passed the check, but did not start. Put that right and run again, or give a mark under "
    "`adjust`.",
)
NEVER_MET = Hold(
    "There are no games to tell a part of the mark by.",
    "Each student must meet each bot in `beat`, as in a round robin or with `anchors`.",
)
OLD_REFUSAL = Hold(
    "The contest's rules or limits have changed since the hand-in was refused.",
    "They were refused under other rules or limits. Import again, and run again.",
)
DAYS_UNKNOWN = Hold(
    "It is not yet known by how many days the hand-in was late, if it was.",
    "Their days late are not known. Import with Moodle's worksheet, or with a roster that has a column "
    "`days late`, "
    "or give `days_late` under `adjust`. Times of hand-ins need `closes`.",
)
ONE_GRADE = Hold(
    "The course site takes only one mark for the whole team.",
    "Canvas would give all of their team one mark. Have it assign grades to each student individually, and "
    "download and import again.",
)
IMPORT_DOUBTS = {
    "earlier bot": Hold(
        "The latest download has no bot of yours that can play. The one that played is an earlier one.",
        "The latest download has no bot of theirs that can play, and an earlier one still does. `arena "
        "withdraw` gives them 0, and `arena entries --restore NAME@VERSION` lets that bot count.",
    ),
    "not settled": Hold(
        "Your hand-in could not be taken yet, for a reason that the organiser must settle. Ask them.",
        "The import could not take their work, for no fault of theirs. Put right what it says, and import "
        "again.",
    ),
    "withdrawn": Hold(
        "The bot was withdrawn, and the latest hand-in has not been entered.",
        "They were withdrawn, and have since handed in another bot. To enter it, restore their last version "
        "with `arena entries --restore`, and import again. Or give a `mark` under `adjust`.",
    ),
    "may be in a team": Hold(
        "It is not yet known whether a team handed in for you.",
        "Some hand-ins are teams', and these students may be members. A 0 for one would replace the whole "
        "team's "
        "mark. Import with Canvas's export of groups as the roster.",
    ),
}


def conditions_of(config: Config) -> str:
    """Returns a hash of all that a check's verdict depends on, but for the bot."""
    conditions = msgspec.json.encode([config.terms, config.python, config.sandbox], order="sorted")
    return hashlib.sha256(conditions).hexdigest()[:16]


def has_other_terms(config: Config, store: Store) -> bool:
    """Whether the config asks for other games than those that were played, or for more."""
    stored = store.setup
    if config.format.settle:  # Whether it needs more deals is a question for each mark: see `unsettled`.
        has_other_games = config.format != replace(stored.format, settle=True)
    else:
        has_other_games = config.format != stored.format or config.deals > stored.deals
    return has_other_games or bool(changed_terms(config, stored))


def unsettled(config: Config, candidates: dict[str, Candidate], store: Store) -> set[str]:
    """Names the bots that would play on under today's rubric and `deals`, after a run that has ended."""
    stakes, history = stakes_of(config, candidates.values()), history_of(store)
    if not config.format.settle or (stakes, config.deals) == (history.stakes, history.deals):
        return set()
    return bots_still_to_play(history._replace(format=config.format, deals=config.deals, stakes=stakes))


def changed_bots(candidates: dict[str, Candidate], store: Store, statuses: dict[str, Status]) -> set[str]:
    """Names the bots that a run would now add to the standings, replace there or take out."""
    seated = {each.bot.name: each.bot for each in store.field()}
    changed = seated.keys() - candidates.keys()
    for name, candidate in () if store.has_fixed_field() else candidates.items():
        version, bot = candidate.version, seated.get(name)
        if not version:
            with suppress(BadInput):  # A bot whose files cannot be read has no version.
                stored = [Snapshot(bot, store.archive(bot.version))] if bot else []
                version = as_stored(candidate.snapshot(), stored).bot.version
        failure = statuses[name].failure if name in statuses else None
        # A house bot changes only with arena itself, which leaves the marks that were given as they are.
        is_current = bot.version == version or candidate.is_house_bot if bot else not version
        if not is_current and (bot or not failure or failure.files not in ("", version)):
            changed.add(name)
    return changed
