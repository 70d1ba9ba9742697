"""Where each bot stands in a contest, and keeping the results file in line with the registry."""

from contextlib import suppress
from typing import Literal, NamedTuple

from msgspec.structs import replace

from arena.config import Config
from arena.errors import BadInput, RunInProgress
from arena.formats.steps import next_round
from arena.registry.field import entrants_of, is_withdrawn
from arena.registry.records import Entrant, StartFailure
from arena.registry.registry import Registry
from arena.results.file import run_lock
from arena.results.history import history_of
from arena.results.store import Store, StoredBot, open_store
from arena.results.writer import open_writer

State = Literal["playing", "set aside", "joining", "left out", "too late", "withdrawn", "not entered"]


class Status(NamedTuple):
    name: str
    state: State
    """That of its newest version. The standings may still have the one before."""
    entrant: Entrant | None
    """A bot that the config lists has none."""
    stored: StoredBot | None
    """Its version in the standings."""
    failure: StartFailure | None
    can_retry: bool

    @property
    def is_seated(self) -> bool:
        """Whether the figures in the standings are those of the version that counts."""
        return self.state in ("playing", "set aside")


def statuses(registry: Registry, store: Store | None) -> dict[str, Status]:
    """Returns the status of every entrant, and of every other bot that plays or failed to, by name."""
    entrants = {each.name: each for each in entrants_of(registry.config)}
    seated = {each.bot.name: each for each in store.field()} if store else {}
    failures = {(each.name, each.version): each for each in registry.state().start_failures}
    is_fixed, is_final = bool(store and store.has_fixed_field()), bool(registry.config.qualifiers)
    listed = {name for name, version in failures if not version}
    found = {}
    for name in sorted({*seated, *listed, *(() if is_final else entrants)}, key=str.casefold):
        entrant, bot = entrants.get(name), seated.get(name)
        entry = entrant and not is_final and entrant.entry
        version = entry.version if entry else bot.bot.version if bot and is_final else ""
        names = (name, *entrant.former_names) if entrant else (name,)
        failure = next(filter(None, (failures.get((each, version)) for each in names)), None)
        is_entrants = bool(bot and entrant and entrant.find_version(bot.bot.version))
        state: State
        if bot and (is_fixed or is_final or bot.bot.version == version or not (entry or is_entrants)):
            state = "set aside" if bot.set_aside else "playing"
        elif failure:
            state = "left out"
        elif entry:
            state = "too late" if is_fixed else "joining"
        else:
            state = "withdrawn" if entrant and entrant.withdrawn else "not entered"
        can_retry = state in ("set aside", "left out") and not is_fixed
        found[name] = Status(name, state, entrant, bot, failure, can_retry)
    return found


def update_results(config: Config) -> None:
    """Carries renames and withdrawals into the results file. The caller holds `run_lock`."""
    if not config.results.exists():
        return
    entrants = entrants_of(config)
    held = {(each.name, version.version) for each in entrants for version in each.versions}
    new_names = {
        (former, version.version): each.name
        for each in entrants
        for former in each.former_names
        for version in each.versions
        if (former, version.version) not in held
    }
    with open_store(config.results, check=False) as store:
        keys = {bot_id: (each.bot.name, each.bot.version) for bot_id, each in store.bots.items()}
        renamed = {bot_id: new_names[key] for bot_id, key in keys.items() if key in new_names}
        can_leave = not (store.has_fixed_field() or config.qualifiers)
        leaving = {each.id for each in store.field() if can_leave and is_withdrawn(each.bot, entrants)}
    if not (renamed or leaving):
        return
    seeds = {name: seed for seed, name in enumerate(store.setup.field)}
    field = {}
    for each in sorted(store.field(), key=lambda each: seeds.get(each.bot.name, 0)):
        name = renamed.get(each.id, each.bot.name)
        # A renamed bot may take the name of one that the config no longer lists.
        if each.id not in leaving and (each.id in renamed or name not in field):
            field[name] = replace(each.bot, name=name), each.cards
    with open_writer(config.results, store.setup) as writer:
        writer.enter(store.setup, dict(field.values()), lambda bot: b"", renamed)
        writer.begin_round(next_round(history_of(writer)))


def update_final(config: Config | None) -> None:
    """Brings a final's names up to date. A rename reaches only the results of the config that it is given."""
    if config and config.qualifiers:
        with suppress(BadInput, PermissionError):  # A copy may be read-only, or lack its first round.
            update_results_if_idle(config)


def update_results_if_idle(config: Config) -> None:
    """As `update_results`, unless a run has the file. A site does it itself, as does the next run."""
    with suppress(RunInProgress), run_lock(config.results):
        update_results(config)
