"""Times whole `arena` commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from arena.results.store import open_store

RAW_BOT = str(Path(__file__).with_name("raw_bot.py"))
_SAMPLE_SECONDS = 0.5


class Cost(NamedTuple):
    seconds: float
    own_mb: float
    """The peak resident memory of the command and its workers."""
    total_mb: float
    """With the bots, counting a page that several share once."""
    processes: int


class Run(NamedTuple):
    cost: Cost
    games: int
    decisions: int
    file_bytes: int

    @property
    def rate(self) -> float:
        return self.decisions / self.cost.seconds


def arena(
    *arguments: object, cores: int | None = None, watch: bool = False, python: str = sys.executable
) -> Cost:
    """Watching memory takes some time itself, so it is off unless asked for."""
    allowed = sorted(os.sched_getaffinity(0))[-(cores or 0) :]
    peaks = (0.0, 0.0, 0)
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            [python, "-P", "-m", "arena", *map(str, arguments)],
            stdout=log,
            stderr=log,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        while watch and process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                looked = time.perf_counter()
                own, total, count = _usage(psutil.Process(process.pid))
                peaks = (max(peaks[0], own), max(peaks[1], total), max(peaks[2], count))
                # Looking at hundreds of processes is slow, and must take little from the run.
                process.wait(max(_SAMPLE_SECONDS, 30 * (time.perf_counter() - looked)))
        status = process.wait()
        seconds = time.perf_counter() - began
        if status:
            log.seek(0)
            raise RuntimeError(log.read().decode())
    return Cost(seconds, *peaks)


def _usage(command: psutil.Process) -> tuple[float, float, int]:
    family = [command, *command.children(recursive=True)]
    own = [command, *(each for each in command.children() if "arena.workers.program" in each.cmdline())]
    own_bytes = sum(each.memory_info().rss for each in own)
    return own_bytes / 1e6, sum(each.memory_full_info().pss for each in family) / 1e6, len(family)


def write_config(
    folder: Path,
    deals: int,
    bots: int = 4,
    path: str = RAW_BOT,
    args: Sequence[str] = (),
    keys: str = "",
    variant: str = "crazy-eights",
) -> Path:
    entries = ", ".join(f'{{name = "bot{n}", path = "{path}", args = {list(args)}}}' for n in range(bots))
    config = Path(tempfile.mkdtemp(dir=folder), "bench.toml")
    config.write_text(f'variant = "{variant}"\nseed = 1\ndeals = {deals}\nbots = [{entries}]\n{keys}')
    return config


def tournament(
    config: Path, *flags: object, cores: int | None = None, watch: bool = False, python: str = sys.executable
) -> Run:
    cost = arena("tournament", config, *flags, cores=cores, watch=watch, python=python)
    results = config.with_suffix(".db")
    with open_store(results) as store:
        games = sum(store.count_played(store.numbers(block)) for block in store.blocks)
        decisions = sum(entrant.asked for entrant in store.field())
    return Run(cost, games, decisions, results.stat().st_size)
