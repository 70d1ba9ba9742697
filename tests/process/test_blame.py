"""The ways in which a machine can fail a bot. None may become a forfeit, or change the standings."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from itertools import count

import psutil
import pytest
import trio

from arena.bots.snapshot import Recipe
from arena.bots.upload import upload_snapshot
from arena.errors import MachineTrouble
from arena.process import install
from arena.process.host import Host, Limits
from arena.process.workspace import workspace
from arena.system import processes as system
from tests.support import (
    ARENA,
    FIRST_MOVE_BOT,
    arena,
    descendants,
    export,
    games_stored,
    standings,
    wait_for,
    write,
    write_config,
)

PATIENT = {"move_ms": 60_000}


def bot_that(statement):
    return f"""
        import os, time
        from arena_bot import run

        def choose(request):
            {statement}
            return request.legal[0]

        run(choose)
    """


def limited(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


def faults(config):
    return [fault for game in export(config) for fault in game["faults"]]


@pytest.mark.slow
def test_a_bot_that_meets_an_inherited_cpu_limit_gets_a_new_process(tmp_path):
    think = "request.note = os.getpid(); end = time.process_time() + 0.7\n" + 12 * " "
    think += "while request.seat == 0 and not request.state and time.process_time() < end: pass\n" + 12 * " "
    write(tmp_path / "bot.py", bot_that(think + "request.state['has thought'] = True"))
    config = write_config(tmp_path, ["bot.py", "builtin:random"], deals=5, limits=PATIENT)
    arena("tournament", config, preexec_fn=limited(resource.RLIMIT_CPU, 3))
    assert len(export(config)) == 10 and faults(config) == []
    first_seat = [game for game in export(config) if game["bots"][0] == "bot"]
    assert len({note for game in first_seat for _, note in game["notes"]}) > 1


@pytest.mark.parametrize(
    ("kind", "most", "statement", "flag"),
    [
        (resource.RLIMIT_FSIZE, 4 << 20, "open(os.environ['TMPDIR'] + '/f', 'w').truncate(8 << 20)", "-f"),
        (resource.RLIMIT_NOFILE, 200, "[os.dup(0) for _ in range(300)]", "-n"),
        (resource.RLIMIT_DATA, 300 << 20, "bytes(400 << 20)", "-d"),
    ],
    ids=["file size", "open files", "memory"],
)
@pytest.mark.slow
def test_an_inherited_limit_below_the_promised_one_stops_the_run(tmp_path, kind, most, statement, flag):
    write(tmp_path / "bot.py", bot_that(statement))
    config = write_config(tmp_path, ["bot.py"], limits=PATIENT)
    errors = arena("tournament", config, status=1, preexec_fn=limited(kind, most)).stderr
    assert f"ulimit {flag}" in errors and "No bot is to blame" in errors
    assert export(config) == []


def test_a_bot_cannot_pass_its_own_crash_off_as_the_machines(tmp_path):
    lie = "print('MemoryError: Too many open files. No module named x'); os.kill(os.getpid(), 9)"
    write(tmp_path / "liar.py", bot_that(lie))
    config = write_config(tmp_path, ["liar.py", "builtin:random"], deals=1, rules={"target": 30})
    arena("tournament", config)
    assert [fault["kind"] for fault in faults(config)] == ["crash"] * 2


@pytest.mark.slow
def test_a_pause_of_all_processes_or_of_the_bots_alone_costs_no_time(tmp_path, background):
    write(tmp_path / "bot.py", bot_that("time.sleep(0.03)"))
    config = write_config(tmp_path, ["bot.py"], deals=100_000, limits={"move_ms": 300, "bank_ms": 0})
    command = background("tournament", config, "--workers", 1)
    wait_for(lambda: games_stored(config))
    for seconds, only_bots in ((0.5, False), (1.2, False), (0.5, True)):
        family = [psutil.Process(command.pid), *descendants(command.pid)][2 * only_bots :]
        for number in (signal.SIGSTOP, signal.SIGCONT):
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(number)
            time.sleep(seconds if number == signal.SIGSTOP else 0.1)
    stored = games_stored(config)
    wait_for(lambda: games_stored(config) > stored + 1)
    command.terminate()
    command.communicate()
    assert faults(config) == []


@pytest.mark.parametrize("lost", ["bots/*/weights", "scratch/*", "*"])
@pytest.mark.slow
def test_cleaning_the_temporary_folder_stops_the_run(tmp_path, background, lost):
    reads = "open('weights').read(); open(os.environ['TMPDIR'] + '/log', 'w')"
    write(tmp_path / "bot" / "main.py", bot_that(reads))
    write(tmp_path / "bot" / "weights", "1")
    config = write_config(tmp_path, ["bot"], deals=1_000_000, limits=PATIENT)
    (tmp_path / "tmp").mkdir()
    command = background("tournament", config, "--workers", 1, env=os.environ | {"TMPDIR": tmp_path / "tmp"})
    stored = wait_for(lambda: games_stored(config))
    subprocess.run(["chmod", "-R", "u+w", tmp_path / "tmp"], check=False)
    subprocess.run(["rm", "-rf", *tmp_path.glob(f"tmp/arena-run-*/{lost}")], check=False)
    if lost == "scratch/*":  # New processes get new folders, so play goes on.
        stored = games_stored(config)
        wait_for(lambda: games_stored(config) > stored + 300)
        command.terminate()
    errors = command.communicate()[1]
    assert lost == "scratch/*" or (command.returncode == 1 and "working files" in errors), errors
    assert faults(config) == []


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_a_missing_or_broken_runtime_stops_the_run_and_the_standings_stay(tmp_path):
    arena("new", tmp_path / "cup" / "j.js")
    config = write_config(tmp_path / "cup", ["builtin:random", "*.js"], deals=1)
    arena("tournament", config)
    before = standings(config)
    write(tmp_path / "bin" / "node", "#!/bin/sh\nexit 3\n").chmod(0o755)
    for path, cause in (("/nowhere", "node, which is not on PATH"), (tmp_path / "bin", "node does not work")):
        errors = arena("tournament", config, status=1, env=os.environ | {"PATH": str(path)}).stderr
        assert cause in errors and "No bot is to blame" in errors
        assert standings(config) == before


def try_start(source, filename="bot.py", build=()):
    snapshot = upload_snapshot("bot", filename, source.encode(), Recipe(build=build))
    with workspace() as folder:
        trio.run(install.prepare, Host(folder, sandbox=True), snapshot, Limits())


def test_a_kill_is_the_machines_only_if_the_kernel_has_killed_for_memory(monkeypatch):
    source = "import os\nos.kill(os.getpid(), 9)"
    with pytest.raises(install.BotFailed, match="signal 9"):
        try_start(source)
    monkeypatch.setattr(system, "oom_kills", count().__next__)
    with pytest.raises(MachineTrouble, match="ran out of memory"):
        try_start(source)


@pytest.mark.parametrize(
    ("limit", "script", "words"),
    [
        ("BUILD_FILES", "touch a b c d", "limit of 3 files"),
        ("BUILD_FOLDER_MB", "head -c 4000000 /dev/urandom > a", "limit of 3 MB"),
    ],
)
def test_a_builds_folder_is_limited(monkeypatch, limit, script, words):
    monkeypatch.setattr(install, limit, 3)
    with pytest.raises(install.BotFailed, match=words):
        try_start("pass", build=("sh", "-c", script))


def test_a_noexec_temporary_folder_is_named(tmp_path):
    (tmp_path / "tmp").mkdir()
    mounted = ["unshare", "--mount", "--map-root-user", "sh", "-c"]
    mounted += ['mount -t tmpfs -o noexec none "$TMPDIR" && exec "$@"', "sh"]
    options = {"env": os.environ | {"TMPDIR": tmp_path / "tmp"}, "capture_output": True, "text": True}
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"], **options).returncode:
        pytest.skip("this user may not mount a file system")
    write(tmp_path / "class" / "own", f"#!{sys.executable}\n").chmod(0o755)
    write(tmp_path / "class" / "script.py", FIRST_MOVE_BOT)
    done = subprocess.run([*mounted, *ARENA, "tournament", write_config(tmp_path, ["class/*"])], **options)
    assert done.returncode == 1 and "mounted noexec" in done.stderr and "TMPDIR" in done.stderr
