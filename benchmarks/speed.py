"""`make bench`: arena against the pipe floor and its peers. docs/speed.md explains the figures.

The measures take turns, and each ratio is the median over the rounds of two figures from one round.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

import typer
from tabulate import tabulate

from benchmarks import field
from benchmarks.loopback_cluster import loopback_cluster
from benchmarks.runs import Run, tournament, write_config
from benchmarks.storing import fill

HERE = Path(__file__).parent
DEALS = 400
SECONDS = 2
FLOOR_SECONDS = 15
"""About as long as a run of arena: a short sample would miss the machine's slow spells."""
RATIOS = [
    ("arena, one core", "floor"),
    ("arena, two cores", "arena, one core"),
    ("arena, one core, kit bots", "arena, one core"),
    ("arena, one core, no sandbox", "arena, one core"),
    ("arena, one core, a house rule", "arena, one core"),
    ("arena, two cores, cluster", "arena, two cores, local"),
    ("arena's engine with views", "OpenSpiel with observations"),
    ("python-chess", "floor"),
    ("RLCard", "floor"),
]


def script_rate(python: str, script: str, *flags: str, seconds: int = SECONDS) -> float:
    done = subprocess.run([python, HERE / script, str(seconds), *flags], capture_output=True, check=True)
    return float(done.stdout.split()[-1])


def cluster_rate(config: Path) -> float:
    with loopback_cluster(config.with_name("cluster")) as cluster:
        cluster.start_scheduler()
        for name, worker in {name: cluster.start_worker(name) for name in ("one", "two")}.items():
            cluster.await_worker(worker, name)
        return tournament(config, "--scheduler", cluster.address).rate


def rates(folder: Path, peers: str, rounds: int) -> None:
    def arena_rate(cores: int, deals: int = DEALS, **keys: str) -> float:
        return tournament(write_config(folder, deals, 4, **keys), cores=cores).rate

    measures: dict[str, Callable[[], float]] = {
        "floor": lambda: script_rate(sys.executable, "peers/pipe_floor.py", "--pin", seconds=FLOOR_SECONDS),
        "arena, one core": lambda: arena_rate(1),
        "arena, one core, kit bots": lambda: arena_rate(1, path="builtin:random"),
        "arena, one core, no sandbox": lambda: arena_rate(1, keys='sandbox = "off"'),
        "arena, one core, a house rule": lambda: arena_rate(1, variant=str(HERE / "house_rule.py")),
        "arena, two cores": lambda: arena_rate(2),
        "arena, two cores, local": lambda: arena_rate(2, 4 * DEALS),
        "arena, two cores, cluster": lambda: cluster_rate(write_config(folder, 4 * DEALS)),
        "arena's engine with views": lambda: script_rate(sys.executable, "engine_rate.py"),
        "OpenSpiel with observations": lambda: script_rate(peers, "peers/openspiel_rate.py", "--observe"),
        "python-chess": lambda: script_rate(peers, "peers/pychess_rate.py"),
        "RLCard": lambda: script_rate(peers, "peers/rlcard_rate.py"),
    }
    print_ratios(measures, RATIOS, rounds)


def print_ratios(
    measures: Mapping[str, Callable[[], float]], pairs: list[tuple[str, str]], rounds: int
) -> None:
    taken = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    rows = []
    for top, bottom in pairs:
        ratios = [each[top] / each[bottom] for each in taken]
        figures = (f"{median(each[name] for each in taken):,.1f}" for name in (top, bottom))
        rows.append(
            [top, bottom, f"{median(ratios):.2f}", f"{min(ratios):.2f} to {max(ratios):.2f}", *figures]
        )
    print(
        tabulate(rows, ["this", "against", "ratio", "range", "this a second", "that"], disable_numparse=True),
        "\n",
    )


def scale(folder: Path) -> None:
    def describe(run: Run) -> list[object]:
        return [run.games, round(run.rate), round(run.cost.own_mb), run.file_bytes // run.games]

    short, long = (write_config(folder, deals) for deals in (DEALS, 10 * DEALS))
    rows = [describe(tournament(config, watch=True)) for config in (short, long)]
    print(tabulate(rows, ["games", "decisions a second", "peak MB, without bots", "bytes a game"]), "\n")

    stored = fill(write_config(folder, deals=200, bots=40), short.with_suffix(".db"))
    print(f"The command stores {stored:,.0f} games a second.")


def main(peers: str, rounds: int = 3) -> None:
    """PEERS is a Python that has peers/requirements.txt."""
    with tempfile.TemporaryDirectory() as folder:
        rates(Path(folder), peers, rounds)
        scale(Path(folder))
    field.main()


if __name__ == "__main__":
    typer.run(main)
