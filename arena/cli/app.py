"""Lists the commands, and turns their failures into a message and an exit status."""

import gc
import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Annotated, NoReturn

import typer

from arena.cli.terminal import INTERRUPTED, tell
from arena.errors import BadInput, CannotGoOn, machine_failure
from arena.system.shell import write_unicode
from arena.version import VERSION

# Each command is the function of its name in the module that is given here, with an underscore after a
# keyword. The summaries are here so that --help need not import the commands.
_GROUPS = {
    "To write a bot or a game": {
        "new": ("new", "Write a starter: a bot, a config, a game or a class's handout."),
        "check": ("check", "Test a bot or a game, and say what is wrong."),
        "play": ("play", "Play against bots, in the terminal or a browser."),
        "submit": ("entries", "Check a bot, and enter it in a contest."),
    },
    "To make a bot better": {
        "compare": ("compare", "Find out which of two bots is stronger."),
        "games": ("replay", "List games, to find one worth replaying."),
        "replay": ("replay", "Print one game."),
        "debug": ("debug", "Run a bot again on the messages that it got in a game."),
        "review": ("review", "Find the decisions and habits that cost a bot most."),
        "tune": ("compare", "Search for a bot's best settings."),
    },
    "To run a tournament": {
        "tournament": ("tournament", "Play the games that are missing, and print the standings."),
        "results": ("results", "Print the standings, also while a run is going."),
        "report": ("report", "Write the standings and some replays as one HTML page."),
        "export": ("results", "Write the games as JSON Lines."),
        "verify": ("results", "Referee every stored game again, to find altered ones."),
        "backup": ("results", "Copy a contest safely, also while it is being played."),
    },
    "To run a contest for a class or a club": {
        "doctor": ("doctor", "Say what this machine offers a contest."),
        "serve": ("site", "Host the contest's site."),
        "token": ("site", "Print a secret for each entrant of the site, or for its organiser."),
        "import": ("importing", "Check and enter a whole class's bots."),
        "entries": ("entries", "List the entrants' versions, and point out copies."),
        "rename": ("entries", "Give an entrant another name."),
        "withdraw": ("entries", "Take an entrant's bot out of a contest."),
        "close": ("site", "End the submissions."),
        "grade": ("marks", "Give each student a mark."),
        "feedback": ("marks", "Write a page of feedback for each student."),
    },
}
_MODULES = {name: module for commands in _GROUPS.values() for name, (module, _) in commands.items()}


def _overview() -> str:
    """Writes the text of --help. A \\b keeps typer from filling the paragraph that follows it."""
    groups = (
        "\n".join(["\b", f"{title}:", *(f"  {name:<12}{summary}" for name, (_, summary) in commands.items())])
        for title, commands in _GROUPS.items()
    )
    about = "Tournaments and contests for bots, at two folk card games or at a game of your own."
    return "\n\n".join([about, *groups, "`arena COMMAND --help` says more of each."])


app = typer.Typer(
    help=_overview(),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"arena {VERSION}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass


def _add_command(asked: str) -> None:
    """Imports only this command. If there is no such, it adds them all, so that typer can suggest one."""
    from arena.cli.isolation import isolate_games

    isolate_games()
    for name in [asked] if asked in _MODULES else _MODULES:
        function = f"{name}_" if iskeyword(name) else name
        app.command(name)(getattr(import_module(f"arena.cli.{_MODULES[name]}"), function))


def run() -> None:
    # The ratings' matrices are small, and idle BLAS threads would spin on the bots' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        write_unicode()
        if sys.argv[1:2] not in ([], ["-h"], ["--help"], ["--version"]):
            _add_command(sys.argv[1])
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
