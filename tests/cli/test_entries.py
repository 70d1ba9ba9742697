"""`arena submit`, `entries` and `withdraw`."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.bots.names import clean_name
from arena.bots.upload import upload_snapshot
from arena.config import load_config
from arena.errors import BadInput
from arena.registry.field import all_candidates
from arena.registry.registry import Registry
from tests.support import FIRST_MOVE_BOT, arena, enter, entered, standings, write, write_config


def script(name, text="pass"):
    return upload_snapshot(name, "bot.py", text.encode())


@pytest.mark.slow
def test_a_bot_is_submitted_refused_replaced_and_withdrawn(tmp_path):
    config = write_config(tmp_path, ["builtin:random", "builtin:greedy"])
    bot = write(tmp_path / "work" / "mine" / "main.py", FIRST_MOVE_BOT)
    arena("submit", shutil.make_archive(tmp_path / "mine", "zip", tmp_path / "work"), "--to", config)
    first = entered(load_config(config))["mine"]

    write(bot, "raise SystemExit('broken')")
    assert "not entered" in arena("submit", bot.parent, "--to", config, "--name", "mine", status=1).stdout
    arena("tournament", config)
    assert standings(config)["mine"]["version"] == first

    write(bot, FIRST_MOVE_BOT.replace("[0]", "[-1]"))
    assert f"in place of {first}" in arena("submit", bot, "--to", config, "--name", "mine").stdout
    assert first in arena("entries", config).stdout
    assert "Playing 8 games at 2 tables" in arena("tournament", config).stderr
    assert "mine passed" in arena("check", f"mine@{first[:6]}", "--config", config).stdout

    arena("withdraw", config, "mine")
    assert "mine" not in arena("tournament", config).stdout


def test_the_organiser_can_submit_after_the_close_and_is_told_of_it(tmp_path):
    config = write_config(tmp_path, [], closes="2020-01-01T12:00:00Z")
    done = arena("submit", "builtin:random", "--to", config)
    assert "Entered random" in done.stdout + done.stderr and "cup has closed" in done.stderr


def test_a_name_is_never_a_path_and_a_listed_one_is_taken(tmp_path):
    config = load_config(write_config(tmp_path, ["builtin:random"]))
    names = ["../out", ".", "Bot", "bot", "ቦት", "a/b"]
    for name in names:
        enter(config, script(name))
    assert [each.name for each in all_candidates(config)] == ["random", *sorted(names)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cup.entries", "cup.toml"]
    with pytest.raises(BadInput, match="belongs to a bot that the contest lists"):
        enter(config, script("random"))


def test_submissions_at_once_are_each_kept_whole(tmp_path):
    config = load_config(write_config(tmp_path, []))
    snapshots = [script("same", f"# {number}") for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda snapshot: enter(config, snapshot), snapshots))
    entrant = Registry(config).find("same")
    assert {Registry(config).snapshot(entrant, each.version) for each in entrant.versions} == set(snapshots)


def test_no_name_of_a_hand_in_stops_the_contest(tmp_path):
    config = write_config(tmp_path, [])
    for name in ("late", "random"):
        enter(load_config(config), script(name, "from arena_bot import run; run(lambda r: r.legal[0])"))
    names = [
        "a/random.py",
        "a/late.py",
        "a/team.py",
        "b/team.py",
        "a/ .py",
        "a/\u200b.py",
        "a/" + "\x01" * 40,
    ]
    for name in names:
        write(tmp_path / "class" / name, FIRST_MOVE_BOT)
    (tmp_path / "class/a/loop.py").symlink_to("loop.py")
    write(tmp_path / "class/a/cut.zip", "PK")
    write_config(tmp_path, ["class/*/*", "builtin:random"], deals=1)
    warnings = arena("tournament", config).stderr
    assert set(standings(config)) == {"random", "late", "team"}
    assert warnings.count(" is left out: ") == 9
    assert "late.py is left out: the name late belongs to a submitted bot" in warnings
    assert "b/team.py is left out: the name team belongs to" in warnings
    assert enter(load_config(config), script("late")) != standings(config)["late"]["version"]


@pytest.mark.parametrize("name", ["\u200b\u200b", "\u2060 \ufeff", "\u3164", "\u2800", "\ufe0f"])
def test_a_name_that_prints_as_nothing_is_refused(name):
    with pytest.raises(BadInput, match="a character that can be seen"):
        clean_name(name)
    assert clean_name(f"a{name}b") == f"a{name}b"
