"""The bracket's tables and lines, for every size of field and of table."""

import random
from itertools import combinations
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from arena.cli.report import report
from arena.formats.history import Deals, Format, History
from arena.formats.knockout import knockout
from arena.results.ranking import Ranking
from arena.stats.units import points
from arena.web.bracket import Bracket
from arena.web.bracket_layout import draw_for_screen, draw_tree
from tests.web.browsers import assert_accessible, in_both_browsers
from tests.web.report_runs import Player, make_run

SIZES = [(2, 2), (2, 3), (2, 12), (2, 33), (2, 64), (3, 10), (4, 22), (4, 64), (5, 30), (8, 64)]


def bracket_of(seats, bots, merit, by_score=False):
    """The real format's bracket, where `merit` gives the result of a bot at a table."""
    field, tables = tuple(f"bot{seed}" for seed in range(1, bots + 1)), {}
    results = SimpleNamespace(merits=lambda table: {name: merit(table, name) for name in table.names})
    while True:
        wanted, status = knockout(History(Format("knockout"), seats, 1, field, frozenset(), tables, results))
        if status.conclusion:
            break
        tables = {table: Deals(deals, deals) for table, deals in wanted.items()}
    store = SimpleNamespace(setup=SimpleNamespace(field=field, terms=SimpleNamespace(sides=seats)))
    ranking = Ranking("score" if by_score else "place")
    standings = SimpleNamespace(bracket=status.bracket, rows=[], ranking=ranking, unit=points(5))
    return Bracket(store, standings), status.bracket


def by_luck(seed):
    return lambda table, name: random.Random(f"{seed} {table} {name}").random()


def as_seen(drawing):
    slots = [[(s.name, s.figure, s.is_through) for s in each.box.slots] for each in drawing.boxes]
    return slots, [(each.x, each.y) for each in drawing.boxes], drawing.lines, drawing.width, drawing.headings


@pytest.mark.parametrize(("seats", "bots"), SIZES)
def test_it_has_the_formats_tables_apart_from_each_other_and_a_line_for_each_bot_that_goes_on(seats, bots):
    bracket, rounds = bracket_of(seats, bots, by_luck(0))
    stages = bracket.stages()
    for number, (stage, heats) in enumerate(zip(stages, rounds, strict=True)):
        tables = [sorted(heat.bots) for heat in heats if number or len(heat.bots) > 1]
        assert sorted(sorted(box.names) for box in stage.boxes) == sorted(tables)
    slots = [slot for stage in stages for box in stage.boxes for slot in box.slots]
    for slot in (each for each in slots if each.source):
        assert slot.name in [each.name for each in slot.source.slots if each.is_through]
    assert len(draw_tree(stages).lines) == sum(slot.is_through for slot in slots) - 1
    for drawing in (draw_tree(stages), *(draw_for_screen(stages, index) for index in range(len(stages)))):
        for one, other in combinations(drawing.boxes, 2):
            assert one.x != other.x or abs(one.middle - other.middle) > (one.height + other.height) / 2
        assert all(each.y + each.height <= drawing.height for each in drawing.boxes)


@pytest.mark.parametrize(("seats", "bots"), SIZES)
def test_nothing_that_is_drawn_depends_on_a_later_round(seats, bots):
    bracket, rounds = bracket_of(seats, bots, by_luck(0))
    for known in range(len(rounds)):
        other, other_rounds = bracket_of(
            seats,
            bots,
            lambda table, name, known=known: (1 if table.stage <= known else -1) * by_luck(0)(table, name),
        )
        assert other_rounds != rounds
        for current in {max(known - 1, 0), known}:
            ours, theirs = (draw_for_screen(each.stages(known), current) for each in (bracket, other))
            assert as_seen(ours) == as_seen(theirs)


@pytest.mark.parametrize(
    ("merits", "by_score", "figures", "is_tied"),
    [
        ((0.5, 0.5), False, ["50%", "50%"], True),
        ((0.498, 0.502), False, ["49.8%", "50.2%"], False),
        ((12, -3.25), True, ["12.0", "-3.2"], False),
    ],
)
def test_a_figure_shows_why_a_bot_went_on(merits, by_score, figures, is_tied):
    bracket, _ = bracket_of(2, 2, lambda table, name: merits[table.names.index(name)], by_score)
    slots = bracket.stages()[0].boxes[0].slots
    assert [(slot.figure, slot.is_tied) for slot in slots] == [(figure, is_tied) for figure in figures]


@pytest.mark.slow
@in_both_browsers
def test_a_knockout_under_way_is_drawn_to_its_final_above_the_standings(page, tmp_path):
    names = ["a", "b", "W" * 100, "<img src=x>", "مرحبا 2", "broken"]
    players = {name: Player(crashes=name == "broken") for name in names}
    keys = {"rules": {"target": 0}, "schedule": "knockout", "max_faults": 2}
    results = make_run(tmp_path / "cup.db", players, plays=lambda game: game <= 4, **keys)
    report(results, output := tmp_path / "cup.html")
    page.goto(output.as_uri())
    expect(page.locator(".bracket h3")).to_have_text(["Quarter-finals", "Semi-finals", "Final"])
    expect(page.locator(".bracket li", has_text="broken")).to_contain_text("set aside")
    expect(page.locator(".bracket .final li")).to_have_text(["To be decided"] * 2)
    expect(page.locator(".bracket + .legend")).to_contain_text("The best 2 seeds have a bye")
    expect(page.locator(".bracket .final")).to_be_in_viewport(ratio=0.99)
    assert page.locator(".bracket").bounding_box()["y"] < page.locator(".standings").bounding_box()["y"]
    assert set(page.locator(".bracket bdi").all_text_contents()) == set(names)
    assert_accessible(page)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.locator(".bracket li").evaluate_all(
        "all => all.every((li) => li.scrollWidth <= li.clientWidth)"
    )
