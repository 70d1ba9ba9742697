"""Stored games as a notebook shows them."""

from playwright.sync_api import expect

import arena
from tests.support import write, write_config

NOTE = """</iframe>" onload='alert(1)' <b>&amp;"""
BOT = f"""
    from arena_bot import run

    def choose(request):
        request.note = {NOTE!r}
        return request.legal[0]

    run(choose)
"""


def test_two_games_on_one_page_are_stepped_apart(tmp_path, page):
    write(tmp_path / "noting.py", BOT)
    results = arena.run_tournament(
        write_config(tmp_path, ["noting.py", "builtin:random"], deals=1), workers=1
    )
    games = [next(results.games()), results.game(2)]
    assert games == list(results.games())
    cells = "".join(game._repr_html_() for game in games)
    notebook = write(tmp_path / "notebook.html", f'<!doctype html><meta charset="utf-8">{cells}')
    page.goto(notebook.as_uri())
    first, second = (page.frame_locator(f"[title='Game {number}']") for number in (1, 2))
    lengths = [len(game["moves"]) for game in games]

    first.locator("#viewer-forward").click()
    second.locator("#viewer").press("End")
    expect(first.locator("#viewer-position")).to_have_text(f"Move 1 of {lengths[0]}")
    expect(second.locator("#viewer-position")).to_have_text(f"Move {lengths[1]} of {lengths[1]}")
    first.locator("#viewer-last").click()
    noted = first if games[0]["notes"] else second
    expect(noted.locator("#viewer")).to_contain_text(NOTE)
    assert page.url == notebook.as_uri()
