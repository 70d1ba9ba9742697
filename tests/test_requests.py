"""`GameState.request`: a bot's function and its model, called from a script."""

import pytest

import arena
from arena.config import make_config
from arena.referee.data import Fixture
from arena.referee.match import Match
from arena_bot import Request
from arena_bot.model import Model
from tests.house_bots.table import as_sent, house_bot
from tests.support import ROOT

OWN_GAMES = ["tournaments/games/whist.py", "tournaments/games/kuhn_poker.py", "tests/own_games/pig.py"]
FIELDS = [name for name in Request.__slots__ if name != "rng" and not name.startswith("_")]


def fields_of(request):
    return {name: getattr(request, name) for name in FIELDS}


@pytest.mark.parametrize(
    "variant", ["crazy-eights", "ethiopian-crazy", *(str(ROOT / each) for each in OWN_GAMES)]
)
def test_each_request_is_the_one_that_the_referee_would_send(tmp_path, variant):
    game = arena.new_game(variant, seed=1)
    terms = make_config(tmp_path / "cup.toml", {"variant": variant}).terms
    match = Match(terms, Fixture(0, b"seed 1", 0, ()))
    held = [Request.at_start(as_sent(match.start_message(seat))) for seat in range(terms.seats)]
    while game.legal and match.move < 120:
        move = game.legal[0]
        if len(game.legal) > 1:
            sent, request = held[game.seat], game.request()
            sent.update(as_sent(match.request()))
            assert fields_of(request) == fields_of(sent) == fields_of(game.request(game.seat))
            assert sorted(Model(game.copy().request()).sample().legal) == sorted(game.legal)
            move = request.rng.choice(request.legal)
            assert move == sent.rng.choice(sent.legal)
            request.state[match.move] = sent.state[match.move] = move
        match.play(game.legal.index(move))
        game.apply(move)
    assert any(request.state for request in held)


def test_a_bot_that_tracks_events_can_be_asked_first_in_the_middle_of_a_game():
    game, counter = arena.new_game("ethiopian-crazy", seed=1), house_bot("counter")
    for _ in range(30):
        game.apply(game.legal[0])
    while len(game.legal) == 1:
        game.apply(game.legal[0])
    request = game.request()
    assert request.events == request.history != [] and counter(request) in game.legal
    assert game.request().state and not game.copy().request().state
    request.view["hand"].clear()
    request.history.clear()
    assert game.request().view["hand"] and game.request().history


def test_a_seat_that_waits_has_its_view_and_no_decision():
    game = arena.new_game("ethiopian-crazy", seed=1)
    waiting = game.request(1)
    assert (waiting.seat, waiting.view, waiting.phase, waiting.legal) == (1, game.view(1), "", [])
    with pytest.raises(ValueError, match="seat 1 has none to make"):
        Model(waiting)
    with pytest.raises(ValueError, match="seat must be from 0 to 1"):
        game.request(2)
