"""A run from end to end: starts the bots, enters them in the results file, and plays what is missing."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field

import trio
from msgspec.structs import replace

from arena.bots.names import known_name
from arena.config import Config
from arena.errors import BadInput, CannotGoOn, Warn
from arena.extras import require_extra
from arena.process.host import Host
from arena.process.workspace import bot_archive
from arena.registry.field import fixed_field
from arena.registry.listing import Candidate
from arena.registry.registry import Registry
from arena.registry.status import update_results
from arena.registry.versions import as_stored
from arena.results.file import move_aside
from arena.results.queries import find_games
from arena.results.store import open_store
from arena.results.writer import Writer, open_writer
from arena.system.processes import core_count
from arena.text import shortened
from arena.tournament.cards import assign_cards
from arena.tournament.machine import host_for
from arena.tournament.rounds import Listener, Play
from arena.tournament.stakes import stakes_of
from arena.tournament.starting import Started, start_bots
from arena.tournament.terms import check_same_terms, check_table_count, setup_for
from arena.workers.interface import Workers
from arena.workers.local import local_workers


@dataclass(frozen=True)
class Options:
    workers: int | None = None
    """Default: one for each core."""
    fresh: bool = False
    retry: Sequence[str] = ()
    again: Sequence[str] = ()
    """The bots whose forfeited games are to be played again."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then play in place of local ones."""
    wind_down: trio.Event = field(default_factory=trio.Event)
    """Setting it ends the run once the deals in hand are whole."""
    is_served: bool = False


async def run_tournament(
    config: Config, candidates: Sequence[Candidate], host: Host, options: Options, listener: Listener
) -> None:
    """Plays the games that are missing. The caller holds `results.file.run_lock`."""
    registry, kept = (
        Registry(config),
        config.results if config.results.exists() and not options.fresh else None,
    )
    check_table_count(config, len(candidates))
    if kept:
        with open_store(kept) as store:
            check_same_terms(config, store)
        update_results(config)
        candidates = _as_begun(config, candidates, listener.warn)
    names = [each.name for each in candidates]
    retry = [known_name(name, names, "--retry") for name in options.retry]
    for name in retry if kept else ():
        registry.check_may_retry(name)
    again = [known_name(name, names, "--again") for name in options.again]
    if again and not kept:
        raise BadInput("--again is for games that have been played, so it needs the results, and no --fresh")
    for name in again:
        registry.check_field_can_change(f"the games of {name} cannot be played again")
    for anchor in config.format.anchors:
        known_name(anchor, names, f"{config.path}: anchors")
    stakes = stakes_of(config, candidates)
    for threshold in stakes.thresholds:
        known_name(threshold.bot, names, f"{config.path}: grading.beat")
    host = host_for(host, candidates)
    # On a site, one entrant must not stop everyone's games. But a field that is fixed needs all its bots.
    is_ladder = options.is_served and not (config.format.has_stages or config.qualifiers)
    async with open_workers(host, options, listener.warn) as workers:
        started = await start_bots(candidates, host, config.terms.limits, listener, kept)
        if config.entries.exists() or started.failures:
            with registry.changing_state() as state:
                # Those that a Swiss or a knockout began without are never tried again.
                earlier = state.start_failures if kept and registry.has_fixed_field() else []
                state.start_failures = [each for each in earlier if each.name not in names] + started.failures
        _check_field(config, names, started, is_ladder, listener.warn)
        if is_restart := config.results.exists() and options.fresh:
            listener.warn(f"the old results are now in {move_aside(config.results)}")
        with open_writer(config.results, setup := setup_for(config)) as writer:
            listed = {each.name for each in candidates if each.path}
            cards = assign_cards(writer, started.bots, listed, registry.deadlines(), is_ladder, is_restart)
            setup = replace(setup, seed=writer.setup.seed, salt=writer.setup.salt, stakes=stakes)
            writer.enter(setup, cards, lambda bot: bot_archive(host, bot).read_bytes())
            for name in retry:
                if not writer.retry(name):
                    listener.warn(f"{name} was not set aside, so --retry changes nothing")
            play = Play(writer, workers, listener)
            if again:
                await _play_again(play, writer, again, listener)
            await play.to_end(options.wind_down)


async def _play_again(play: Play, writer: Writer, names: list[str], listener: Listener) -> None:
    """Plays these bots' forfeited games again, and brings back those that were set aside for them."""

    def forfeited(name: str) -> set[int]:
        return {game.record.game for game in find_games(writer, name, None, "faults")}

    before = {name: forfeited(name) for name in names}
    await play.again(set().union(*before.values()))
    for name, games in before.items():
        writer.retry(name)
        listener.played_again(name, len(games), len(games & forfeited(name)))


def open_workers(host: Host, options: Options, warn: Warn) -> AbstractAsyncContextManager[Workers]:
    if options.scheduler is None:
        return local_workers(host, options.workers or core_count(), warn)
    if options.workers:
        raise BadInput("--workers does not go with --scheduler, where all of the cluster's workers play")
    require_extra("cluster", "--scheduler")
    from arena.workers.cluster import cluster_workers

    return cluster_workers(options.scheduler, host, warn)


def _as_begun(config: Config, candidates: Sequence[Candidate], warn: Warn) -> Sequence[Candidate]:
    """A Swiss or a knockout plays to its end with the bots and versions that it began with."""
    fixed = {each.name: each for each in fixed_field(config)}
    changed = fixed.keys() - {each.name for each in candidates}
    for candidate in candidates if fixed else ():
        with suppress(BadInput):
            stored = fixed.get(candidate.name)
            if (
                not stored
                or as_stored(candidate.snapshot(), [stored.snapshot()]).bot.version != stored.version
            ):
                changed.add(candidate.name)
    if changed:
        warn(
            f"this {config.format.schedule} plays on with the bots that it began with, so these additions, "
            f"edits or removals do not count: {shortened(', '.join(sorted(changed)), 300)}. "
            "--fresh starts again."
        )
    return list(fixed.values()) or candidates


def _check_field(config: Config, names: list[str], started: Started, is_ladder: bool, warn: Warn) -> None:
    """Warns of the bots that did not start, and stops a run that cannot do without them."""
    for failure in () if is_ladder else started.no_longer_working:
        raise CannotGoOn(
            f"the bot {failure.name} worked before and is unchanged, so this machine must have changed. "
            f"{failure}\nNo bot is to blame, and the standings are as they were. Put that right and run the "
            "command again, or take the bot out."
        )
    working = {bot.name for bot in started.bots}
    for failure in started.failures:
        outcome = "did not start, but keeps its place" if failure.name in working else "is left out"
        warn(f"{failure.name} {outcome}: {failure}")
    if not working:
        raise BadInput(
            f'{config.path}: there is no bot to play. List some: bots = ["my_bot.py", "builtin:random"], '
            "or enter them with `arena submit`."
        )
    is_for_one = config.format.schedule == "gauntlet" and not config.format.anchors
    for name in names[:1] if is_for_one else config.format.anchors:
        if name not in working:
            raise BadInput(f"{config.path}: the gauntlet needs {name}, which cannot play")
