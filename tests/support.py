"""Runs the real `arena` command on configs and bots that a test writes."""

import json
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

from arena.cli.arguments import results_path
from arena.registry.records import Entrant, HandIn, Person
from arena.registry.registry import Arrival, Registry
from arena.results.export import exported
from arena.results.standings import compute_standings
from arena.results.store import open_store

if sys.platform == "linux":
    from tests.forked import run_forked
else:
    run_forked = None

ROOT = Path(__file__).resolve().parent.parent
ARENA = [sys.executable, "-P", "-m", "arena"]

FIRST_MOVE_BOT = """
    from arena_bot import run
    run(lambda request: request.legal[0])
"""
# It takes long enough over a run for a test to step in, and always plays the same games.
DAWDLING_BOT = """
    import time
    from arena_bot import run
    run(lambda request: time.sleep(0.002) or request.rng.choice(request.legal))
"""


def arena(*arguments, status=0, input="", **options):
    """Runs a command to its end, and checks its exit status and that it showed no traceback of its own.

    Games are played by one worker unless the test asks for more.
    """
    arguments = [*map(str, arguments)]
    if arguments[0] in ("tournament", "compare") and not {"--workers", "--scheduler"} & {*arguments}:
        arguments += ["--workers", "1"]
    if options or run_forked is None:
        done = subprocess.run(
            [*ARENA, *arguments], input=input, capture_output=True, encoding="utf-8", timeout=150, **options
        )
    else:
        done = run_forked(arguments, input, timeout=150)
    assert status in (None, done.returncode), done.stdout + done.stderr
    assert "/arena/cli/" not in done.stderr, done.stderr
    return done


def start_arena(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([*ARENA, *map(str, arguments)], **(pipes | options))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8", newline="\n")
    return path


def write_config(folder, bots, filename="cup.toml", **keys):
    """By default a quick one: two deals of one hand at two seats. A key given as None is left out."""
    defaults = {"variant": "ethiopian-crazy", "deals": 2, "seed": 1, "bots": bots}
    if "variant" not in keys:
        defaults["rules"] = {"target": 0}
    lines = [f"{key} = {_toml(value)}\n" for key, value in (defaults | keys).items() if value is not None]
    return write(folder / filename, "".join(lines))


def enter(config, snapshot, received=None):
    """Enters a bot as `arena submit` does, but with no check. Returns its version."""
    return Registry(config).enter(snapshot, Arrival("a folder", received))[0].entry.version


def entered(config):
    """The version that each entrant has entered, by name."""
    return {each.name: each.entry.version for each in Registry(config).entrants() if each.entry}


def student(name, real_name="", site="", identifier="", refusal="", verdict=""):
    people = (Person(identifier, real_name, site=site),)
    return Entrant(name, "", people=people, hand_in=HandIn(refusal=refusal, verdict=verdict))


def record_class(config, students):
    for each in students:
        Registry(config).record_hand_in(each)


def standings(run):
    """The rows by name, best first."""
    with open_store(results_path(run)) as store:
        return {row["bot"]: row for row in compute_standings(store).as_json()["standings"]}


def export(run):
    with open_store(results_path(run)) as store:
        return [json.loads(json.dumps(exported(game))) for game in store.games()]


def without_times(games):
    return [{key: value for key, value in game.items() if key != "time_ms"} for game in games]


def unnumbered(games):
    """Games get their numbers from how many deals the config first asked for."""
    return [game | {"game": None} for game in without_times(games)]


def deals_begun(run):
    """The `deals` that takes in every stored game of an endless run."""
    with open_store(results_path(run)) as store:
        return 1 + max(game.deal for game in store.games())


def wait_for(condition, seconds=90):
    """Returns the condition's first true value. The limit is only there to end a test that has failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def games_stored(config):
    """Straight from the file, which is quick enough to poll."""
    results = config.with_suffix(".db")
    if not results.exists():
        return 0
    with closing(sqlite3.connect(results, timeout=60)) as db:
        return db.execute("SELECT count(*) FROM games").fetchone()[0]


def descendants(pid):
    return psutil.Process(pid).children(recursive=True)


def all_gone(processes):
    """A zombie is dead: it only waits for whoever inherited it."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
