"""Finds the programs that a bot names."""

import shutil
from pathlib import Path


def program_on_path(name: str) -> str | None:
    return shutil.which(name)


def program_at(path: Path) -> Path:
    """Returns the file that a command such as ./bot means."""
    return path
