"""Boards, partners and random openings in the terminal, the viewer, a practice game and the site."""

import re

import pytest
from playwright.sync_api import expect

from arena import Board, Layout
from arena.cli.replay import replay
from arena.cli.report import report
from arena.games.boards import moves_naming
from arena.games.contract import Breach
from arena.games.presenter import checked_layout
from tests.support import FIRST_MOVE_BOT, ROOT, arena, write
from tests.web.browsers import assert_accessible
from tests.web.own_games import SQUARES
from tests.web.practice_support import playing_locally
from tests.web.report_runs import Player, make_run
from tests.web.site_support import Contest

GAMES = ROOT / "tournaments" / "games"
PHONE = {"width": 360, "height": 640}
CARD_WORDS = re.compile(r"\b(cards?|hands?|dealt)\b", re.IGNORECASE)


def run_of(folder, game):
    return make_run(folder / "cup.db", {"a": Player(), "b": Player()}, variant=str(game))


def spot(page, name):
    return page.locator(f'.spot[aria-label^="{name}"]')


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ([[0]], "must give a Board"),
        (Board([]), "rows that are lists of one length"),
        (Board(["XO", "OX"]), "rows that are lists of one length"),
        (Board([[0], [0, 1]]), "rows that are lists of one length"),
        (Board([[None] * 27]), "the limit is 26"),
        *((Board([[each]]), "on its board") for each in (2, -1, True, 0.5, "queen", (2, "K"), (0, 1))),
        *((Board([[0, 1]], last), "its board's last") for last in ((1, 0), (0, -1), 1, "a1", [(0, 0)])),
        (Board([[0, 1]], columns=["1"]), "a list of 2 names"),
        *((Board([[0, 1]], columns=each), "different strings") for each in ([1, 2], ["1", "1"], ["1", ""])),
        (Board([[0, 1]], names=["ab"]), "1 lists of 2"),
        (Board([[0]], columns=["1"], names=[["a"]]), "not both"),
    ],
)
def test_a_board_that_cannot_be_shown_is_a_breach(board, message):
    with pytest.raises(Breach, match=message):
        checked_layout(Layout(board=board), 2)


def test_the_check_of_a_game_looks_at_its_board_after_each_move(tmp_path):
    game = write(tmp_path / "pawns.py", SQUARES.replace("None, (to_y, to_x)", "None, (to_y, 3)"))
    assert "its board's last" in arena("check", "--game", game, status=1).stdout


def test_a_move_names_a_square_only_in_full():
    legal = ["a1", "a10", "b2a1", "A1-b2", "ba1", "pass", "drop 1", "11"]
    assert [moves_naming(name, legal) for name in ("a1", "a", "11")] == [[0, 2, 3], [0, 1, 2, 3], [7]]


def test_a_replay_draws_each_position(tmp_path, capsys):
    replay(run_of(tmp_path, write(tmp_path / "pawns.py", SQUARES)), 1)
    text = capsys.readouterr().out
    after_one = [
        "4   O   O:K   O",
        "3   .    .    .",
        "2 [ X ]  .   <b>",
        "1   .   X:K   X",
        "    a    b    c",
    ]
    assert "\n".join(" " * 8 + line for line in after_one) in text
    assert text.count("a    b    c") == text.count("chooses") + 1 and not CARD_WORDS.search(text)


def test_empty_squares_show_their_own_names_as_text(tmp_path, capsys):
    names = "names=[[f'[b]{y}{x}\\x1b' for x in range(3)] for y in range(4)]"
    game = write(tmp_path / "pawns.py", SQUARES.replace("self.last))", f"self.last, {names}))"))
    replay(run_of(tmp_path, game), 1)
    text = capsys.readouterr().out
    assert r"[b]10\x1b  [b]11\x1b  [b]12\x1b" in text and "\x1b" not in text


def test_a_person_at_the_terminal_is_told_of_the_opening_and_sees_the_last_board():
    moves = "9\n" + "1\n2\n3\n4\n5\n6\n7\n" * 30
    text = arena("play", "--variant", GAMES / "connect_four.py", "--seed", 1, input=moves).stdout
    assert "opens with 4 random moves" in text and "No: the columns are 1 to 7." in text
    last_board = text.rpartition("drops a disc")[2].partition("1st")[0]
    assert len(re.findall("[XO]", last_board)) == text.count("drops a disc")
    assert not CARD_WORDS.search(text)


@pytest.mark.slow
def test_the_viewer_is_filled_by_the_board(page, tmp_path):
    report(run_of(tmp_path, GAMES / "connect_four.py"), tmp_path / "cup.html")
    page.goto(f"{(tmp_path / 'cup.html').as_uri()}#move-4")
    expect(page.locator("#viewer-now")).to_contain_text("at random")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-now")).not_to_contain_text("at random")
    assert page.locator(".board .piece").count() == 5 and page.locator(".last").inner_text() == "X"
    assert spot(page, "Column 1").get_attribute("aria-label").endswith("X (last move)")
    assert (
        page.locator(".board").bounding_box()["height"]
        > 0.8 * page.locator("#viewer-felt").bounding_box()["height"]
    )
    assert not CARD_WORDS.search(page.locator("body").inner_text())
    page.set_viewport_size(PHONE)
    assert 260 < page.locator(".board").bounding_box()["width"] < 340
    assert_accessible(page)


@pytest.mark.slow
def test_squares_are_tapped_on_a_phone_or_reached_by_keys(page, tmp_path):
    game, bot = write(tmp_path / "pawns.py", SQUARES), write(tmp_path / "first.py", FIRST_MOVE_BOT)
    config = write(tmp_path / "cup.toml", f'variant = "{game.name}"\n[limits]\nmove_ms = 10000')
    page.set_viewport_size(PHONE)
    with playing_locally(bot, "--config", config) as server:
        page.goto(server.url)
        page.get_by_role("button", name="Start").click()
        spot(page, "c2: <b>").click()
        expect(page.locator("#practice-prompt")).to_contain_text("nothing moves from or to c2")
        spot(page, "b1: X K").click()
        expect(page.locator(".spot.playable")).to_have_count(2)
        assert_accessible(page)
        spot(page, "b2").click()
        expect(spot(page, "b2: X K")).to_be_focused()
        expect(spot(page, "a3: O (last move)")).to_be_visible()
        for key in ("Enter", "ArrowUp", "ArrowRight", "Space"):
            page.keyboard.press(key)
        expect(spot(page, "c3: X K")).to_be_focused()
        assert page.locator('.spot[tabindex="0"]').count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.slow
def test_a_site_for_a_board_game_takes_taps_on_columns_and_says_nothing_of_cards(page, tmp_path):
    with Contest(tmp_path, variant=str(GAMES / "connect_four.py")).serving() as site:
        for path in ("/", "/start", "/submit", "/rules", "/play"):
            page.goto(site.url + path)
            assert not CARD_WORDS.search(page.locator("body").inner_text()), path
        assert "The game opens with 4 random moves." in site.get("/rules").text
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#practice-now .tag")).to_have_count(4)
        assert_accessible(page)
        spot(page, "Column 4").click()
        expect(page.locator("#practice-now p").first).to_have_text("human drops a disc into column 4.")
        assert not CARD_WORDS.search(page.locator("body").inner_text())


@pytest.mark.slow
def test_a_person_is_told_who_their_partner_is(page):
    text = arena("play", "--variant", GAMES / "whist.py", input="q\n").stdout
    assert "random (2) is your partner" in text
    with playing_locally("--variant", GAMES / "whist.py") as server:
        page.goto(server.url)
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".side")).to_have_text(
            ["with seat 2", "with seat 3", "your partner", "with seat 1"]
        )
