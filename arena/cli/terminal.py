"""Talking to the person at the terminal: messages on stderr, and tables."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from arena.system.shell import quote, reader_has_left
from arena.text import printable

INTERRUPTED = 130


def tell(message: str) -> None:
    print(printable(message, keep="\n\t"), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")


@contextmanager
def until_reader_leaves() -> Iterator[None]:
    """Ends the printing quietly if its reader, such as `head`, leaves. That is no failure."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        if not reader_has_left(error):
            raise
        # Python flushes stdout again as it exits, which must not fail in turn.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@until_reader_leaves()
def print_table(rows: Sequence[Sequence[object]], headings: Sequence[str]) -> None:
    from tabulate import tabulate

    print(tabulate([[printable(str(cell)) for cell in row] for row in rows], headings, disable_numparse=True))


def command_line(*words: object) -> str:
    """Writes an arena command that can be pasted into a shell."""
    return " ".join(["arena", *(quote(str(word)) for word in words)])
