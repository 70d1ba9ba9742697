"""A practice game in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support import FIRST_MOVE_BOT, write
from tests.web.browsers import assert_accessible
from tests.web.practice_support import playing_locally


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """With this seed the person starts with a card that has two moves, and may not draw."""
    folder = tmp_path_factory.mktemp("local")
    config = write(folder / "cup.toml", 'variant = "ethiopian-crazy"\n[limits]\nmove_ms = 10000')
    with playing_locally(
        write(folder / "first.py", FIRST_MOVE_BOT), "--config", config, "--seed", 5
    ) as server:
        yield server


def deal(page, local):
    page.goto(local.url)
    page.get_by_role("button", name="Deal").click()
    return page.locator("#practice-prompt"), page.locator("#practice-now")


@pytest.mark.slow
def test_cards_are_tapped_on_a_phone_and_a_reload_keeps_the_game(page, local):
    page.set_viewport_size({"width": 360, "height": 640})
    prompt, now = deal(page, local)
    page.get_by_role("button", name="stock").click()
    expect(prompt).to_contain_text("the dealer must lead a card")
    expect(prompt).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".hand .tappable").first.bounding_box()["width"] >= 44
    assert_accessible(page)

    page.locator('.tappable[data-card="7D"]').click()
    expect(prompt).to_contain_text("more than one move")
    page.locator('[data-move="dump 7D"]').click()
    expect(now).to_contain_text("human dumps")
    table = page.locator("#practice-felt").inner_html()
    page.reload()
    expect(now).to_contain_text("human dumps")
    assert page.locator("#practice-felt").inner_html() == table


def test_the_keyboard_is_enough_and_an_old_tab_catches_up(page, local):
    prompt, now = deal(page, local)
    old_tab = page.context.new_page()
    old_tab.goto(local.url)
    page.bring_to_front()
    for key in ("ArrowLeft", "Enter"):  # the last of the legal moves
        page.keyboard.press(key)
    expect(now).to_contain_text("human dumps")
    expect(page.locator("#practice :focus")).to_have_count(1)
    page.keyboard.press("ArrowRight")
    page.locator(".hand .tappable:not(.playable)").first.press("Space")
    expect(prompt).to_contain_text("No:")

    old_tab.locator("#practice-moves button").first.click()
    expect(old_tab.locator("#practice-prompt")).to_contain_text("that move was not made")
    assert old_tab.locator("#practice-now").text_content() == now.text_content()


@pytest.mark.slow
def test_at_eight_seats_on_a_phone_the_bots_moves_stay_in_sight_and_skip_plays_no_card(page, tmp_path):
    config = write(tmp_path / "cup.toml", 'variant = "ethiopian-crazy"\nseats = 8\n[limits]\nmove_ms = 10000')
    with playing_locally("builtin:random", "--config", config, "--seed", 5) as server:
        page.set_viewport_size({"width": 360, "height": 640})
        page.emulate_media(reduced_motion="no-preference")
        page.clock.install()
        prompt, now = deal(page, server)
        page.clock.pause_at("2100-01-01")  # The bots' moves then unfold only by Skip.
        sent = []
        page.on("request", lambda request: sent.append(request.url))
        page.locator("#practice-moves button").first.click()
        skip = page.get_by_role("button", name="Skip")
        expect(skip).to_be_in_viewport()
        # The second tap of a double tap finds nothing to press, wherever it falls.
        pressable = skip.evaluate("""(skip) => {
          skip.click();
          const moves = [...document.querySelectorAll(".tappable, #practice-moves button")];
          return moves.map((each) => getComputedStyle(each).pointerEvents);
        }""")
        assert set(pressable) == {"none"} and len(sent) == 1
        expect(prompt).to_be_in_viewport()
        expect(now).to_be_in_viewport(ratio=0.99)
        assert now.locator("p").count() >= 7
        assert now.evaluate("now => now.scrollHeight <= now.clientHeight")


@pytest.mark.slow
def test_suits_have_their_symbols_and_names_and_the_winning_bot_its_badge(page, tmp_path):
    text = 'variant = "ethiopian-crazy"\n[rules]\ntarget = 0\n[limits]\nmove_ms = 10000'
    first, config = write(tmp_path / "first.py", FIRST_MOVE_BOT), write(tmp_path / "cup.toml", text)
    with playing_locally(first, "--config", config, "--seed", 39) as server:
        page.set_viewport_size({"width": 360, "height": 640})
        deal(page, server)
        moves, suits = page.locator("#practice-moves button"), []
        while (move := moves.last.element_handle()).get_attribute("data-move"):
            if page.locator("#practice-moves .chip:not([role]) svg").count():
                suits = [each.strip() for each in moves.all_inner_texts()]
            move.press("Enter")
            move.wait_for_element_state("hidden")
        assert suits == ["clubs", "diamonds", "hearts", "spades"]
        expect(page.locator('[data-seat="1"] .badge')).to_have_text("1st")
        expect(page.locator('[data-seat="1"] .badge')).to_be_visible()
