"""Tells a process that a user's game has hung in its child, through two files in a folder that they share.

Usually the child notices, writes `hang` and exits. But compiled code that keeps the interpreter's lock stops
all of its threads except faulthandler's. That one adds their stacks to `stacks` each second, and a healthy
child keeps the file empty. So its entries count the seconds of a freeze, and a suspension adds only one.
"""

import faulthandler
import os
import re
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from traceback import FrameSummary

import trio

from arena.games import watch
from arena.nursery import in_background

_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')


@asynccontextmanager
async def watching_for_stalls(workspace: str) -> AsyncIterator[str]:
    """Yields a folder for the child's `reporting_stalls`, and raises Hung if a game hangs there."""

    async def keep_looking() -> None:
        while True:
            await trio.sleep(watch.LOOK_SECONDS)
            _check_for_freeze(stacks)

    with tempfile.TemporaryDirectory(prefix="stalls-", dir=workspace) as folder:
        (stacks := Path(folder, "stacks")).touch()
        try:
            async with in_background(keep_looking):
                yield folder
        finally:
            _check_for_hang(Path(folder, "hang"))


def _check_for_hang(report: Path) -> None:
    if report.exists():
        raise watch.Hung(report.read_text("utf-8")) from None


def _check_for_freeze(stacks: Path) -> None:
    entries = stacks.read_text("ascii", "replace").split("Timeout (")[1:]
    if len(entries) <= watch.SECONDS:
        return
    for thread in entries[-2].split("\n\n"):  # The last entry may be only half written.
        stack = [FrameSummary(file, int(line), name) for file, line, name in _FRAME.findall(thread)]
        if any((frame.filename, frame.name) == (watch.__file__, "watched") for frame in stack):
            raise watch.hung_at(stack[::-1])


@contextmanager
def reporting_stalls(folder: str) -> Iterator[None]:
    """Keeps the child's side of the folder for the length of the block."""

    def give_up(hung: watch.Hung) -> None:
        try:
            Path(folder, "hang").write_text(str(hung), "utf-8", "backslashreplace")
        finally:
            os._exit(1)  # No thread can be made to leave a game. The bots end with this process.

    def start_afresh() -> None:
        faulthandler.dump_traceback_later(1, repeat=True, file=stacks)
        stacks.truncate(0)

    with Path(folder, "stacks").open("ab") as stacks:
        start_afresh()
        try:
            with watch.watching_this_process(give_up, start_afresh):
                yield
        finally:
            faulthandler.cancel_dump_traceback_later()
