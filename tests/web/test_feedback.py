"""One real class, from its entries to its marks and pages of feedback."""

import csv
import json
import re
from collections import Counter
from textwrap import dedent

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from arena.bots.upload import upload_snapshot
from arena.config import load_config
from arena.registry.records import HandIn
from tests.support import FIRST_MOVE_BOT, arena, enter, export, record_class, student, write, write_config

SEED = 918273645546372819
STEADY, FLAKY, BROKEN = 'student01, "二"', "../छात्र/02.", "=طالب <b>03"
REFUSED, ABSENT = "Student04", "student04"
BOT = """
import sys
from arena_bot import run  # SOURCE-{tag}
def choose(request):
    print("STDERR-{tag}", file=sys.stderr)
    request.note = "NOTE-{tag}"
    luck = request.rng.random()
    if luck < {faults}:
        return {{}}[request.legal[0]]
    if luck < 1.6 * {faults}:
        return "DETAIL-{tag}"
    return request.rng.choice(request.legal)
run(choose)
"""
BOTS = {STEADY: ("steady", 0), FLAKY: ("flaky", 0.025), BROKEN: ("broken", 1)}
RUBRIC = {
    "check": 40,
    "beat": [{"bot": "random", "share": 0.1, "points": 30}],
    "faults": [{"share": 0, "points": 19.5}],
    "rank": [{"top": 2, "points": 10.5}],
}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    path = write_config(
        folder, ["builtin:random"], seed=SEED, seats=3, deals=3, limits={"max_faults": 6}, grading=RUBRIC
    )
    config = load_config(path)
    for name, (tag, faults) in BOTS.items():
        enter(config, upload_snapshot(name, "bot.py", BOT.format(tag=tag, faults=faults).encode()))
    students = [student(name, f"REAL-{tag}") for name, (tag, _) in BOTS.items()]
    refused = student(REFUSED, "REAL-refused", "moodle", "77", "It failed.", "STDERR-refused <b>x</b>")
    record_class(config, [*students, refused, student(ABSENT)])
    arena("tournament", path)
    return path


@pytest.fixture(scope="module")
def pages(config):
    """By the student's name."""
    before = set(config.parent.iterdir())
    arena("feedback", config, "--output", config.parent / "pages")
    assert set(config.parent.iterdir()) - before == {config.parent / "pages"}
    starts = {
        STEADY: "student01-二-",
        FLAKY: "छात्र-02-",
        BROKEN: "طالب-b-03-",
        REFUSED: REFUSED,
        ABSENT: ABSENT,
    }
    files = list((config.parent / "pages").iterdir())
    assert len({file.name.casefold() for file in files}) == len(starts)
    return {
        name: next(file for file in files if file.name.startswith(start)) for name, start in starts.items()
    }


def test_everyone_in_the_class_gets_a_mark(config):
    rows = json.loads(arena("grade", config.with_suffix(".db"), "--format", "json").stdout)
    parts = {row["name"]: [part["points"] for part in row["parts"]] for row in rows}
    assert parts == {
        STEADY: [40, 30, 19.5, 10.5],
        FLAKY: [40, 30, 0, 10.5],
        BROKEN: [40, 0, 0, 0],
        REFUSED: [0, 0, 0, 0],
        ABSENT: [0, 0, 0, 0],
    }
    assert all(
        row["final"] and (row["mark"], row["out_of"]) == (sum(parts[row["name"]]), 100) for row in rows
    )


def test_a_page_holds_nothing_private_of_anyone_else(config, pages):
    tags = {name: tag for name, (tag, _) in BOTS.items()} | {REFUSED: "refused"}
    for name, path in pages.items():
        text = path.read_text()
        assert str(SEED) not in text and "SOURCE-" not in text.replace(f"SOURCE-{tags.get(name)}", "")
        for tag in set(tags.values()) - {tags.get(name)}:
            assert not any(f"{kind}-{tag}" in text for kind in ("STDERR", "NOTE", "DETAIL", "REAL"))
    assert all(f"{kind}-flaky" in pages[FLAKY].read_text() for kind in ("STDERR", "NOTE", "DETAIL", "REAL"))
    assert '"printed":"STDERR-steady"' in compact(pages[STEADY])
    # The check has teeth only if a page replays a game in which a classmate left notes and a traceback.
    shown = [game for game in export(config) if f'"game":{game["game"]},' in compact(pages[STEADY])]
    assert any(FLAKY in game["bots"] and game["notes"] for game in shown)
    assert any(fault["stderr"] for game in shown for fault in game["faults"])


def compact(path):
    return path.read_text().replace(" ", "")


def test_a_students_log_and_time_are_beside_their_move_and_not_in_another_seats_view(pages, page):
    page.goto(pages[STEADY].as_uri())
    page.locator("#viewer").press("End")
    logs, times = page.locator("#viewer .printed"), page.locator("#viewer .took")
    expect(logs.first).to_have_text("STDERR-steady")
    expect(times).to_have_text([re.compile(r"^Took [\d.,]+ ms$")] * logs.count())
    other = page.locator("#viewer-seat option").filter(has_text="Seat", has_not_text=STEADY).first
    page.locator("#viewer-seat").select_option(other.get_attribute("value"))
    expect(logs.or_(times)).to_have_count(0)


def test_a_link_to_a_fault_opens_it_in_the_students_own_view_from_any_seats(pages, page):
    page.goto(pages[FLAKY].as_uri())
    other = page.locator("#viewer-seat option").filter(has_text="Seat", has_not_text=FLAKY).first
    page.locator("#viewer-seat").select_option(other.get_attribute("value"))
    page.locator("#faults ~ h3 a").first.click()
    expect(page.locator("#viewer-seat option:checked")).to_contain_text(FLAKY)
    expect(page.locator("#viewer-now .fault")).to_contain_text(f"{FLAKY} forfeits")


def test_the_pages_in_a_browser_with_no_network(config, pages, page, browser_name):
    page.context.set_offline(True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(pages[FLAKY].as_uri())
    expect(page.locator("h1")).to_have_text(FLAKY)
    expect(page.locator(".verdict")).to_contain_text("Mark: 80.5 of 100. Rank")
    expect(page.locator(".verdict")).to_contain_text("of 2 students")
    kinds = Counter(
        fault["kind"]
        for game in export(config)
        for fault in game["faults"]
        if game["bots"][fault["seat"]] == FLAKY
    )
    assert len(kinds) == 2 and kinds["crash"] > 1
    headings = sorted(page.locator("#faults ~ h3").all_inner_texts())
    assert [heading.split()[:3] for heading in headings] == [
        [k, "in", str(n)] for k, n in sorted(kinds.items())
    ]
    expect(page.locator("pre.output", has_text="Traceback")).to_contain_text("KeyError")
    expect(page.locator("#opponents + div th", has_text=STEADY)).to_be_visible()
    expect(page.locator(".viewer")).to_contain_text(FLAKY)

    page.goto(pages[BROKEN].as_uri())
    expect(page.locator("h1")).to_have_text(BROKEN)
    expect(page.get_by_text("It was set aside for")).to_be_visible()
    expect(page.locator("pre.output")).to_contain_text("Traceback")

    page.goto(pages[REFUSED].as_uri())
    expect(page.locator(".verdict")).to_have_text("Mark: 0 of 100.")
    expect(page.locator("pre.output")).to_have_text(["It failed.", "STDERR-refused <b>x</b>"])
    # Firefox tells of no request for the files themselves.
    opened = [] if browser_name == "firefox" else [pages[name].as_uri() for name in (FLAKY, BROKEN, REFUSED)]
    assert [url for url in requests if not url.startswith("data:")] == opened


@pytest.mark.slow
def test_on_a_phone_a_result_has_a_whole_line_and_its_share_stays_within_bounds(tmp_path, page):
    rubric = {"beat": [{"bot": "random", "share": 0.6, "points": 30}]}
    path = write_config(tmp_path, ["builtin:random", "builtin:greedy"], deals=5, grading=rubric)
    enter(load_config(path), upload_snapshot("ant", "bot.py", dedent(FIRST_MOVE_BOT).encode()))
    unsettled = student("bee")
    unsettled = replace(unsettled, hand_in=HandIn(refusal="Name this one in a roster.", doubt="not settled"))
    record_class(load_config(path), [student("ant"), unsettled])
    arena("tournament", path)
    arena("feedback", path, "--output", tmp_path / "pages")
    ant, bee = sorted((tmp_path / "pages").iterdir())
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(ant.as_uri())
    result = page.locator("#mark td.words")
    assert result.bounding_box()["width"] > 300
    mean, low, high = re.search(r"in (\S+)% of 10 games .*l (\S+)% to (\S+)%", result.inner_text()).groups()
    assert 0 <= float(low) < float(mean) <= float(high) == 100
    page.goto(bee.as_uri())
    expect(page.locator("main")).to_contain_text("the organiser must settle")
    expect(page.locator("main")).not_to_contain_text("roster")


def test_a_moodle_students_page_has_the_name_that_moodle_hands_out_by(pages):
    assert pages[REFUSED].name.split("_")[1:] == ["77", "assignfeedback", "file", "feedback.html"]


def test_only_a_page_of_feedback_is_replaced(config, pages, tmp_path):
    other = write(tmp_path / pages[STEADY].name, "my own notes")
    assert "nothing was written" in arena("feedback", config, "--output", tmp_path, status=2).stderr
    assert list(tmp_path.iterdir()) == [other] and other.read_text() == "my own notes"
    other.write_bytes(pages[ABSENT].read_bytes())
    arena("feedback", config, "--output", tmp_path)
    assert other.read_bytes() == pages[STEADY].read_bytes()


def test_games_in_csv_and_json_are_those_exported(config):
    games = [game for game in export(config) if game["faults"]]
    rows = json.loads(arena("games", config, "--faults", "--format", "json").stdout)
    assert [
        (row["game"], *([seat[key] for seat in row["seats"]] for key in ("bot", "rank", "score")))
        for row in rows
    ] == [(game["game"], game["bots"], game["ranks"], game["scores"]) for game in games]
    rows = list(csv.DictReader(arena("games", config, "--faults", "--format", "csv").stdout.splitlines()))
    for row, game in zip(rows, games, strict=True):
        assert row["bot_1"] == game["bots"][1].replace("=", "'=")
        assert all(row[f"fault_{fault['seat']}"] == fault["kind"] for fault in game["faults"])
    assert arena("games", config, "--bot", STEADY, "--faults", "--format", "json").stdout == "[]\n"
