"""The forward model of a game of one's own, and what rests on it: `builtin:search` and `arena review`."""

import json
import os
import pickle
import re
import time
import venv
from copy import deepcopy
from pathlib import Path
from random import Random

import msgpack
import pytest

from arena.checks.game import check_game
from arena.config import make_config
from arena.errors import GameFailed
from arena.process.replies import Forfeit
from arena.referee.data import Fixture
from arena.referee.match import Match
from arena_bot import Request
from arena_bot.model import Model
from benchmarks.loopback_cluster import loopback_cluster
from tests.house_bots.table import as_sent, house_bot
from tests.support import ROOT, arena, export, write, write_config

GAMES = {path.stem: path.read_text() for path in (ROOT / "tournaments" / "games").glob("*.py")}
GAMES |= {name: Path(__file__).with_name(f"{name}.py").read_text() for name in ("pig", "auction")}
SECRET = b"the secret of this deal"
NO_CLOCK = {"move_ms": 60_000}
SEARCH = {"path": "builtin:search", "args": ["--playouts=5"]}
MODEL_BOT = """
    from arena_bot import run
    from arena_bot.model import Model

    def choose(request):
        game = Model(request).sample()
        assert game.seat == request.seat
        return request.rng.choice(game.legal)

    run(choose)
"""


def terms_of(folder, source, **keys):
    write(folder / "game.py", source)
    return make_config(folder / "cup.toml", {"variant": "game.py", **keys}).terms


def new_match(terms, secret=SECRET):
    return Match(terms, Fixture(0, secret, 0, tuple(range(terms.seats))))


def requests_in(match, choose=lambda request: request.rng.choice(request.legal)):
    """Plays the match, and yields each request as the kit would hold it."""
    requests = [Request.at_start(as_sent(match.start_message(seat))) for seat in range(match.terms.seats)]
    while message := match.next_request():
        request = requests[match.game.seat]
        request.update(as_sent(message))
        yield request
        match.answer({"id": message["id"], "move": choose(request)})


def play_on(game, rng):
    while game.legal:
        game.apply(rng.choice(game.legal))
    return game


def claiming_to_be_open(source):
    claim = "    perfect_information = True\n    highest_wins ="
    return source.replace("def from_request", "def unused").replace("    highest_wins =", claim)


@pytest.mark.parametrize("name", ["connect_four", "pig", "kuhn_poker", "whist", "dilemma"])
def test_a_sample_is_at_the_seats_decision_and_holds_none_of_the_deals_chance(tmp_path, name):
    match = new_match(terms_of(tmp_path, GAMES[name]))
    for request in requests_in(match):
        before, model = deepcopy(request.view), Model(request)
        for _ in range(2):
            game = model.sample()
            assert (game.seat, game.legal) == (request.seat, request.legal)
            assert as_sent(game.view(game.seat)) == request.view == before
            assert SECRET not in pickle.dumps(game)
            play_on(game, request.rng)
    assert SECRET in pickle.dumps(match.game)


def test_samples_follow_a_forfeited_seat_and_roll_their_own_dice(tmp_path):
    match = new_match(terms_of(tmp_path, GAMES["pig"], seats=3))
    match.forfeit(1, Forfeit("crash", ""))
    foreseen = []
    for request in requests_in(match):
        real = match.game.copy()
        real.apply("roll")
        for _ in range(60):
            game = Model(request).sample()
            assert game.view(0) == match.game.view(0)
            game.apply("roll")
            foreseen.append(game.rolls == real.rolls)
    assert match.game.scores[1] and 0.1 < sum(foreseen) / len(foreseen) < 0.25


def test_what_a_seat_is_sent_does_not_depend_on_a_hidden_card_or_move(tmp_path):
    def sent_to_seat_1(name, first_move, change=lambda game: None):
        match = new_match(terms_of(tmp_path, GAMES[name]))
        change(match.game)
        match.play(first_move)
        return msgpack.packb([match.start_message(1), match.request()])

    def swap_hidden_cards(game):
        game.hands[0][-1], game.hands[2][-1] = game.hands[2][-1], game.hands[0][-1]

    assert sent_to_seat_1("dilemma", 0) == sent_to_seat_1("dilemma", 1)
    assert sent_to_seat_1("whist", 0) == sent_to_seat_1("whist", 0, swap_hidden_cards)
    assert sent_to_seat_1("whist", 0) != sent_to_seat_1("whist", 1)


def test_a_sample_of_whist_deals_the_unseen_cards_to_seats_that_may_hold_them(tmp_path):
    match = new_match(terms_of(tmp_path, GAMES["whist"]))
    deals = set()
    for request in requests_in(match):
        plays = [event[1:] for event in request.history if event[0] == "plays"]
        leads = [plays[index - index % 4][1][1] for index in range(len(plays))]
        voids = {(seat, led) for (seat, card), led in zip(plays, leads, strict=True) if card[1] != led}
        hands, real = Model(request).sample().hands, match.game.hands
        assert [*map(len, hands)] == [*map(len, real)] and set().union(*hands) == set().union(*real)
        assert not voids & {(seat, card[1]) for seat, hand in enumerate(hands) for card in hand}
        assert (match.game.trump in hands[3]) == (match.game.trump in real[3])
        deals.add(hands == real)
        assert request.teams == [[0, 2], [1, 3]]
    assert voids and False in deals


def test_a_game_with_no_model_is_not_lent(tmp_path):
    match = new_match(terms_of(tmp_path, GAMES["auction"]))
    assert "model" not in match.start_message(0) and "moves" not in match.next_request()
    with pytest.raises(ValueError, match="has no forward model"):
        Model(Request.at_start(match.start_message(0)))
    config = write_config(tmp_path, ["builtin:search", "builtin:random"], variant="game.py")
    assert "from_request" in arena("tournament", config, status=2).stderr


FALSE_CLAIM = "says perfect_information = True, but seat"
PIG_WITH_A_STOCK = (
    GAMES["pig"]
    .replace(
        "        self.order =",
        "        self.stock = chance.shuffle([*range(1, 7)] * 5)\n        self.order =",
    )
    .replace("self.chance.choice(range(1, 7))", "self.stock[len(self.rolls) % 30]")
)
MISTAKES = {
    "hidden card": (claiming_to_be_open(GAMES["kuhn_poker"]), FALSE_CLAIM),
    "hidden hands": (claiming_to_be_open(GAMES["whist"]), FALSE_CLAIM),
    "hidden move": (claiming_to_be_open(GAMES["dilemma"]), "whether seat 0 chose"),
    "hidden stock": (PIG_WITH_A_STOCK, FALSE_CLAIM),
    "view": (GAMES["kuhn_poker"].replace("game.cards[request.seat] = own", ""), "a sample whose view"),
    "seat": (GAMES["dilemma"].replace("request.seat == 1", "False"), "a sample whose seat"),
    "moves": (GAMES["whist"].replace("game.find_legal()", ""), "a sample whose legal"),
    "no return": (GAMES["dilemma"].replace("return game", ""), "must return a game"),
    "exception": (GAMES["dilemma"].replace('view["rounds"]', 'view["laps"]'), "KeyError"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_broken_model_fails_the_check_and_is_never_lent(tmp_path, mistake):
    source, sign = MISTAKES[mistake]
    terms = terms_of(tmp_path, source)
    with pytest.raises(GameFailed, match=sign):
        new_match(terms).start_message(0)
    if mistake in ("hidden card", "view"):
        passed, report = check_game([terms], seconds=0)
        assert not passed and sign in report


@pytest.mark.parametrize(
    ("attributes", "payoffs"),
    [
        ("", [1, 1 / 2, 1 / 2, 0]),
        ("highest_wins = True", [0, 1 / 2, 1 / 2, 1]),
        ("rank_by = 'score'", [-1, -2, -2, -9]),
        ("teams = ((0, 3), (1, 2))", [0, 1, 1, 0]),
        ("teams = ((0, 3), (1, 2)); rank_by = 'score'; highest_wins = True", [5, 2, 2, 5]),
    ],
)
def test_payoffs_follow_the_way_that_the_game_is_won(tmp_path, attributes, payoffs):
    source = f"""
        import arena

        class Over(arena.Game):
            perfect_information, legal = True, ["stop", "halt"]
            {attributes}
            def apply(self, move): self.scores, self.legal = [1, 2, 2, 9], []
            def view(self, seat): return {{}}
    """
    model = Model(next(requests_in(new_match(terms_of(tmp_path, source, seats=4)))))
    assert model.payoffs(play_on(model.sample(), Random(0))) == payoffs


def test_the_example_in_the_docs_calls_with_a_king_and_folds_a_jack(tmp_path, monkeypatch):
    bots, terms, answers = [], terms_of(tmp_path, GAMES["kuhn_poker"]), {}
    monkeypatch.setattr("arena_bot.run", bots.append)
    exec(re.search("```py\n(.*?)```", (ROOT / "docs" / "writing-a-bot.md").read_text(), re.DOTALL)[1], {})
    for deal in range(12):
        match = new_match(terms, b"%d" % deal)
        match.play(match.game.legal.index("bet"))
        request = next(requests_in(match))
        answers[request.view["card"]] = bots[0](request)
    assert (answers["KS"], answers["JS"]) == ("bet", "pass")


@pytest.mark.parametrize("highest_wins", [True, False])
def test_search_beats_random_whichever_score_wins(tmp_path, highest_wins):
    source = GAMES["connect_four"].replace("highest_wins = True", f"highest_wins = {highest_wins}")
    terms, search = terms_of(tmp_path, source, limits=NO_CLOCK), house_bot("search")
    for deal in range(4):
        match, seat = new_match(terms, b"%d" % deal), deal % 2

        def choose(request, seat=seat):
            return search(request, 100) if request.seat == seat else request.rng.choice(request.legal)

        list(requests_in(match, choose))
        assert match.ranks()[seat] == 1


def test_search_stops_in_the_middle_of_a_playout_and_outlives_a_failing_model(tmp_path):
    request = next(requests_in(new_match(terms_of(tmp_path, GAMES["dilemma"]))))
    source, line, search = request.model["source"], "self.chosen.append(move)", house_bot("search")
    request.time_ms = 100
    request.model["source"] = source.replace(line, f"{line}; sum(range(500_000))")
    began = time.process_time()
    assert search(request, 10**6) in request.legal
    assert time.process_time() - began < 0.1
    request.time_ms = NO_CLOCK["move_ms"]
    request.model["source"] = source.replace(line, "1 / 0")
    assert search(request) in request.legal and "ZeroDivisionError" in request.note


def contest(folder, name, **keys):
    write(folder / "game.py", GAMES[name])
    write(folder / "bot.py", MODEL_BOT)
    return write_config(folder, ["bot.py", SEARCH], **{"variant": "game.py", "limits": NO_CLOCK} | keys)


def assert_all_searched(games):
    assert games
    for game in games:
        assert game["faults"] == [] and all("5 playouts" in note for _, note in game["notes"])
    assert any(game["notes"] for game in games)


def test_bots_have_the_model_in_the_sandbox_on_another_python_and_in_debug_and_review(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    config = contest(tmp_path, "connect_four", python="env/bin/python")
    arena("tournament", config)
    assert_all_searched(export(config))
    assert "same answers" in arena("debug", config, 1).stdout
    flags = ["--bot", "bot", "--decisions", 3, "--limit", 1, "--workers", 1, "--format", "json"]
    review = json.loads(arena("review", config, *flags).stdout)
    assert (review["unit"], review["decisions"], review["habits"]) == ("wins", 3, [])


@pytest.mark.slow
def test_review_finds_that_it_pays_to_bet_with_a_king(tmp_path):
    write(tmp_path / "game.py", GAMES["kuhn_poker"])
    write(tmp_path / "meek.py", "from arena_bot import run\nrun(lambda request: 'pass')")
    config = write_config(tmp_path, ["meek.py", "builtin:random"], variant="game.py", deals=20)
    arena("tournament", config)
    review = json.loads(arena("review", config, "--bot", "meek", "--workers", 1, "--format", "json").stdout)
    worst = review["worst"][0]
    assert (review["unit"], worst["view"]["card"], worst["better"], worst["cost"]) == (
        "points",
        "KS",
        "bet",
        3,
    )


@pytest.mark.slow
def test_bots_have_the_model_in_check_play_and_compare(tmp_path):
    config = contest(tmp_path, "whist")
    arena("check", tmp_path / "bot.py", "--config", config)
    said = arena("play", tmp_path / "bot.py", "--config", config, input="1\n" * 13)
    assert "takes the trick" in said.stdout and "forfeit" not in said.stdout + said.stderr
    said = arena(
        "compare", tmp_path / "bot.py", "builtin:random", "--config", config, "--max-deals", 3, status=None
    )
    assert said.returncode != 2 and "forfeit" not in said.stdout + said.stderr


@pytest.mark.slow
def test_bots_have_the_model_of_an_installed_game_that_they_cannot_import(tmp_path):
    packages = tmp_path / "packages"
    write(packages / "dice.py", GAMES["pig"])
    write(packages / "dice-1.dist-info" / "METADATA", "Name: dice\nVersion: 1\n")
    write(packages / "dice-1.dist-info" / "entry_points.txt", "[arena.games]\npig = dice:Pig\n")
    config, env = contest(tmp_path / "cup", "pig", variant="pig"), os.environ | {"PYTHONPATH": str(packages)}
    arena("tournament", config, env=env)
    assert_all_searched([*map(json.loads, arena("export", config, env=env).stdout.splitlines())])


@pytest.mark.slow
def test_bots_have_the_model_on_a_cluster(tmp_path):
    config = contest(tmp_path / "cup", "whist")
    with loopback_cluster(tmp_path / "dask") as cluster:
        cluster.start_scheduler()
        cluster.await_worker(cluster.start_worker("only"), "only")
        arena("tournament", config, "--scheduler", cluster.address)
    assert_all_searched(export(config))
