"""Whole reviews of one small tournament: benchmarks/planted_flaws.py with few decisions and guesses."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

from arena.cli.arguments import Format
from arena.cli.review import print_review
from arena.results.store import open_store
from arena.review import judge
from arena.review import review as reviewing
from arena.web import frames
from arena.web.review import review_page
from benchmarks.planted_flaws import HABITS, play
from tests.support import arena, export, write, write_config
from tests.web.report_runs import replays_in

FLAWS = ["wild", "suit"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return play(tmp_path_factory.mktemp("flaws"), "ethiopian-crazy", FLAWS, deals=2)


@pytest.fixture(scope="module")
def review(results):
    def review(bot, decisions, workers=1):
        with open_store(results) as store:
            return reviewing.review(reviewing.take_sample(store, bot, decisions, seed=0), 3, workers)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reviewing, "SCREEN", judge.SCREEN._replace(guesses=8))
        patch.setattr(reviewing, "CONFIRM", judge.CONFIRM._replace(guesses=40))
        patch.setattr(reviewing, "MEASURE", judge.MEASURE._replace(guesses=100))
        yield review


@pytest.fixture(scope="module")
def reviews(review):
    return {bot: review(bot, 120) for bot in ["none", *FLAWS]}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_planted_flaw_comes_out_on_top(reviews, flaw):
    flawed, sound = reviews[flaw], reviews["none"]
    assert flawed.habits[0].name == HABITS[flaw] and flawed.habits[0].each.low > 0
    assert len(flawed.findings) > 2 * len(sound.findings)
    assert not any(habit.each for habit in sound.habits if habit.name == HABITS[flaw])
    own, others = flawed.sample.own, flawed.sample.others
    assert own.taken[HABITS[flaw]] > 0.8 * own.chances[HABITS[flaw]]
    assert others.taken[HABITS[flaw]] < 0.3 * others.chances[HABITS[flaw]]


def test_the_result_does_not_depend_on_the_workers(review):
    alone, shared = (
        [(each.decision.game, each.decision.move, each.cost) for each in review("suit", 30, workers).findings]
        for workers in (1, 3)
    )
    assert alone and alone == shared


def test_each_format_tells_of_moves_that_were_made(reviews, results, capsys):
    def printed(output):
        print_review(reviews["suit"], results, output)
        return capsys.readouterr().out

    whole, games = json.loads(printed(Format.json)), {game["game"]: game for game in export(results)}
    assert whole["decisions"] == 120 and whole["habits"][0]["habit"] == HABITS["suit"]
    for row in whole["worst"]:
        game = games[row["game"]]
        assert (
            game["moves"][row["move"]] == [row["seat"], row["made"]] and game["bots"][row["seat"]] == "suit"
        )
        assert row["better"] in row["legal"] and 2 < row["low"] < row["cost"] < row["high"]
    rows = list(csv.DictReader(printed(Format.csv).splitlines()))
    assert [float(row["cost"]) for row in rows] == sorted(
        (row["cost"] for row in whole["worst"]), reverse=True
    )
    first = whole["worst"][0]
    assert first["replay"] in printed(Format.table) and first["position"] in printed(Format.table)
    assert f"| {HABITS['suit']} " in printed(Format.markdown)
    number, hand = first["move"] + 1, " ".join(first["view"]["hand"])
    assert f"Game {first['game']}, move {number}: {first['made']}" in printed(Format.table)
    assert re.search(f"(?m)^ *{number}  suit .* hand {hand}", arena(*shlex.split(first["replay"])[1:]).stdout)


def test_a_very_long_game_keeps_the_moves_that_the_page_links_to(reviews, results, monkeypatch):
    monkeypatch.setattr(frames, "MOVES_AT_EACH_END", 0)
    with open_store(results) as store:
        replays = replays_in(review_page(store, reviews["suit"]))
    marked = {
        (each["game"], frame["move"]) for each in replays for frame in each["frames"] if "mark" in frame
    }
    assert marked >= {(each.decision.game, each.decision.move + 1) for each in reviews["suit"].worst} != set()


def test_the_page_marks_every_finding_in_its_games(reviews, results):
    with open_store(results) as store:
        page = review_page(store, reviews["suit"])
    replays = [json.loads(text) for text in re.findall('class="viewer-game".*?>(.*?)</script>', page)]
    marked = {
        (replay["game"], frame["move"], frame["seat"], frame["mark"].partition(" was better")[0])
        for replay in replays
        for frame in replay["frames"]
        if "mark" in frame
    }
    games = {finding.decision.game for finding in reviews["suit"].worst}
    assert len(marked) > 3 and marked == {
        (game, move + 1, request.seat, better)
        for (game, move, request, _), better, _ in reviews["suit"].findings
        if game in games
    }
    links = {tuple(map(int, link)) for link in re.findall(r'"#game-(\d+)-move-(\d+)-seat-(\d)"', page)}
    assert len(links) == 3 and links < {mark[:3] for mark in marked}


def test_the_command(results, tmp_path):
    flags = ["--decisions", 3, "--limit", 0, "--format", "json", "--output", tmp_path / "review.html"]
    write(tmp_path / "signal.py", "raise SystemExit('A worker took this for the standard library.')")
    done = arena("review", results, "--bot", "wild", *flags, cwd=tmp_path)
    assert "no finding to show" in (tmp_path / "review.html").read_text()
    assert "results file" in arena("review", results, "--bot", "wild", "--output", results, status=2).stderr
    assert json.loads(done.stdout)["decisions"] == 3 and "Judging 3 decisions from 1 game" in done.stderr
    assert "did you mean wild" in arena("review", results, "--bot", "wilt", status=2).stderr


def test_the_referees_moves_for_a_bot_that_forfeited_are_not_judged(tmp_path):
    write(tmp_path / "broken.py", "from arena_bot import run\nrun(lambda request: 'nonsense')")
    config = write_config(tmp_path, ["broken.py", "builtin:random"], deals=1)
    arena("tournament", config)
    refusal = arena("review", config, "--bot", "broken", status=2).stderr
    assert "nothing to review of broken: it made no choice in its games, and forfeited 2 of 2" in refusal


def test_a_game_of_ones_own_is_refused(tmp_path):
    write(tmp_path / "auction.py", (Path(__file__).parents[1] / "own_games" / "auction.py").read_text())
    config = write_config(tmp_path, ["builtin:random"], variant="auction.py", deals=1)
    arena("tournament", config)
    assert "auction is a game of your own" in arena("review", config, "--bot", "random", status=2).stderr
