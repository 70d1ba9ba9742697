"""`arena tournament`, from a config to the standings."""

import json
from collections import Counter, defaultdict
from itertools import combinations

import pytest

from tests.support import FIRST_MOVE_BOT, arena, export, standings, without_times, write, write_config

HOUSE = ["builtin:random", "builtin:greedy", "builtin:counter"]
# Notes which process it is.
TELLTALE = """
    import os
    from arena_bot import run

    me = os.urandom(8).hex()

    def choose(request):
        request.note = me
        return request.legal[0]

    run(choose)
"""


def copies(count):
    return [{"name": f"bot{number}", "path": "builtin:random"} for number in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["crazy-eights", "ethiopian-crazy"])
def test_one_worker_and_two_play_the_same_games(tmp_path, variant):
    one, two = (
        write_config(tmp_path, HOUSE, name, variant=variant, deals=6) for name in ("1.toml", "2.toml")
    )
    arena("tournament", one, "--workers", 1)
    printed = json.loads(arena("tournament", two, "--workers", 2, "--format", "json").stdout)
    games = export(one)
    assert without_times(games) == without_times(export(two))
    assert printed["games"] == len(games) == {"crazy-eights": 24, "ethiopian-crazy": 36}[variant]
    assert list(printed["standings"][0]) == [
        *("rank", "bot", "version", "elo", "low", "high", "games", "wins", "draws", "faults", "set_aside")
    ]
    for row in printed["standings"]:
        seats = [[seat for seat, name in enumerate(game["bots"]) if name == row["bot"]] for game in games]
        wins = sum(
            any(game["ranks"][seat] == 1 for seat in own) for game, own in zip(games, seats, strict=True)
        )
        assert (row["games"], row["wins"] + row["draws"]) == (sum(map(bool, seats)), wins)


def test_each_bot_holds_each_seats_cards_once_and_no_process_meets_a_deal_twice(tmp_path):
    write(tmp_path / "telltale.py", TELLTALE)
    bots = [{"name": name, "path": "telltale.py"} for name in "abc"]
    config = write_config(tmp_path, bots, seats=3, deals=8, rules={"target": 30})
    arena("tournament", config, "--workers", 1)
    deals, met = defaultdict(list), Counter()
    for game in export(config):
        deals[game["deal"]].append(game)
        met.update({(note, game["deal"]) for _, note in game["notes"]})
    assert len(deals) == 8
    for games in deals.values():
        assert len({tuple(game["shuffles"][0]) for game in games}) == 1
        assert all({game["bots"][seat] for game in games} == set("abc") for seat in range(3))
    assert set(met.values()) == {1}
    assert len({process for process, _ in met}) == 9, "a process should serve all deals of a rotation"


def test_running_again_plays_only_what_is_missing(tmp_path):
    bot = write(tmp_path / "mine.py", FIRST_MOVE_BOT)
    config = write_config(tmp_path, ["mine.py", "builtin:random"])
    assert "Playing 4 games at 1 table." in arena("tournament", config).stderr
    before = export(config)

    write_config(tmp_path, ["mine.py", "builtin:random", "builtin:greedy"], deals=3)
    assert "Playing 14 games at 3 tables." in arena("tournament", config).stderr
    assert export(config)[:4] == before

    write(bot, FIRST_MOVE_BOT.replace("[0]", "[-1]"))
    assert "Playing 12 games at 2 tables." in arena("tournament", config).stderr
    after = export(config)
    assert len(after) == 18
    assert before[0]["deal"] in {game["deal"] for game in after}, "with a seed it meets the same cards"
    assert "Verified 30 games" in arena("verify", config).stdout


def test_without_a_seed_a_new_version_gets_new_cards(tmp_path):
    bot = write(tmp_path / "mine.py", FIRST_MOVE_BOT)
    config = write_config(tmp_path, ["mine.py", "builtin:random"], seed=None)
    packs = []
    for edit in ("", "# edited\n"):
        bot.write_text(bot.read_text() + edit)
        arena("tournament", config)
        packs.append({tuple(game["shuffles"][0]) for game in export(config)})
    assert len(packs[0] | packs[1]) == 4


def test_changed_terms_are_refused_and_fresh_keeps_the_old_file(tmp_path):
    config = write_config(tmp_path, HOUSE[:2])
    arena("tournament", config)
    old = (tmp_path / "cup.db").read_bytes()
    write_config(tmp_path, HOUSE[:2], seed=2, limits={"move_ms": 50}, rules={"target": 5})
    message = arena("tournament", config, status=2).stderr
    for difference in ("seed was 1 and is now 2", "limits.move_ms was 100", "rules.target was 0", "--fresh"):
        assert difference in message
    assert "cup.db.old1" in arena("tournament", config, "--fresh").stderr
    assert (tmp_path / "cup.db.old1").read_bytes() == old


def test_a_late_entry_adds_only_its_own_tables(tmp_path):
    keys = {"seats": 3, "deals": 1, "tables": "pairs"}
    config = write_config(tmp_path, copies(5), **keys)
    arena("tournament", config)
    before = export(config)
    write_config(tmp_path, copies(6), **keys)
    arena("tournament", config)
    after = export(config)
    assert after[: len(before)] == before
    assert all("bot5" in game["bots"] for game in after[len(before) :])
    assert len({pair for game in after for pair in combinations(sorted(game["bots"]), 2)}) == 15
    assert len(after) < 3 * 20, "fewer than all tables"


def test_a_listed_bot_that_does_not_start_stops_the_run_but_one_from_a_pattern_is_left_out(tmp_path):
    write(tmp_path / "class" / "sound.py", FIRST_MOVE_BOT)
    write(tmp_path / "class" / "broken.py", "import no_such_module")
    config = write_config(tmp_path, ["class/broken.py", "builtin:random"])
    assert "No module named 'no_such_module'" in arena("tournament", config, status=2).stderr
    assert not (tmp_path / "cup.db").exists()
    write(tmp_path / "class" / "odd" / "bot.toml", 'command = ["./bot.toml/x"]')
    write_config(tmp_path, ["class/*", "builtin:random"])
    warnings = arena("tournament", config).stderr
    assert "broken is left out" in warnings and "odd is left out" in warnings
    assert set(standings(config)) == {"sound", "random"}


def test_a_config_as_people_save_it_runs_from_another_folder(tmp_path):
    write(tmp_path / "my cup" / "የኔ ቦት.py", FIRST_MOVE_BOT)
    text = 'variant = "Ethiopian-Crazy"\r\ndeals = 1\r\nbots = ["የኔ ቦት.py", "builtin:random"]\r\n'
    (tmp_path / "my cup" / "cup.toml").write_text(text, encoding="utf-8-sig", newline="")
    assert "የኔ ቦት" in arena("tournament", "my cup/cup.toml", cwd=tmp_path).stdout
    assert sorted(path.name for path in (tmp_path / "my cup").iterdir()) == ["cup.db", "cup.toml", "የኔ ቦት.py"]
