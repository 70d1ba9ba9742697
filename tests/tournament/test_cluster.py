"""A real Dask scheduler and worker processes, on 127.0.0.1 only."""

import signal
import socket

import psutil

from benchmarks.loopback_cluster import loopback_cluster
from tests.support import (
    DAWDLING_BOT,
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


def older_arena(folder):
    """Settings under which Python finds this first, as the installed version of arena."""
    write(folder / "crazy_arena-0.0.1.dist-info" / "METADATA", "Name: crazy-arena\nVersion: 0.0.1\n")
    return {"PYTHONPATH": str(folder)}


def without_libseccomp(folder):
    write(folder / "pyseccomp.py", "raise RuntimeError('Unable to find libseccomp')")
    return {"PYTHONPATH": str(folder)}


def busy_family(worker):
    return wait_for(lambda: len(family := descendants(worker.pid)) >= 3 and family)


def without_notes(games):
    return [game | {"notes": []} for game in without_times(games)]


def test_a_cluster_plays_the_games_of_a_local_run_through_every_upset(tmp_path, background):
    write(tmp_path / "built" / "main.py", STAMPED)
    bots = [{"path": "built", "build": ["sh", "-c", "echo $$ > stamp"]}, "builtin:greedy"]
    limits = {"move_ms": 60_000}
    config = write_config(tmp_path, bots, deals=100_000, sandbox="strict", limits=limits)
    with loopback_cluster(tmp_path / "cluster") as cluster:
        scheduler = cluster.start_scheduler()
        first = cluster.start_worker("first")
        outdated = cluster.start_worker("outdated", env=older_arena(tmp_path / "old"))
        unguarded = cluster.start_worker("unguarded", env=without_libseccomp(tmp_path / "bare"))
        for name, worker in {"first": first, "outdated": outdated, "unguarded": unguarded}.items():
            cluster.await_worker(worker, name)
        for process in (scheduler, first):
            assert {each.laddr.ip for each in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}

        # A worker is killed, and another joins and is put to work. Then Ctrl-C.
        command = background("tournament", config, "--scheduler", cluster.address)
        wait_for(lambda: games_stored(config))
        family = busy_family(first)
        first.kill()
        wait_for(lambda: all_gone(family))
        stored = games_stored(config)
        second = cluster.start_worker("second", threads=2)
        wait_for(lambda: games_stored(config) > stored)
        assert descendants(outdated.pid) == descendants(unguarded.pid) == []
        command.send_signal(signal.SIGINT)
        errors = command.communicate()[1]
        assert command.returncode == 130, errors
        assert "the worker outdated (" in errors and "is refused: it has arena 0.0.1" in errors
        assert "the worker unguarded (" in errors and "is refused: the sandbox is strict" in errors
        assert "the worker first (" in errors and "has gone" in errors
        wait_for(lambda: descendants(second.pid) == [])
        assert len({note for game in export(config) for _, note in game["notes"]}) == 1, "built once"

        # The scheduler goes away.
        command = background("tournament", config, "--scheduler", cluster.address)
        family = busy_family(second)
        scheduler.kill()
        errors = command.communicate()[1]
        assert command.returncode == 1 and "has gone away" in errors and "Traceback" not in errors, errors
        wait_for(lambda: all_gone(family))

    keys = {"deals": deals_begun(config), "limits": limits}
    local, config = (write_config(tmp_path, bots, name, **keys) for name in ("local.toml", "cup.toml"))
    reference = background("tournament", local, "--workers", 1)
    arena("tournament", config, "--workers", 1)
    assert reference.wait() == 0
    assert without_notes(export(config)) == without_notes(export(local))


def test_tls_without_its_settings_is_refused_at_once(tmp_path):
    config = write_config(tmp_path, ["builtin:random"])
    errors = arena("tournament", config, "--scheduler", "tls://127.0.0.1:1", status=2).stderr
    assert "needs Dask's TLS settings" in errors and "Traceback" not in errors


def test_a_scheduler_that_cannot_be_reached_is_named_and_no_file_is_made(tmp_path):
    config = write_config(tmp_path, ["builtin:random"])
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        errors = arena("tournament", config, "--scheduler", address, status=1).stderr
    assert f"the scheduler at {address} cannot be reached" in errors
    assert not (tmp_path / "cup.db").exists()
