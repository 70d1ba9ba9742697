"""Who goes on to a final, and what may still change once a Swiss or a knockout has begun."""

import json

import pytest

from tests.support import FIRST_MOVE_BOT, ROOT, arena, standings, write, write_config
from tests.web.site_support import GOOD_BOT, Contest

BROKEN_BOT = "from arena_bot import run\nrun(lambda request: 1 / 0)"
RUBRIC = {"rank": [{"top": 1, "points": 10}]}


def marks(config):
    return {row["name"]: row for row in json.loads(arena("grade", config, "--format", "json").stdout)}


def final_of(source, filename="final.toml", **keys):
    return write_config(source.parent, [], filename, qualifiers={"from": source.name, "top": 8}, **keys)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".toml", ".db"])
def test_a_final_takes_only_the_students_and_its_marks_keep_their_identifiers(tmp_path, suffix):
    for number, name in enumerate(["Student A", "Student B", "Student C"], start=11):
        write(tmp_path / f"in/{name}_{number}_assignsubmission_file/bot.py", f"{GOOD_BOT}# {name}")
    for name in ("solution", "yardstick"):
        write(tmp_path / f"{name}.py", FIRST_MOVE_BOT)
    bots = ["solution.py", "yardstick.py", "builtin:greedy"]
    cup = write_config(tmp_path, bots, anchors=["yardstick"], grading={"exclude": ["solution"]})
    arena("import", tmp_path / "in", "--to", cup)
    arena("tournament", cup)
    arena("withdraw", cup, "Student A")
    semi_final = final_of(cup.with_suffix(suffix), "semi.toml", grading=RUBRIC)
    for config in (semi_final, final_of(semi_final, grading=RUBRIC)):
        arena("tournament", config)
        assert set(standings(config)) == {"Student B", "Student C"}
        identifiers = {name: (row["site"], row["identifier"]) for name, row in marks(config).items()}
        assert identifiers == {"Student B": ("moodle", "12"), "Student C": ("moodle", "13")}


@pytest.mark.slow
def test_a_bot_from_an_earlier_assignment_holds_up_the_final_and_the_mark_that_it_could_change(tmp_path):
    greedy = (ROOT / "bots/greedy_bot.py").read_text(encoding="utf-8")
    for download, bots in {"one": {"A_11": greedy, "B_12": GOOD_BOT}, "two": {"B_22": GOOD_BOT}}.items():
        for student, source in bots.items():
            write(tmp_path / f"{download}/Student {student}_assignsubmission_file/bot.py", source)
    cup = write_config(tmp_path, [], variant="ethiopian-crazy", deals=10, grading=RUBRIC)
    for download in ("one", "two"):
        arena("import", tmp_path / download, "--to", cup)
    arena("tournament", cup)
    assert list(standings(cup)) == ["Student A", "Student B"] and not marks(cup)["Student B"]["final"]
    final = final_of(cup)
    assert "Student A would qualify" in arena("tournament", final, status=2).stderr
    arena("entries", cup, "--restore", f"Student A@{standings(cup)['Student A']['version']}")
    arena("tournament", final)
    assert "Student A" in standings(final)
    assert (marks(cup)["Student B"]["mark"], marks(cup)["Student B"]["final"]) == (0, True)


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["round-robin", "knockout"])
def test_a_rename_reaches_the_report_of_a_final_that_is_over(tmp_path, schedule):
    cup = write_config(tmp_path, [])
    for name in ("realname", "bee"):
        arena("submit", write(tmp_path / f"{name}.py", f"{GOOD_BOT}# {name}"), "--to", cup)
    arena("tournament", cup)
    arena("tournament", final := final_of(cup, schedule=schedule))
    arena("rename", cup, "realname", "ant")
    arena("report", final, "--output", tmp_path / "final.html")
    assert "realname" not in (tmp_path / "final.html").read_text(encoding="utf-8")
    result = json.loads(arena("results", final, "--format", "json").stdout)
    assert {row["bot"] for row in result["standings"]} == {"ant", "bee"} and not result["provisional"]


def test_anchors_do_not_qualify_from_a_results_file_that_has_no_config(tmp_path):
    bots = [{"name": name, "path": "builtin:random"} for name in ("ant", "bee")]
    cup = write_config(tmp_path, bots, anchors=["greedy"])
    arena("tournament", cup)
    cup.unlink()
    arena("tournament", final := final_of(tmp_path / "cup.db"))
    assert set(standings(final)) == {"ant", "bee"}


@pytest.mark.slow
@pytest.mark.parametrize("schedule", ["knockout", "swiss"])
def test_a_decided_round_stays_decided(tmp_path, schedule):
    contest = Contest(tmp_path, schedule=schedule, grading=RUBRIC, limits={"max_faults": 2})
    for name, source in (("ant", FIRST_MOVE_BOT), ("bee", FIRST_MOVE_BOT), ("dud", BROKEN_BOT)):
        contest.enter(name, source)
    done = arena("tournament", contest.path, "--format", "json")
    assert standings(contest.path)["dud"]["set_aside"] and "--retry" not in done.stderr
    before = marks(contest.path)
    for command in (["tournament", contest.path, "--retry", "dud"], ["withdraw", contest.path, "ant"]):
        assert f"its {schedule} has begun" in arena(*command, status=2).stderr
    # A config that shares the entries folder can still withdraw the bot from its own contest.
    arena("withdraw", write_config(tmp_path, [], "league.toml", entries="cup.entries"), "ant")
    assert arena("tournament", contest.path, "--format", "json").stdout == done.stdout
    assert marks(contest.path) == before


def test_a_retry_of_a_bot_that_was_not_set_aside_says_so(tmp_path):
    config = write_config(tmp_path, ["builtin:random", "builtin:greedy"])
    assert "was not set aside" in arena("tournament", config, "--retry", "greedy").stderr
