"""`arena tournament`."""

from functools import partial
from typing import Annotated

import typer

from arena.cli.arguments import (
    ConfigArgument,
    Format,
    FormatOption,
    MemoryOption,
    PinOption,
    SchedulerOption,
    WorkersOption,
)
from arena.cli.progress import Bar, RunProgress
from arena.cli.standings import print_standings
from arena.cli.stopping import run_until_stopped
from arena.cli.terminal import INTERRUPTED, command_line, tell, warn
from arena.config import load_config
from arena.registry.field import all_candidates
from arena.results.file import run_lock
from arena.tournament.machine import open_host
from arena.tournament.run import Options, run_tournament


def tournament(
    config_file: ConfigArgument,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Move the old results file aside and start again.")
    ] = False,
    retry: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Bring back a bot that was set aside. May be repeated."),
    ] = None,
    again: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Play a bot's forfeited games again, on the same deals."),
    ] = None,
    output: FormatOption = Format.table,
    pin: PinOption = True,
    memory: MemoryOption = None,
) -> None:
    """Play the games that are missing, and print the standings.

    Ctrl-C stops it once the deals in hand are whole, and a second Ctrl-C at once. Run again, it plays only
    what is new: after an interruption, more deals, a new bot or an edited one.
    """
    config = load_config(config_file)
    candidates = all_candidates(config)
    if len(candidates) == 1:
        warn(f"{candidates[0].name} is the only bot, so it plays copies of itself and gets no rating")
    options = Options(workers=workers, fresh=fresh, retry=retry or (), again=again or (), scheduler=scheduler)
    with run_lock(config.results), open_host(config, warn, pin, memory) as host, Bar() as bar:
        progress = RunProgress(bar, config.format.settle)

        def wind_down() -> bool:
            if options.wind_down.is_set() or not progress.has_planned:
                return False
            tell("Finishing the deals in hand. Press Ctrl-C again to stop at once.")
            options.wind_down.set()
            return True

        work = partial(run_tournament, config, candidates, host, options, progress)
        finished = run_until_stopped(work, wind_down) and not options.wind_down.is_set()
    progress.sum_up()
    if progress.has_planned:
        print_standings(config.results, config_file, output)
    if not finished:
        unfinished = [*["--fresh"] * fresh, *(word for name in options.again for word in ("--again", name))]
        words = unfinished * (not progress.has_planned) + (["--scheduler", scheduler] if scheduler else [])
        tell(f"\nInterrupted. To go on from here, run: {command_line('tournament', config_file, *words)}")
        raise typer.Exit(INTERRUPTED)
