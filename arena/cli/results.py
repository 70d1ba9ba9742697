"""The commands that read a whole results file: `results`, `export`, `verify` and `backup`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.arguments import Format, FormatOption, RunArgument, bot_in_standings, open_run
from arena.cli.standings import print_head_to_head, print_standings
from arena.cli.terminal import tell, until_reader_leaves
from arena.config import load_config
from arena.errors import BadInput
from arena.registry.backup import back_up_contest, back_up_results
from arena.registry.contests import config_of, is_results_file
from arena.registry.status import update_final
from arena.results.export import exported, exported_decisions
from arena.results.move_logs import read_move_logs
from arena.results.store import Store
from arena.results.verify import verify as verify_games
from arena.text import counted, printable


def results(
    run: RunArgument,
    output: FormatOption = Format.table,
    head_to_head: Annotated[
        bool, typer.Option("--head-to-head", help="Print how each two bots did against each other.")
    ] = False,
) -> None:
    """Print the standings, also while a run is going."""
    # The config beside a results file is not read, since that could run a game's code.
    config = None if is_results_file(run) else load_config(run)
    update_final(config)
    if head_to_head:
        with open_run(run) as store:
            print_head_to_head(store, output)
    else:
        print_standings(config.results if config else run, run, output)


@until_reader_leaves()
def export(
    run: RunArgument,
    game_file: Annotated[
        bool, typer.Option("--game", help="Print the text of the game's file, as it was for these games.")
    ] = False,
    decisions: Annotated[
        bool, typer.Option("--decisions", help="Write a line for each decision that a bot was asked.")
    ] = False,
    bot: Annotated[str | None, typer.Option(metavar="NAME", help="Only this bot's decisions.")] = None,
    with_logs: Annotated[
        bool, typer.Option("--logs", help="Add each move's time, and what its bot printed, which is private.")
    ] = False,
) -> None:
    """Write the games behind the standings, as JSON Lines."""
    if game_file and decisions:
        raise BadInput("--game and --decisions write different things, so give only one of them")
    if with_logs and (game_file or decisions):
        raise BadInput("--logs adds to whole games, so it goes with neither --game nor --decisions")
    if bot is not None and not decisions:
        raise BadInput("--bot needs --decisions. `arena games --bot NAME` lists a bot's games.")
    with open_run(run) as store:
        if game_file:
            _print_game_file(store)
        elif decisions:
            bot = None if bot is None else bot_in_standings(store, bot)
            for game in store.games():
                for decision in exported_decisions(game, bot):
                    print(json.dumps(decision, separators=(",", ":")))
        else:
            for game in store.games():
                logs = read_move_logs(store, game, range(game.terms.seats)) if with_logs else None
                print(json.dumps(exported(game, logs), separators=(",", ":")))


def _print_game_file(store: Store) -> None:
    terms = store.setup.terms
    if not terms.source:
        raise BadInput(f"--game: {terms.variant} is built in or installed, so {store.path} has no file of it")
    # A file must get the exact text, and a terminal no control characters.
    text = printable(terms.source, keep="\n\t") if sys.stdout.isatty() else terms.source
    sys.stdout.buffer.write(text.encode())


def verify(run: RunArgument) -> None:
    """Referee every stored game again, to find altered ones."""
    sound = problems = 0
    with open_run(run) as store:
        for problem in verify_games(store):
            if problem:
                problems += 1
                print(problem)
            else:
                sound += 1
    if problems:
        print(f"Found {counted(problems, 'problem')}; {counted(sound, 'game')} passed.")
        raise typer.Exit(1)
    print(f"Verified {counted(sound, 'game')}: every move is legal, and every result follows from the seed.")


def backup(
    run: RunArgument, target: Annotated[Path, typer.Argument(metavar="FILE", help="The copy to write.")]
) -> None:
    """Copy a contest safely, also while it is being played or served.

    A FILE that ends in .zip gets the whole contest: its config, game, entries and results. Any other gets
    the results file alone, and may replace an earlier copy of it.
    """
    if not target.parent.is_dir() or target.is_dir():
        raise BadInput(f"{target} must name a file in a folder that exists, such as backup.zip")
    try:
        if target.suffix.lower() != ".zip":
            with open_run(run) as store:
                back_up_results(store, target)
        elif config := config_of(run):
            back_up_contest(config, target)
        else:
            raise BadInput(f"{run}: give this contest's config, which leads to its entries")
    except PermissionError:
        raise BadInput(f"{target}: you may not write in that folder") from None
    tell(f"Wrote {target}. It holds the seed and the bots' source, so keep it private.")
