"""The organiser's page in a browser, on one site whose deadline has passed. The tests run in order."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support import entered, wait_for
from tests.web.browsers import assert_accessible, in_both_browsers
from tests.web.site_support import MARKUP, Contest, bearer

ACTIONS = ("add", "token", "withdraw", "put-back", "retry", "extend", "close", "pause", "resume")
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    contest = Contest(tmp_path_factory.mktemp("site"), ["builtin:random"], deals=4, limits={"max_faults": 2})
    contest.tokens = {name: contest.token(name) for name in ("ant", "dud", "zed", "idle", MARKUP)}
    contest.enter("ant")
    contest.enter("dud", "raise ValueError('secret-start')")
    contest.enter("zed", "from arena_bot import run\nrun(lambda request: {}['secret-move'])")
    contest.path.write_text(f"closes = 2020-01-01T00:00:00Z\n{contest.path.read_text()}")
    contest.key = contest.organiser_token()
    with contest.serving():
        contest.wait_until_played()
        yield contest
    assert "arena_" not in contest.log().replace("arena_bot", "")


def sign_in(page, site):
    page.goto(f"{site.url}/organiser")
    page.get_by_label("Paste the organiser's token").fill(site.key)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator("#entrants")).to_be_visible()


def press(page, name, button):
    page.locator(f"#entrant-{name} summary").click()
    page.locator(f"#entrant-{name}").get_by_role("button", name=button).click()
    if button != "Retry":
        page.get_by_role("button", name=f"Yes, {button}").click()


def cookie_for(site, token):
    answer = site.ask("POST", "/organiser/sign-in", urlencode({"token": token}), FORM)
    return {"Cookie": (answer.headers["Set-Cookie"] or "").partition(";")[0]}


def test_only_the_organisers_token_opens_it(site):
    own, entrants = cookie_for(site, f" {site.key}\n"), site.sign_in(site.tokens["ant"])
    assert "secret-start" in site.get("/organiser", own).text
    assert site.post_token(site.key).status == 403
    assert cookie_for(site, site.tokens["ant"]) == cookie_for(site, "") == {"Cookie": ""}
    for headers in ({}, entrants, bearer(site.key), own | {"Sec-Fetch-Site": "cross-site"}):
        for action in ACTIONS:
            assert site.ask("POST", f"/organiser/{action}", "name=ant", FORM | headers).status == 403
    assert "secret-" not in site.get("/organiser", entrants).text + site.get("/").text
    site.ask("POST", "/organiser/sign-out", "", own)
    assert "secret-" not in site.get("/organiser", own).text
    own, site.key = cookie_for(site, site.key), site.organiser_token()
    assert "secret-" not in site.get("/organiser", own).text


def test_it_shows_who_has_entered_and_who_is_failing_and_why(site, page):
    sign_in(page, site)
    expect(page.locator("#entrants h2")).to_have_text("3 of 5 entrants entered 2 failing, listed first")
    expect(page.locator(".entrant summary")).to_have_text(
        [
            re.compile(r"dud\s+left out.*ValueError: secret-start \(bot.py, line 1\)", re.DOTALL),
            re.compile(r"zed\s+set aside.*KeyError: 'secret-move'", re.DOTALL),
            f"{MARKUP} not entered",
            re.compile(r"ant\s+playing\s+\d+ games, 0 faults"),
            "idle not entered",
            re.compile(r"random\s+playing"),
        ]
    )
    page.locator("#entrant-zed summary").click()
    expect(page.locator("#entrant-zed pre")).to_contain_text("Traceback")
    assert_accessible(page)
    page.set_viewport_size({"width": 360, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@in_both_browsers
@pytest.mark.slow
def test_a_token_is_shown_once_and_a_reload_does_not_replace_it(site, page, browser_name):
    sign_in(page, site)
    page.get_by_label("The names of new").fill(f"{browser_name} 1\n\n {browser_name} 2 \n")
    page.get_by_role("button", name="Issue", exact=True).click()
    tokens = dict(line.split("\t") for line in page.locator("#tokens pre").text_content().splitlines())
    assert list(tokens) == [f"{browser_name} 1", f"{browser_name} 2"]
    page.reload()
    expect(page.locator("#tokens")).to_have_count(0)
    page.get_by_label("The names of new").fill(f"{browser_name} 1")
    page.get_by_role("button", name="Issue", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("has a token already")
    assert [site.post_token(token).status for token in tokens.values()] == [303, 303]


@pytest.mark.slow
def test_an_extension_is_typed_in_the_readers_zone_and_lets_one_entrant_in(site, browser):
    with browser.new_context(timezone_id="America/New_York", locale="en-GB") as context:
        sign_in(page := context.new_page(), site)
        press(page, "idle", "Replace its token")
        old, site.tokens["idle"] = site.tokens["idle"], page.locator("#tokens pre").inner_text().split()[1]
        assert site.post_token(old).status == 403
        page.get_by_label("For", exact=True).select_option("idle")
        page.get_by_label("Until, in the zone America/New_York").fill("2037-07-01T18:00")
        page.get_by_role("button", name="Extend").click()
        expect(page.locator("#answer")).to_contain_text("for idle at 1 Jul 2037, 18:00")
        assert page.locator("#answer time").get_attribute("datetime") == "2037-07-01T22:00:00+00:00"
        assert site.get("/api/allowance", bearer(site.tokens["ant"])).status == 403
        assert not site.submit(site.tokens["idle"], "raise OSError('secret-upload')")[0]
        expect(page.locator("#entrant-idle summary")).to_contain_text(re.compile("rejected.*secret-upload"))

        page.goto(f"{site.url}/submit")
        page.get_by_label("Paste the token").fill(site.tokens["ant"])
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("alert")).to_contain_text("closed to submissions at 31 Dec 2019, 19:00")


@pytest.mark.slow
def test_the_standings_follow_a_pause_a_withdrawal_and_a_retry(site, page):
    standings = page.context.new_page()
    standings.goto(site.url)
    expect(standings.locator("#progress")).to_contain_text("after forfeiting 2 games in a row: zed")
    assert_accessible(standings)
    assert (
        standings.locator(".place3").evaluate("zed => getComputedStyle(zed).backgroundColor").endswith(", 0)")
    )
    standings.locator("#standings").get_by_role("link", name="random").focus()
    sign_in(page, site)
    page.get_by_role("button", name="Pause play").click()
    press(page, "ant", "Withdraw")
    expect(standings.locator("#progress")).to_contain_text("Withdrawn: ant")
    expect(standings.locator("#progress")).to_contain_text("Paused by the organiser")
    expect(standings.locator("#standings tbody a")).to_have_text(["random", "zed"])
    assert "ant" not in entered(site.config)

    faults = site.standings()["zed"]["faults"]
    press(page, "zed", "Retry")
    expect(standings.locator("#progress")).not_to_contain_text("Set aside")
    assert site.standings()["zed"]["faults"] == faults
    page.get_by_role("button", name="Resume play").click()
    expect(standings.locator("#progress")).to_contain_text("Set aside")
    assert site.standings()["zed"]["faults"] > faults


def test_a_failure_is_a_page_for_people_and_json_for_programs(site, page, console_errors):
    def overwrite(content):
        # A file that was emptied first could be taken for a new one by the site, which keeps looking at it.
        with site.registry.db.path.open("r+b") as file:
            file.write(content)

    header = site.registry.db.path.read_bytes()[:100]
    overwrite(b"my notes, " * 10)
    try:
        assert page.goto(f"{site.url}/bot?name=zed").status == 500
        expect(page.locator("h1")).to_have_text("Something went wrong")
        assert_accessible(page)
        answer = site.get("/api/allowance", bearer(site.tokens["ant"]))
        assert (answer.status, "has failed" in answer.json()["error"]) == (500, True)
    finally:
        overwrite(header)
    assert "registry.db is damaged" in site.log()
    console_errors[:] = [each for each in console_errors if "500" not in each]


@pytest.mark.slow
def test_the_pause_extensions_and_sign_in_outlast_a_restart(tmp_path, page):
    contest = Contest(tmp_path, ["builtin:random"], deals=3, closes="2020-01-01T00:00:00Z")
    token, contest.key = contest.token("ant"), contest.organiser_token()
    with contest.serving():
        wait_for(lambda: "All games played" in contest.get("/").text)
        cookie = cookie_for(contest, contest.key)
        for action, form in (("pause", ""), ("extend", "until=2037-01-01T12:00")):
            assert contest.ask("POST", f"/organiser/{action}", form, FORM | cookie).status == 303
    contest.path.write_text(contest.path.read_text().replace("deals = 3", "deals = 2"))
    with contest.serving("--port", contest.port):
        wait_for(lambda: "Paused by the organiser" in contest.get("/").text)
        assert "Resume play" in contest.get("/organiser", cookie).text
        assert contest.get("/api/allowance", bearer(token)).status == 200

        page.goto(f"{contest.url}/rules")
        expect(page.locator("#this-contest")).to_contain_text("3 deals before that number was lowered")
        expect(page.locator("article")).to_contain_text("The game is over after one hand.")
        expect(page.locator("article")).not_to_contain_text(re.compile("101|several hands"))
        assert_accessible(page)
