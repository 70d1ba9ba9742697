"""Partnerships, random openings and simultaneous moves, by the example games."""

import json
import shutil
from collections import defaultdict

import pytest

from arena.config import load_config
from arena.errors import BadInput, GameFailed
from arena.formats.seating import lineup
from arena.process.replies import Forfeit
from arena.referee.data import Fixture
from arena.referee.match import Match
from tests.support import FIRST_MOVE_BOT, ROOT, arena, export, standings, write, write_config

GAMES = ROOT / "tournaments" / "games"


def contest(folder, game, bots, **keys):
    shutil.copy(GAMES / game, folder)
    return write_config(folder, bots, variant=game, **keys)


def by_deal(config):
    deals = defaultdict(list)
    for game in export(config):
        deals[game["deal"]].append(game)
    return list(deals.values())


@pytest.mark.parametrize(
    "teams", [((0, 2), (1, 3)), ((0, 1), (2, 3)), ((0,), (1, 2)), ((0, 3), (1, 4), (2, 5))]
)
def test_in_each_deal_every_bot_fills_each_side_once(teams):
    seats, bots = sum(map(len, teams)), len(teams)
    for deal in range(6):
        lineups = [lineup(bots, seats, deal, rotation, teams) for rotation in range(bots)]
        for side in teams:
            assert sorted([each[seat] for seat in side] for each in lineups) == [
                [bot] * len(side) for bot in range(bots)
            ]


@pytest.mark.slow
def test_partners_are_separate_processes_swap_cards_and_lose_together(tmp_path):
    write(
        tmp_path / "ant.py",
        """
        from arena_bot import run
        seats = set()
        def choose(request):
            seats.add(request.seat)
            assert len(seats) == 1
            return request.legal[0]
        run(choose)
        """,
    )
    write(
        tmp_path / "bee.py", "from arena_bot import run\nrun(lambda r: r.legal[0] if r.seat < 2 else 1 / 0)"
    )
    bots = ["ant.py", "bee.py", "builtin:random"]
    config = contest(tmp_path, "whist.py", bots, grading={"faults": {"share": 0, "points": 1}})
    arena("tournament", config)
    deals = by_deal(config)
    assert len(deals) == 3 * 2
    for first, second in deals:
        one, other = first["bots"][:2]
        assert (first["bots"], second["bots"]) == ([one, other] * 2, [other, one] * 2)
        assert first["shuffles"] == second["shuffles"]
        for game in (first, second) if "bee" in (one, other) else ():
            assert game["ranks"] == [3 if name == "bee" else 1 for name in game["bots"]]
    rows = standings(config)
    assert [(rows[name]["games"], rows[name]["faults"]) for name in ("ant", "bee")] == [(8, 0), (8, 8)]
    assert rows["bee"]["wins"] == rows["bee"]["draws"] == 0
    assert "and forfeited 8" in arena("tournament", config, "--again", "bee", "--retry", "bee").stderr
    arena("verify", config)
    assert [row["mark"] for row in json.loads(arena("grade", config, "--format", "json").stdout)] == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [
        {"schedule": "knockout"},
        {"schedule": "swiss"},
        {"schedule": "race", "places": 1},
        {"anchors": ["random"]},
    ],
    ids=str,
)
def test_partnerships_in_every_format(tmp_path, keys):
    first = write(tmp_path / "first.py", FIRST_MOVE_BOT).name
    bots = [first, "builtin:random", str(GAMES / "bots" / "whist_bot.py")]
    config = contest(tmp_path, "whist.py", bots, deals=30, **keys)
    arena("tournament", config)
    assert all(game["bots"][:2] == game["bots"][2:] for game in export(config))
    assert standings(config)["whist_bot"]["rank"] == 1
    arena("verify", config)
    verdict = arena("compare", "whist_bot", "random", "--config", config, "--format", "json").stdout
    assert json.loads(verdict)["elo"] > 0


def test_when_both_sides_forfeit_neither_wins(tmp_path):
    match = Match(load_config(contest(tmp_path, "whist.py", [])).terms, Fixture(1, b"x", 0, (0, 1, 0, 1)))
    assert match.start_message(0)["teams"] == ((0, 2), (1, 3))
    match.forfeit(0, Forfeit("crash", ""))
    assert match.ranks() == [3, 1, 3, 1]
    match.forfeit(3, Forfeit("crash", ""))
    assert match.ranks() == [1, 1, 1, 1]


@pytest.mark.parametrize("teams", ["((0, 1, 2, 3),)", "((0, 2), (1, 2))", "(0, 1)", "None"])
def test_sides_must_have_each_seat_once(tmp_path, teams):
    write(tmp_path / "bad.py", (GAMES / "whist.py").read_text().replace("((0, 2), (1, 3))", teams))
    with pytest.raises(BadInput, match="each seat once"):
        load_config(write_config(tmp_path, [], variant="bad.py"))


def test_an_opening_varies_by_deal_and_not_by_rotation_and_no_bot_is_asked_for_it(tmp_path):
    bots = [write(tmp_path / f"{name}.py", FIRST_MOVE_BOT).name for name in ("ant", "bee")]
    config = contest(tmp_path, "connect_four.py", bots, deals=6, opening_moves=3)
    assert "repeats" not in arena("tournament", config).stdout
    openings = [{str(game["moves"][:3]) for game in deal} for deal in by_deal(config)]
    assert [len(each) for each in openings] == [1] * 6 and len(set().union(*openings)) > 3
    decisions = [json.loads(line) for line in arena("export", config, "--decisions").stdout.splitlines()]
    assert min(each["move"] for each in decisions) == 3 == len(decisions[0]["events"])
    arena("verify", config)
    arena("debug", config, 1, "--seat", 0)
    contest(tmp_path, "connect_four.py", bots, deals=6)
    assert "opening_moves was 3 and is now 4" in arena("tournament", config, status=2).stderr


@pytest.mark.slow
def test_the_check_suggests_an_opening_only_for_a_game_without_one_or_any_chance(tmp_path):
    config = contest(tmp_path, "connect_four.py", [], opening_moves=0)
    game = tmp_path / "connect_four.py"
    assert "opening_moves = 4" in arena("check", "--game", game, "--config", config).stdout
    assert "opening_moves" not in arena("check", "--game", GAMES / "kuhn_poker.py").stdout


def test_the_second_seat_is_sent_the_same_whatever_the_first_chose_at_that_time(tmp_path):
    terms, requests = load_config(contest(tmp_path, "dilemma.py", [])).terms, []
    for move in ("cooperate", "defect"):
        match = Match(terms, Fixture(1, b"x", 0, (0, 1)))
        match.answer({"id": match.next_request()["id"], "move": move})
        requests.append(match.next_request())
    assert requests[0] == requests[1] and match.game.seat == 1


def test_a_house_rule_that_spoils_the_view_costs_no_bot_a_game(tmp_path):
    write(tmp_path / "odd.py", "import arena\nclass Odd(arena.EthiopianCrazy): pass")
    match = Match(
        load_config(write_config(tmp_path, [], variant="odd.py")).terms, Fixture(1, b"x", 0, (0, 1))
    )
    match.game.scores = [float("nan")] * 2
    with pytest.raises(GameFailed, match="msgpack cannot carry"):
        match.forfeit(0, Forfeit("crash", ""))
