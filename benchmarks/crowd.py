"""Counts wrong timeouts, and missed ones, with four busy processes for each core."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tabulate import tabulate

from arena.results.store import open_store
from arena.system.processes import core_count
from benchmarks.runs import arena

MOVE_MS = 40
_BUSY = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"


def timed(way: str, ms: int) -> dict[str, object]:
    """A config's entry for timed_bot.py."""
    return {
        "name": f"{way}-{ms}",
        "path": str(Path(__file__).with_name("timed_bot.py")),
        "args": [way, str(ms)],
    }


@contextmanager
def crowd() -> Iterator[None]:
    # Each in a session of its own, as the bots are: Linux may share the CPUs out by session.
    command = [sys.executable, "-c", _BUSY]
    processes = [subprocess.Popen(command, start_new_session=True) for _ in range(4 * core_count())]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def main() -> None:
    ways = ("burn", "sleep", "threads", "child")
    entries = [timed(way, ms) for ms in (MOVE_MS // 2, 3 * MOVE_MS) for way in ways]
    bots = json.dumps(entries, separators=(", ", " = "))  # which makes it TOML
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "crowd.toml")
        config.write_text(
            f'variant = "ethiopian-crazy"\nseats = 8\ndeals = 12\nseed = 1\n'
            f"bots = {bots}\n"
            f'rules = {{target = 0, draw = "any-time"}}\n'
            f"limits = {{move_ms = {MOVE_MS}, bank_ms = 0, max_faults = 1000}}\n"
        )
        with crowd():
            arena("tournament", config)
        with open_store(config.with_suffix(".db")) as store:
            late = Counter(
                game.bots[fault.seat].name for game in store.games() for fault in game.record.faults
            )
            rows = [[each.bot.name, each.asked, late[each.bot.name]] for each in store.field()]
    print(tabulate(rows, [f"ms that it needs, of {MOVE_MS}", "requests", "timeouts"]))


if __name__ == "__main__":
    main()
