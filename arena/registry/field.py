"""Works out a contest's field from its config, its entrants and, for a final, the contest before it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from arena.bots.bot import Bot
from arena.bots.names import stored_name
from arena.bots.snapshot import Snapshot
from arena.config import Config
from arena.errors import BadInput
from arena.formats.history import Stakes
from arena.formats.steps import bots_still_to_play
from arena.registry.contests import config_of, results_path, rounds_to
from arena.registry.listing import Candidate, listed_bots
from arena.registry.records import Entrant
from arena.registry.registry import Registry
from arena.results.history import history_of
from arena.results.store import Store, open_store
from arena.rubric import read_rubric
from arena.text import suggestion


def entrants_of(config: Config) -> list[Entrant]:
    """Returns a contest's entrants. Those of a final are those of its first round."""
    return Registry(rounds_to(config)[-1]).entrants()


def all_candidates(config: Config) -> list[Candidate]:
    """Returns the bots that the config lists, and then the entries. A final has qualifiers, and no entries.

    A name belongs to a bot that is listed by itself, or else to an entry, or else to a pattern's match.
    """
    listed, registry = listed_bots(config), Registry(config)
    if config.qualifiers:
        qualified = {each.name: each for each in _qualified_bots(config)}
        return [*qualified.values(), *(each for each in listed if each.name not in qualified)]
    entries = {
        each.name: entered_candidate(registry, each, each.entry.version)
        for each in registry.entrants()
        if each.entry
    }
    for position, bot in enumerate(listed):
        if bot.name in entries and bot.required:
            problem = "a bot that the config lists has its name. Rename that one, or run `arena withdraw`."
            entries[bot.name] = entries[bot.name].left_out(f"the submitted {bot.name}", problem)
        elif bot.name in entries:
            listed[position] = bot.without_name(f"the name {bot.name} belongs to a submitted bot")
    return [*listed, *entries.values()]


def fixed_field(config: Config) -> list[Candidate]:
    """Returns the bots of a Swiss or a knockout that has begun, by seed. Any other contest has none."""
    if not Registry(config).has_fixed_field():
        return []
    with open_store(config.results, check=False) as store:
        bots = {each.bot.name: each.bot for each in store.field()}
    return stored_candidates(config, store.path, [bots[name] for name in store.setup.field], required=False)


def entered_candidate(registry: Registry, entrant: Entrant, version: str) -> Candidate:
    entered = entrant.find_version(version)
    load = partial(registry.snapshot, entrant, version)
    is_foreign = not entered or entered.is_foreign
    return Candidate(entrant.name, load, required=False, checked=True, foreign=is_foreign, version=version)


def stored_candidates(
    config: Config | None, results: Path, bots: list[Bot], required: bool = True
) -> list[Candidate]:
    """Makes candidates of versions that have played. One is foreign unless `config` shows that it is not."""
    paths = {each.name: each.path for each in _listed_in(rounds_to(config))} if config else {}
    entered = {
        (name, version.version): version.is_foreign
        for entrant in (entrants_of(config) if config else ())
        for name in (entrant.name, *entrant.former_names)
        for version in entrant.versions
    }

    def load(bot: Bot) -> Snapshot:
        with open_store(results, check=False) as store:
            return Snapshot(bot, store.archive(bot.version))

    def candidate(bot: Bot) -> Candidate:
        is_foreign = entered.get(key := (bot.name, bot.version), bot.name not in paths)
        path = None if key in entered else paths.get(bot.name)
        return Candidate(bot.name, partial(load, bot), required, True, is_foreign, bot.version, path)

    return [*map(candidate, bots)]


def named_bot(config: Config, text: str) -> Candidate:
    """Finds one of a contest's bots by NAME, or by NAME@VERSION where the version may be cut short.

    A name alone means the version in the standings, or else the one that would play next.
    """
    played, seated, registry = [], {}, Registry(config)
    if config.results.exists():
        with open_store(config.results) as store:
            played = [each.bot for each in store.bots.values()]
            seated = {each.bot.name: each.bot for each in store.field()}
    text = stored_name(text)
    if text in seated:
        return stored_candidates(config, config.results, [seated[text]])[0]
    name, _, start = text.rpartition("@")
    stored = stored_candidates(config, config.results, [bot for bot in played if bot.name == name])
    versions = {each.version: each for each in stored}
    if entrant := registry.find(name):
        versions |= {
            each.version: entered_candidate(registry, entrant, each.version) for each in entrant.versions
        }
    matches = [version for version in versions if start and version.startswith(start.lower())]
    if len(matches) == 1:
        return replace(versions[matches[0]], required=True)
    current = {each.name: each for each in all_candidates(config)}
    if text in current:
        return replace(current[text], required=True)
    if versions:
        raise BadInput(f"{text} does not pick one of the versions of {name}: {', '.join(versions)}")
    raise BadInput(f"{text} is neither a file nor a bot of {config.path}{suggestion(name or text, current)}")


def _qualified_bots(config: Config) -> list[Candidate]:
    """Returns the bots that go on to a final, best first."""
    assert config.qualifiers
    source, top = config.qualifiers
    try:
        results = results_path(source)
        if results.resolve() == config.results.resolve():
            raise BadInput("a final cannot take its bots from its own results")
        with open_store(results) as store:
            best = _best_of(source, store, top)
    except BadInput as error:
        raise BadInput(f"{config.path}: qualifiers: {error}") from None
    return stored_candidates(config, results, best)


def _best_of(source: Path, store: Store, top: int) -> list[Bot]:
    """Returns a contest's `top` bots among those that compete. Raises BadInput while that is still open."""
    from arena.results.standings import compute_standings  # numpy is slow to import.

    standings, field, config = compute_standings(store), store.field(), config_of(source)
    if store.is_ladder():
        raise BadInput(f"{source} is still a ladder. Its final standings are played once it has closed.")
    if standings.provisional:
        raise BadInput(f"{source} still has games to play. Run `arena tournament` on it first.")
    barred = _not_competing(config, store)
    rows = zip(standings.order, standings.rows, strict=True)
    best = [field[index].bot for index, row in rows if row.rank and not (row.set_aside or row.bot in barred)]
    # A bot that has qualified once keeps its place in the later rounds.
    entrants = entrants_of(config) if config and not config.qualifiers else []
    in_doubt = {each.name for each in entrants if not each.takes_a_place}
    if names := [bot.name for bot in best[:top] if bot.name in in_doubt]:
        raise BadInput(
            f"{', '.join(names)} would qualify from {source} with a bot from an earlier assignment. "
            "Use `arena withdraw`, or `arena entries --restore NAME@VERSION` to let that bot count."
        )
    if store.setup.format.settle:
        _check_settled(source, store, top, barred | in_doubt)
    return best[:top]


def _check_settled(source: Path, store: Store, top: int, unranked: set[str]) -> None:
    """Raises BadInput unless a run that played only for its marks has also decided its `top` places."""
    if top not in store.setup.stakes.tops:
        raise BadInput(
            f"{source} played only for its marks, which does not show who its best {top} are. Add "
            f"{{ top = {top}, points = 0 }} to `rank` in its rubric, and run its tournament again."
        )
    places = Stakes(tops=(top,), unmarked=tuple(unranked))
    if bots_still_to_play(history_of(store)._replace(stakes=places)):
        raise BadInput(
            f"the bots that compete in {source} have changed, and its best {top} now need more games. "
            "Run `arena tournament` on it first."
        )


def _not_competing(config: Config | None, store: Store) -> set[str]:
    """Names the bots in a contest's standings that take no place in its final."""
    names = set(store.setup.format.anchors)
    if config is None:
        return names
    rounds, entrants = rounds_to(config), entrants_of(config)
    listed = _listed_in(rounds)
    for rubric in map(read_rubric, rounds):
        names |= {*rubric.exclude, *rubric.opponents}
    if entrants or any(not each.required for each in listed) or any(each.grading for each in rounds):
        names |= {each.name for each in listed if each.is_house_bot}
    return names | {each.bot.name for each in store.field() if is_withdrawn(each.bot, entrants)}


def is_withdrawn(bot: Bot, entrants: list[Entrant]) -> bool:
    return any(
        each.withdrawn and bot.name in (each.name, *each.former_names) and each.find_version(bot.version)
        for each in entrants
    )


def _listed_in(rounds: list[Config]) -> list[Candidate]:
    listed = []
    for config in rounds:
        with suppress(BadInput):  # Stored versions are to play, so the listed files need not be there.
            listed += listed_bots(config)
    return listed
