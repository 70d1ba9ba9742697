"""Talking to the person at the terminal: messages on stderr, and tables."""

import shlex
import sys
from collections.abc import Sequence

from arena.text import printable

INTERRUPTED = 130


def tell(message: str) -> None:
    print(printable(message, keep="\n\t"), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")


def print_table(rows: Sequence[Sequence[object]], headings: Sequence[str]) -> None:
    from tabulate import tabulate

    print(tabulate([[printable(str(cell)) for cell in row] for row in rows], headings, disable_numparse=True))


def command_line(*words: object) -> str:
    """An arena command that can be pasted into a shell."""
    return shlex.join(["arena", *map(str, words)])
