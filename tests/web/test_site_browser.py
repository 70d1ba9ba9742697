"""An entrant's whole way through the site, in Chromium."""

import os
import textwrap
import zipfile

import pytest
from playwright.sync_api import expect

from arena.web.site.uploads import MAX_UPLOAD_BYTES
from tests.support import FIRST_MOVE_BOT, arena, wait_for
from tests.web.site_support import MARKUP, Contest

NOTING_BOT = f"""
from arena_bot import run

def choose(request):
    request.note = "note {MARKUP}"
    return request.legal[0]

run(choose)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    contest = Contest(tmp_path_factory.mktemp("site"), ["builtin:random"], name=f"Cup {MARKUP}")
    with contest.serving():
        yield contest


def sign_in(page, site, token):
    page.goto(f"{site.url}/submit")
    page.get_by_label("Paste the token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def upload(page, filename, source):
    page.set_input_files("#bot", {"name": filename, "mimeType": "text/plain", "buffer": source.encode()})
    page.get_by_role("button", name="Check and enter").click()


@pytest.mark.slow
def test_a_bot_sent_through_the_form_reaches_the_standings(site, page):
    name = f"../{MARKUP} &#?"
    watcher = page.context.new_page()
    watcher.goto(site.url)
    expect(watcher.locator("h1")).to_have_text(f"Cup {MARKUP}")

    sign_in(page, site, site.token(name))
    upload(page, "<b>bad.py", f"exit('log {MARKUP}')")
    upload(page, "good.py", NOTING_BOT)
    good, bad = page.locator(".upload").nth(0), page.locator(".upload").nth(1)
    expect(good).to_contain_text("Accepted")
    expect(bad).to_contain_text("Rejected <b>bad.py")
    expect(bad.locator("pre")).to_contain_text(f"log {MARKUP}")

    # The page was loaded before the bot was sent, and has not been loaded since.
    expect(watcher.locator("#standings").get_by_role("link", name=name)).to_be_visible()
    assert watcher.locator("img").count() == page.locator("img").count() == 0
    watcher.close()
    site.wait_until_played()

    page.get_by_role("link", name="Standings", exact=True).click()
    page.locator("#standings").get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#games tbody a")).to_have_count(4)
    games = [link.get_attribute("href") for link in page.locator("#games tbody a").all()]
    page.goto(
        site.url + next(game for game in games if '"note":' in page.request.get(site.url + game).text())
    )
    start = page.locator("#viewer-position").inner_text()
    page.get_by_role("button", name="Step forward").click()
    expect(page.locator("#viewer-position")).not_to_have_text(start)
    page.get_by_role("button", name="Last move").click()
    expect(page.locator("#viewer")).to_contain_text(f"note {MARKUP}")
    assert page.locator("img").count() == 0

    page.set_viewport_size({"width": 360, "height": 800})
    for address in (page.url, *(site.url + path for path in ("/", "/bot?name=random", "/submit"))):
        page.goto(address)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address


@pytest.mark.slow
def test_the_form_refuses_an_oversized_file_without_sending_it(site, page, tmp_path):
    with (large := tmp_path / "large.zip").open("wb") as file:
        file.truncate(MAX_UPLOAD_BYTES + 1)
    sign_in(page, site, site.token("bee"))
    page.set_input_files("#bot", large)
    assert "limit of 32 MiB" in page.locator("#bot").evaluate("input => input.validationMessage")
    with zipfile.ZipFile(with_venv := tmp_path / "with_venv.zip", "w") as archive:
        archive.writestr("bee/my-env/pyvenv.cfg", bytes(MAX_UPLOAD_BYTES))
    page.set_input_files("#bot", with_venv)
    wait_for(lambda: "folder my-env," in page.locator("#bot").evaluate("input => input.validationMessage"))
    # The command sends the bot alone, so the same zip is no obstacle to it.
    with zipfile.ZipFile(with_venv, "a") as archive:
        archive.writestr("bee/main.py", textwrap.dedent(FIRST_MOVE_BOT))
    environment = os.environ | {"ARENA_TOKEN": site.token("cat")}
    assert "Entered cat" in arena("submit", with_venv, "--to", site.url, env=environment).stdout
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Paste the token")).to_be_visible()
