"""However a run ends, nothing is left behind, lost or doubled, and no bot is blamed."""

import json
import os
import resource
import signal
import subprocess
import time

import psutil
import pytest

from tests.support import (
    ARENA,
    DAWDLING_BOT,
    all_gone,
    arena,
    deals_begun,
    descendants,
    export,
    games_stored,
    standings,
    unnumbered,
    wait_for,
    write,
    write_config,
)

STUBBORN_PARENT = """
    import signal, subprocess, time
    from arena_bot import run

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    subprocess.Popen(["sleep", "140"])
    run(lambda request: time.sleep(0.01) or request.legal[0])
    time.sleep(140)
"""
NO_CLOCK = {"move_ms": 60_000}


def workers_of(command):
    return [
        child
        for child in psutil.Process(command.pid).children()
        if "arena.workers.program" in child.cmdline()
    ]


def stored_beyond(config, count):
    return wait_for(lambda: (stored := games_stored(config)) > count and stored)


@pytest.mark.parametrize(
    "ending",
    [
        "SIGKILL",
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in ("normal", "SIGINT", "SIGTERM", "SIGKILL of all")
        ),
    ],
)
def test_no_bot_or_child_of_a_bot_outlives_the_run(tmp_path, background, ending):
    write(tmp_path / "parent.py", STUBBORN_PARENT)
    deals = 2 if ending == "normal" else 100_000
    config = write_config(tmp_path, ["parent.py", "builtin:random"], deals=deals, limits=NO_CLOCK)
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    env = os.environ | {"TMPDIR": str(temporary)}
    command = background("tournament", config, "--workers", 1, env=env)
    if ending == "normal":
        family = set()
        while command.poll() is None:
            family.update(descendants(command.pid))
            time.sleep(0.05)
    else:
        stored_beyond(config, 0)
        family = descendants(command.pid)
        victims = workers_of(command) if ending == "SIGKILL of all" else []
        for process in (*victims, command):
            process.send_signal(getattr(signal, ending.split()[0]))
    output, errors = command.communicate()
    assert len(family) >= 4
    wait_for(lambda: all_gone(family))

    if ending in ("SIGINT", "SIGTERM"):
        assert command.returncode == 130
        assert "95% interval" in output and f"run: arena tournament {config}" in errors
    if "KILL" in ending:
        arena("tournament", write_config(tmp_path, ["builtin:random"], "next.toml", deals=1), env=env)
    assert list(temporary.iterdir()) == []


@pytest.mark.slow
def test_killed_again_and_again_a_run_ends_with_the_games_of_one_left_alone(tmp_path, background):
    write(tmp_path / "dawdler.py", DAWDLING_BOT)
    bots = ["dawdler.py", "builtin:greedy", "builtin:random"]
    rough = write_config(tmp_path, bots, "rough.toml", deals=100_000, limits=NO_CLOCK)
    for stop in (signal.SIGKILL, signal.SIGINT):
        stored = games_stored(rough)
        command = background("tournament", rough, "--workers", 1)
        stored_beyond(rough, stored)
        if stop == signal.SIGINT:
            workers_of(command)[0].kill()
            assert "a worker process died" in next(line for line in command.stderr if "warning" in line)
            stored_beyond(rough, games_stored(rough))
        command.send_signal(stop)
        command.communicate()

    deals = deals_begun(rough)
    write_config(tmp_path, bots, "rough.toml", deals=deals, limits=NO_CLOCK)
    calm = background(
        "tournament", write_config(tmp_path, bots, deals=deals, limits=NO_CLOCK), "--workers", 1
    )
    arena("tournament", rough, "--workers", 1)
    assert calm.wait() == 0
    games = unnumbered(export(rough))
    assert len(games) == 6 * deals and games == unnumbered(export(tmp_path / "cup.toml"))


@pytest.mark.slow
def test_while_a_run_goes_on_results_work_a_second_run_is_refused_and_an_edit_changes_nothing(
    tmp_path, background
):
    bot = write(tmp_path / "dawdler.py", DAWDLING_BOT)
    config = write_config(tmp_path, ["dawdler.py", "builtin:random"], deals=100_000, limits=NO_CLOCK)
    background("tournament", config)
    stored = stored_beyond(config, 0)
    assert "another run is already playing" in arena("tournament", config, status=1).stderr
    bot.write_text("raise SystemExit")
    # The standings count only whole deals, and one rotation may be far ahead of the other.
    wait_for(lambda: standings(config)["dawdler"]["games"] > stored + 40)
    rows = json.loads(arena("results", config, "--format", "json").stdout)["standings"]
    assert [(row["games"] > 40, row["faults"]) for row in rows] == [(True, 0)] * 2


def run_limited(config, kind, most):
    return subprocess.run(
        [*ARENA, "tournament", config, "--workers", "1"],
        preexec_fn=lambda: resource.setrlimit(kind, (most, most)),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    ("kind", "most", "cause"),
    [(resource.RLIMIT_NOFILE, 32, "Too many open files"), (resource.RLIMIT_FSIZE, 80_000, "disk")],
    ids=["descriptors", "disk"],
)
@pytest.mark.slow
def test_a_failure_of_the_machine_is_ours_and_the_games_are_played_later(tmp_path, kind, most, cause):
    config = write_config(tmp_path, ["builtin:greedy", "builtin:random"], seats=4, deals=60)
    failed = run_limited(config, kind, most)
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    assert cause in failed.stderr and "No bot is to blame" in failed.stderr
    arena("tournament", config)
    assert [(row["games"], row["faults"]) for row in standings(config).values()] == [(240, 0)] * 2


@pytest.mark.slow
def test_the_first_ctrl_c_finishes_the_deals_in_hand_and_the_second_stops_at_once(tmp_path, background):
    write(tmp_path / "dawdler.py", DAWDLING_BOT)
    config = write_config(tmp_path, ["dawdler.py", "builtin:random"], deals=100_000, limits=NO_CLOCK)
    command = background("tournament", config, "--workers", 2)
    stored_beyond(config, 10)
    command.send_signal(signal.SIGINT)
    output, errors = command.communicate()
    assert command.returncode == 130 and "Finishing the deals in hand" in errors and "provisional" in output
    assert standings(config)["random"]["games"] == games_stored(config)

    write(tmp_path / "dawdler.py", DAWDLING_BOT.replace("0.002", "1000"))
    write_config(tmp_path, ["dawdler.py", "builtin:random"], "slow.toml", limits={"move_ms": 3_000_000})
    command = background("tournament", tmp_path / "slow.toml", "--workers", 1)
    for expected in ("Playing", "Finishing"):
        assert any(line.startswith(expected) for line in command.stderr)
        wait_for(lambda: len(descendants(command.pid)) >= 3)
        command.send_signal(signal.SIGINT)
    assert command.wait(90) == 130
