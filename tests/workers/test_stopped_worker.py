"""A Dask worker that is stopped, and so neither answers nor closes its connections. All is on 127.0.0.1."""

import re
import signal
from contextlib import suppress

import psutil
import pytest

from benchmarks.loopback_cluster import loopback_cluster
from tests.support import (
    DAWDLING_BOT,
    arena,
    descendants,
    export,
    games_stored,
    wait_for,
    without_times,
    write,
    write_config,
)

BOTS = ["slow.py", "builtin:greedy"]
NO_CLOCK = {"move_ms": 60_000}
SILENT = r"the worker frozen .* does not answer. No bot is to blame"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler with the workers `sound` and `frozen`, which share a temporary folder."""
    with loopback_cluster(tmp_path / "dask") as cluster:
        cluster.start_scheduler()
        cluster.workers = {name: cluster.start_worker(name) for name in ("sound", "frozen")}
        for name, worker in cluster.workers.items():
            cluster.await_worker(worker, name)
        yield cluster


def config_for(folder, deals, filename="cup.toml"):
    write(folder / "slow.py", DAWDLING_BOT)
    return write_config(folder, BOTS, filename, deals=deals, limits=NO_CLOCK)


def is_playing(worker):
    return len(descendants(worker.pid)) >= 3


def read_until(command, pattern):
    assert any(re.search(pattern, line) for line in command.stderr), f"the command never said: {pattern}"


def assert_same_as_a_local_run(config, deals):
    local = config_for(config.parent, deals, "local.toml")
    arena("tournament", local)
    assert without_times(export(config)) == without_times(export(local))


@pytest.mark.slow
def test_one_that_stops_before_it_is_admitted_is_left_out(cluster, tmp_path):
    cluster.workers["frozen"].send_signal(signal.SIGSTOP)
    config = config_for(tmp_path, deals=5)
    assert re.search(SILENT, arena("tournament", config, "--scheduler", cluster.address).stderr)
    assert_same_as_a_local_run(config, deals=5)


@pytest.mark.slow
def test_one_that_stops_in_a_batch_has_its_games_played_by_the_other(cluster, tmp_path, background):
    config = config_for(tmp_path, deals=60)
    command = background("tournament", config, "--scheduler", cluster.address)
    wait_for(lambda: is_playing(cluster.workers["frozen"]))
    cluster.workers["frozen"].send_signal(signal.SIGSTOP)
    errors = command.communicate(timeout=150)[1]
    assert command.returncode == 0 and re.search(SILENT, errors), errors
    assert_same_as_a_local_run(config, deals=60)


@pytest.mark.slow
def test_one_that_stops_while_idle_is_given_no_more_games(cluster, tmp_path, background):
    """The command admits its workers before it builds the bots, so a slow build keeps them idle."""
    write(tmp_path / "built" / "main.py", DAWDLING_BOT)
    bots = [{"path": "built", "build": ["sleep", "2"]}, "builtin:greedy"]
    config = write_config(tmp_path, bots, deals=20, limits=NO_CLOCK)
    command = background("tournament", config, "--scheduler", cluster.address)
    wait_for(lambda: descendants(command.pid))
    cluster.workers["frozen"].send_signal(signal.SIGSTOP)
    errors = command.communicate(timeout=150)[1]
    assert command.returncode == 0 and re.search(SILENT, errors), errors
    assert [game["faults"] for game in export(config)] == [[]] * 40


@pytest.mark.parametrize("is_admitted", [False, True], ids=["not yet admitted", "with its bots"])
@pytest.mark.slow
def test_one_that_comes_back_plays_again_and_no_game_is_stored_twice(
    cluster, tmp_path, background, is_admitted
):
    config, frozen = config_for(tmp_path, deals=100_000), cluster.workers["frozen"]
    if not is_admitted:
        frozen.send_signal(signal.SIGSTOP)
    command = background("tournament", config, "--scheduler", cluster.address)
    wait_for(lambda: not is_admitted or (games_stored(config) and is_playing(frozen)))
    family = [psutil.Process(frozen.pid), *descendants(frozen.pid)]
    try:
        for process in family:
            process.suspend()
        read_until(command, SILENT)
        cluster.workers["sound"].kill()
        read_until(command, "has no worker to play")
        stored = games_stored(config)
    finally:
        for process in family:
            process.resume()
    read_until(command, "the worker frozen .* answers again")
    wait_for(lambda: games_stored(config) > stored)
    command.send_signal(signal.SIGINT)
    assert command.wait(timeout=150) == 130
    arena("verify", config)
    assert not any(game["faults"] for game in export(config))


@pytest.mark.slow
def test_one_that_stops_in_a_build_holds_up_no_other_on_its_machine(cluster, tmp_path, background):
    write(tmp_path / "built" / "main.py", DAWDLING_BOT)
    bots = [{"path": "built", "build": ["sleep", "2"]}, "builtin:greedy"]
    config = write_config(tmp_path, bots, limits=NO_CLOCK)
    command = background("tournament", config, "--scheduler", cluster.address)

    def is_building(worker):
        with suppress(psutil.NoSuchProcess):
            return any(process.name() == "sleep" for process in descendants(worker.pid))

    builder = wait_for(lambda: next(filter(is_building, cluster.workers.values()), None))
    builder.send_signal(signal.SIGSTOP)
    errors = command.communicate(timeout=150)[1]
    assert command.returncode == 0 and len(export(config)) == 4, errors
