import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from arena.config import load_config
from arena.registry.field import stored_candidates
from arena.results.store import open_store
from tests.support import (
    DAWDLING_BOT,
    FIRST_MOVE_BOT,
    ROOT,
    arena,
    export,
    games_stored,
    start_arena,
    wait_for,
    write,
    write_config,
)

ETHIOPIAN = ["--variant", "ethiopian-crazy", "--seed", 1]


def compared(*arguments):
    return json.loads(arena("compare", *arguments, "--format", "json").stdout)


def test_a_clear_lead_is_found_whatever_the_number_of_workers():
    one, two = (compared("builtin:greedy", "builtin:random", *ETHIOPIAN, "--workers", n) for n in (1, 2))
    assert one == two
    assert one["verdict"] == "stronger" and 0 < one["low"] < one["elo"] < one["high"] and one["deals"] < 100


def test_a_weaker_bot_is_called_weaker_at_a_table_of_three():
    sentence = arena(
        "compare", "builtin:random", "builtin:greedy", *ETHIOPIAN, "--seats", 3, "--elo1", 30
    ).stdout
    assert sentence.startswith("random is weaker than greedy: -") and "95% interval" in sentence


def test_it_stops_undecided_at_the_most_deals_and_a_bot_can_meet_itself():
    result = compared("builtin:greedy", "builtin:greedy", *ETHIOPIAN, "--max-deals", 3)
    assert result == {"verdict": "undecided", "elo": 0, "low": None, "high": None, "deals": 3, "repeats": 0}


def test_a_bot_that_only_forfeits_gets_no_verdict(tmp_path):
    bot = write(tmp_path / "bot.py", "import arena_bot\narena_bot.run(lambda request: 1 / 0)")
    config = write(tmp_path / "cup.toml", 'variant = "ethiopian-crazy"\nlimits = {max_faults = 2}')
    done = arena("compare", "builtin:random", bot, "--config", config, status=1)
    assert done.stdout == "" and "ZeroDivisionError" in done.stderr and "given up" in done.stderr
    assert not (tmp_path / "cup.db").exists()


def test_the_cards_do_not_depend_on_the_files_names(tmp_path):
    flags = ["--variant", "ethiopian-crazy", "--seed", 1, "--max-deals", 12, "--format", "json"]
    copies = [shutil.copy(ROOT / "bots" / "counter_bot.py", tmp_path / name) for name in ("a.py", "z (1).py")]
    first, second = (arena("compare", copy, "builtin:greedy", *flags).stdout for copy in copies)
    assert first == second


RARE_CRASH = """
    from arena_bot import run
    run(lambda request: 1 / 0 if request.rng.random() < 0.01 else request.legal[0])
"""


def suggested(done):
    """The commands that a message about a forfeit gives."""
    commands = [shlex.split(line.partition(": arena ")[2]) for line in done.stderr.splitlines()]
    return [words for words in commands if words]


@pytest.mark.slow
def test_a_comparison_goes_on_from_its_file_to_the_verdict_of_an_unbroken_one(tmp_path):
    bots, file = ["builtin:greedy", "builtin:random", *ETHIOPIAN], tmp_path / "games.db"
    whole = compared(*bots)
    assert compared(*bots, "--output", file, "--max-deals", 5)["verdict"] == "undecided"
    first = export(file)
    assert compared(*bots, "--output", file) == whole
    games = export(file)
    assert games[:10] == first and len(games) >= 2 * whole["deals"] > 10
    assert compared(*bots, "--output", file) == whole and export(file) == games
    assert compared(*bots, "--output", file, "--max-deals", 3)["deals"] == 3
    assert not json.loads(arena("results", file, "--format", "json").stdout)["provisional"]


@pytest.mark.slow
def test_a_killed_comparison_with_no_seed_keeps_its_cards_and_its_bots_folder_keeps_its_version(tmp_path):
    file = write(tmp_path / "bot" / "main.py", DAWDLING_BOT).with_name("games.db")
    words = [file.parent, "builtin:greedy", "--variant", "ethiopian-crazy", "--output", file]
    with start_arena("compare", *words, "--workers", 1, "--elo1", 0.01) as run:
        wait_for(lambda: games_stored(file) >= 4)
        run.kill()
    before = export(file)
    assert compared(*words, "--elo1", 100)["verdict"] == "not-stronger"
    assert all(game in export(file) for game in before)


def test_the_files_of_other_comparisons_are_no_part_of_a_bot(tmp_path):
    write(tmp_path / "main.py", FIRST_MOVE_BOT)
    settings = write(tmp_path / "runs" / "settings.toml", 'results = "mine.txt"')
    words = [tmp_path, "builtin:random", *ETHIOPIAN, "--max-deals", 1, "--output"]
    for name in ("c.db", "runs/d.sqlite", "c.db"):
        compared(*words, tmp_path / name)
    write(settings, 'results = "yours.txt"')
    assert "NEW was version" in arena("compare", *words, tmp_path / "c.db", status=2).stderr


@pytest.mark.parametrize("role", ["NEW", "OLD"])
def test_debug_finds_the_users_seat_in_a_comparison(tmp_path, role):
    mine, file = write(tmp_path / "mine.py", FIRST_MOVE_BOT), tmp_path / "games.db"
    bots = [mine, "builtin:greedy"] if role == "NEW" else ["builtin:greedy", mine]
    compared(*bots, *ETHIOPIAN, "--max-deals", 1, "--output", file)
    for game in (1, 2):
        assert f"in {role}'s seat" in arena("debug", file, game).stdout


@pytest.mark.slow
def test_debug_knows_a_stand_in_by_its_path_or_its_version_and_else_takes_it_for_the_new_bot(tmp_path):
    new, old, copy, other = (
        write(tmp_path / f"{name}.py", f"{FIRST_MOVE_BOT}    version = {version}")
        for name, version in [("a", 1), ("b", 2), ("copy", 2), ("other", 3)]
    )
    compared(new, old, *ETHIOPIAN, "--max-deals", 1, "--output", tmp_path / "games.db")
    write(old, FIRST_MOVE_BOT)
    for bot, role in [(new, "NEW"), (old, "OLD"), (copy, "OLD"), (other, "NEW")]:
        for game in (1, 2):
            assert f"in {role}'s seat" in arena("debug", tmp_path / "games.toml", game, "--with", bot).stdout


def test_a_file_of_other_bots_or_terms_is_refused_and_left_as_it_is(tmp_path):
    file, cup = tmp_path / "games.db", write_config(tmp_path, ["builtin:greedy", "builtin:random"])
    bots, flags = ["builtin:greedy", "builtin:random"], [*ETHIOPIAN, "--max-deals", 1, "--output"]
    compared(*bots, *flags, file)
    content = file.read_bytes()
    for words, problem in [
        ([*bots[::-1], *flags, file], "NEW was version"),
        ([*bots, "--seats", 3, *flags, file], "seats was 2 and is now 3"),
        ([*bots, *flags, file, "--seed", 2], "seed was 1 and is now 2"),
        ([*bots, *flags, tmp_path / "cup.db"], "would pass for the results of"),
        ([*bots, *flags, tmp_path / "no" / "games.db"], "in a folder that exists"),
        ([*bots, *flags, tmp_path / "bot.db"], "would be bot.toml"),
        ([*bots, "--config", cup, "--output", tmp_path / "cup.db"], "belongs to the contest"),
    ]:
        assert problem in arena("compare", *words, status=2).stderr
    assert file.read_bytes() == content and not (tmp_path / "cup.db").exists()
    arena("tournament", cup)
    assert "games of a tournament" in arena("compare", *bots, *flags, tmp_path / "cup.db", status=2).stderr


@pytest.mark.parametrize("is_own_game", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_forfeit_can_be_replayed_after_the_comparison(tmp_path, is_own_game):
    bot, environment = write(tmp_path / "bot.py", RARE_CRASH), os.environ | {"TMPDIR": str(tmp_path)}
    game = ["--variant", ROOT / "tests/own_games/pig.py", "--seed", 1] if is_own_game else ETHIOPIAN
    done = arena("compare", bot, "builtin:random", *game, "--max-deals", 10, env=environment)
    replay, debug = suggested(done)
    bot.write_text("It has been edited since.")
    assert "ZeroDivisionError" in arena(*replay).stdout
    assert "ZeroDivisionError" in arena(*debug, status=1).stderr
    # A bot that passed for someone else's could not be debugged where there is no sandbox.
    config = load_config(Path(replay[1]))
    with open_store(config.results) as store:
        assert not any(each.foreign for each in stored_candidates(config, store.path, store.game(1).bots))
