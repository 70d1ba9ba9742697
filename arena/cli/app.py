"""Lists the commands, and turns their failures into a message and an exit status."""

import os
import sys
from typing import Annotated, NoReturn

import typer

from arena.cli import (
    check,
    compare,
    debug,
    entries,
    games,
    new,
    play,
    replay,
    report,
    results,
    site,
    tournament,
)
from arena.cli.terminal import INTERRUPTED, tell
from arena.errors import BadInput, CannotGoOn, machine_failure

app = typer.Typer(
    help="Tournaments and contests for bots that play Crazy Eights and Ethiopian Crazy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (tournament, results, new, check, compare, play, games, replay, debug, entries, report, site):
    for command in module.COMMANDS:
        app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"arena {version('crazy-arena')}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass


def run() -> None:
    # The ratings' matrices are small, and idle BLAS threads would spin on the bots' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="arena")
    except BadInput as error:
        _fail(str(error), 2)
    except CannotGoOn as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(machine_failure(error), 1)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _fail(message: str, status: int) -> NoReturn:
    tell(f"error: {message}")
    sys.exit(status)
