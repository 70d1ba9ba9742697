"""The commands that end in a test of one bot against another: `compare` and `tune`."""

import glob
import json
import os.path
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from msgspec import structs

from arena.checks.tracebacks import describe_fault
from arena.cli.arguments import (
    BotArgument,
    ConfigOption,
    Format,
    FormatOption,
    PinOption,
    SchedulerOption,
    SeatsOption,
    SeedOption,
    VariantOption,
    WorkersOption,
    chosen_bot,
    chosen_config,
)
from arena.cli.output import Rows, print_result
from arena.cli.progress import Bar
from arena.cli.stopping import run_until_stopped
from arena.cli.terminal import INTERRUPTED, command_line, tell, warn
from arena.config import MAX_DEALS, Config
from arena.errors import BadInput
from arena.extras import require_extra
from arena.process.host import Host
from arena.registry.listing import Candidate
from arena.results.file import move_aside, run_lock
from arena.stats.sprt import LeadTest
from arena.text import counted
from arena.tournament.comparison import Comparison, kind_of_test
from arena.tournament.forfeits import Forfeits, comparisons_in
from arena.tournament.machine import open_host
from arena.tournament.run import Options
from arena.tuning.params import Settings, as_flags, parse_params, parse_start


def compare(
    new: Annotated[str, typer.Argument(metavar="NEW", help="The bot that may be better.")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bot to beat.")],
    variant: VariantOption = None,
    seats: SeatsOption = None,
    contest: ConfigOption = None,
    elo0: Annotated[float, typer.Option(metavar="ELO", help="A lead that is no improvement.")] = 0,
    elo1: Annotated[float, typer.Option(metavar="ELO", help="A lead that should not be missed.")] = 20,
    alpha: Annotated[float, typer.Option(metavar="P", help="The risk of 'stronger' at --elo0.")] = 0.05,
    beta: Annotated[float, typer.Option(metavar="P", help="The risk of 'not-stronger' at --elo1.")] = 0.05,
    max_deals: Annotated[
        int, typer.Option(min=1, max=MAX_DEALS, metavar="N", help="Stop undecided after this many.")
    ] = 10_000,
    results: Annotated[
        Path | None,
        typer.Option(
            "--output", metavar="FILE", help="Keep the games in this results file, and go on from it."
        ),
    ] = None,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.table,
    pin: PinOption = True,
) -> None:
    """Find out which of two bots is stronger.

    They play paired deals until a sequential test decides.
    At more than two seats the table is filled with copies of both.
    """
    config = chosen_config(contest, variant, seats)
    try:
        test = kind_of_test(config)(elo0, elo1, alpha, beta)
    except ValueError as error:
        raise BadInput(str(error)) from None
    own_files = _files_of(results, config) if results else []
    first, second = (_frozen_bot(bot, config, *own_files) for bot in (new, old))
    if first.name == second.name:
        first, second = first.renamed(f"the new {first.name}"), second.renamed(f"the old {second.name}")
    comparison = Comparison(first, second, test, replace(config, deals=max_deals, seed=seed), warn, results)
    with run_lock(results) if results else nullcontext(), open_host(config, warn, pin) as host:
        host = structs.replace(host, private=(*host.private, *map(str, own_files)))
        finished = _run_comparison(comparison, host, Options(workers=workers, scheduler=scheduler))
    figures = _figures(comparison)
    print_result(output, figures, Rows([figures], list(figures)), [_conclusion(comparison)])
    if not finished:
        tell("Interrupted before the test could decide." + " The same command goes on." * bool(results))
        raise typer.Exit(INTERRUPTED)
    if comparison.repeats:
        tell("More repeats cannot decide it. That takes chance in the game, such as a random opening.")
    elif test.verdict == "undecided":
        tell("A larger --max-deals may decide it.")


def _frozen_bot(text: str, config: Config, *private: Path) -> Candidate:
    """Reads a bot without any comparison's files, which would make it a new version with each game."""
    comparisons = comparisons_in(Path(text)) if os.path.isdir(text) else ()  # noqa: PTH112 (Path may raise)
    return chosen_bot(text, config, *private, *comparisons).frozen()


def _files_of(results: Path, config: Config) -> list[Path]:
    """Checks the name given as --output. Returns the files that go with it, which are no part of any bot."""
    if results.is_dir() or not results.parent.is_dir() or results.suffix.lower() == ".toml":
        raise BadInput(f"--output must name a file such as games.db in a folder that exists, not {results}")
    if config.path.exists() and results.resolve() in config.private_paths():
        raise BadInput(f"--output: {results} belongs to the contest {config.path}. Choose another name.")
    path, beside = results.resolve(), results.with_suffix(".toml")
    if beside.name.lower() in ("bot.toml", "cargo.toml"):
        raise BadInput(
            f"--output: the config beside {results} would be {beside.name}, which is the name of the file "
            "that says how to build and run a bot. Choose another name."
        )
    return [path, Path(f"{path}-wal"), beside.resolve()]


def tune(
    bot: BotArgument,
    param: Annotated[
        list[str],
        typer.Option(metavar="NAME=LOW:HIGH[:STEP]", help="A setting and its range. May be repeated."),
    ],
    start: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A starting value.  [default: the bot's own]"),
    ] = None,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="BOT", help="An opponent. May be repeated.  [default: the bot as it starts]"),
    ] = None,
    variant: VariantOption = None,
    seats: SeatsOption = None,
    contest: ConfigOption = None,
    generations: Annotated[int, typer.Option(min=1, max=10_000, metavar="N", help="Rounds of trials.")] = 20,
    deals: Annotated[int, typer.Option(min=1, max=MAX_DEALS, metavar="N", help="For each trial.")] = 60,
    state: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the search is kept.  [default: NAME.tune.json]")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Move that file aside and start again.")] = False,
    seed: SeedOption = None,
    workers: WorkersOption = None,
    scheduler: SchedulerOption = None,
    output: FormatOption = Format.table,
    pin: PinOption = True,
) -> None:
    """Search for a bot's best settings, which it gets as --NAME VALUE.

    It ends with a test of the best settings against the starting ones, on new deals. Run again, it goes on
    from where it was.
    """
    require_extra("tune", "arena tune")
    from arena.tuning.search import Search
    from arena.tuning.tuner import Tuner

    params = parse_params(param)
    first = parse_start(start or (), params)
    config = replace(chosen_config(contest, variant, seats), deals=deals)
    state = state or Path(f"{chosen_bot(bot, config).name.replace('/', '_')}.tune.json")
    # The search's files are no part of the bot, or every generation would make it a new version.
    kept = state.resolve().parent.glob(f"{glob.escape(state.name)}*")
    tuned = _frozen_bot(bot, config, *kept)
    opponents = [_frozen_bot(each, config) for each in against or ()]
    tuner = Tuner(tuned, params, first, opponents, config, warn, _first_forfeit)
    options = Options(workers=workers, scheduler=scheduler)
    with run_lock(state), open_host(config, warn, pin) as host:
        if fresh and state.exists():
            warn(f"the old search is now in {move_aside(state)}")
        search = Search(state, tuner.setup, seed)
        tell(f"Tuning {tuned.name} at {config.terms.variant}, {config.terms.seats} seats, in {state}.")
        before = search.done

        def show(share: float) -> None:
            text = f"generation {search.done + 1} of {generations},"
            bar.show(int(100 * (search.done - before + share)), 100 * (generations - before), text)

        def sum_up(mean: float) -> None:
            scored = (
                f"{config.ranking.turned(mean):.4g} points a game"
                if config.ranking.by_score
                else f"{mean:.1%}"
            )
            tell(f"Generation {search.done}: the trials scored {scored}. Now at {as_flags(search.best())}")

        with Bar() as bar:
            finished = run_until_stopped(partial(tuner.run, search, generations, host, options, show, sum_up))
        if not (finished and _run_comparison(comparison := tuner.final_test(search), host, options)):
            tell(f"Interrupted after {search.done} of {generations} generations. The same command goes on.")
            raise typer.Exit(INTERRUPTED)
    _print_tuned(search.best(), comparison, output)


def _print_tuned(best: Settings, comparison: Comparison, output: Format) -> None:
    figures, numbers = _figures(comparison), {name: json.loads(value) for name, value in best.items()}
    row = figures | {f"--{name}": value for name, value in numbers.items()}
    if comparison.test.verdict == "stronger":
        advice = "Use these settings"
    elif comparison.repeats:
        advice = "Without chance in the game, the best found cannot be tested"
    else:
        advice = "Nothing was gained by the best found"
    paragraph_break = [""] if output == Format.markdown else []
    lines = [_conclusion(comparison), *paragraph_break, f"{advice}: {as_flags(best)}"]
    print_result(output, figures | {"settings": numbers}, Rows([row], list(row)), lines)


def _run_comparison(comparison: Comparison, host: Host, options: Options) -> bool:
    """Plays the comparison with a progress bar. Returns False if it was interrupted."""
    new, old, terms = comparison.new.name, comparison.old.name, comparison.config.terms
    with Bar(time_left=False) as bar:
        tell(f"Comparing {new} with {old} at {terms.variant}, {terms.seats} seats.")
        try:
            show = partial(_show, comparison.test, bar)
            return run_until_stopped(partial(comparison.run, host, options, show))
        finally:
            if kept := comparison.kept:
                for name, forfeits in comparison.forfeits.items():
                    games = counted(forfeits.games, "game")
                    warn(f"{name} forfeited {games}. The first {_first_forfeit(forfeits, kept)}")


def _first_forfeit(forfeits: Forfeits, run: Path) -> str:
    """Says how a bot first forfeited, and gives the commands that show that game."""
    game, fault = forfeits.first_game, forfeits.fault
    return (
        f"({fault.kind}): {describe_fault(fault.detail, fault.stderr, fault.kind).quoted()}\n"
        f"  To see the game: {command_line('replay', run, game)}\n"
        f"  To run the bot on it again: {command_line('debug', run, game, '--seat', fault.seat)}"
    )


def _show(test: LeadTest, bar: Bar) -> None:
    nearness = max(test.llr / bound for bound in test.bounds)
    leaning = "stronger" if test.llr > 0 else "not stronger"
    bar.show(int(100 * nearness), 100, f"{counted(test.deals, 'deal')}, {_lead(test)}, leaning to {leaning}")


def _figures(comparison: Comparison) -> dict[str, object]:
    test, repeats = comparison.test, len(comparison.repeats)
    key, digits = ("lead", 6) if comparison.config.ranking.by_score else ("elo", 2)
    lead, low, high = (None if each is None else round(each, digits) for each in test.estimate())
    return {
        "verdict": test.verdict,
        key: lead,
        "low": low,
        "high": high,
        "deals": test.deals,
        "repeats": repeats,
    }


def _conclusion(comparison: Comparison) -> str:
    test, new, old = comparison.test, comparison.new.name, comparison.old.name
    evidence = f"{_lead(test)} after {counted(test.deals, 'deal')}"
    if comparison.repeats:
        evidence += f", not counting {len(comparison.repeats):,} more that were repeats of the same games"
    if test.verdict == "undecided":
        return f"It is undecided whether {new} is stronger than {old}: {evidence}."
    if test.verdict == "stronger":
        claim = (
            "stronger than"
            if test.elo0 >= 0
            else f"not {_bound(test, -test.elo0)} {test.unit.name} weaker than"
        )
        lead, risk = test.elo0, test.alpha
    else:
        high = test.estimate()[2]
        claim = "weaker than" if high is not None and high < 0 else "not shown to be stronger than"
        lead, risk = test.elo1, test.beta
    doubt = f"a true lead of {_bound(test, lead)} would get this verdict only {100 * risk:g}% of the time"
    return f"{new} is {claim} {old}: {evidence}; {doubt}."


def _lead(test: LeadTest) -> str:
    unit, (lead, *ends) = test.unit, test.estimate()
    interval = " to ".join(unit.number(end, "+") for end in ends if end is not None)
    return unit.amount(lead, sign="+") + (interval and f" (95% interval {interval})")


def _bound(test: LeadTest, elo: float) -> str:
    """Writes --elo0 or --elo1 in the test's unit."""
    return f"{round(test.in_unit(elo), test.unit.digits or 6):zg}"
