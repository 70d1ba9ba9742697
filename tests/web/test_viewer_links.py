"""Links and menus that lead to another game: they keep a seat's view, and find the forfeit that they name."""

import re

import pytest
from playwright.sync_api import expect

from arena.cli.report import report
from arena.results.store import open_store
from arena.web import frames
from tests.web.report_runs import Player, make_run, replays_in
from tests.web.site_support import Contest
from tests.web.test_site_privacy import get

SHORT = {"target": 0, "draw": "any-time", "max_turns": 30}


class Tiring(Player):
    def __init__(self, requests):
        super().__init__(skill=0)
        self.requests = requests

    def ask(self, request, limit_ms):
        self.crashes = request["id"] >= self.requests
        return super().ask(request, limit_ms)


def publish(results):
    report(results, output := results.with_suffix(".html"))
    return output.as_uri(), replays_in(output.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    players = {name: Player(skill=0.5) for name in "abcdef"}
    return publish(make_run(tmp_path_factory.mktemp("cup") / "cup.db", players, rules=SHORT))


def open_hands(page):
    return page.locator("#viewer .seat:has(.hand:not(.closed)) .name")


def expect_game(page, number):
    expect(page).to_have_url(re.compile(f"#game-{number}-"))
    expect(page.locator("#viewer-game option:checked")).to_contain_text(re.compile(f"^{number} "))


def test_every_link_to_a_game_keeps_a_seats_view(shared_page, cup):
    page, (address, replays) = shared_page, cup
    bot, bots = replays[0]["bots"][0], {replay["game"]: replay["bots"] for replay in replays}
    page.goto(address)
    for link in page.locator(".watch a").all()[:4]:
        page.goto(f"{address}#seat-0")
        link.click()
        seated = bots[int(re.search(r"#game-(\d+)", page.url)[1])]
        expect(open_hands(page)).to_have_text([bot if bot in seated else seated[0]])
    page.keyboard.press("a")
    link.click()
    expect(open_hands(page)).to_have_count(2)


def test_typing_a_number_in_the_game_menu_opens_that_game(shared_page, cup):
    page, (address, replays) = shared_page, cup
    assert any(replay["game"] > 9 for replay in replays)
    page.goto(f"{address}#move-0")
    for replay in reversed(replays):
        page.locator("#viewer").focus()
        page.locator("#viewer-game").press_sequentially(str(replay["game"]))
        expect_game(page, replay["game"])
        expect(open_hands(page)).to_have_text(replay["bots"])


def test_each_of_two_forfeits_in_a_very_long_game_has_its_own_link_and_entry(
    shared_page, tmp_path, monkeypatch
):
    monkeypatch.setattr(frames, "MOVES_AT_EACH_END", 1)
    monkeypatch.setattr(frames, "_MOVES_AROUND_A_LINK", 1)
    players = {"early": Tiring(4), "late": Tiring(9)}
    page, (address, (replay, *_)) = shared_page, publish(make_run(tmp_path / "cup.db", players, rules=SHORT))
    assert sum("leaves out" in words for frame in replay["frames"] for words in frame["words"]) == 3
    forfeit = page.locator("#viewer-now .fault")
    page.goto(f"{address}#seat-0")
    for name in ("late", "early"):
        entry = page.locator("#viewer-game option", has_text=re.compile(f"Forfeit: .{name}"))
        page.locator("#viewer-game").select_option(label=entry.text_content())
        expect(forfeit).to_contain_text(f"{name} forfeits")
        expect(open_hands(page)).to_have_text([name])
    for name in ("late", "early"):
        page.locator(".bot", has=page.get_by_role("heading", name=name)).locator(".first-fault a").click()
        expect(forfeit).to_contain_text(f"{name} forfeits")
        expect(page.locator("#viewer-game option:checked")).to_contain_text(name)
        expect(page.locator("#viewer-problem")).to_be_hidden()


def test_a_very_long_game_keeps_the_moves_that_a_page_links_to(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MOVES_AT_EACH_END", 1)
    monkeypatch.setattr(frames, "_MOVES_AROUND_A_LINK", 1)
    with open_store(make_run(tmp_path / "cup.db", {"a": Player(0), "b": Player(0)}, rules=SHORT)) as store:
        game = frames.game_frames(store.game(1), (), linked=[9])
    assert [frame["move"] for frame in game["frames"] if "seat" in frame] == [1, 9, 10, 11, game["moves"]]


@pytest.mark.slow
def test_on_the_site_a_bots_games_open_at_its_forfeit_and_other_seats_keep_the_view(page, tmp_path):
    contest = Contest(tmp_path)
    make_run(contest.config.results, {"early": Tiring(4), "late": Tiring(9)}, rules=SHORT)
    # The test answers in the network's place, so nothing is sent to this address.
    site = "http://127.0.0.1"
    pages = {path: get(contest, path)[1] for path in ("/games/1", "/games/2", "/bot?name=late")}
    page.route(
        "**/*",
        lambda route: route.fulfill(
            content_type="text/html", body=pages[route.request.url.removeprefix(site).partition("#")[0]]
        ),
    )
    page.goto(f"{site}/bot?name=late")
    page.locator("#games").get_by_role("link", name="1", exact=True).click()
    expect(page.locator("#viewer-now .fault")).to_contain_text("late forfeits")
    page.keyboard.press("0")
    (bot,) = open_hands(page).all_text_contents()
    page.locator(".same-deal a", has_text="2").click()
    expect(page.locator("h1")).to_have_text("Game 2")
    expect(open_hands(page)).to_have_text([bot])
