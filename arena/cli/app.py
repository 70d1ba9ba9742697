"""Lists the commands, and turns their failures into a message and an exit status."""

import gc
import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Annotated, NoReturn

import typer

from arena.cli.isolation import isolate_games
from arena.cli.terminal import INTERRUPTED, tell
from arena.errors import BadInput, CannotGoOn, machine_failure
from arena.system.shell import write_unicode

# Each command is the function of its name in one of these modules, with an underscore after a keyword.
# In the order of --help.
_COMMANDS = {
    "tournament": ["tournament"],
    "results": ["results", "export", "verify", "backup"],
    "new": ["new"],
    "check": ["check"],
    "compare": ["compare", "tune"],
    "play": ["play"],
    "replay": ["games", "replay"],
    "debug": ["debug"],
    "review": ["review"],
    "importing": ["import"],
    "entries": ["submit", "entries", "withdraw", "rename"],
    "marks": ["grade", "feedback"],
    "report": ["report"],
    "site": ["serve", "token", "close"],
    "doctor": ["doctor"],
}

app = typer.Typer(
    help="Tournaments and contests for bots that play Crazy Eights and Ethiopian Crazy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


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


def _add_commands(asked: list[str]) -> None:
    """Adds only the command that was asked for, if any was: importing them all would slow every start."""
    every = [(module, name) for module, names in _COMMANDS.items() for name in names]
    for module, name in [(module, name) for module, name in every if name in asked] or every:
        function = f"{name}_" if iskeyword(name) else name
        app.command(name)(getattr(import_module(f"arena.cli.{module}"), function))


def run() -> None:
    # The ratings' matrices are small, and idle BLAS threads would spin on the bots' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        write_unicode()
        isolate_games()
        _add_commands(sys.argv[1:2])
        gc.freeze()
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
