"""The race, the Swiss, the knockout, finals and the gauntlet with anchors."""

import json
import shutil
from collections import Counter, defaultdict

import pytest

from benchmarks.race_check import simulate
from tests.support import ROOT, arena, export, standings, write, write_config
from tests.tournament.simulated import field, played


@pytest.mark.parametrize("seats", [2, 3, 4, 5, 8])
def test_a_knockout_of_any_size_ends_with_the_best_bot_and_ranks_by_the_place_reached(tmp_path, seats):
    for size in (2, 3, 5, 7, 12, 17):
        names = [f"b{30 * number}" for number in range(size, 0, -1)]
        result, _ = played(tmp_path / str(size), names, schedule="knockout", seats=seats, deals=2)
        ranks = {row["bot"]: row["rank"] for row in result["standings"]}
        assert result["conclusion"] == f"{names[0]} wins the knockout."
        assert [ranks[name] for name in names[: min(size, seats)]][:2] == [1, 2]
        alive = set(names)
        for heats in result["bracket"]:
            assert sorted(name for heat in heats for name in heat["bots"]) == sorted(alive)
            assert all(len(heat["bots"]) <= seats for heat in heats)
            through = {name for heat in heats for name in heat["bots"][: heat["through"]]}
            assert len(heats) == 1 or {ranks[name] for name in alive - through} == {len(through) + 1}
            alive = through
        byes = [heat["bots"][0] for heat in result["bracket"][0] if len(heat["bots"]) == 1]
        assert byes == names[: len(byes)]


def test_seeds_meet_as_in_any_bracket(tmp_path):
    result, _ = played(tmp_path, [f"b{90 - 10 * seed}" for seed in range(1, 9)], schedule="knockout", deals=1)
    seeds = [[[9 - int(name[1]) for name in heat["bots"]] for heat in heats] for heats in result["bracket"]]
    assert seeds == [[[1, 8], [2, 7], [3, 6], [4, 5]], [[1, 4], [2, 3]], [[1, 2]]]


@pytest.mark.parametrize("schedule", ["knockout", "swiss"])
def test_a_tie_gets_more_deals_and_in_the_end_goes_to_the_better_seed(tmp_path, schedule):
    result, games = played(tmp_path, ["twin-z", "twin-a"], schedule=schedule, deals=3)
    assert len(games) == 4 * 3 * 2
    assert schedule == "swiss" or result["standings"][0]["bot"] == "twin-z"


def test_a_bot_that_is_set_aside_gives_a_walkover(tmp_path):
    result, _ = played(tmp_path, ["b90-broken", "b60", "b30", "b1"], schedule="knockout", deals=20)
    assert [row["bot"] for row in result["standings"]] == ["b60", "b1", "b30", "b90-broken"]


@pytest.mark.parametrize(("seats", "size"), [(2, 16), (2, 9), (4, 18), (3, 10)])
def test_a_swiss_shares_out_the_byes_and_avoids_rematches(tmp_path, seats, size):
    result, games = played(tmp_path, field(size), schedule="swiss", rounds=3, seats=seats, deals=5)
    tables = {frozenset(names) for _, names, *_ in games}
    assert len(tables) == 3 * (size // seats)
    rounds_played = Counter(name for table in tables for name in table)
    assert len(rounds_played) == size and set(rounds_played.values()) <= {2, 3}
    assert int(result["standings"][0]["bot"][1:]) > size - 4


def test_a_race_says_whether_it_settled_the_places_or_ran_out_of_deals(tmp_path):
    result, games = played(tmp_path / "clear", field(12), schedule="race", places=3)
    assert [row["bot"] for row in result["standings"][:3]] == ["b12", "b11", "b10"]
    assert result["conclusion"] == "The top 3 places are settled."
    counts = Counter(name for _, names, *_ in games for name in names)
    assert counts["b1"] < counts["b11"] / 2

    result, games = played(tmp_path / "tied", ["twin-a", "twin-b"], schedule="race", places=1, deals=30)
    assert "not settled: a table reached its limit of 30 deals" in result["conclusion"] and len(games) == 60


def test_a_race_between_nearly_equal_bots_seldom_settles_on_the_wrong_one():
    runs = [simulate(seed, bots=3, spread=3, places=1, deals=300) for seed in range(40)]
    assert sum(run.is_settled and not run.is_right for run in runs) <= 2


TELLTALE = """
    import os
    from arena_bot import run

    me = os.urandom(8).hex()
    run(lambda request: setattr(request, "note", me) or request.legal[0])
"""


def test_with_anchors_every_bot_gets_the_same_cards_and_no_process_meets_them_twice(tmp_path):
    write(tmp_path / "telltale.py", TELLTALE)
    bots = [{"name": name, "path": "telltale.py"} for name in ("a", "m", "z")]
    config = write_config(tmp_path, bots, anchors=["m", "greedy"], seed=None)
    arena("tournament", config)
    games, met = defaultdict(list), Counter()
    for game in export(config):
        (name,) = set(game["bots"]) - {"m", "greedy"}
        games[name].append((game["shuffles"], game["moves"], game["bots"].index(name)))
        met.update({(note, game["deal"]) for _, note in game["notes"]})
    assert games["a"] == games["z"] and len(games["a"]) == 8 and set(met.values()) == {1}


@pytest.mark.slow
def test_a_final_takes_the_versions_that_qualified_and_shows_its_bracket(tmp_path):
    mine = shutil.copy(ROOT / "bots" / "counter_bot.py", tmp_path / "mine.py")
    broken = write(tmp_path / "broken.py", "from arena_bot import run\nrun(lambda request: 1 / 0)")
    cup = write_config(tmp_path, ["mine.py", "builtin:greedy", "builtin:random", broken.name], deals=5)
    final = write_config(
        tmp_path, [], "final.toml", schedule="knockout", qualifiers={"from": "cup.toml", "top": 4}
    )
    assert "no results yet" in arena("tournament", final, status=2).stderr
    arena("tournament", cup)
    mine.write_text("edited since")
    output = arena("tournament", final).stdout
    qualified = list(standings(cup).values())[:3]
    assert {(row["bot"], row["version"]) for row in standings(final).values()} == {
        (row["bot"], row["version"]) for row in qualified
    }
    assert f"Round 1\n\n  {qualified[0]['bot']} (a bye)" in output and "\nFinal\n" in output
    assert not {game["deal"] for game in export(cup)} & {game["deal"] for game in export(final)}
    arena("verify", final)
    arena("report", final, "--output", tmp_path / "final.html")
    assert 'id="bracket"' in (tmp_path / "final.html").read_text()
    assert "no submissions" in arena("submit", "builtin:search", "--to", final, status=2).stderr


@pytest.mark.slow
def test_a_weak_bot_that_a_bye_puts_above_a_strong_one_is_not_called_close_to_it(tmp_path):
    bots = [{"name": name, "path": "builtin:greedy"} for name in "abde"]
    bots.insert(2, "builtin:random")
    config = write_config(tmp_path, bots, schedule="knockout", deals=12, rules={})
    arena("tournament", config)
    assert list(standings(config))[3] == "random"
    arena("report", config, "--output", tmp_path / "cup.html")
    page = (tmp_path / "cup.html").read_text()
    assert 'class="lead ' not in page and page.count(">out in round 2<") == 2


def test_a_knockout_that_has_begun_keeps_its_bots(tmp_path):
    config = write_config(tmp_path, ["builtin:greedy", "builtin:random"], schedule="knockout")
    before = arena("tournament", config, "--format", "json").stdout
    write_config(tmp_path, ["builtin:greedy", "builtin:counter"], schedule="knockout")
    again = arena("tournament", config, "--format", "json")
    assert json.loads(again.stdout) == json.loads(before) and "counter, random" in again.stderr
    write_config(tmp_path, ["builtin:greedy", "builtin:random"])
    assert "schedule was knockout" in arena("tournament", config, status=2).stderr
