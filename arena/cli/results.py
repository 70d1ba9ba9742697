"""The commands that read a whole results file: `results`, `export` and `verify`."""

import json

import typer

from arena.cli.arguments import Format, FormatOption, RunArgument, results_path
from arena.cli.standings import print_standings
from arena.results.export import exported
from arena.results.store import open_store
from arena.text import counted
from arena.tournament.verify import verify as verify_games


def results(run: RunArgument, output: FormatOption = Format.table) -> None:
    """Print the standings, also while a run is going."""
    print_standings(results_path(run), run, output)


def export(run: RunArgument) -> None:
    """Write the games behind the standings, as JSON Lines."""
    with open_store(results_path(run)) as store:
        for game in store.games():
            print(json.dumps(exported(game), separators=(",", ":")))


def verify(run: RunArgument) -> None:
    """Referee every stored game again, to find altered ones."""
    sound = problems = 0
    with open_store(results_path(run)) as store:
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
