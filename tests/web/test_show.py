"""The show, in the report and on the site."""

import json
import re

import pytest
from playwright.sync_api import expect

from arena.cli.report import report
from arena.results.standings import compute_standings
from arena.results.store import open_store
from arena.web import show_games
from arena.web.frames import game_frames
from arena.web.show import plan_show
from arena.web.summary import summarise
from tests.support import ROOT
from tests.web.browsers import assert_accessible, in_both_browsers
from tests.web.own_games import BARE
from tests.web.report_runs import Player, make_run
from tests.web.site_support import Contest
from tests.web.test_site_privacy import get

SHORT = {"target": 0, "draw": "any-time", "max_turns": 20}
GAMES = ROOT / "tournaments" / "games"
SITE = "http://127.0.0.1"  # The tests answer in the network's place, so nothing is sent there.
PROJECTORS = [(1920, 1080), (1280, 720), (1280, 800), (1024, 768)]

FITS = """() => {
  const boxes = (selector) => [...document.querySelectorAll(selector)].map((e) => e.getBoundingClientRect());
  const drawn = boxes("#show-scene :is(h2, li, tbody tr, .key, .champion), #show-rail :is(.seat, .board)");
  const isOff = (box) => box.left < -1 || box.right > innerWidth + 1 || box.bottom > innerHeight + 1;
  const page = document.documentElement;
  const scrolls = page.scrollHeight > innerHeight || page.scrollWidth > innerWidth;
  const [room, rail] = boxes("#show-room, #show-rail");
  return !drawn.some(isOff) && !scrolls && rail.bottom <= room.bottom + 3;
}"""
DOUBLE_TAP = "(screen) => [1, 2].map(() => new MouseEvent('click')).map((tap) => screen.dispatchEvent(tap))"
SMALLEST_NAME = """() => Math.min(...[...document.querySelectorAll("#show-scene bdi")].map((name) => {
  const scale = name.closest("svg")?.getScreenCTM().a ?? 1;
  return scale * parseFloat(getComputedStyle(name).fontSize);
}))"""


def field(bots):
    return {f"bot{seed}": Player(skill=seed / bots, note="PRIVATE") for seed in range(1, bots + 1)}


def open_show(page, results):
    report(results, output := results.with_suffix(".html"))
    page.goto(f"{output.as_uri()}#show")


def planned(results):
    with open_store(results) as store:
        standings = compute_standings(store)
        show = plan_show(store, summarise(store, standings))
        return standings, show, [store.game(game) for game in show.games]


def heading(page):
    return page.locator("#show-scene h2")


def let_time_pass(page, seconds):
    page.clock.run_for(1000 * seconds)


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    path = tmp_path_factory.mktemp("four") / "cup.db"
    return make_run(path, field(4), rules=SHORT, deals=3, schedule="knockout")


@in_both_browsers
def test_a_knockout_is_revealed_a_key_at_a_time_and_a_reload_gives_nothing_away(page, four):
    winner = planned(four)[0].rows[0].bot
    through, next_scene = page.locator("#show-scene .through"), page.keyboard.press
    open_show(page, four)
    expect(heading(page)).to_have_text("Semi-finals: the draw")
    expect(page.locator("#show-scene .entrant")).to_have_text(["bot1", "bot4", "bot2", "bot3"])
    expect(through).to_have_count(0)
    assert not re.search("wins|%|Elo", page.locator("body").inner_text()) and winner not in page.title()
    next_scene("PageDown")
    expect(heading(page)).to_have_text("Semi-finals: a deciding game")
    expect(page.locator("#show-felt .seat")).to_have_count(2)
    page.keyboard.down("Space")
    page.keyboard.down("Space")  # The key is held, and repeats.
    page.keyboard.up("Space")
    page.keyboard.press("Escape")
    page.reload()
    expect(heading(page)).to_have_text("Semi-finals: the results")
    expect(through).to_have_count(2)
    expect(page.locator("#show-scene .final .figure")).to_have_count(0)
    page.locator("#show-screen").evaluate(DOUBLE_TAP)
    expect(heading(page)).to_have_text("Final: a deciding game")
    for key in ("ArrowRight", "Enter", "ArrowDown"):
        next_scene(key)
    expect(page.locator(".champion")).to_have_text(winner)
    page.keyboard.press("PageUp")
    expect(page.locator("#show-scene .final .through .entrant")).to_have_text(winner)
    page.get_by_role("button", name="Back").click()
    next_scene("Space")
    expect(heading(page)).to_have_text("Final: the results")
    page.get_by_role("link", name="Leave").click()
    expect(page.locator(".verdict")).to_be_visible()
    page.get_by_role("link", name="Show", exact=True).click()
    expect(heading(page)).to_have_text("Semi-finals: the draw")


@pytest.mark.parametrize(
    "keys",
    [
        {"rules": SHORT},
        {"rules": SHORT, "seats": 4, "rank_by": "score"},
        {"variant": str(GAMES / "whist.py"), "seats": 4},
    ],
)
def test_a_deciding_game_is_from_the_closest_table_and_goes_its_way(tmp_path, keys):
    standings, _, games = planned(
        make_run(tmp_path / "cup.db", field(6), deals=3, schedule="knockout", **keys)
    )
    for stage, (game, heats) in enumerate(zip(games, standings.bracket, strict=True), start=1):
        ranks = dict(zip((bot.name for bot in game.bots), game.record.ranks, strict=True))
        margins = {
            tuple(heat.bots): abs(
                heat.shares[heat.bots[heat.through - 1]] - heat.shares[heat.bots[heat.through]]
            )
            for heat in heats
            if heat.shares
        }
        (heat,) = (heat for heat in heats if set(heat.bots) == ranks.keys())
        assert game.table.stage == stage and margins[tuple(heat.bots)] == min(margins.values())
        assert min(ranks, key=ranks.get) in heat.bots[: heat.through]


def test_a_long_game_is_joined_near_its_end_with_the_whole_table(four, monkeypatch):
    monkeypatch.setattr(show_games, "MOST_FRAMES", 4)
    game = planned(four)[2][0]
    short, whole = show_games.closing_frames(game)["frames"], game_frames(game, ())["frames"]
    assert len(short) == 4 < len(whole) and short[1:] == whole[-3:]
    assert short[0]["set"] == {key: value for frame in whole[:-3] for key, value in frame["set"].items()}


@pytest.mark.slow
def test_the_standings_turn_their_pages_and_the_leaders_games_play_by_themselves(page, tmp_path):
    results = make_run(tmp_path / "cup.db", field(14), variant=str(GAMES / "kuhn_poker.py"), deals=2)
    standings, _, games = planned(results)
    names, shown = [row.bot for row in standings.rows], page.locator("#show-scene tbody:visible th")
    assert {bot.name for game in games for bot in game.bots} == set(names[:4])
    page.clock.install()
    page.clock.pause_at(2**31)
    open_show(page, results)
    expect(shown).to_have_text(names[:12])
    expect(page.locator("#show-move")).to_contain_text(f"Game {games[0].record.game} · move 0")
    let_time_pass(page, 6)
    expect(shown).to_have_text(names[:6] + names[12:])
    expect(page.locator("#show-words")).to_contain_text("wins")
    let_time_pass(page, 6)
    expect(page.locator("#show-move")).to_contain_text(f"Game {games[1].record.game} ")
    page.clock.resume()
    assert_accessible(page)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bots", "keys"),
    [
        (4, {"variant": str(GAMES / "connect_four.py"), "schedule": "knockout"}),
        (12, {"variant": "crazy-eights", "seats": 8, "schedule": "knockout"}),
        (64, {"rules": SHORT, "schedule": "knockout"}),
        (13, {"variant": "bids.py"}),
    ],
)
def test_every_scene_fits_a_projector_and_can_be_read(shared_page, tmp_path, monkeypatch, bots, keys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bids.py").write_text(BARE, encoding="utf-8")
    players = field(bots - 1) | {"W" * 100: Player()}
    page, results = shared_page, make_run(tmp_path / "cup.db", players, name="W" * 100, **keys)
    open_show(page, results)
    for scene in planned(results)[1].scenes:
        expect(heading(page)).to_have_text(scene.heading)
        expect(page.locator("#show-game")).to_be_visible(visible=bool(scene.games))
        for width, height in reversed(PROJECTORS):
            page.set_viewport_size({"width": width, "height": height})
            page.wait_for_function(FITS)
        assert page.evaluate(SMALLEST_NAME) >= 24, scene.heading
        page.keyboard.press("PageDown")


def test_the_site_sends_no_note_and_no_game_whose_deal_is_still_to_be_played(tmp_path):
    contest = Contest(tmp_path)
    assert "Waiting for the first game" in get(contest, "/show")[1]
    players = field(2) | {"broken": Player(crashes=True)}
    make_run(contest.config.results, players, rules=SHORT, plays=lambda game: game != 2)
    assert get(contest, "/show/games/1")[0] == get(contest, "/show/games/99")[0] == 404
    for name in ("bot1", "broken"):
        for address in ("/show", "/show/games/3", "/show/games/5"):
            status, text = get(contest, address, contest.token(name))
            assert status == 200 and "PRIVATE" not in text
    assert json.loads(text)["game"] == 5


@pytest.mark.slow
def test_the_sites_show_follows_a_knockout_and_stops_short_of_its_result(page, tmp_path):
    contests = []
    for name, last_game in (("early", 0), ("late", 14), ("over", 999)):
        (tmp_path / name).mkdir()
        contests.append(Contest(tmp_path / name))
        keys = {"rules": SHORT, "deals": 3, "schedule": "knockout"}
        make_run(
            contests[-1].config.results, field(4), plays=lambda game, last=last_game: game <= last, **keys
        )
    answers = [{"/show": get(contest, "/show")[1]} for contest in contests]
    for contest, each in zip(contests, answers, strict=True):
        for games in re.findall(r'data-games="(.*?)"', each["/show"]):
            each |= {(path := f"/show/games/{game}"): get(contest, path)[1] for game in json.loads(games)}
    page.route(
        "**/*",
        lambda route: route.fulfill(
            content_type="text/html", body=answers[0][route.request.url.removeprefix(SITE).partition("#")[0]]
        ),
    )
    page.clock.install()
    page.clock.pause_at(2**31)
    page.goto(f"{SITE}/show")
    expect(heading(page)).to_have_text("Semi-finals")

    answers.pop(0)
    let_time_pass(page, 2)
    expect(heading(page)).to_have_text("Final")
    let_time_pass(page, 13)
    expect(page.locator("#show-scene tbody th")).to_have_count(2)
    expect(page.locator("#show-felt .seat")).to_have_count(2)

    answers.pop(0)
    page.clock.resume()
    expect(heading(page)).to_have_text("Semi-finals: the results")
    let_time_pass(page, 20)
    expect(page).to_have_url(f"{SITE}/show#show-2")
    assert_accessible(page)


@pytest.mark.parametrize(("bots", "broken"), [("ab", "ab"), ("abc", "ab"), ("abc", "bc")])
def test_a_knockout_of_walkovers_still_has_its_reveal(tmp_path, bots, broken):
    players = {name: Player(crashes=name in broken) for name in bots}
    results = make_run(tmp_path / "cup.db", players, rules=SHORT, schedule="knockout", max_faults=1)
    standings, show, _ = planned(results)
    report(results, tmp_path / "cup.html")
    winners = [row.bot for row in standings.rows if not row.set_aside]
    assert show.is_reveal and list(show.scenes[-1].names) == winners
    assert show.scenes[-1].heading == ("The winner" if winners else "The knockout has no winner")
