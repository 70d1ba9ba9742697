"""The viewer's address, its menus and its history, which browsers treat differently."""

import re

import pytest
from playwright.sync_api import expect

from arena.cli.report import report
from tests.support import write
from tests.web.browsers import assert_accessible, go_back, in_both_browsers
from tests.web.report_runs import Player, make_run, replays_in


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    """The report's address, and its replays."""
    folder = tmp_path_factory.mktemp("cup")
    players = {"a": Player(note="hm"), "b": Player(skill=0.5), "broken": Player(crashes=True)}
    report(
        make_run(folder / "cup.db", players, deals=2, rules={"target": 60, "max_turns": 12}),
        folder / "cup.html",
    )
    return (folder / "cup.html").as_uri(), replays_in((folder / "cup.html").read_text())


def expect_at(page, move, seat):
    """The menus, the slider and the table all agree. The move is one of the first hand."""
    expect(page.locator("#viewer-position")).to_have_text(re.compile(f"Move {move} of"))
    expect(page.locator("#viewer-slider")).to_have_value(str(move))
    expect(page.locator("#viewer-seat")).to_have_value("" if seat is None else str(seat))
    open_seats = page.locator(".seat:has(.hand:not(.closed))")
    shown = open_seats.evaluate_all("all => all.map((seat) => Number(seat.dataset.seat))")
    assert shown == ([0, 1] if seat is None else [seat])


@in_both_browsers
def test_the_move_and_the_view_outlast_menus_reload_and_back(page, cup, tmp_path):
    address, (first, *_) = cup
    page.goto(address)
    page.locator("#viewer-forward").click()
    page.locator("#viewer-seat").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    expect_at(page, 2, seat=0)
    expect(page).to_have_url(f"{address}#game-{first['game']}-move-2-seat-0")
    page.reload()
    expect_at(page, 2, seat=0)

    link = page.locator(".first-fault a")
    move = int(link.get_attribute("href").rpartition("-")[2])
    link.click()
    expect_at(page, move, seat=int(link.get_attribute("data-seat")))
    expect(page.locator("#viewer-game option:checked")).to_contain_text("Forfeit")
    go_back(page)
    expect_at(page, 2, seat=0)
    expect(page.locator("#viewer-game")).to_have_value("0")

    for link in (page.get_by_role("link", name="Bots", exact=True), page.locator("#viewer a.name").first):
        link.click()
        expect(page).to_have_url(f"{address}#game-{first['game']}-move-2-seat-0")
        expect(page.locator("#bots")).to_be_in_viewport()
        page.reload()
        expect_at(page, 2, seat=0)
    page.goto(write(tmp_path / "elsewhere.html", "<!doctype html><title>Elsewhere</title>").as_uri())
    go_back(page)
    expect_at(page, 2, seat=0)


def test_a_seats_view_goes_with_its_bot_to_another_game(shared_page, cup):
    page, (address, replays) = shared_page, cup
    bot = replays[0]["bots"][0]
    moved = next(index for index, each in enumerate(replays) if each["bots"][1] == bot)
    page.goto(f"{address}#seat-0")
    page.locator("#viewer-game").select_option(index=moved)
    expect(page.locator("#viewer-seat option:checked")).to_have_text(f"Seat 1: {bot}")
    expect(page.locator('[data-seat="0"] .hand.closed')).to_be_visible()


def test_an_address_that_cannot_be_shown_says_so(shared_page, cup):
    page, (address, replays) = shared_page, cup
    problem = page.get_by_role("alert")
    for part in ("move 9999", "hand 99", "seat 2"):
        page.goto(f"{address}#{part.replace(' ', '-')}")
        expect(problem).to_contain_text(f"has no {part}")
    page.goto(f"{address}#game-999")
    expect(problem).to_contain_text("Game 999 is not on this page")
    expect(problem).to_be_in_viewport()
    expect(page.locator("#viewer-felt")).to_be_hidden()
    page.locator("#viewer-game").select_option(index=0)
    expect(problem).to_be_hidden()
    expect(page.locator("#viewer-felt")).to_be_visible()
    assert page.url.endswith(f"#game-{replays[0]['game']}-move-0")


def test_the_hands_are_numbered_and_can_be_jumped_between(shared_page, cup):
    page, (address, replays) = shared_page, cup
    replay = max(replays, key=lambda each: each["hands"])
    hands, hand = replay["hands"], page.locator("#viewer-hand option:checked")
    assert (
        hands == sum(words.endswith(" deals") for frame in replay["frames"] for words in frame["words"]) > 2
    )
    page.goto(f"{address}#game-{replay['game']}")
    page.locator("#viewer-hand").select_option(label=f"3 of {hands}")
    assert page.url.endswith("-hand-3")
    page.goto(f"{address}#move-1")
    go_back(page)
    expect(page.locator("#viewer-now")).to_contain_text("deals")
    page.locator("#viewer").focus()
    for key, number in [("a", 3), ("ArrowLeft", 2), ("p", 2), ("p", 1), ("n", 2), ("End", hands)]:
        page.keyboard.press(key)
        expect(hand).to_have_text(f"{number} of {hands}")


def test_the_report_is_accessible(shared_page, cup):
    page, (address, replays) = shared_page, cup
    forfeit = next(each for each in replays if "Forfeit" in each["menu"][0]["title"])
    page.goto(f"{address}#game-{forfeit['game']}-move-4")
    assert_accessible(page)
