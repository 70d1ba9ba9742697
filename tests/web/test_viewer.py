import json

import pytest
from playwright.sync_api import expect

from arena.games.presenter import SEAT_MARKS
from arena.results.store import open_store
from arena.web import frames
from arena.web.frames import game_frames
from arena.web.report import report_page
from tests.web.report_runs import Player, make_run

NAME = "<b>AS</b> {0}"
NOTE = "</script><img src=x onerror=alert(1)>"

# Presses a key until the game is over, and reads the table off the page each time that a move is due.
WALK = """() => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const cards = (root, selector) => all(root, `${selector} .card`).map((card) => card.dataset.card);
  const text = (selector) => document.querySelector(selector)?.textContent ?? "";
  const seen = [];
  while (!document.querySelector(".outcome")) {
    if (document.querySelector(".to-move")) seen.push({
      turn: Number(document.querySelector(".to-move").dataset.seat),
      hands: all(document, ".seat").map((seat) => cards(seat, ".hand")),
      up: all(document, ".seat").map((seat) => cards(seat, ".up")),
      down: all(document, ".seat").map((seat) => cards(seat, ".down")),
      top: (document.querySelector(".remark-sign .chip") ?? all(document, ".pile .card").at(-1)).dataset.card,
      stock: text(".stock + figcaption"),
      penalty: text(".warning-sign"),
      direction: text(".direction"),
      position: text("#viewer-position"),
    });
    document.getElementById("viewer").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
  }
  return JSON.stringify(seen);
}"""


def published(folder, players, **terms):
    results = make_run(folder / "cup.db", players, **terms)
    with open_store(results) as store:  # Without a config, `arena report` would leave out the notes.
        (folder / "cup.html").write_text(report_page(store), encoding="utf-8")
    return results


@pytest.fixture(scope="module")
def ethiopian(tmp_path_factory):
    players = {NAME: Player(note=NOTE), "plain": Player(skill=0.5)}
    return published(tmp_path_factory.mktemp("ethiopian"), players, deals=3, rules={"target": 40})


@pytest.fixture(scope="module")
def eights(tmp_path_factory):
    players = {"a": Player(), "b": Player(skill=0.5), "c": Player(note="c thinks")}
    return published(tmp_path_factory.mktemp("eights"), players, variant="crazy-eights", seats=4)


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    """One hand of 25 turns, so that each step is a move."""
    players, rules = {"a": Player(), "b": Player()}, {"max_turns": 25}
    return published(tmp_path_factory.mktemp("short"), players, variant="crazy-eights", seats=3, rules=rules)


def watch(page, results):
    """Opens the report, and returns the game that the viewer starts with."""
    page.goto(results.with_suffix(".html").as_uri())
    page.locator("#viewer").focus()
    with open_store(results) as store:
        return store.game(int(page.locator(".viewer-game").first.get_attribute("data-game")))


def tables_of(stored, viewer):
    """What WALK should find, from the rules themselves. `viewer` is a seat, or None for all cards open."""
    moves, replay = len(list(stored.replay())), stored.replay()
    seats = range(stored.terms.seats)
    for move, (turn, _) in enumerate(replay):
        view = replay.game.open_view()
        hands = [list(hand) for hand in view["hands"]]
        down = [[card or "--" for card in cards] for cards in view.get("down_cards", [[] for _ in seats])]
        for seat in seats:
            if seat == viewer:
                down[seat] = [card or "--" for card in replay.game.view(seat).get("slots", [])]
            elif viewer is not None:
                hands[seat] = ["??"] * len(hands[seat])
                down[seat] = ["--" if card == "--" else "??" for card in down[seat]]
        yield {
            "turn": turn,
            "hands": hands,
            "up": [list(cards) for cards in view.get("up", [[] for _ in seats])],
            "down": down,
            "top": view["top"] or "--",
            "stock": f"stock {view['stock']}",
            "penalty": f"penalty +{view['penalty']}" if view["penalty"] else "",
            "direction": "" if len(seats) == 2 else "clockwise" if view["direction"] > 0 else "anticlockwise",
            "position": f"Move {move} of {moves}",
        }


@pytest.mark.slow
@pytest.mark.parametrize("run", ["ethiopian", "eights"])
def test_every_step_draws_the_table_as_the_rules_have_it(page, request, run):
    stored = watch(page, request.getfixturevalue(run))
    assert json.loads(page.evaluate(WALK)) == list(tables_of(stored, None))
    winner = stored.record.ranks.index(1)
    expect(page.locator(".outcome")).to_contain_text(stored.bots[winner].name)
    expect(page.locator(f'[data-seat="{winner}"] .badge')).to_have_text("1st")

    page.keyboard.press("Home")
    page.keyboard.press(str(winner))
    assert json.loads(page.evaluate(WALK)) == list(tables_of(stored, winner))


def test_the_buttons_keys_slider_and_log_move_through_the_game(page, short):
    last = len(list(watch(page, short).replay()))

    def is_at(move):
        expect(page.locator("#viewer-position")).to_have_text(f"Move {move} of {last}")
        assert page.locator("#viewer-log li").count() == move

    for key, move in [
        ("ArrowLeft", 0),
        ("PageDown", 10),
        ("ArrowLeft", 9),
        ("End", last),
        ("PageUp", last - 10),
    ]:
        page.keyboard.press(key)
        is_at(move)
    for button, move in [("last", last), ("back", last - 1), ("first", 0), ("forward", 1)]:
        page.locator(f"#viewer-{button}").click()
        is_at(move)
    page.locator("#viewer-slider").fill("20")
    page.keyboard.press("ArrowRight")
    is_at(21)
    page.locator("#viewer-log li").nth(2).click()
    is_at(18)


def test_it_plays_pauses_and_stops_at_the_end(page, short):
    page.emulate_media(reduced_motion="no-preference")
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    watch(page, short)
    slider, button = page.locator("#viewer-slider"), page.locator("#viewer-play")
    page.keyboard.press("Space")
    page.clock.run_for(3500)
    expect(button).to_have_accessible_name("Pause")
    page.keyboard.press("Space")
    page.clock.run_for(5000)
    expect(slider).to_have_value("4")

    page.keyboard.press("End")
    page.keyboard.press("PageUp")
    page.locator("#viewer-speed").select_option(label="5\N{MULTIPLICATION SIGN}")
    button.press("Space")
    page.clock.run_for(2500)
    expect(page.locator(".outcome")).to_be_visible()
    expect(button).to_have_accessible_name("Play")


def test_names_and_notes_stay_text_and_a_note_is_hidden_from_the_other_seat(page, ethiopian):
    stored = watch(page, ethiopian)
    page.keyboard.press("End")
    notes = page.locator("#viewer .note bdi")
    assert stored.record.notes
    expect(notes).to_have_text([NOTE] * len(stored.record.notes))
    assert set(page.locator("#viewer .who").all_text_contents()) == {NAME, "plain"}
    expect(page.locator("#viewer :is(img, b)")).to_have_count(0)
    other = [bot.name for bot in stored.bots].index("plain")
    page.locator("#viewer-seat").select_option(str(other))
    expect(notes).to_have_count(0)
    page.locator("#viewer").press("a")
    expect(notes).to_have_count(len(stored.record.notes))


def test_eight_seats_stay_apart_and_on_the_page(page, tmp_path):
    players = {f"bot {number} " + "W" * 50: Player() for number in range(8)}
    watch(page, published(tmp_path, players, variant="crazy-eights", seats=8, rules={"max_turns": 20}))
    page.keyboard.press("End")
    for width in (1280, 760, 360):
        page.set_viewport_size({"width": width, "height": 800})
        boxes = page.locator(".felt > *").evaluate_all("all => all.map(part => part.getBoundingClientRect())")
        assert len(boxes) == 9
        for index, a in enumerate(boxes):
            assert 0 <= a["left"] < a["right"] <= width
            for b in boxes[:index]:
                across = min(a["right"], b["right"]) - max(a["left"], b["left"])
                assert across <= 0 or min(a["bottom"], b["bottom"]) <= max(a["top"], b["top"])


def test_the_frames_put_every_event_into_words(ethiopian):
    with open_store(ethiopian) as store:
        stored = store.game(1)
    replay = stored.replay()
    passes = sum(move == "pass" for _, move in replay)
    words = [sentence for frame in game_frames(stored, ())["frames"] for sentence in frame["words"]]
    assert len(words) == len(replay.game.events) + passes
    assert words[0] == f"{SEAT_MARKS[0]} deals"


def test_the_frames_hold_private_text_only_for_the_seats_that_are_given(tmp_path):
    players = {"broken": Player(crashes=True), "thinker": Player(note="PRIVATE-NOTE")}
    with open_store(make_run(tmp_path / "cup.db", players)) as store:
        stored = store.game(1)
    broken = stored.record.faults[0].seat

    def private(*seats, **options):
        text = json.dumps(game_frames(stored, seats, **options))
        return {word for word in ("NOTE", "DETAIL", "STDERR") if f"PRIVATE-{word}" in text}

    assert private() == set()
    assert private(broken) == {"DETAIL", "STDERR"}
    assert private(1 - broken) == private(0, 1, stderr=False) == {"NOTE"}


def test_the_middle_of_a_very_long_game_is_left_out(page, tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MOVES_AT_EACH_END", 5)
    stored = watch(page, published(tmp_path, {"a": Player(), "b": Player()}))
    tables = list(tables_of(stored, None))
    assert json.loads(page.evaluate(WALK)) == tables[:6] + tables[-5:]
    expect(page.locator("#viewer-log")).to_contain_text(f"leaves out {len(tables) - 10} moves")
