"""`arena new`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from arena.classroom.handout import handout, withheld_points
from arena.cli.terminal import command_line, warn
from arena.config import load_config
from arena.errors import BadInput
from arena.shipped import ROOT, starter_files
from arena.text import printable

_STARTERS = {
    ".py": "starter.py",
    ".js": "starter.js",
    ".c": "c",
    ".cpp": "cpp",
    ".java": "java",
    ".rs": "rust",
    ".toml": "starter.toml",
}


def new(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH",
            help="The file to write. A compiled bot is a folder: my_bot.c writes my_bot/.",
        ),
    ],
    game: Annotated[bool, typer.Option("--game", help="Write a game of your own, and not a bot.")] = False,
    is_handout: Annotated[
        bool, typer.Option("--handout", help="Write a folder with all that a student needs, and no secret.")
    ] = False,
    contest: Annotated[
        Path | None, typer.Option("--config", metavar="CONFIG", help="The contest that the handout is for.")
    ] = None,
) -> None:
    """Write a starter: a bot (.py, .js, .c, .cpp, .java, .rs), a config (.toml), a game or a handout."""
    if not (is_handout or contest):
        _write_starter(path, game)
    elif is_handout and contest and not game:
        _write_handout(path, contest)
    else:
        raise BadInput("a handout is written by: arena new --handout FOLDER --config CONFIG")


def _write_handout(folder: Path, contest: Path) -> None:
    config = load_config(contest)
    files = handout(config)
    with _refusing_bad_place(folder):
        folder.mkdir(parents=True, exist_ok=True)
        # Whatever lay in the folder would go out with the handout.
        if any(folder.iterdir()):
            raise BadInput(f"{folder} is not empty, and was left as it is. Name a new folder.")
        for name, content in files.items():
            (folder / name).write_bytes(content)
    if points := withheld_points(config):
        warn(f"its rubric lacks the {points:g} points for beating bots of your own, which are not handed out")
    print(printable(f"Wrote the folder {folder}, with {', '.join(files)}. Give each student a copy."))


def _write_starter(path: Path, game: bool) -> None:
    suffix = path.suffix.lower()
    if game and suffix != ".py":
        raise BadInput(f"{path}: the name of a game's file must end in .py")
    if suffix not in _STARTERS:
        raise BadInput(
            f"{path}: the name must end in .py, .js, .c, .cpp, .java or .rs for a bot, "
            "or in .toml for a config"
        )
    starter = ROOT / "protocol" / "starters" / ("_game.py" if game else _STARTERS[suffix])
    if starter.is_dir():
        path = path.parent / path.stem
        wrote = f"the folder {path}, with the bot in {path / next(starter.glob(f'[Bb]ot{suffix}')).name}"
    else:
        wrote = str(path)
    with _refusing_bad_place(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        _copy(starter, path)
    next_command = ["check", "--game"] if game else ["tournament" if suffix == ".toml" else "check"]
    print(printable(f"Wrote {wrote}. Next: {command_line(*next_command, path)}"))


@contextmanager
def _refusing_bad_place(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise BadInput(f"{error.filename} exists already, and was left as it is") from None
    except (PermissionError, NotADirectoryError) as error:
        raise BadInput(f"{path}: {error.strerror}") from None


def _copy(source: Path, target: Path) -> None:
    """Copies a starter. Unlike shutil, it never overwrites, and it does not copy read-only modes."""
    if source.is_dir():
        target.mkdir()
        for file in starter_files(source):
            _copy(file, target / file.name)
    else:
        with target.open("xb") as copy:
            copy.write(source.read_bytes())
