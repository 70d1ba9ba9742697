"""`arena new`."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.terminal import command_line
from arena.errors import BadInput
from arena.shipped import ROOT
from arena.text import printable

_NEXT_COMMAND = {".py": "check", ".js": "check", ".toml": "tournament"}


def new(path: Annotated[Path, typer.Argument(metavar="PATH", help="The file to write.")]) -> None:
    """Write a starter: a bot (.py, .js) or a config (.toml)."""
    suffix = path.suffix.lower()
    if suffix not in _NEXT_COMMAND:
        raise BadInput(f"{path}: the name must end in .py or .js for a bot, or in .toml for a config")
    starter = (ROOT / "protocol" / "starters" / f"starter{suffix}").read_bytes()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(starter)
    except FileExistsError as error:
        raise BadInput(f"{error.filename} exists already, and was left as it is") from None
    except (PermissionError, NotADirectoryError) as error:
        raise BadInput(f"{path}: {error.strerror}") from None
    print(printable(f"Wrote {path}. Next: {command_line(_NEXT_COMMAND[suffix], path)}"))
