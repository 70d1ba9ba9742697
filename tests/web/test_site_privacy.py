"""What the site keeps from entrants and the public, with its application in the test's own process."""

import pytest
import trio

from arena.registry import tokens
from arena.registry.records import StartFailure
from arena.results.file import damaged
from arena.results.standings import OddPair, Standings
from arena.tournament.continuous import ContinuousRun
from arena.web.site.app import make_app
from arena.web.site.context import Site, bot_link
from arena.web.site.scoreboard import ScoreboardUpdater
from arena.web.site.uploads import UploadQueue
from tests.web.report_runs import Player, make_run, replays_in
from tests.web.site_support import Contest


def get(contest, address, token=None, log=print):
    """Returns the status and text of a page, for the holder of `token`. No games are played."""
    registry, messages, cookie = contest.registry, [], ""
    if token:
        holder = tokens.holder_of(registry, token)
        cookie = f"arena-80{'' if holder.entrant else '-organiser'}={tokens.begin_session(registry, holder)}"
    run = ContinuousRun(registry, None, None, log)
    updater, uploads = ScoreboardUpdater(registry, run, bot_link), UploadQueue(registry, None, None, log)
    app = make_app(Site(registry, updater, uploads, None, run), log)
    path, _, query = address.partition("?")
    scope = {"type": "http", "method": "GET", "path": path, "query_string": query.encode()}
    scope |= {"headers": [(b"cookie", cookie.encode())], "server": ("127.0.0.1", 80)}

    async def send(message):
        messages.append(message)

    trio.run(app, scope, None, send)
    return messages[0]["status"], messages[1]["body"].decode()


def test_only_the_organiser_is_shown_the_odd_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(Standings, "odd_pairs", lambda self: [OddPair("ant", "bee", 0.97, 0.41)])
    contest = Contest(tmp_path)
    make_run(contest.config.results, {"ant": Player(), "bee": Player(0.5)})
    assert "ant finished ahead of bee 97%" in get(contest, "/organiser", contest.organiser_token())[1]
    for token in (None, contest.token("ant")):
        for address in ("/", "/standings.json", "/bot?name=ant", "/bot?name=bee", "/games/1", "/organiser"):
            status, text = get(contest, address, token)
            assert (status, "other games predict" in text, "0.41" in text) == (200, False, False), address


def test_a_games_page_has_only_the_visitors_own_log_and_times(tmp_path):
    contest = Contest(tmp_path)
    make_run(contest.config.results, {name: Player(prints=f"LOG-{name}") for name in ("ant", "bee")})
    for name in ("ant", "bee", "cy", None):
        (game,) = replays_in(get(contest, "/games/1", name and contest.token(name))[1])
        shown = {
            (game["bots"][frame["seat"]], frame.get("printed"), frame.get("time"))
            for frame in game["frames"]
            if {"printed", "time"} & frame.keys()
        }
        assert shown == ({(name, f"LOG-{name}", "0.25 ms")} if name in game["bots"] else set())


def test_a_damaged_file_is_named_in_the_log_and_not_to_the_entrant(tmp_path, monkeypatch):
    contest, log = Contest(tmp_path), []

    def read_damaged_file(*arguments):
        raise damaged(contest.config.results, "a test")

    token = contest.token("ant")
    monkeypatch.setattr(contest.registry, "has_fixed_field", read_damaged_file)
    status, text = get(contest, "/submit", token, log.append)
    assert (status, str(tmp_path) in text, str(contest.config.results) in log[0]) == (500, False, True)


@pytest.mark.parametrize("is_entered", [True, False], ids=["their own bot", "a listed bot of that name"])
def test_a_failed_start_shows_an_entrant_none_of_the_organisers_folders(tmp_path, is_entered):
    contest = Contest(tmp_path)
    token, version = contest.token("ant"), contest.enter("ant") if is_entered else ""
    path = contest.registry.db.path if is_entered else tmp_path / "pool/ant.py"
    with contest.registry.changing_state() as state:
        state.start_failures = [StartFailure("ant", version, f"{path} cannot be read")]
    status, text = get(contest, "/bot?name=ant", token)
    assert (status, "left out" in text, str(tmp_path) in text) == (200, True, False)
