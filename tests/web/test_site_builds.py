"""A bot that builds slowly, or no longer starts, keeps no other bot waiting on the site."""

import io
import json
import re
import zipfile
from textwrap import dedent

import pytest
from playwright.sync_api import expect

from arena.bots.upload import upload_snapshot
from tests.support import enter, entered, export, wait_for
from tests.web.site_support import GOOD_BOT, Contest, submit_to_site


def with_build(*build, source=GOOD_BOT):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("main.py", source)
        files.writestr("bot.toml", f"build = {json.dumps(build)}")
    return archive.getvalue()


def enter_with_build(contest, name, *build):
    return enter(contest.config, upload_snapshot(name, "bot.zip", with_build(*build)))


@pytest.mark.slow
def test_others_join_and_the_old_version_plays_on_during_a_slow_build(tmp_path, page):
    contest = Contest(tmp_path, deals=1)
    old = contest.enter("slow")
    with contest.serving():
        contest.wait_until_played(slow=old)
        page.goto(contest.url)
        enter_with_build(contest, "slow", "sleep", "200")  # This is longer than the test would wait.
        enter_with_build(contest, "broken", "sh", "-c", "echo no-luck >&2; exit 1")
        expect(page.locator("#progress")).to_contain_text("Left out, as they did not start: broken")
        quick = enter_with_build(contest, "quick", "true")
        wait_for(lambda: contest.standings().get("quick", {}).get("games"))
        assert {name: row["version"] for name, row in contest.standings().items()} == {
            "slow": old,
            "quick": quick,
        }
        expect(page.locator("#progress")).to_contain_text("Joining next: slow")
        page.close()  # It would go on asking a site that has stopped.
    assert "no-luck" in contest.log()


@pytest.mark.slow
def test_a_bot_that_has_lost_a_package_is_left_out_and_the_others_play_on(tmp_path):
    contest = Contest(tmp_path, ["builtin:random"], deals=1)
    sign = tmp_path / "lost"
    needy = contest.enter("needy", f"import os\nif os.path.exists({str(sign)!r}): import lost\n{GOOD_BOT}")
    with contest.serving():
        contest.wait_until_played(needy=needy)
        sign.touch()
        contest.enter("second")
        wait_for(lambda: "play is paused" in contest.log())
        third = contest.enter("third")  # This saves waiting for the next try.
        standings = contest.wait_until_played(third=third)
    assert {name: row["faults"] for name, row in standings.items()} == {"random": 0, "second": 0, "third": 0}
    assert "needy is left out" in contest.log() and "No module named 'lost'" in contest.log()


@pytest.mark.slow
def test_an_upload_is_built_once_on_the_way_to_its_first_game(tmp_path):
    contest = Contest(tmp_path, ["builtin:random"], deals=1)
    # Each build leaves another stamp, which the bot prints in its check and notes in its games.
    source = """
        import sys
        from arena_bot import run
        print(stamp := open("stamp").read().strip(), file=sys.stderr, flush=True)
        run(lambda request: setattr(request, "note", stamp) or request.legal[0])
    """
    archive = with_build("sh", "-c", "echo build-$$ > stamp", source=dedent(source))
    with contest.serving():
        _, verdict = submit_to_site(contest.url, "bot.zip", archive, contest.token("ant"), None)
        contest.wait_until_played(ant=entered(contest.config)["ant"])
    (stamp,) = set(re.findall(r"build-\d+", verdict))
    assert set(re.findall(r"build-\d+", json.dumps(export(contest.path)))) == {stamp}
