"""A served contest is a ladder until it closes, and then plays its final standings on new cards."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import pytest

from arena.errors import BadInput
from tests.support import arena, export, wait_for, write_config
from tests.web.site_support import GOOD_BOT, Contest

RUBRIC = {"rank": [{"top": 1, "points": 10}]}


def deals(contest):
    dealt = defaultdict(set)
    for game in export(contest.path):
        for name in game["bots"]:
            dealt[name].add(game["deal"])
    return dealt


def marks_are_final(contest):
    return {row["final"] for row in json.loads(arena("grade", contest.path, "--format", "json").stdout)}


def wait_until(contest, is_ladder):
    def has_come():
        standings = contest.get("/standings.json").json()
        return standings["games"] and (standings["ladder"], standings["provisional"]) == (is_ladder, False)

    wait_for(has_come)
    assert ("is a ladder" in contest.get("/").text) == is_ladder


@pytest.mark.slow
def test_closing_plays_the_final_standings_on_new_cards_and_an_extension_replays_only_its_holder(tmp_path):
    contest = Contest(tmp_path, anchors=["random"], grading=RUBRIC)
    final = write_config(tmp_path, [], "final.toml", qualifiers={"from": "cup.toml", "top": 2})
    token = contest.token("bee")
    contest.enter("ant")
    with contest.serving():
        contest.wait_until_played()
        assert contest.submit(token)[0]
        wait_for(lambda: "bee" in contest.standings())
        wait_until(contest, is_ladder=True)
        ladder = deals(contest)
        assert ladder["ant"].isdisjoint(ladder["bee"]) and marks_are_final(contest) == {False}
        assert "still a ladder" in arena("tournament", final, status=2).stderr

        organiser = contest.as_organiser()
        assert "Submissions are closed" in organiser("close")
        wait_until(contest, is_ladder=False)
        closed = deals(contest)
        assert closed["ant"] == closed["bee"] and closed["ant"].isdisjoint(ladder["random"])
        assert marks_are_final(contest) == {True}
        with pytest.raises(BadInput, match="closed to submissions"):
            contest.submit(token, f"{GOOD_BOT}# too late")

        organiser("extend", name="bee", until="2999-01-01 00:00")
        wait_until(contest, is_ladder=True)
        assert contest.submit(token, f"{GOOD_BOT}# late")[0]
        wait_for(lambda: deals(contest)["bee"] - closed["bee"])
        organiser("extend", name="bee", until=datetime.now(UTC) + timedelta(seconds=1))
        wait_until(contest, is_ladder=False)
        assert deals(contest)["ant"] == closed["ant"]
    arena("verify", contest.path)
    arena("tournament", final)


@pytest.mark.slow
def test_the_final_standings_can_be_played_without_the_site_and_are_played_once(tmp_path):
    contest = Contest(tmp_path, ["builtin:random"], grading=RUBRIC)
    contest.enter("ant")
    with contest.serving():
        wait_until(contest, is_ladder=True)
    assert "is a ladder" in arena("tournament", contest.path).stdout
    ladder = deals(contest)["ant"]
    arena("close", contest.path)
    assert marks_are_final(contest) == {False}
    assert "ladder" not in arena("tournament", contest.path).stdout
    assert deals(contest)["ant"].isdisjoint(ladder) and marks_are_final(contest) == {True}
    arena("close", contest.path)
    assert "no games left" in arena("tournament", contest.path).stderr


def test_a_contest_with_a_deadline_is_closed_by_its_config(tmp_path):
    contest = Contest(tmp_path, closes="2999-01-01T00:00:00Z")
    assert "change closes" in arena("close", contest.path, status=2).stderr
