"""Forms that are sent twice, signed out or too late, and what the pages say can be done."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from arena.registry.uploads import read_uploads
from tests.support import entered, wait_for
from tests.web.browsers import assert_accessible
from tests.web.practice_support import FORM
from tests.web.site_support import GOOD_BOT, Contest
from tests.web.test_organiser import cookie_for, sign_in

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Its deadline has passed for all but bee."""
    contest = Contest(tmp_path_factory.mktemp("site"), ["builtin:random"], closes="2020-01-01T00:00:00Z")
    contest.tokens = {name: contest.token(name) for name in ("ant", "bee")}
    for name in contest.tokens:
        contest.enter(name, f"{GOOD_BOT}# first")
        contest.enter(name)
    contest.first = contest.registry.find("bee").versions[1].version
    contest.registry.extend("bee", datetime(2037, 1, 1, tzinfo=UTC))
    contest.key = contest.organiser_token()
    with contest.serving():
        contest.wait_until_played()
        yield contest


def twice(send):
    with ThreadPoolExecutor(2) as threads:
        return list(threads.map(lambda _: send(), range(2)))


def give_token(page, token):
    page.get_by_label("Paste the token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_tokens_are_shown_although_their_form_was_sent_twice(site, page):
    sign_in(page, site)
    page.get_by_label("The names of new").fill("cat")
    # The first sending goes all the way to its answer, which nobody sees.
    page.locator("#names").evaluate(
        "({ form }) => fetch(form.action, { method: 'POST', body: new URLSearchParams(new FormData(form)) })"
    )
    page.get_by_role("button", name="Issue", exact=True).dblclick()
    assert site.post_token(page.locator("#tokens pre").inner_text().split()[1]).status == 303


def test_forms_that_arrive_together_act_once(site):
    organiser = FORM | cookie_for(site, site.key)
    site.token("dog")
    answers = twice(lambda: site.ask("POST", "/organiser/token", "once=1&name=dog", organiser))
    pages = [site.get(each.headers["Location"], organiser).text for each in answers]
    (token,) = {re.search(r"arena_[0-9a-f]{40}", page)[0] for page in pages}
    assert site.post_token(token).status == 303

    games = twice(lambda: site.ask("POST", "/play", "once=1&opponents=random", FORM))
    assert len({each.headers["Set-Cookie"] for each in games}) == 1

    bee, bees_id = site.sign_in(site.tokens["bee"]), site.registry.find("bee").id
    returns = twice(lambda: site.ask("POST", f"/go-back?version={site.first}", "", bee))
    uploads = twice(lambda: site.post_file(f"{GOOD_BOT}# third".encode(), bee))
    assert [each.status for each in returns + uploads] == [303] * 4
    assert [each.sent_as for each in read_uploads(site.registry, bees_id)] == ["bot.py", ""]


def test_withdrawing_asks_first_and_can_be_undone_after_the_close(site, page):
    sign_in(page, site)
    row = page.locator("#entrant-ant")
    row.locator("summary").click()
    row.get_by_role("button", name="Withdraw").click()
    assert_accessible(page)
    page.get_by_role("button", name="Cancel").click()
    assert "ant" in entered(site.config)
    row.get_by_role("button", name="Withdraw").click()
    page.get_by_role("button", name="Yes, withdraw").dblclick()
    expect(page.locator("#answer")).to_contain_text("Withdrew ant")
    assert "ant" not in entered(site.config)
    page.locator("#undo").get_by_role("button", name="Put it back").click()
    expect(page.locator("#answer")).to_contain_text("ant is back")
    assert "ant" in entered(site.config)


def test_a_control_that_an_update_moves_takes_no_tap(site, page):
    sign_in(page, site)
    # Time stands still for each animation, as it does for a finger that is already on its way.
    page.evaluate(
        "() => { new MutationObserver(() => document.getAnimations().forEach((each) => each.pause()))"
        ".observe(entrants, { childList: true }) }"
    )
    row = page.locator("#entrant-bee summary")
    expect(row).to_have_css("pointer-events", "auto")
    site.token("aardvark")
    expect(row).to_have_css("pointer-events", "none")


def test_signing_in_leads_back_and_a_late_form_is_refused_in_the_readers_zone(site, browser):
    with browser.new_context(timezone_id="America/New_York", locale="en-GB") as context:
        page = context.new_page()
        page.goto(faults := f"{site.url}/faults?version={site.first}&from=2")
        give_token(page, "arena_wrong")
        expect(page.get_by_role("alert")).to_contain_text("That token is wrong")
        give_token(page, site.tokens["ant"])
        expect(page).to_have_url(faults)

        def go_back():
            """Sends the form of a page that was loaded before the close."""
            page.evaluate(
                "action => document.body.appendChild("
                "Object.assign(document.createElement('form'), { method: 'post', action })).submit()",
                f"/go-back?name=ant&version={site.first}",
            )

        go_back()
        expect(page.locator(".dead-end")).to_contain_text("closed to submissions at 31 Dec 2019, 19:00")
        context.clear_cookies()
        go_back()
        give_token(page, site.tokens["ant"])
        expect(page).to_have_url(f"{site.url}/bot?name=ant")
    assert 'action="/organiser/sign-in"' in site.ask("POST", "/organiser/pause", "", FORM).text
    for elsewhere in ("//example.org", "/\\example.org", "https://example.org", "/\t/example.org"):
        address = f"/sign-in?{urlencode({'next': elsewhere})}"
        assert site.ask("POST", address, f"token={site.tokens['ant']}", FORM).headers["Location"] == "/submit"


def test_a_swiss_that_has_begun_asks_for_no_bots_and_shows_its_own_rules(tmp_path, page):
    bots = ["builtin:random", "builtin:greedy"]
    with Contest(tmp_path, bots, schedule="swiss", deals=1, rules={"target": 7}).serving() as site:
        site.wait_until_played()
        for path in ("/", "/submit", "/start", "/rules", "/docs/ethiopian-crazy"):
            page.goto(site.url + path)
            expect(page.locator("main")).to_contain_text("Play has begun, so submissions are closed")
            expect(page.locator("main")).not_to_contain_text("Submit a bot")
        expect(page.locator("main")).to_contain_text(
            re.compile("Swiss of 1 round.*tied.*passes 7,", re.DOTALL)
        )


def test_a_knockout_that_waits_for_an_extension_says_when_it_begins(tmp_path, page):
    site = Contest(tmp_path, ["builtin:random"], schedule="knockout", closes="2020-01-01T00:00:00Z")
    site.token("ant")
    site.registry.extend("ant", datetime(2037, 6, 15, tzinfo=UTC))
    with site.serving():
        wait_for(lambda: "Play begins" in site.get("/").text)
        page.goto(site.url)
        expect(page.locator("#hero")).to_contain_text("except for those with an extension")
        expect(page.locator("#progress")).to_contain_text(re.compile("last extension ends, .*2037"))
