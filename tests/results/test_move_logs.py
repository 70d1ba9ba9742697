"""What bots print and how long they take: where that is shown, and how much of it is kept."""

import json
import random
import re
import sqlite3
from contextlib import closing

import pytest

from arena.process.printed import GAME_BYTES, MOVE_BYTES, Printed, unpack_printed
from arena.results import move_logs
from arena.results.move_logs import read_move_logs
from arena.results.store import open_store
from tests.support import ROOT, arena, write, write_config
from tests.web.report_runs import Player, make_run

CHATTY = """
    from arena_bot import run
    print("loading")
    def choose(request):
        move = request.rng.choice(request.legal)
        print(f"CHOSE {move} at seat {request.seat} \\x1b[2J")
        return move
    run(choose)
"""


def exported_logs(run):
    return [json.loads(line) for line in arena("export", run, "--logs").stdout.splitlines()]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cup")
    write(folder / "chatty.py", CHATTY)
    arena("tournament", config := write_config(folder, ["chatty.py", "builtin:random"]))
    return config


def assert_each_move_has_its_own_log(games):
    for game in games:
        for index, _, printed in game["logs"]:
            seat, move = game["moves"][index]
            expected = f"CHOSE {move} at seat {seat} \x1b[2J\n" if game["bots"][seat] == "chatty" else ""
            assert printed.removeprefix("loading\n") == expected
        for seat, total_ms in enumerate(game["time_ms"]):
            times = [ms for index, ms, _ in game["logs"] if game["moves"][index][0] == seat]
            assert sum(times) == pytest.approx(total_ms)


def test_each_move_has_its_own_log_and_time(played):
    games = exported_logs(played)
    assert_each_move_has_its_own_log(games)
    assert json.dumps(games).count("loading") == 2  # There is a process for each rotation.


@pytest.mark.slow
def test_logs_keep_to_their_moves_with_partners_and_a_random_opening(tmp_path):
    write(tmp_path / "chatty.py", CHATTY)
    whist = str(ROOT / "tournaments/games/whist.py")
    config = write_config(tmp_path, ["chatty.py", "builtin:random"], variant=whist, deals=1, opening_moves=3)
    arena("tournament", config)
    assert_each_move_has_its_own_log(exported_logs(config))


def test_a_replay_shows_a_log_below_its_move_and_not_to_another_seat(played):
    seat = exported_logs(played)[0]["bots"].index("chatty")
    own, other = (arena("replay", played, 1, "--seat", each).stdout for each in (seat, 1 - seat))
    assert re.search(r"chatty plays (..) .*\([\d.]+ ms\)\n +\| CHOSE play \1 at seat . \\x1b\[2J\n", own)
    assert "CHOSE" not in other and not re.search(r"chatty .* ms\)", other)
    assert "CHOSE" in arena("replay", played, 1).stdout


def test_a_backup_has_the_logs_and_nothing_that_is_sent_round_does(played, tmp_path):
    arena("backup", played, tmp_path / "copy.db")
    assert exported_logs(tmp_path / "copy.db") == exported_logs(played)
    arena("report", played, "--output", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text("utf-8")
    for text in (report, arena("export", played).stdout, arena("export", played, "--decisions").stdout):
        assert "CHOSE" not in text and '"time":' not in text


def test_a_move_and_a_game_are_cut_where_they_say():
    printed = Printed()
    for request_id in range(1, 100):
        for _ in range(3):
            printed.add(request_id, b"x" * (MOVE_BYTES // 2))
    *moves, last = unpack_printed(printed.take(bytes.decode)).values()
    assert set(moves) == {"x" * MOVE_BYTES + "\n(A log keeps the first 4 KiB of a move.)"}
    assert last.endswith("64 KiB of a game, so it ends here.)")
    assert GAME_BYTES < len("".join([*moves, last])) < GAME_BYTES + 100
    printed.add(1, b"next game")
    assert unpack_printed(printed.take(bytes.decode)) == {1: "next game"}


def test_a_version_keeps_the_logs_of_its_newest_games_and_pushes_out_no_others(tmp_path, monkeypatch):
    monkeypatch.setattr(move_logs, "VERSION_BYTES", 10_000)
    players = {"chatty": Player(prints=random.Random(0).randbytes(1000).hex()), "silent": Player()}
    results = make_run(tmp_path / "cup.db", players, deals=20, rules={"target": 0})
    with open_store(results) as store:
        kept = {
            name: [
                game.record.game for game in store.games() if read_move_logs(store, game, game.seats_of(name))
            ]
            for name in players
        }
        asked = [game.record.game for game in store.games() if game.record.asked[game.seats_of("silent")[0]]]
        query = "SELECT sum(length(times) + length(printed)) FROM move_logs GROUP BY bot"
        assert 7000 < max(size for (size,) in store.db.execute(query)) <= 10_000
    assert kept["chatty"] == list(range(kept["chatty"][0], 41)) and kept["chatty"][0] > 30
    assert kept["silent"] == asked


def test_a_damaged_log_is_named(tmp_path):
    results = make_run(tmp_path / "cup.db", {"ant": Player(prints="hello"), "bee": Player()})
    with closing(sqlite3.connect(results)) as db, db:
        db.execute("UPDATE move_logs SET printed = x'00ff'")
    assert "game 1: its log cannot be read" in arena("replay", results, 1, status=1).stderr
