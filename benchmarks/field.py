"""Plays large fields for real, beside four trivial bots. `make bench` runs it, and so can you alone."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer
from tabulate import tabulate

from benchmarks.runs import RAW_BOT, Run, tournament, write_config

SMALL_FIELD_DEALS = 600
FIELDS = {
    "200 trivial bots, 1 deal": (200, 1, ""),
    "40 bots that import numpy, 20 deals": (40, 20, "import numpy\n"),
}


def main(memory: Annotated[int | None, typer.Option(help="As for arena tournament.")] = None) -> None:
    flags = ["--memory", memory] if memory else []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small = [games_a_second(tournament(write_config(folder, SMALL_FIELD_DEALS)))]
        rows = []
        for title, (bots, deals, imports) in FIELDS.items():
            run = tournament(write_field(folder, bots, deals, imports), *flags, watch=True)
            # The machine's speed drifts, so the small field plays both before and after.
            small.append(games_a_second(tournament(write_config(folder, SMALL_FIELD_DEALS))))
            rate, beside = games_a_second(run), sum(small[-2:]) / 2
            figures = (run.games, run.cost.seconds, rate, beside, run.cost.processes, run.cost.total_mb)
            rows.append([title, f"{rate / beside:.2f}", *(f"{figure:,.0f}" for figure in figures)])
    headings = ["field", "ratio", "games", "seconds", "a second", "four bots", "processes", "peak MB"]
    print(tabulate(rows, headings, disable_numparse=True), "\n")


def write_field(folder: Path, bots: int, deals: int, imports: str) -> Path:
    """Each bot is a file of its own, as in a class, so each is also snapshotted and tried by itself."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    for number in range(bots):
        (folder / f"bot{number}.py").write_text(f"{imports}{Path(RAW_BOT).read_text()}# {number}\n")
    (folder / "cup.toml").write_text(f'variant = "crazy-eights"\nseed = 1\ndeals = {deals}\nbots = ["*.py"]')
    return folder / "cup.toml"


def games_a_second(run: Run) -> float:
    return run.games / run.cost.seconds


if __name__ == "__main__":
    typer.run(main)
