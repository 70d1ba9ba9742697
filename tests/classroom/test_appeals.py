"""What happens to marks after the first run: appeals, edits, adjustments, and one bot marked alone."""

import json
import subprocess

import pytest

from arena.results.store import open_store
from tests.support import ARENA, FIRST_MOVE_BOT, ROOT, arena, write, write_config
from tests.web.site_support import GOOD_BOT

RUBRIC = {"check": 40, "faults": {"share": 0, "points": 10}}
RARE_CRASH = """
    from arena_bot import run
    run(lambda request: request.legal[0] if request.rng.random() > {chance} else 1 / 0)
"""


def marks(config):
    return {row["name"]: row for row in json.loads(arena("grade", config, "--format", "json").stdout)}


def games(config):
    with open_store(config.with_suffix(".db")) as store:
        return {game.record.game: (game.secret, game.record) for game in store.games()}


@pytest.fixture
def outage(tmp_path):
    """While this file is there, the bot ant.py crashes at the seat that moves first."""
    write(
        tmp_path / "ant.py",
        f"""
        import os
        from arena_bot import run
        is_down = os.path.exists({str(tmp_path / "outage")!r})
        run(lambda request: 1 / 0 if is_down and request.seat == 0 else request.legal[0])
        """,
    )
    return write(tmp_path / "outage", "")


@pytest.mark.slow
def test_an_appeal_plays_only_the_forfeited_games_again_and_keeps_both(tmp_path, outage):
    bots = ["ant.py", "builtin:random", "builtin:greedy"]
    config = write_config(tmp_path, bots, sandbox="off", seed=None, grading=RUBRIC)
    arena("tournament", config)
    sheet, before = (
        write(tmp_path / "marks.csv", arena("grade", config, "--format", "csv").stdout),
        games(config),
    )
    forfeited = {number for number, (_, record) in before.items() if record.faults}
    assert len(forfeited) == 4
    assert "4 forfeited games again, and forfeited 4" in arena("tournament", config, "--again", "ant").stderr
    outage.unlink()
    assert "and forfeited 0" in arena("tournament", config, "--again", "ant").stderr
    after = games(config)
    assert {number for number in after if after[number] != before[number]} == forfeited
    assert all(after[number][0] == before[number][0] and not after[number][1].faults for number in after)
    assert "in all 3 times" in arena("replay", config, min(forfeited)).stdout
    assert "ZeroDivisionError" in arena("replay", config, min(forfeited), "--first").stdout
    arena("verify", config)
    (change,) = json.loads(arena("grade", config, "--since", sheet, "--format", "json").stdout)
    assert (change["before"], change["now"]) == (40, 50) and "4 forfeited games again" in change["why"]
    assert "has no forfeited game" in arena("tournament", config, "--again", "ant").stderr


def test_an_appeal_brings_back_a_bot_that_was_set_aside(tmp_path, outage):
    bots, keys = ["ant.py", "builtin:random"], {"sandbox": "off", "deals": 6, "limits": {"max_faults": 1}}
    config, sound = (write_config(tmp_path, bots, name, **keys) for name in ("cup.toml", "sound.toml"))
    assert "set aside" in arena("tournament", config).stdout
    outage.unlink()
    arena("tournament", config, "--again", "ant")
    arena("tournament", sound)
    moves = [{number: game[1].choices for number, game in games(each).items()} for each in (config, sound)]
    assert moves[0] == moves[1] and len(moves[0]) == 12


def test_an_appeal_cannot_undo_a_knockout_or_go_with_a_fresh_start(tmp_path, outage):
    config = write_config(tmp_path, ["ant.py", "builtin:random"], sandbox="off", schedule="knockout")
    arena("tournament", config)
    assert "knockout has begun" in arena("tournament", config, "--again", "ant", status=2).stderr
    assert "no --fresh" in arena("tournament", config, "--again", "ant", "--fresh", status=2).stderr


def test_an_edit_that_leaves_every_game_as_it_was_needs_no_fresh_start(tmp_path):
    original = (ROOT / "tests/own_games/auction.py").read_text()
    game = write(tmp_path / "auction.py", original)
    bots = [write(tmp_path / "ant.py", FIRST_MOVE_BOT).name, "builtin:random"]
    config = write_config(tmp_path, bots, variant="auction.py", grading=RUBRIC)
    arena("tournament", config)
    before = games(config)
    game.write_text(f"# A comment.\n{original}\n\ndef unused():\n    pass\n")
    assert not marks(config)["ant"]["final"]
    arena("tournament", config)
    assert games(config) == before and marks(config)["ant"]["final"]
    arena("verify", config)
    top, view, rest = original.partition("def view(")
    game.write_text(top + view + rest.replace("return {", 'return {"hint": 1,', 1))
    assert "its view has changed" in arena("tournament", config, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("chance", "mark"), [(0.25, 40), (0.05, 40), (1, 0)])
def test_an_imported_bot_is_entered_if_it_can_finish_games(tmp_path, chance, mark):
    write(tmp_path / "in" / "ant.py", RARE_CRASH.format(chance=chance))
    config = write_config(tmp_path, ["builtin:random"], deals=4, seed=3, grading={"check": 40})
    arena("import", tmp_path / "in", "--to", config)
    arena("tournament", config)
    assert marks(config)["ant"]["mark"] == mark


@pytest.mark.slow
def test_a_version_that_passed_is_not_replaced_by_one_that_crashes(tmp_path):
    config = write_config(tmp_path, [])
    for code, status in [(GOOD_BOT, "entered"), (RARE_CRASH.format(chance=0.05), "refused")]:
        write(tmp_path / "in" / "ant.py", code)
        (row,) = json.loads(arena("import", tmp_path / "in", "--to", config, "--format", "json").stdout)
        assert row["status"] == status


def test_a_refusal_under_other_limits_and_an_edited_bot_are_not_final_on_the_page_either(tmp_path):
    write(tmp_path / "in" / "ant.py", "import sys; sys.exit(3)")
    bots = [write(tmp_path / "bee.py", GOOD_BOT).name, "builtin:random"]
    config = write_config(tmp_path, bots, grading=RUBRIC)
    arena("import", tmp_path / "in", "--to", config)
    arena("tournament", config)
    assert [row["final"] for row in marks(config).values()] == [True, True]
    write_config(tmp_path, bots, grading=RUBRIC, limits={"move_ms": 777})
    arena("tournament", config, "--fresh")
    assert [row["final"] for row in marks(config).values()] == [False, True]
    write(tmp_path / "bee.py", FIRST_MOVE_BOT + "# edited")
    assert not marks(config)["bee"]["final"]
    arena("feedback", config, "--output", tmp_path / "pages")
    assert ["not final" in page.read_text() for page in (tmp_path / "pages").iterdir()] == [True, True]


@pytest.mark.slow
def test_a_renamed_student_has_one_page_and_other_files_stay(tmp_path):
    write(tmp_path / "in" / "ant.py", GOOD_BOT)
    config, pages = write_config(tmp_path, ["builtin:random"], grading=RUBRIC), tmp_path / "pages"
    arena("import", tmp_path / "in", "--to", config)
    arena("tournament", config)
    arena("feedback", config, "--output", pages)
    write(pages / "mine.html", "<p>The organiser's own.</p>")
    arena("rename", config, "ant", "bee")
    arena("feedback", config, "--output", pages)
    assert sorted(page.name[:3] for page in pages.iterdir()) == ["bee", "min"]


def test_one_bot_gets_the_mark_that_it_would_in_the_class_and_nothing_is_stored(tmp_path):
    grading = RUBRIC | {
        "beat": {"bot": "random", "share": [0, 1], "points": 40},
        "rank": {"top": 1, "points": 10},
    }
    config = write_config(tmp_path, ["builtin:random"], grading=grading)
    good, broken = write(tmp_path / "ant.py", GOOD_BOT), write(tmp_path / "bee.py", "import nothing")
    files = {*tmp_path.iterdir()}
    done = arena("grade", config, "--bot", good)
    assert "of 90." in done.stdout and "10 points for rank are left out" in done.stderr
    results = [
        json.loads(arena("grade", config, "--bot", bot, "--format", "gradescope").stdout)
        for bot in (good, broken)
    ]
    assert results[0]["score"] == sum(test["score"] for test in results[0]["tests"]) >= 50
    assert [test["max_score"] for test in results[0]["tests"]] == [40, 40, 10]
    assert results[1]["score"] == 0 and "nothing" in results[1]["output"]
    assert {*tmp_path.iterdir()} == files


def test_marks_can_be_sent_to_a_file_while_messages_go_to_a_pipe(tmp_path):
    config = write_config(tmp_path, [write(tmp_path / "ant.py", GOOD_BOT).name], grading=RUBRIC)
    arena("tournament", config)
    with (tmp_path / "marks.csv").open("w") as sheet:
        subprocess.run(
            [*ARENA, "grade", config, "--format", "csv"], stdout=sheet, stderr=subprocess.PIPE, check=True
        )
    assert (tmp_path / "marks.csv").read_text().splitlines()[1].startswith(",ant,,50,")
