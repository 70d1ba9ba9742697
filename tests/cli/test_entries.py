"""`arena submit`, `entries` and `withdraw`."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from arena.errors import BadInput
from arena.tournament.config import load_config
from arena.tournament.entries import all_candidates, enter, list_entries
from arena.tournament.upload import upload_snapshot
from tests.support import FIRST_MOVE_BOT, arena, standings, write, write_config


def script(name, text=""):
    return upload_snapshot(name, "bot.py", text.encode())


def test_a_bot_is_submitted_refused_replaced_and_withdrawn(tmp_path):
    config = write_config(tmp_path, ["builtin:random", "builtin:greedy"])
    bot = write(tmp_path / "work" / "mine" / "main.py", FIRST_MOVE_BOT)
    arena("submit", shutil.make_archive(tmp_path / "mine", "zip", tmp_path / "work"), "--to", config)
    (first,) = list_entries(load_config(config))

    write(bot, "raise SystemExit('broken')")
    assert "not entered" in arena("submit", bot.parent, "--to", config, status=1).stdout
    arena("tournament", config)
    assert standings(config)["mine"]["version"] == first.version

    write(bot, FIRST_MOVE_BOT.replace("[0]", "[-1]"))
    assert f"in place of {first.version}" in arena("submit", bot, "--to", config, "--name", "mine").stdout
    assert first.version in arena("entries", config).stdout
    assert "Playing 8 games at 2 tables" in arena("tournament", config).stderr
    assert "mine passed" in arena("check", f"mine@{first.version[:6]}", "--config", config).stdout

    arena("withdraw", config, "mine")
    assert "mine" not in arena("tournament", config).stdout


def test_a_closed_contest_takes_no_bot(tmp_path):
    config = write(tmp_path / "cup.toml", 'variant = "crazy-eights"\ncloses = 2020-01-01T12:00:00Z')
    refusal = arena("submit", "builtin:random", "--to", config, status=2).stderr
    assert "closed to submissions at 2020-01-01 12:00:00 UTC" in refusal
    assert not (tmp_path / "cup.entries").exists()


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
    (entry,) = list_entries(config)
    assert sorted([*entry.earlier, entry.version]) == sorted(each.bot.version for each in snapshots)
    assert entry.snapshot() in snapshots


def test_a_damaged_entry_is_named(tmp_path):
    config = load_config(write_config(tmp_path, []))
    entry = enter(config, script("mine"))
    entry.path.write_bytes(entry.path.read_bytes()[:50])
    with pytest.raises(BadInput, match=f"{entry.path.name} is damaged"):
        list_entries(config)
