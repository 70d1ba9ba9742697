"""A real Dask scheduler and worker processes, on 127.0.0.1 only."""

import re
import shutil
import signal
import socket

import psutil
import pytest

from benchmarks.loopback_cluster import loopback_cluster
from tests.support import (
    DAWDLING_BOT,
    FIRST_MOVE_BOT,
    ROOT,
    all_gone,
    arena,
    deals_begun,
    descendants,
    export,
    games_stored,
    wait_for,
    without_times,
    write,
    write_config,
)

# Each build leaves a different stamp, which the bot puts in its notes.
STAMPED = DAWDLING_BOT.replace(
    "time.sleep(0.002)", "setattr(request, 'note', open('stamp').read()) or time.sleep(0.002)"
)


BOTS = [{"path": "built", "build": ["sh", "-c", "echo $$ > stamp"]}, "builtin:greedy"]
NO_CLOCK = {"move_ms": 60_000}


def without_node(folder):
    """A folder for PATH that has only the shell."""
    folder.mkdir()
    (folder / "sh").symlink_to(shutil.which("sh"))
    return folder


def older_arena(folder):
    """Settings under which Python finds this first, as the installed version of arena."""
    write(folder / "crazy_arena-0.0.1.dist-info" / "METADATA", "Name: crazy-arena\nVersion: 0.0.1\n")
    return {"PYTHONPATH": str(folder)}


def other_rules(folder):
    """Settings under which one game has another revision, while the highest of all stays the same."""
    lower = "min(BUILT_IN.values(), key=lambda game: game.revision).revision -= 1"
    write(folder / "sitecustomize.py", f"from arena.games.registry import BUILT_IN\n{lower}")
    return {"PYTHONPATH": str(folder)}


def without_libseccomp(folder):
    write(folder / "pyseccomp.py", "raise RuntimeError('Unable to find libseccomp')")
    return {"PYTHONPATH": str(folder)}


def busy_family(worker):
    return wait_for(lambda: len(family := descendants(worker.pid)) >= 3 and family)


def without_notes(games):
    return [game | {"notes": []} for game in without_times(games)]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """One sound worker, and three that must be refused. The last test ends it."""
    folder = tmp_path_factory.mktemp("cluster")
    with loopback_cluster(folder / "dask") as cluster:
        cluster.scheduler = cluster.start_scheduler()
        settings = {
            "first": {"PATH": str(without_node(folder / "bin"))},
            "outdated": older_arena(folder / "old"),
            "revised": other_rules(folder / "rules"),
            "unguarded": without_libseccomp(folder / "bare"),
        }
        cluster.workers = {name: cluster.start_worker(name, env=env) for name, env in settings.items()}
        for name, worker in cluster.workers.items():
            cluster.await_worker(worker, name)
        yield cluster


@pytest.fixture
def endless(tmp_path):
    write(tmp_path / "built" / "main.py", STAMPED)
    return write_config(tmp_path, BOTS, deals=100_000, sandbox="strict", limits=NO_CLOCK)


def test_the_cluster_listens_on_loopback_only(cluster):
    for process in (cluster.scheduler, cluster.workers["first"]):
        assert {each.laddr.ip for each in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}


def test_workers_of_another_version_or_without_a_guard_are_refused(cluster, tmp_path):
    config = write_config(tmp_path, ["builtin:random"], sandbox="strict")
    errors = arena("tournament", config, "--scheduler", cluster.address).stderr
    assert re.search(r"the worker outdated .* is refused: it has arena 0.0.1", errors)
    assert re.search(r"the worker revised .* is refused: .* revisions of the rules", errors)
    assert re.search(r"the worker unguarded .* is refused: the sandbox is strict", errors)
    assert len(export(config)) == 4


@pytest.mark.slow
def test_what_a_bot_prints_on_a_worker_comes_home(cluster, tmp_path):
    write(
        tmp_path / "chatty.py", "import arena_bot\narena_bot.run(lambda r: print('far away') or r.legal[0])"
    )
    config = write_config(tmp_path, ["chatty.py", "builtin:random"], sandbox="strict")
    arena("tournament", config, "--scheduler", cluster.address)
    assert "| far away" in arena("replay", config, 1).stdout


@pytest.mark.slow
def test_a_bot_that_no_worker_can_run_ends_the_run_after_the_rest_of_the_step(cluster, tmp_path):
    arena("new", tmp_path / "a.js")
    config = write_config(tmp_path, ["a.js", "builtin:random", "builtin:greedy"], sandbox="strict")
    errors = arena("tournament", config, "--scheduler", cluster.address, status=1).stderr
    assert "cannot run the bot a: It needs the program node" in errors and "No bot is to blame" in errors
    assert [(sorted(game["bots"]), game["faults"]) for game in export(config)] == [
        (["greedy", "random"], [])
    ] * 2


@pytest.mark.slow
def test_a_game_in_a_file_travels_to_the_workers(cluster, tmp_path):
    shutil.copy(ROOT / "tests" / "own_games" / "auction.py", tmp_path)
    config = write_config(tmp_path, ["builtin:random"], variant="auction.py", sandbox="strict")
    arena("tournament", config, "--scheduler", cluster.address)
    assert [(game["variant"], game["faults"]) for game in export(config)] == [("auction", [])] * 4
    arena("verify", config)


@pytest.mark.slow
def test_a_run_that_settles_plays_the_games_of_a_local_one(cluster, tmp_path):
    write(tmp_path / "ant.py", FIRST_MOVE_BOT)
    grading = {"settle": True, "beat": {"bot": "random", "share": 0.62, "points": 1}}
    keys = {"deals": 200, "anchors": ["random"], "grading": grading, "limits": NO_CLOCK}
    here, there = (write_config(tmp_path, ["ant.py"], f"{name}.toml", **keys) for name in ("here", "there"))
    arena("tournament", here)
    arena("tournament", there, "--scheduler", cluster.address)
    assert without_times(export(there)) == without_times(export(here)) and 20 < len(export(here)) < 400


@pytest.mark.slow
def test_a_killed_workers_games_go_to_one_that_joins_and_are_those_of_a_local_run(
    cluster, endless, background
):
    command = background("tournament", endless, "--scheduler", cluster.address)
    wait_for(lambda: games_stored(endless))
    family = busy_family(cluster.workers["first"])
    cluster.workers["first"].kill()
    wait_for(lambda: all_gone(family))
    stored = games_stored(endless)
    second = cluster.workers["second"] = cluster.start_worker("second", threads=2)
    wait_for(lambda: games_stored(endless) > stored)
    command.send_signal(signal.SIGINT)
    errors = command.communicate()[1]
    assert command.returncode == 130 and re.search(r"the worker first .* has gone", errors), errors
    wait_for(lambda: descendants(second.pid) == [])
    assert len({note for game in export(endless) for _, note in game["notes"]}) == 2, (
        "one build on each worker"
    )

    keys = {"deals": deals_begun(endless), "limits": NO_CLOCK}
    local, resumed = (write_config(endless.parent, BOTS, name, **keys) for name in ("local.toml", "cup.toml"))
    reference = background("tournament", local, "--workers", 1)
    arena("tournament", resumed, "--workers", 1)
    assert reference.wait() == 0
    assert without_notes(export(resumed)) == without_notes(export(local))


@pytest.mark.slow
def test_a_scheduler_that_goes_away_ends_the_command_and_the_bots(cluster, endless, background):
    command = background("tournament", endless, "--scheduler", cluster.address)
    family = busy_family(cluster.workers.get("second", cluster.workers["first"]))
    cluster.scheduler.kill()
    errors = command.communicate()[1]
    assert command.returncode == 1 and "has gone away" in errors and "Traceback" not in errors, errors
    wait_for(lambda: all_gone(family))


def test_tls_without_its_settings_is_refused_at_once(tmp_path):
    config = write_config(tmp_path, ["builtin:random"])
    errors = arena("tournament", config, "--scheduler", "tls://127.0.0.1:1", status=2).stderr
    assert "needs Dask's TLS settings" in errors and "Traceback" not in errors


@pytest.mark.slow
def test_a_scheduler_that_cannot_be_reached_is_named_and_no_file_is_made(tmp_path):
    config = write_config(tmp_path, ["builtin:random"])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        errors = arena("tournament", config, "--scheduler", address, status=1).stderr
    assert f"the scheduler at {address} cannot be reached" in errors
    assert not (tmp_path / "cup.db").exists()
