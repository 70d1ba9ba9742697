"""`arena check`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.checks.bot import check_bot
from arena.checks.game import check_game
from arena.cli.arguments import (
    ConfigOption,
    Format,
    FormatOption,
    SeatsOption,
    VariantOption,
    chosen_bot,
    chosen_config,
)
from arena.cli.output import print_rows
from arena.cli.stopping import run_to_end
from arena.cli.terminal import tell, warn
from arena.config import make_config
from arena.errors import BadInput
from arena.games.registry import BUILT_IN, choose_game, find_game, is_game_file, seat_counts
from arena.referee.data import Terms
from arena.text import printable
from arena.toml_file import read_toml
from arena.tournament.machine import host_for, open_host


def check(
    bot: Annotated[
        str, typer.Argument(metavar="BOT", help="A script, a folder or a zip. With --game, a game.")
    ],
    variant: VariantOption = None,
    seats: SeatsOption = None,
    contest: ConfigOption = None,
    game: Annotated[bool, typer.Option("--game", help="Test a game, by its .py file or its name.")] = False,
    output: FormatOption = Format.table,
) -> None:
    """Take a bot through the protocol and some games, or test a game.

    A bot plays in the sandbox and on the clock. With neither --variant nor --config, it plays both built-in
    games. A game is played at random, at each number of seats unless --seats or --config gives one.
    """
    if not game:
        _check_bot(bot, variant, seats, contest, output)
    elif variant is not None:
        raise BadInput("--game names the game, so leave out --variant")
    else:
        passed, report = check_game(_tables(bot, seats, contest), Path(bot).name)
        if output == Format.table:
            print(printable(report, keep="\n\t"))
        else:
            row = {"game": bot, "passed": passed, "verdict": report}
            print_rows([row], list(row), output)
        raise typer.Exit(0 if passed else 1)


def _tables(game: str, seats: int | None, contest: Path | None) -> list[Terms]:
    try:
        counts = seat_counts(find_game(*choose_game(game)))
    except BadInput as error:
        raise BadInput(f"--game {error}") from None
    if contest:
        variant = str(Path(game).absolute()) if is_game_file(game) else game
        values = read_toml(contest) | {"variant": variant} | ({} if seats is None else {"seats": seats})
        return [make_config(contest, values).terms]
    tables, refusals = [], []
    for count in counts if seats is None else [seats]:
        try:
            tables.append(chosen_config(None, game, count).terms)
        except BadInput as refusal:
            refusals.append((count, refusal))
    if not tables:
        raise refusals[0][1]
    for count, reason in refusals:
        warn(f"it is not tested at {count} seats, which its default rules do not allow: {reason}")
    return tables


def _check_bot(
    bot: str, variant: str | None, seats: int | None, contest: Path | None, output: Format
) -> None:
    fitting = [name for name, game in BUILT_IN.items() if seats is None or seats >= game.fewest_seats]
    variants = [variant] if variant is not None or contest or not fitting else [*fitting]
    configs = [chosen_config(contest, each, seats) for each in variants]
    candidate = chosen_bot(bot, configs[0])
    snapshot = candidate.snapshot()
    rows = []
    with open_host(configs[0], warn) as host:
        for config in configs:
            verdict = run_to_end(check_bot, snapshot, config.terms, host_for(host, [candidate]))
            rows.append(
                {
                    "bot": snapshot.bot.name,
                    "version": snapshot.bot.version,
                    "variant": config.terms.variant,
                    "seats": config.terms.seats,
                    "passed": verdict.passed,
                    "verdict": verdict.text,
                    "clock_share": verdict.clock_share,
                }
            )
            if output == Format.table:
                print(verdict.text, flush=True)
            if not verdict.passed:
                if verdict.started and len(configs) > 1:
                    tell("If it is meant for another game only, name that with --variant.")
                break
    if output != Format.table:
        print_rows(rows, list(rows[0]), output)
    if not verdict.passed:
        raise typer.Exit(1)
