"""The standings where the order does not go by the ratings: in a knockout, and for a bot set aside."""

import random
import re

import pytest
from playwright.sync_api import expect

from arena.results.standings import compute_standings
from arena.results.store import open_store
from arena.web.rendering import render
from arena.web.summary import summarise
from tests.support import arena
from tests.tournament.simulated import Workers, run


def show(page, folder):
    with open_store(folder / "cup.db") as store:
        page.set_content(
            render("site/tables.html", summary=summarise(store, compute_standings(store)), link=None)
        )


@pytest.mark.slow
def test_a_knockout_shows_who_is_still_in_and_gives_them_no_rank(tmp_path, shared_page):
    names, keys = [f"b{30 * number}" for number in (4, 3, 2, 1)], {"schedule": "knockout", "deals": 2}
    run(tmp_path, names, Workers(1, random.Random(0)), wind_down_after=9, **keys)
    show(shared_page, tmp_path)
    expect(shared_page.locator("td.rank")).to_have_text(["\N{EN DASH}"] * 2 + ["3", "3"])
    expect(shared_page.locator("td.reached")).to_have_text(["still in"] * 2 + ["out in round 1"] * 2)
    expect(shared_page.locator(".standings")).not_to_contain_text(re.compile("Clear of|Lead"))
    assert re.search(r"(?m)^ *- +b120 .*still in", arena("results", tmp_path / "cup.db").stdout)

    run(tmp_path, names, Workers(1, random.Random(0)), **keys)
    show(shared_page, tmp_path)
    expect(shared_page.locator("td.rank")).to_have_text(["1", "2", "3", "3"])
    expect(shared_page.locator("td.reached")).to_have_text(["winner", "finalist", *["out in round 1"] * 2])


def test_no_bot_has_a_lead_over_one_that_is_set_aside(tmp_path):
    run(
        tmp_path, ["b90-flaky", "b30", "b1"], Workers(1, random.Random(0)), deals=20, limits={"max_faults": 3}
    )
    with open_store(tmp_path / "cup.db") as store:
        first, second, aside = summarise(store, compute_standings(store)).bots.values()
    assert aside.row.set_aside and aside.row.elo > second.row.elo
    assert first.lead.gap > 0 and second.lead is second.clear_of is None
