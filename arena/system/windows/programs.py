"""Finds the programs that a bot names as it would on Linux, and says what they inherit."""

import math
import os
import shutil
from pathlib import Path

# A bot has one version on every system, so its commands have the names that they have on the server.
_OTHER_NAMES = {
    "cc": ("cc", "gcc", "clang"),
    "c++": ("c++", "g++", "clang++"),
    "make": ("make", "mingw32-make"),
    "python3": ("python",),  # python3 is usually only a link to the Microsoft Store.
}


def program_on_path(name: str) -> str | None:
    return next(filter(None, map(shutil.which, _OTHER_NAMES.get(name, [name]))), None)


def program_at(path: Path) -> Path:
    """Returns the file that a command such as ./bot means. A compiler adds .exe to the name."""
    return built if (built := Path(f"{path}.exe")).is_file() else path


def toolchain_variables() -> dict[str, str]:
    """Passes on nearly all of our environment, since programs here need many parts of it even to start."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("ARENA_", "PYTHON"))}
    return kept | {"PYTHONUTF8": "1"}  # A bot then reads its text files as it will on the server.


def lift_soft_limits() -> None:
    """Does nothing, as a program here inherits no limits."""


def most_open_files() -> float:
    return math.inf


def limit_to_blame(status: int | None, log: str, cpu_seconds: float, memory_mb: int) -> str | None:
    return None
