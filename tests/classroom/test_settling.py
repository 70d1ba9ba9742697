"""Runs with `settle = true` and their marks: first on made-up games, and then with real bots."""

import json
import random
import shutil
import tomllib
from collections import defaultdict
from statistics import fmean

import pytest

from arena.bots.upload import upload_snapshot
from arena.classroom import holds
from arena.classroom.handout import public_config
from arena.classroom.marks import Marking
from arena.config import load_config
from arena.errors import BadInput
from arena.registry.field import all_candidates
from arena.results.standings import compute_standings
from arena.results.store import open_store
from arena.rubric import read_rubric
from benchmarks.settling_check import simulate
from tests.support import FIRST_MOVE_BOT, ROOT, arena, enter, standings, write, write_config
from tests.tournament import simulated
from tests.web.site_support import Contest

VERSION = upload_snapshot("bot", "bot.py", b"1").bot.version
# A bot named b4 finishes ahead of b3 in 63.8% of their games.
BEAT = {"bot": "b3", "share": 0.638, "points": 10}
CLASS = ["b20", "b4", "b0", "b3", "b1"]
ANCHORS = {"anchors": ["b3", "b1"]}


def configure(folder, names=CLASS, grading=None, **keys):
    keys = {"deals": 60, "variant": "ethiopian-crazy"} | keys
    keys["grading"] = {"settle": True} | (grading or {"beat": BEAT})
    write_config(folder, [write(folder / f"{name}.py", "1").name for name in names], **keys)
    return keys


def play(folder, names=CLASS, grading=None, workers=None, **keys):
    keys = configure(folder, names, grading, **keys)
    return simulated.run(
        folder, names, workers or simulated.Workers(1, random.Random(0)), None, VERSION, **keys
    )


def deals_at(folder):
    with open_store(folder / "cup.db") as store:
        return {" ".join(table.names): stored.done for table, stored in store.current_tables().items()}


def marks(folder):
    config = load_config(folder / "cup.toml")
    with open_store(config.results) as store:
        return {mark.student.name: mark for mark in Marking(config, read_rubric(config), store).marks}


def flagged(folder):
    return {name for name, mark in marks(folder).items() if any(part.doubt for part in mark.parts)}


def held(folder):
    return {name: mark.holds for name, mark in marks(folder).items() if mark.holds}


def test_only_the_table_behind_an_open_mark_plays_on_and_only_that_mark_is_flagged(tmp_path):
    play(tmp_path, **ANCHORS)
    assert deals_at(tmp_path) == {"b20 b3": 10, "b20 b1": 5, "b4 b3": 60, "b4 b1": 5, "b0 b3": 10, "b0 b1": 5}
    assert flagged(tmp_path) == {"b4"} and not held(tmp_path)
    assert (marks(tmp_path)["b20"].points, marks(tmp_path)["b0"].points) == (10, 0)
    assert "1 bot reached the limit of 60 deals." in simulated.outcome(tmp_path)[0]["conclusion"]


def test_in_a_round_robin_everyone_meets_but_only_the_bot_in_beat_is_met_often(tmp_path):
    play(tmp_path, [*CLASS, *(f"b{number}" for number in range(30, 37))])
    deals = deals_at(tmp_path)
    assert len(deals) == 66 and deals.pop("b3 b4") == 60
    assert all((10 <= count < 20 if "b3" in table.split() else count == 1) for table, count in deals.items())


@pytest.mark.parametrize("keys", [{"anchors": ["b3", "b6"]}, {}], ids=["anchors", "round robin"])
def test_a_rank_is_played_for_by_those_near_its_line_and_not_by_bots_that_take_no_place(tmp_path, keys):
    grading = {"rank": {"top": 1, "points": 1}, "exclude": ["b9", "b3", "b6"]}
    play(tmp_path, ["b9", "b6-x", "b6-y", "b0", "b3", "b6"], grading, seed=5, **keys)
    deals = deals_at(tmp_path)
    if keys:  # On the same cards they have the same results, and so must have the same games.
        assert deals["b6-x b3"] == deals["b6-y b3"] == 60 and deals["b9 b3"] == 5
        assert [mark.rank for mark in marks(tmp_path).values()] == [3, 1, 1]
    else:  # With this seed they are level after the first round.
        assert deals["b6-x b6-y"] == deals["b3 b6-x"] == 60 and deals["b3 b9"] == 2
        assert flagged(tmp_path) == {"b6-x", "b6-y"}


def test_a_sliding_scale_plays_on_until_luck_could_move_a_twentieth_of_the_mark(tmp_path):
    deals = []
    for check in (1000, 50, 0):
        play(tmp_path, ["b4", "b3"], {"check": check, "beat": BEAT | {"share": [0.4, 0.9]}}, deals=200)
        deals += deals_at(tmp_path).values()
        assert flagged(tmp_path) == ({"b4"} if deals[-1] == 200 else set())
    assert deals[0] == 10 < deals[1] < deals[2] == 200


def test_by_score_where_the_lowest_wins(tmp_path):
    line = {"bot": "b3", "score": -2, "points": 10}  # That is the mean score of b4.
    play(tmp_path, grading={"beat": line}, rank_by="score", **ANCHORS)
    assert flagged(tmp_path) == {"b4"} and deals_at(tmp_path)["b4 b3"] == 60
    assert (marks(tmp_path)["b20"].points, deals_at(tmp_path)["b20 b3"]) == (10, 10)


@pytest.mark.parametrize(
    "keys", [ANCHORS, pytest.param({"seats": 3, "tables": "pairs"}, marks=pytest.mark.slow)]
)
def test_killed_again_and_again_it_plays_the_games_of_an_unbroken_run(tmp_path, keys):
    names, grading = [*CLASS, "b5-broken", "b5"], {"beat": BEAT, "rank": {"top": 2, "points": 1}}
    play(tmp_path / "whole", names, grading, deals=25, **keys)
    rng, kills = random.Random(1), 0
    while not play(tmp_path / "cut", names, grading, simulated.Workers(3, rng, 45), deals=25, **keys):
        kills += 1
    assert kills > 3 and simulated.outcome(tmp_path / "cut") == simulated.outcome(tmp_path / "whole")
    assert marks(tmp_path / "cut")["b5-broken"].row.set_aside and not held(tmp_path / "cut")


def test_a_bot_whose_forfeits_are_near_the_limit_plays_on(tmp_path):
    grading = {"beat": BEAT | {"share": 0.9}, "faults": {"share": 0.45, "points": 5}}
    play(tmp_path, ["b0", "b0-picky", "b3"], grading, anchors=["b3"])
    deals = deals_at(tmp_path)
    assert deals["b0-picky b3"] > deals["b0 b3"] == 10


def test_a_plain_record_of_faults_needs_no_more_games_and_is_not_flagged(tmp_path):
    grading = {"beat": BEAT | {"share": 0.9}, "faults": {"share": 0.01, "points": 5}}
    play(tmp_path, ["b0", "b0-picky", "b3"], grading, anchors=["b3"])
    assert set(deals_at(tmp_path).values()) == {10} and not flagged(tmp_path)
    assert {name: mark.points for name, mark in marks(tmp_path).items()} == {"b0": 5, "b0-picky": 0}


@pytest.mark.parametrize(
    ("change", "waiting"),
    [
        ({"deals": 80}, {"b4"}),
        ({"deals": 20}, set()),
        ({"grading": {"beat": BEAT | {"points": 3}, "check": 5}}, set()),
        ({"grading": {"beat": BEAT | {"share": 0.2}}}, {"b0"}),
        ({"grading": {"beat": BEAT | {"bot": "b1"}}}, {"b20", "b4", "b0"}),
    ],
)
def test_a_change_after_the_run_holds_only_the_marks_that_need_more_games(tmp_path, change, waiting):
    play(tmp_path, **ANCHORS)
    before = deals_at(tmp_path)
    configure(tmp_path, **ANCHORS, **change)
    assert held(tmp_path) == {name: [holds.UNSETTLED] for name in waiting}
    play(tmp_path, **ANCHORS, **change)
    assert {table.split()[0] for table, _ in deals_at(tmp_path).items() - before.items()} == waiting
    assert not held(tmp_path)


def test_settle_can_be_switched_on_in_the_middle_of_a_run_and_off_after_it(tmp_path):
    fixed = {"grading": {"beat": BEAT, "settle": False}} | ANCHORS
    assert not play(tmp_path, workers=simulated.Workers(1, random.Random(0), 30), **fixed)
    play(tmp_path, **ANCHORS)
    assert (deals_at(tmp_path)["b20 b3"], deals_at(tmp_path)["b4 b3"]) == (10, 60)
    configure(tmp_path, **fixed)
    assert held(tmp_path) == {name: [holds.OTHER_TERMS] for name in ("b20", "b4", "b0")}
    play(tmp_path, **fixed)
    configure(tmp_path, **ANCHORS)
    assert set(deals_at(tmp_path).values()) == {60} and not held(tmp_path)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        *(({"schedule": name}, f"not with a {name}") for name in ("swiss", "knockout", "race")),
        ({"grading": {"check": 1}}, "needs a `beat` or a `rank` line"),
        ({"grading": {"settle": "no", "beat": BEAT}}, "true or false"),
    ],
)
def test_what_makes_no_sense_is_refused(tmp_path, keys, problem):
    configure(tmp_path, **keys)
    with pytest.raises(BadInput, match=problem):
        read_rubric(load_config(tmp_path / "cup.toml"))


@pytest.mark.parametrize(("opponent", "settles"), [("random", True), ("b3", False)])
def test_the_handout_settles_if_it_has_an_opponent(tmp_path, opponent, settles):
    configure(tmp_path, grading={"check": 1, "beat": BEAT | {"bot": opponent}})
    assert (
        tomllib.loads(public_config(load_config(tmp_path / "cup.toml")))["grading"].get("settle", False)
        == settles
    )


def test_a_final_waits_for_the_places_that_an_exclusion_opens(tmp_path):
    final = load_config(write_config(tmp_path, [], "final.toml", qualifiers={"from": "cup.toml", "top": 2}))
    names, rubric = ["b20", "b19", "b1", "b0", "b3"], {"rank": {"top": 2, "points": 1}}
    play(tmp_path, names, rubric, anchors=["b3"])
    configure(tmp_path, names, rubric | {"exclude": ["b20"]}, anchors=["b3"])
    with pytest.raises(BadInput, match="now need more games"):
        all_candidates(final)
    play(tmp_path, names, rubric | {"exclude": ["b20"]}, anchors=["b3"])
    assert [bot.name for bot in all_candidates(final)] == ["b19", "b1"]


@pytest.mark.parametrize("keys", [{}, ANCHORS])
def test_a_score_is_the_mean_over_the_opponents_however_long_each_was_played(tmp_path, keys):
    play(tmp_path, grading={"beat": {"bot": "b3", "score": -2, "points": 1}}, rank_by="score", **keys)
    assert len(set(deals_at(tmp_path).values())) > 1
    scores = defaultdict(list)
    with open_store(tmp_path / "cup.db") as store:
        shown = {row.bot: row.score for row in compute_standings(store).rows}
        for game in store.games():
            if "b4" in (names := [bot.name for bot in game.bots]):
                scores[frozenset(names)].append(game.record.scores[names.index("b4")])
    assert shown["b4"] == pytest.approx(fmean(map(fmean, scores.values())), abs=1e-5)


def test_a_withdrawal_that_opens_a_place_holds_the_marks_until_it_is_played_for(tmp_path):
    keys = configure(tmp_path, ["b3"], {"rank": {"top": 1, "points": 1}}, anchors=["b3"])
    config, names = load_config(tmp_path / "cup.toml"), ["b20", "b1", "b0"]
    for name in names:
        enter(config, upload_snapshot(name, "bot.py", b"1"))

    def run(*students):
        simulated.run(
            tmp_path, [*students, "b3"], simulated.Workers(1, random.Random(0)), None, VERSION, **keys
        )

    run(*names)
    before = deals_at(tmp_path)["b1 b3"]
    arena("withdraw", config.path, "b20")
    assert held(tmp_path) == {"b1": [holds.UNFINISHED], "b0": [holds.UNFINISHED]}
    run("b1", "b0")
    assert deals_at(tmp_path)["b1 b3"] > before and not held(tmp_path)


def test_a_final_takes_its_bots_only_from_places_that_were_played_for(tmp_path):
    final = load_config(write_config(tmp_path, [], "final.toml", qualifiers={"from": "cup.toml", "top": 2}))
    play(tmp_path, **ANCHORS)
    with pytest.raises(BadInput, match="top = 2, points = 0"):
        all_candidates(final)
    play(tmp_path, grading={"beat": BEAT, "rank": {"top": 2, "points": 0}}, **ANCHORS)
    assert [bot.name for bot in all_candidates(final)] == ["b20", "b4"]


@pytest.mark.slow
def test_the_guides_class_takes_under_a_third_of_the_games(tmp_path):
    total = simulate(0, students=100, deals=200, centre=0, spread=120, top=0, folder=tmp_path)
    assert total["games"] < 0.25 * total["fixed_games"] and total["settled"] > 75
    assert total["wrong"] <= total["fixed_wrong"] + 1 and total["settled_wrong"] < 0.05 * total["settled"]


def graded(config, *flags):
    return {row["name"]: row for row in json.loads(arena("grade", config, "--format", "json", *flags).stdout)}


def test_a_misspelt_opponent_is_refused_before_any_game(tmp_path):
    config = write_config(
        tmp_path, ["builtin:random"], grading={"settle": True, "beat": BEAT | {"bot": "randm"}}
    )
    assert "there is no bot named randm" in arena("tournament", config, status=2).stderr
    assert not (tmp_path / "cup.db").exists()


@pytest.mark.slow
def test_a_ladder_and_its_final_standings_settle_and_so_does_one_bot_alone(tmp_path):
    # Whatever the cards, ten deals show that a bot which takes part is within these 100 points.
    line = {"bot": "random", "score": 100_000, "points": 10}
    grading = {"settle": True, "beat": line, "rank": {"top": 5, "points": 1}}
    contest = Contest(tmp_path, anchors=["random"], deals=500, rank_by="score", grading=grading)
    ant = contest.enter("ant")
    with contest.serving():
        contest.wait_until_played(ant=ant)
        ladder = contest.wait_until_played(bee=contest.enter("bee", FIRST_MOVE_BOT))
        assert (ladder["ant"]["games"], ladder["bee"]["games"]) == (20, 20)
        assert "up to 500" in contest.get("/rules").text
    assert not graded(contest.path)["ant"]["final"]
    arena("close", contest.path)
    assert "Played 40 games" in arena("tournament", contest.path).stderr
    assert [(row["mark"], row["final"]) for row in graded(contest.path).values()] == [(11, True)] * 2
    (alone,) = graded(contest.path, "--bot", write(tmp_path / "cat.py", FIRST_MOVE_BOT)).values()
    assert alone["mark"] == 10 and alone["parts"][0]["evidence"].endswith(" in 20 games")


@pytest.mark.slow
def test_bots_that_repeat_their_games_do_not_play_to_the_limit(tmp_path):
    shutil.copy(ROOT / "tournaments" / "games" / "connect_four.py", tmp_path)
    bots = [write(tmp_path / f"{name}.py", FIRST_MOVE_BOT).name for name in ("ant", "wall")]
    grading = {"settle": True, "beat": BEAT | {"bot": "wall"}}
    config = write_config(
        tmp_path, bots, variant="connect_four.py", opening_moves=0, deals=5000, grading=grading
    )
    assert "only repeated the same games" in arena("tournament", config).stdout
    assert standings(config)["ant"]["games"] < 130 and graded(config)["ant"]["parts"][0]["repeats"]
