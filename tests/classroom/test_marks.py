"""Marks and head-to-head results, on made-up games."""

import csv
import json
import random
from collections import Counter
from itertools import permutations

import pytest

from arena.bots.upload import upload_snapshot
from arena.cli.arguments import Format
from arena.cli.marks import grade
from arena.cli.results import results
from arena.config import load_config
from arena.errors import BadInput
from arena.rubric import EXAMPLE, read_rubric
from tests.support import ROOT, enter, record_class, student, write, write_config
from tests.tournament import simulated

VERSION = upload_snapshot("bot", "bot.py", b"1").bot.version
BEAT_B3 = {"beat": {"bot": "b3", "share": 0.6, "points": 7.5}}


def contest(folder, names, grading, lifetime=None, **keys):
    keys = {"deals": 20, "variant": "ethiopian-crazy"} | keys
    simulated.run(folder, names, simulated.Workers(1, random.Random(0), lifetime), version=VERSION, **keys)
    return write_config(
        folder, [write(folder / f"{name}.py", "1").name for name in names], grading=grading, **keys
    )


@pytest.fixture
def printed(capsys):
    def run(command, config, output="json", **options):
        command(config, Format(output), **options)
        out, run.stderr = capsys.readouterr()
        return json.loads(out) if output == "json" else out

    return run


@pytest.fixture
def marks(printed):
    return lambda config: {row["name"]: row for row in printed(grade, config)}


def test_each_line_earns_its_points_or_none(tmp_path, marks):
    rubric = BEAT_B3 | {
        "check": 1,
        "faults": {"share": 0.1, "points": 20},
        "rank": [{"top": 1, "points": 100}, {"top": 2, "points": 200}],
        "exclude": ["b20"],
    }
    rows = marks(contest(tmp_path, ["b20", "b9", "b3", "b2", "b1-picky", "b1-broken"], rubric))
    assert {name: (row["mark"], row["rank"]) for name, row in rows.items()} == {
        "b9": (328.5, 1),
        "b2": (221, 2),
        "b1-picky": (1, 3),
        "b1-broken": (0, None),
    }


def test_playing_the_deals_that_a_flag_names_settles_it(tmp_path, marks, printed):
    rubric = {"beat": {"bot": "b3", "share": 0.56, "points": 1}}
    config = contest(tmp_path, ["b3", "b4", "b9"], rubric)
    (close,), (clear,) = (row["parts"] for row in marks(config).values())
    assert close["luck"] and (clear["luck"], clear["deals_to_settle"]) == (False, None)
    assert f"beat b3 56% ({close['deals_to_settle']:,} deals)" in printed(grade, config, "csv")
    table = printed(grade, config, "table")
    assert table.count("beat b3 56%") == 2 and "deals" not in table
    assert "Luck could have changed 1 mark" in printed.stderr
    settled = marks(contest(tmp_path, ["b3", "b4", "b9"], rubric, deals=close["deals_to_settle"]))["b4"]
    assert settled["mark"] == 1 and not settled["parts"][0]["luck"]


def test_copies_share_a_rank_against_anchors(tmp_path, marks):
    config = contest(
        tmp_path, ["b9-a", "b9-b", "b1", "b5"], {"rank": {"top": 1, "points": 5}}, anchors=["b5"]
    )
    assert {
        name: (row["rank"], row["mark"], row["parts"][0]["luck"]) for name, row in marks(config).items()
    } == {
        "b9-a": (1, 5, False),
        "b9-b": (1, 5, False),
        "b1": (3, 0, False),
    }


def test_a_sliding_scale_gives_points_in_proportion_and_adjustments_come_last(tmp_path, marks, printed):
    names, beat = ["b20", "b4", "b3", "b1-broken", "b2"], {"bot": "b3", "share": [0.55, 0.8], "points": 50}
    config = contest(tmp_path, names, {"beat": beat})
    (met,) = (
        row
        for row in printed(results, config, head_to_head=True)
        if (row["bot"], row["opponent"]) == ("b4", "b3")
    )
    earned = pytest.approx(50 * (met["share"] - 0.55) / 0.25, abs=0.01)
    assert 0.55 < met["share"] < 0.8
    assert [marks(config)[name]["mark"] for name in ("b20", "b4", "b1-broken")] == [50, earned, 0]
    adjust = [
        {"student": "b20", "points": -5, "reason": "No report."},
        {"student": "b4", "mark": 7},
        {"student": "b1-broken", "points": -5},
        {"student": "b2", "excused": True},
    ]
    rows = marks(contest(tmp_path, names, {"beat": beat, "adjust": adjust}))
    assert {name: row["mark"] for name, row in rows.items()} == {
        "b20": 45,
        "b4": 7,
        "b1-broken": 0,
        "b2": None,
    }
    assert rows["b20"]["parts"][-1]["evidence"] == "No report."


def test_a_student_who_never_met_the_named_bot_has_no_mark(tmp_path, marks, printed):
    rows = marks(contest(tmp_path, ["b20", "b12", "b7", "b3"], BEAT_B3, schedule="knockout"))
    assert {name: (row["mark"], row["final"]) for name, row in rows.items()} == {
        "b20": (7.5, True),
        "b12": (None, False),
        "b7": (None, False),
    }
    assert "must meet each bot" in printed.stderr


def test_an_unfinished_run_puts_no_mark_in_the_csv(tmp_path, printed):
    config = contest(tmp_path, ["b9", "b3"], BEAT_B3, lifetime=12)
    (row,) = csv.DictReader(printed(grade, config, "csv").splitlines())
    assert (row["name"], row["mark"]) == ("b9", "") and "Games are still to be played" in printed.stderr


def test_an_entry_that_has_not_played_or_has_lost_its_name_gets_no_zero(tmp_path, marks):
    config = contest(tmp_path, ["b9", "b3"], BEAT_B3)
    write_config(tmp_path, ["b3.py"], grading=BEAT_B3)
    enter(load_config(config), upload_snapshot("b9", "bot.py", b"2"))
    enter(load_config(config), upload_snapshot("late", "bot.py", b"3"))
    assert [(row["mark"], row["final"]) for row in marks(config).values()] == [(7.5, False), (None, False)]
    write_config(tmp_path, ["b3.py", {"name": "late", "path": "b3.py"}], grading=BEAT_B3)
    with pytest.raises(BadInput, match="late cannot be marked"):
        marks(config)


@pytest.mark.parametrize(
    ("site", "expected"),
    [
        (
            "moodle",
            [
                "Identifier,Full name,Grade,Last modified (grade),name,beat b3 60%,rank,luck,notes",
                'Participant 41,"学生, ""01""",7.5,,b9,7.5,1,,',
                "Participant 43,late,,,late,,,,Its latest version has not played.",
                "Participant 42,'=student02,0,,refused,0,,,The hand-in was refused.",
            ],
        ),
        (
            "canvas",
            [
                "Student,ID,SIS User ID,SIS Login ID,Section,cup",
                '"学生, ""01""",41,,,,7.5',
                "'=student02,42,,,,0",
            ],
        ),
        (
            "gradescope",
            [
                "identifier,name,real_name,mark,beat b3 60%,rank,luck,notes",
                '41,b9,"学生, ""01""",7.5,7.5,1,,',
                "44,by hand,,0,0,,,No bot is entered.",
                "43,late,,,,,,Its latest version has not played.",
                "42,refused,'=student02,0,0,,,The hand-in was refused.",
            ],
        ),
    ],
)
def test_the_csv_is_the_course_sites(tmp_path, printed, site, expected):
    config = contest(tmp_path, ["b9", "b3"], BEAT_B3)
    enter(load_config(config), upload_snapshot("late", "bot.py", b"1"))
    students = [
        student("b9", '学生, "01"', site, "41"),
        student("refused", "=student02", site, "42", "It is a notebook."),
        student("late", "", site, "43"),
        student("by hand", "", "github", "44"),
    ]
    record_class(load_config(config), students)
    assert printed(grade, config, "csv").splitlines() == expected
    assert ("there is no row, for: by hand" in printed.stderr) == (site != "gradescope")


def test_with_no_rubric_it_shows_one_that_works(tmp_path):
    config = write_config(tmp_path, [])
    with pytest.raises(BadInput, match="has no rubric") as error:
        grade(config)
    assert EXAMPLE in str(error.value) and EXAMPLE in (ROOT / "docs/marks.md").read_text()
    assert read_rubric(load_config(write(config, config.read_text() + EXAMPLE))).out_of == 100


@pytest.mark.parametrize(
    ("rubric", "message"),
    [
        ({"beat": [{"bot": "b3", "share": 60, "points": 1}]}, "such as 0.6 for 60%"),
        ({"beat": [{"bot": "b33", "share": 0.6, "points": 1}]}, "did you mean b3"),
        ({"rank": [{"top": 1}]}, "points"),
        ({"rank": [{"top": 1, "points": 1}] * 2}, "twice"),
        ({"checks": 1}, "did you mean check"),
        ({"check": 1, "exclude": ["nobody"]}, "no bot named nobody"),
        ({"beat": {"bot": "b3", "share": [0.6, 0.4], "points": 1}}, "two ends of a sliding scale"),
        ({"check": 1, "late": {"per_day": 10}}, "share from 0 to 1"),
        ({"check": 1, "adjust": [{"student": "b3", "points": 1, "mark": 2}]}, "must have one of"),
        ({"check": 1, "adjust": [{"student": "b33", "points": 1}]}, "did you mean b3"),
    ],
)
def test_a_mistake_in_the_rubric_is_named(tmp_path, rubric, message):
    with pytest.raises(BadInput, match=message):
        grade(contest(tmp_path, ["b3"], rubric, deals=1))


@pytest.mark.parametrize("output", Format)
def test_with_nobody_to_list(tmp_path, printed, output):
    config = contest(tmp_path, ["b3"], BEAT_B3, deals=1)
    assert printed(grade, config, output).count("\n") <= 2 and "Marked 0 students" in printed.stderr
    assert "b3" not in printed(results, config, output, head_to_head=True)


def test_head_to_head_counts_the_games(tmp_path, printed):
    config = contest(tmp_path, ["b4", "b3", "b2-flaky", "b1-flaky"], {}, seats=3, limits={"max_faults": 999})
    counts = Counter()
    for _, names, ranks, _ in simulated.outcome(tmp_path)[1]:
        for (one, rank), (other, others) in permutations(zip(names, ranks, strict=True), 2):
            counts[one, other, "wins" if rank < others else "draws" if rank == others else "losses"] += 1
    rows = printed(results, config, head_to_head=True)
    assert len(rows) == 6 and any(row["draws"] for row in rows)
    for row in rows:
        wins, draws, losses = (
            counts[row["bot"], row["opponent"], key] for key in ("wins", "draws", "losses")
        )
        assert [row[key] for key in ("wins", "draws", "losses", "games", "deals")] == [
            wins,
            draws,
            losses,
            120,
            40,
        ]
        assert row["low"] < row["share"] == round((wins + draws / 2) / 120, 4) < row["high"]
    in_csv = csv.DictReader(printed(results, config, "csv", head_to_head=True).splitlines())
    assert list(in_csv) == [{key: str(value) for key, value in row.items()} for row in rows]
    for output in ("table", "markdown"):
        assert f"{rows[0]['low']:.1%}" in printed(results, config, output, head_to_head=True)
