"""This checkout against the last release, on all that people wait for. docs/speed.md has the figures."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer

from benchmarks.field import SMALL_FIELD_DEALS, games_a_second, write_field
from benchmarks.runs import tournament, write_config
from benchmarks.speed import DEALS, print_ratios, script_rate

Rows = dict[str, Callable[[str], float]]
"""For each measure, what gives its rate under a Python."""

VARIANTS = ("crazy-eights", "ethiopian-crazy")
# The limit is to the decisions as it is by default.
REVIEW = ["--bot", "greedy", "--decisions", "600", "--limit", "3", "--workers", "1", "--format", "json"]


def arena(python: str, *arguments: str | Path) -> bytes:
    return subprocess.run([python, "-P", "-m", "arena", *arguments], capture_output=True, check=True).stdout


def games_to_review(release: str, folder: Path, variant: str) -> Path:
    """Plays a small tournament with the release, so that both can read its results."""
    config = folder / f"{variant}.toml"
    config.write_text(
        f'variant = "{variant}"\nseed = 1\ndeals = 10\nbots = ["builtin:greedy", "builtin:counter"]',
        encoding="utf-8",
    )
    arena(release, "tournament", config, "--workers", "1")
    return config.with_suffix(".db")


def review_rate(python: str, results: Path) -> float:
    """Returns the decisions judged for each second of CPU time that the whole command takes."""
    before = os.times()
    decisions: int = json.loads(arena(python, "review", results, *REVIEW))["decisions"]
    after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return decisions / seconds


def playout_rate(python: str, variant: str) -> float:
    return script_rate(python, "playout_rate.py", variant)


def runs_a_second(*command: str | Path, times: int) -> float:
    began = time.perf_counter()
    for _ in range(times):
        subprocess.run(command, capture_output=True, check=True)
    return times / (time.perf_counter() - began)


def million_games(release: str, folder: Path) -> Path:
    """Has the release fill a results file, with its own copy of storing.py."""
    few, many = write_config(folder, deals=10), write_config(folder, deals=1825, bots=40)
    arena(release, "tournament", few)
    fill = "import sys, pathlib, benchmarks.storing as s; s.fill(*map(pathlib.Path, sys.argv[1:]))"
    subprocess.run([release, "-P", "-c", fill, many, few.with_suffix(".db")], check=True)
    return many.with_suffix(".db")


def thinking(release: str, folder: Path) -> Rows:
    rows: Rows = {}
    for variant in VARIANTS:
        results = games_to_review(release, folder, variant)
        rows[f"playouts, {variant}"] = partial(playout_rate, variant=variant)
        rows[f"review, {variant}"] = partial(review_rate, results=results)
    return rows


def commands(release: str, folder: Path) -> Rows:
    few, million = games_to_review(release, folder, VARIANTS[0]), million_games(release, folder)

    def command(*words: str | Path, times: int) -> Callable[[str], float]:
        return lambda python: runs_a_second(python, "-P", "-m", "arena", *words, times=times)

    return {
        "import typer": lambda python: runs_a_second(python, "-c", "import typer", times=10),
        "--version": command("--version", times=10),
        "results, 20 games": command("results", few, times=3),
        "results, a million games": command("results", million, times=1),
        "the site's refit": lambda python: script_rate(python, "refit_rate.py", str(million)),
    }


def playing(release: str, folder: Path) -> Rows:
    def games(config: Callable[[], Path], cores: int | None) -> Callable[[str], float]:
        return lambda python: games_a_second(tournament(config(), cores=cores, python=python))

    return {
        "four bots, one core": games(partial(write_config, folder, DEALS), 1),
        "four bots": games(partial(write_config, folder, SMALL_FIELD_DEALS), None),
        "60 bots": games(partial(write_field, folder, 60, 1, ""), None),
    }


_SHARES = [("import typer", "--version"), ("60 bots", "four bots")]
"""These pairs of measures are also compared under each Python."""


def main(release: str, rounds: int = 3, only: str = "") -> None:
    """RELEASE is a Python that has the release. --only takes thinking, commands or playing."""
    for group in (each for each in (thinking, commands, playing) if only in each.__name__):
        with tempfile.TemporaryDirectory() as folder:
            rows, pythons = group(release, Path(folder)), {"": sys.executable, ", release": release}
            measures = {
                name + suffix: partial(rate, python)
                for name, rate in rows.items()
                for suffix, python in pythons.items()
            }
            shares = [
                (top + each, bottom + each) for top, bottom in _SHARES if top in rows for each in pythons
            ]
            print_ratios(measures, [*((name, f"{name}, release") for name in rows), *shares], rounds)


if __name__ == "__main__":
    typer.run(main)
