"""Plays a large field for real, and reports the time and the peak memory."""

import tempfile
from pathlib import Path

import typer

from benchmarks.runs import tournament, write_config


def main(bots: int = 200, deals: int = 1, load_seconds: float = 0) -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = tournament(write_config(Path(folder), deals, bots, args=[str(load_seconds)]), watch=True)
    print(
        f"{bots} bots: {run.games:,} games in {run.cost.seconds:,.0f} s, {run.rate:,.0f} decisions a second"
    )
    print(
        f"At most {run.cost.processes} processes and {run.cost.total_mb:,.0f} MB; "
        f"{run.cost.own_mb:,.0f} MB for the command and its workers"
    )


if __name__ == "__main__":
    typer.run(main)
