"""Whether `arena review` finds flaws that were planted in `builtin:counter`.

Three flawed bots and the sound one play each other in a real tournament. Some findings of each review, picked
at random, are then played out to the end of the hand in new guesses, to see whether their costs are real.
"""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from random import Random
from statistics import fmean

import typer
from tabulate import tabulate

from arena.results.store import open_store
from arena.review.judge import MEASURE, SCALES, Cost, compare
from arena.review.review import DEFAULT_LIMIT, Finding, Review, review, take_sample
from arena.shipped import house_bots
from arena.system.processes import core_count
from benchmarks.runs import arena

HABITS = {
    "wild": "plays a wild card early",
    "suit": "names a suit that it is short of",
    "dump": "passes up a dump",
    "penalty": "takes a penalty that it could answer",
}
FLAWS = {"ethiopian-crazy": ["wild", "suit", "dump"], "crazy-eights": ["wild", "suit", "penalty"]}
_FINDINGS_CHECKED = 30
_CHECK = MEASURE._replace(name="check", guesses=100)


def play(folder: Path, variant: str, flaws: Sequence[str], deals: int, keys: str = "") -> Path:
    """Returns the results file. Each bot is named for its flaw, and the sound one is `none`."""
    bot = folder / "flawed"
    bot.mkdir()
    shutil.copy(house_bots()["counter"], bot)
    shutil.copy(Path(__file__).with_name("flawed_bot.py"), bot)
    (bot / "bot.toml").write_text('command = ["python", "flawed_bot.py"]\n')
    bots = ", ".join(f'{{name = "{flaw}", path = "flawed", args = ["{flaw}"]}}' for flaw in ["none", *flaws])
    config = folder / "flaws.toml"
    config.write_text(f'variant = "{variant}"\nseed = 1\ndeals = {deals}\nbots = [{bots}]\n{keys}')
    arena("tournament", config)
    return config.with_suffix(".db")


def row(result: Review, sound: Review) -> list[object]:
    sample, (first, second, *_) = result.sample, result.habits
    decimals, planted = SCALES[sample.variant].decimals, HABITS.get(sample.bot)

    def of_its_kind(findings: Sequence[Finding]) -> int:
        return sum(finding.habit == planted for finding in findings)

    checked = Random(1).sample(result.findings, min(_FINDINGS_CHECKED, len(result.findings)))
    claimed = fmean(each.cost.mean for each in checked)
    real = Cost.of([compare(each.decision, each.better, sample.seed, _CHECK).cost.mean for each in checked])
    return [
        sample.variant,
        sample.bot,
        f"{first.name}: {first.total:.0f}",
        f"{second.name}: {second.total:.0f}",
        len(result.findings),
        f"{of_its_kind(result.findings)} ({of_its_kind(sound.findings)})" if planted else "",
        f"{of_its_kind(result.worst)} of {len(result.worst)}" if planted else "",
        f"{claimed:.{decimals}f}",
        f"{real.mean:.{decimals}f} ± {real.high - real.mean:.{decimals}f}" if real else "",
    ]


def main(decisions: int = 1500, deals: int = 50, seed: int = 0) -> None:
    rows = []
    for variant, flaws in FLAWS.items():
        with tempfile.TemporaryDirectory() as folder:
            results = play(Path(folder), variant, flaws, deals)
            with open_store(results) as store:
                samples = [take_sample(store, bot, decisions, seed) for bot in ["none", *flaws]]
        assert all(len(sample.decisions) == decisions for sample in samples), "raise --deals"
        reviews = [review(sample, DEFAULT_LIMIT, core_count()) for sample in samples]
        rows += [row(result, sound=reviews[0]) for result in reviews]
    headings = ["game", "flaw", "top habit", "next", "findings", "of its kind", "in the list"]
    print(tabulate(rows, [*headings, "claimed", "played out"], "github", disable_numparse=True))


if __name__ == "__main__":
    typer.run(main)
