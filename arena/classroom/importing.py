"""Checks the hand-ins side by side, enters those that pass, and records what became of each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal, NamedTuple

import trio
from msgspec.structs import replace

from arena.bots.snapshot import Snapshot
from arena.classroom.holds import conditions_of
from arena.classroom.naming import Place
from arena.config import Config
from arena.errors import BadInput, MachineTrouble
from arena.nursery import open_nursery
from arena.process.host import Host
from arena.process.install import BOTS_AT_ONCE
from arena.registry.records import IMPORTED, Doubt, Entrant
from arena.registry.registry import Arrival, Registry
from arena.registry.submitting import submit
from arena.system.files import lock_folder
from arena.text import printable

Status = Literal["entered", "unchanged", "refused", "missing", "unchecked"]


class Imported(NamedTuple):
    """What became of one place in the class."""

    student: Entrant
    status: Status
    reason: str = ""
    is_recorded: bool = True
    """False if the name may be somebody else's, whose marks would then go to this student."""
    is_machines_fault: bool = False


@contextmanager
def sole_import(config: Config) -> Iterator[None]:
    """Keeps other imports out, since two at once could give one name to two people."""
    config.entries.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        try:
            held.enter_context(lock_folder(config.entries))
        except BlockingIOError:
            raise BadInput(f"another import into {config.name} is running. Wait for it to end.") from None
        yield


class Importer:
    """Without a host it is a dry run, which checks no bot and writes nothing."""

    def __init__(self, registry: Registry, host: Host | None, recheck: bool) -> None:
        self._registry, self._host, self._recheck = registry, host, recheck
        self._conditions = conditions_of(registry.config)

    async def take_all(self, places: Sequence[Place], on_progress: Callable[[int], None]) -> list[Imported]:
        """Each is stored as soon as it is done, so an import that is stopped goes on from there."""
        outcomes: dict[int, Imported] = {}
        at_once = trio.CapacityLimiter(BOTS_AT_ONCE)

        async def settle(position: int, doubt: Doubt) -> None:
            student = outcomes[position].student
            student = replace(student, hand_in=replace(student.hand_in, doubt=doubt))
            outcomes[position] = outcomes[position]._replace(student=student)
            if self._host and outcomes[position].is_recorded:
                await trio.to_thread.run_sync(self._record, places[position], student)

        async def take(position: int, place: Place) -> None:
            async with at_once:
                outcomes[position] = await self._take(place)
                await settle(position, _doubt_about(place, outcomes[position]))
            on_progress(len(outcomes))

        async with open_nursery() as nursery:
            for position, place in enumerate(places):
                nursery.start_soon(take, position, place)
        # Where most of the class has handed in other work, this is another assignment.
        known = {
            at: each.known for at, each in enumerate(places) if each.work and each.known and each.known.entry
        }
        changed = [at for at in known if outcomes[at].student.hand_in.version != known[at].hand_in.version]
        for position in changed if 2 * len(changed) > len(known) > 1 else ():
            if outcomes[position].status == "refused" and not places[position].problem:
                await settle(position, "earlier bot")
        return [outcome for _, outcome in sorted(outcomes.items())]

    def _record(self, place: Place, student: Entrant) -> None:
        with self._registry.db.transaction():
            self._registry.record_hand_in(student, place.lateness)
            for entrant in place.dissolves:
                self._registry.dissolve(entrant)

    async def _take(self, place: Place) -> Imported:
        student = place.student
        for each in place.dissolves:
            place.notes.append(f"The entry {each.name} is withdrawn, as its people are in new teams.")
        if place.known and place.known.name != student.name:
            try:
                if self._host:
                    await trio.to_thread.run_sync(self._registry.rename, place.known.name, student.name)
                place.notes.append(f"Renamed from {place.known.name}.")
            except BadInput as error:
                return Imported(place.known, "refused", str(error), is_recorded=False)
        snapshot, problem = None, place.problem
        if place.work and not problem:
            try:
                snapshot = await trio.to_thread.run_sync(place.work.snapshot, student.name)
            except BadInput as error:
                problem = str(error)
        try:
            entrant = place.known or self._registry.find(student.name)
            holds = self._registry.holds
            is_entered = bool(
                entrant and snapshot and await trio.to_thread.run_sync(holds, entrant, snapshot)
            )
            if (
                entrant
                and entrant.entry
                and not (place.known or is_entered or place.wanted_name == student.name)
            ):
                conflict = (
                    f"an entry named {student.name} was submitted in another way, and may be somebody "
                    "else's. In a roster, give this entrant that nickname if it is theirs, or else another."
                )
                return Imported(student, "refused", conflict, is_recorded=False)
            if place.work is None:
                return Imported(student, "missing", problem or "Nothing in this download is theirs.")
            if snapshot is None:
                raise BadInput(problem)
            return await self._take_bot(student, entrant or student, snapshot, is_entered)
        except BadInput as error:
            reason = printable(str(error), keep="\n")
            return Imported(
                _with(student, snapshot.bot.version if snapshot else "", reason), "refused", reason
            )
        except MachineTrouble as error:
            return Imported(student, "unchecked", str(error), is_machines_fault=True)

    async def _take_bot(
        self, student: Entrant, entrant: Entrant, snapshot: Snapshot, is_entered: bool
    ) -> Imported:
        """`student` is as the import has them, and `entrant` as the registry does."""
        before, version, entry = student.hand_in, snapshot.bot.version, entrant.entry
        check = (before.verdict, before.checked_under) if version == before.version else ()
        unchecked = _with(student, version, "", *check)
        # One that was withdrawn when its team broke up, or for having handed in nothing, may come back.
        may_return = not entrant.people or (
            before.doubt == "earlier bot" and not entrant.find_version(version)
        )
        if entrant.withdrawn and not may_return:
            return Imported(unchecked, "unchanged", "It was withdrawn. `arena submit` enters it again.")
        if is_entered:
            return Imported(unchecked, "unchanged")
        if entry and entrant.find_version(version):
            later = f"Version {entry.version} came later, and plays. `arena entries --restore` goes back."
            return Imported(unchecked, "unchanged", later)
        has_failed = before.refusal and (before.version, before.checked_under) == (version, self._conditions)
        if has_failed and not self._recheck:
            return Imported(student, "refused", before.refusal)
        if self._host is None:
            self._registry.check_may_enter(student.name, Arrival(IMPORTED))
            return Imported(unchecked, "unchecked", f"It would replace {entry.version}." if entry else "")
        verdict, _, entered, _ = await submit(self._registry, self._host, snapshot, Arrival(IMPORTED))
        refusal = "" if entered else verdict.summary
        student = _with(student, version, refusal, verdict.text, self._conditions)
        if refusal:
            return Imported(student, "refused", refusal)
        notes = [
            f"It replaces {entry.version}." if entry else "",
            verdict.summary and f"It forfeited a game of its check: {verdict.summary}",
        ]
        return Imported(student, "entered", " ".join(filter(None, notes)))


def _doubt_about(place: Place, outcome: Imported) -> Doubt:
    student, status = outcome.student, outcome.status
    if place.problem or outcome.is_machines_fault:
        return "not settled"
    if status == "missing":
        return student.hand_in.doubt
    if status == "refused":
        return "earlier bot" if student.hand_in.doubt == "earlier bot" else ""
    is_new = student.withdrawn and status == "unchanged" and not student.find_version(student.hand_in.version)
    return "withdrawn" if is_new else ""


def _with(student: Entrant, version: str, refusal: str, verdict: str = "", conditions: str = "") -> Entrant:
    hand_in = replace(
        student.hand_in, version=version, refusal=refusal, verdict=verdict, checked_under=conditions
    )
    return replace(student, hand_in=hand_in)
