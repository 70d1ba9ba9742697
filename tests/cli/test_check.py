"""`arena new` and `arena check`."""

import json
import re
from pathlib import Path

import pytest
import trio
from msgspec.structs import replace

from arena.bots.snapshot import Recipe, take_snapshot
from arena.bots.upload import upload_snapshot
from arena.checks.bot import check_bot, share_of_clock
from arena.checks.diagnosis import verdict_on
from arena.checks.findings import Success
from arena.config import make_config
from arena.games.registry import BUILT_IN
from arena.process.host import Limits
from arena.process.install import prepare
from arena.process.workspace import bot_folder
from arena.tournament.machine import open_host
from tests.support import arena, write

RAW = """
import sys, msgpack
messages = msgpack.Unpacker()
while data := sys.stdin.buffer.read1():
    messages.feed(data)
    for message in messages:
        sys.stdout.buffer.write(msgpack.packb({"type": "ready"}))
"""
KIT = "from arena_bot import run\n"


def test_the_javascript_starter_passes_at_both_games_and_is_never_overwritten(tmp_path):
    bot = tmp_path / "new folder" / "bot.js"
    arena("new", bot)
    report = arena("check", bot).stdout
    games = [game for line in report.splitlines() for game in BUILT_IN if game in line]
    assert games == list(BUILT_IN)
    phases = [phase for game in BUILT_IN.values() for phase in game.phases]
    decisions = re.findall(rf"\b({'|'.join(phases)}) (\d[\d,]*)", report)
    assert [phase for phase, count in decisions if int(count.replace(",", "")) > 0] == phases
    bot.write_text("mine")
    assert str(bot) in arena("new", bot, status=2).stderr
    assert bot.read_text() == "mine"


def test_a_fault_is_shown_with_the_request_the_legal_moves_and_the_traceback(tmp_path):
    bot = write(tmp_path / "bot.py", KIT + "run(lambda r: 1 / 0 if r.phase == 'catch' else r.legal[0])")
    done = arena("check", bot, status=1)
    for words in ('"phase": "catch"', "catch, pass", 'File "bot.py", line 2', "ZeroDivisionError"):
        assert words in done.stdout
    assert "--variant" in done.stderr


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("print('hello', flush=True)\n" + RAW, "log to stderr"),
        (RAW, "Flush stdout"),
        ("import helper\n", "The module helper is missing"),
        ("open('weights.txt')\n", "The file weights.txt is not in the bot's snapshot"),
        ("open('log.txt', 'w')\n", "write only under TMPDIR"),
        (KIT + "def choose(request): pass\n", "run(choose)"),
        (KIT + "run(lambda request: '7H')\n", "'move': '7H'"),
    ],
    ids=["stdout", "flush", "import", "file", "write", "no run", "illegal"],
)
def test_the_usual_mistakes_are_recognised(tmp_path, source, words):
    config = make_config(tmp_path / "cup.toml", {"variant": "crazy-eights", "limits": {"start_ms": 700}})
    with open_host(config, print) as host:
        verdict = trio.run(check_bot, upload_snapshot("bot", "bot.py", source.encode()), config.terms, host)
    assert not verdict.passed and words in verdict.text


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("open('Weights.txt')", "asks for Weights.txt, and its snapshot has weights.txt. Letter case"),
        ("import Helper", "its snapshot has helper.py"),
        ("open('books\\\\one.txt')", "divided by /"),
        ("open('team/weights.txt')", "Paths start at the bot's own folder"),
        ("open('gone.txt')", "Put it in the bot's folder"),
        ("open('.env')", "begin with a dot"),
        ("import os\nos.makedirs('data/games')", "write only under TMPDIR"),
        ("import no_such_package", "the organiser can add it"),
        ("import multiprocessing\nmultiprocessing.Pool(2)", "Use Process and Pipe"),
    ],
)
def test_a_folder_gets_the_hint_that_fits_its_mistake(tmp_path, source, words):
    for name in ("main.py", "helper.py", "weights.txt", "books/one.txt"):
        write(tmp_path / "bot" / name, source)
    config = make_config(tmp_path / "cup.toml", {"variant": "crazy-eights"})
    with open_host(config, print) as host:
        verdict = trio.run(check_bot, take_snapshot("bot", tmp_path / "bot", Recipe()), config.terms, host)
    assert words in verdict.text and "taken alone" not in verdict.text


def test_a_loop_above_run_is_told_where_it_was_stuck(tmp_path):
    config = make_config(tmp_path / "cup.toml", {"variant": "crazy-eights", "limits": {"start_ms": 700}})
    snapshot = upload_snapshot("bot", "bot.py", f"{KIT}import time\nwhile True: time.sleep(120)\n".encode())
    with open_host(config, print) as host:
        verdict = trio.run(check_bot, snapshot, config.terms, host)
    assert "stuck at bot.py, line 3, until arena interrupted it" in verdict.summary
    assert "before run(choose)" in verdict.text and "read hello" not in verdict.text


@pytest.mark.parametrize(
    ("moves_ms", "share"),
    [([], 0), ([550], 0.5), ([1] * 50 + [550], 0.5), ([100] * 10, 0.5), ([100] * 90, 0.9), ([600, 600], 1)],
)
def test_the_share_of_the_clock_allows_for_the_bank(moves_ms, share):
    assert share_of_clock([1000 * ms for ms in moves_ms], Limits(move_ms=100, bank_ms=1000)) == share


def test_a_check_gives_the_share_of_the_clock(tmp_path):
    # It spends 30 ms of CPU time on its first move, and a busy machine cannot make that less.
    source = """
        import time, arena_bot
        def choose(request):
            while time.process_time() < until[0]: pass
            return request.legal[0]
        until = [time.process_time() + 0.03]
        arena_bot.run(choose)
    """
    done = arena(
        "check", write(tmp_path / "bot.py", source), "--variant", "ethiopian-crazy", "--format", "json"
    )
    (row,) = json.loads(done.stdout)
    assert 0.02 < row["clock_share"] < 1 and f"{row['clock_share']:.0%} used at its worst" in row["verdict"]


@pytest.mark.parametrize(("share", "is_warned"), [(0.4, False), (0.8, True)])
def test_a_bot_that_is_near_its_limit_is_warned(tmp_path, share, is_warned):
    terms = make_config(tmp_path / "cup.toml", {"variant": "crazy-eights"}).terms
    found = Success(1, {}, 0, [], 0, share, "")
    text = verdict_on(upload_snapshot("bot", "bot.py", KIT.encode()), terms, found, []).text
    assert ("on a machine that takes 1.2 times as long" in text) == ("Warning" in text) == is_warned


def test_a_build_is_kept_only_if_its_check_passes(tmp_path):
    def built(source, build="echo $$ > stamp"):
        return upload_snapshot("bot", "bot.py", source.encode(), Recipe(build=("sh", "-c", build)))

    good = built(KIT + "run(lambda request: request.legal[0])")
    config = make_config(tmp_path / "cup.toml", {"variant": "crazy-eights"})
    with open_host(config, print) as host:
        terms = config.terms
        for bad in (built("raise SystemExit(3)"), built("pass", "touch half; false")):
            assert not trio.run(check_bot, bad, terms, host).passed
            assert not list(Path(host.workspace, "bots").iterdir())
        assert trio.run(check_bot, good, terms, host).passed
        stamp = (bot_folder(host, good.bot) / "stamp").read_text()
        # A run may be playing this version, so a later check that fails must leave it alone.
        assert not trio.run(check_bot, good, replace(terms, limits=Limits(start_ms=1)), host).passed
        trio.run(prepare, host, good, terms.limits)
        assert (bot_folder(host, good.bot) / "stamp").read_text() == stamp
