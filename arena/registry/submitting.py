"""Checks a bot under a contest's terms, and enters it if it passes. Commands, imports and uploads all do."""

from typing import NamedTuple

import trio

from arena.bots.snapshot import Snapshot
from arena.checks.bot import Verdict, check_bot
from arena.checks.diagnosis import share_in_words
from arena.process.host import Host
from arena.registry.records import IMPORTED, UPLOADED, Entrant
from arena.registry.registry import Arrival, Registry


class Submitted(NamedTuple):
    verdict: Verdict
    text: str
    """The verdict in words, and what became of the bot."""
    entrant: Entrant | None = None
    """There is none unless the bot is entered."""
    is_new: bool = False


async def submit(registry: Registry, host: Host, snapshot: Snapshot, arrival: Arrival) -> Submitted:
    """Raises BadInput if the registry's rules refuse the bot, before or after its check."""
    name, contest = snapshot.bot.name, registry.config.name
    await trio.to_thread.run_sync(registry.check_may_enter, name, arrival, snapshot)
    before = registry.find(name)
    # The author of an imported bot cannot try again, and whether a check meets a rare fault is luck.
    is_lenient = arrival.origin == IMPORTED and not (before and before.entry and before.entry.passed)
    verdict = await check_bot(snapshot, registry.config.terms, host, persist=is_lenient)
    if not (verdict.can_finish if is_lenient else verdict.passed):
        outcome = f"It was not entered. Any earlier version of {name} stays in the contest."
        return Submitted(verdict, f"{verdict.text}\n{outcome}")
    entrant, is_new = await trio.to_thread.run_sync(
        registry.enter, snapshot, arrival._replace(passed=verdict.passed)
    )
    version, *earlier = (each.version for each in entrant.versions)
    if is_new:
        replacing = f", in place of {earlier[0]}" if earlier and earlier[0] != version else ""
        outcome = f"Entered {name} in {contest} as version {version}{replacing}."
    else:
        outcome = f"{name} is unchanged: version {version} was already entered in {contest}."
    if arrival.origin == UPLOADED and verdict.clock_share is not None:
        share = share_in_words(verdict.clock_share)
        outcome = f"These times are the server's: there it used {share} of its clock.\n{outcome}"
    return Submitted(verdict, f"{verdict.text}\n{outcome}", entrant, is_new)
