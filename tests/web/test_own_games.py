"""Games of one's own in the terminal, the viewer and the rules page."""

import pytest
from playwright.sync_api import expect

from arena.cli.narration import typed_move
from arena.cli.replay import replay
from arena.cli.report import report
from arena.errors import GameFailed
from arena.results.store import open_store
from arena.web.site.manual import rules_page
from tests.support import arena
from tests.web.own_games import BARE, DESCRIBED, MOTTO
from tests.web.report_runs import Player, make_run

either_game = pytest.mark.parametrize("source", [BARE, DESCRIBED], ids=["bare", "described"])


BIDS = {"a": "400", "b": "377"}


class Bidder(Player):
    def __init__(self, bid):
        super().__init__()
        self.bid = bid

    def ask(self, request, limit_ms):
        return {"id": request["id"], "move": self.bid}, 0


def run_of(folder, source):
    (folder / "bids.py").write_text(source)
    players = {name: Bidder(bid) for name, bid in BIDS.items()}
    return make_run(folder / "cup.db", players, variant=str(folder / "bids.py"))


def secrets_of(results, game, seat):
    with open_store(results) as store:
        return {f"dragon{seat}", BIDS[store.game(game).bots[seat].name]}


@either_game
def test_a_replay_shows_a_seat_only_what_it_was_told(tmp_path, capsys, source):
    results = run_of(tmp_path, source)
    secrets = [secrets_of(results, 1, seat) for seat in (0, 1)]
    for viewer, known in [(None, secrets[0] | secrets[1]), (0, secrets[0]), (1, secrets[1])]:
        replay(results, 1, viewer)
        text = capsys.readouterr().out
        assert {secret for secret in secrets[0] | secrets[1] if secret in text} == known
        assert ("unicorn" in text) == (viewer is None and source == DESCRIBED)
        assert MOTTO in text and "\x1b" not in text and "griffin" not in text
        assert text.splitlines()[-2].split() == ["1st", "a", "score", "133.3333333"]


@either_game
def test_the_viewer_shows_a_seat_only_what_it_was_told(page, tmp_path, source):
    results = run_of(tmp_path, source)
    report(results, tmp_path / "cup.html")
    page.goto((tmp_path / "cup.html").as_uri())
    game = int(page.locator(".viewer-game").first.get_attribute("data-game"))
    secrets = [secrets_of(results, game, seat) for seat in (0, 1)]
    page.locator("#viewer").press("End")
    for key, known in [("a", secrets[0] | secrets[1]), ("0", secrets[0]), ("1", secrets[1])]:
        page.keyboard.press(key)
        text = page.locator(".stage").text_content()
        assert {secret for secret in secrets[0] | secrets[1] if secret in text} == known
        assert ("unicorn" in text) == (key == "a" and source == DESCRIBED)
        assert MOTTO in text and "score 133.3333333" in text
        expect(page.locator(".stage b")).to_have_count(0)
    assert "Game over: a wins" in text


@either_game
def test_a_person_chooses_among_hundreds_of_numbers(tmp_path, source):
    (tmp_path / "bids.py").write_text(source)
    text = arena("play", "--variant", tmp_path / "bids.py", "--seed", 1, input="401\n?\n3\n").stdout
    assert "The highest score wins." in text and "and 380 more" in text and "   2   1\n" in text
    assert "No: that is not a legal move." in text
    assert "dragon0" in text and "dragon1" not in text and MOTTO in text
    assert [line.split() for line in text.splitlines()][-1] == ["2nd", "human", "score", "1"]


def test_any_move_can_be_typed():
    legal = ["Raise  Ten", "call", "CALL", "q", "a\tb"]
    typed = ["raise ten", "CALL", "Call", "q", r"a\tb", "2", "6"]
    assert [typed_move(text, legal) for text in typed] == [legal[0], "CALL", None, "q", "a\tb", "call", None]
    assert [typed_move(text, ["5", "1", "pass"]) for text in ("1", "3")] == ["1", None]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("layout(self): return 1 / 0", "ZeroDivisionError"),
        ("layout(self): return []", "must give a Layout"),
        ("layout(self): return Layout([Pile('hand', [], 2)])", "a seat from 0 to 1, not 2"),
        ("layout(self): return Layout([Pile('hand', '7H')])", "a list as cards of the pile 'hand'"),
        ("layout(self): return Layout(scores=[1])", "a number for each seat"),
        ("describe(self, event, names, following): return event[9]", "IndexError"),
        ("describe(self, event, names, following): pass", "as a string"),
    ],
)
def test_a_mistake_in_describing_is_the_games_failure(tmp_path, method, message):
    results = run_of(tmp_path, f"{BARE}\n    def {method}\n")
    for show in (lambda: replay(results, 1), lambda: report(results, tmp_path / "cup.html")):
        with pytest.raises(GameFailed, match=message) as failure:
            show()
        assert "presenter.py" not in str(failure.value)


def test_the_docstring_is_the_rules_page(tmp_path):
    with open_store(run_of(tmp_path, BARE)) as store:
        page = rules_page(store.setup.terms)
    assert (page.title, page.sections) == ("bids", [("scoring", "Scoring")])
    assert "<em>bids</em> in secret. &lt;b&gt;The highest" in page.html
