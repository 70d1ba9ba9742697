"""The forward model and `arena review`, against an earlier release. docs/speed.md explains the figures."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import typer

from benchmarks.speed import print_ratios, script_rate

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


def main(release: str, rounds: int = 3) -> None:
    """RELEASE is a Python that has the earlier release of arena."""
    with tempfile.TemporaryDirectory() as folder:
        rows: dict[str, Callable[[str], float]] = {}
        for variant in VARIANTS:
            results = games_to_review(release, Path(folder), variant)
            rows[f"playouts, {variant}"] = partial(playout_rate, variant=variant)
            rows[f"review, {variant}"] = partial(review_rate, results=results)
        measures = {
            name + suffix: partial(rate, python)
            for name, rate in rows.items()
            for suffix, python in (("", sys.executable), (", release", release))
        }
        print_ratios(measures, [(name, f"{name}, release") for name in rows], rounds)


def playout_rate(python: str, variant: str) -> float:
    return script_rate(python, "playout_rate.py", variant)


if __name__ == "__main__":
    typer.run(main)
