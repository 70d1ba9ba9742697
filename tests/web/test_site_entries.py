"""A site while its entries change, and across a restart."""

import itertools
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from arena.errors import BadInput
from arena.results.store import open_store
from arena.web.client import submit_to_site
from arena.web.site import uploads
from tests.support import ROOT, arena, entered, wait_for, write
from tests.web.site_support import GOOD_BOT, Contest, bearer


def stored_games(contest):
    with open_store(contest.config.results) as store:
        return {game.record.game: game.record for game in store.games()}


@pytest.mark.slow
def test_thirty_entrants_submit_at_once(tmp_path):
    contest = Contest(tmp_path, ["builtin:random"], deals=1, schedule="gauntlet")
    tokens = {f"bot{number}": contest.token(f"bot{number}") for number in range(30)}
    together = threading.Barrier(len(tokens))
    # A compiled bot starts several times as fast as a script, and each of these starts many times.
    program = tmp_path / "bot"
    subprocess.run(["cc", "-o", program, *(ROOT / "protocol/starters/c").glob("*.c")], check=True)

    def submit(name):
        together.wait()
        return submit_to_site(contest.url, "bot", program.read_bytes() + name.encode(), tokens[name])

    with contest.serving(), ThreadPoolExecutor(len(tokens)) as pool:
        verdicts = {name: pool.submit(submit, name) for name in tokens}
        while wait(verdicts.values(), timeout=0.2).not_done:
            assert contest.get("/").status == 200
        versions = entered(contest.config)
        for name, verdict in verdicts.items():
            accepted, text = verdict.result()
            assert accepted, text
            assert text.startswith(f"{name} passed")
            assert versions[name] in text
        assert len(set(versions.values())) == 30
        games = {name: row["games"] for name, row in contest.wait_until_played(**versions).items()}
    assert games == dict.fromkeys(tokens, 2) | {"random": 60}
    assert "warning" not in contest.log()


@pytest.mark.slow
def test_killed_and_restarted_it_has_lost_nothing_and_plays_on(tmp_path):
    contest = Contest(tmp_path, deals=1_000_000)
    contest.enter("ant")
    contest.enter("cy")
    token = contest.token("bee")
    folder = write(tmp_path / "folder/main.py", GOOD_BOT).parent
    with contest.serving():
        shown = wait_for(lambda: contest.standings().get("ant", {}).get("games"))
        arena("submit", folder, "--to", contest.url, env=os.environ | {"ARENA_TOKEN": token})
        contest.process.kill()
    before = stored_games(contest)
    assert len(before) >= shown
    with contest.serving():
        wait_for(lambda: contest.standings().get("bee", {}).get("games"))
        assert contest.get("/api/allowance", bearer(token)).status == 200
    after = stored_games(contest)
    assert len(after) > len(before)
    assert {number: after[number] for number in before} == before


@pytest.mark.slow
def test_games_are_played_while_the_entries_never_stop_changing(tmp_path):
    contest = Contest(tmp_path, ["builtin:random"], deals=1_000_000)
    numbers = itertools.count()

    def change_and_look():
        contest.enter("restless", f"{GOOD_BOT}# {next(numbers)}")
        return contest.standings().get("restless", {}).get("games")

    contest.enter("restless")
    with contest.serving():
        assert wait_for(change_and_look)


@pytest.mark.slow
def test_it_follows_entries_that_other_commands_change(tmp_path):
    contest = Contest(tmp_path)
    first = contest.enter("ant")
    contest.enter("dud", "exit('secret-stderr')")
    with contest.serving():
        assert list(contest.wait_until_played(ant=first)) == ["ant"]
        text = contest.get("/").text
        assert "<bdi>dud</bdi>" in text.partition("Left out")[2]
        assert "secret-stderr" not in text

        contest.registry.withdraw("ant")
        wait_for(lambda: "Paused" in contest.get("/").text)  # no bot that works is left
        assert "there is no bot to play" in contest.log()

        contest.registry.withdraw("dud")
        wait_for(lambda: "Waiting for bots" in contest.get("/").text)
        assert contest.standings() == {}
        assert "no longer counts" in contest.get("/games/1").text

        second = contest.enter("ant", f"{GOOD_BOT}# better")
        assert contest.wait_until_played(ant=second)["ant"]["games"] == 4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("keys", "reason"),
    [({"closes": "2020-01-01T00:00:00Z"}, "closed to submissions at"), ({"sandbox": "off"}, "sandbox")],
    ids=["closed", "no sandbox"],
)
def test_a_site_that_takes_no_uploads_says_why(tmp_path, keys, reason):
    contest = Contest(tmp_path, **keys)
    token = contest.token("ant")
    with contest.serving():
        with pytest.raises(BadInput, match=reason):
            contest.submit(token)
        for answer in (
            contest.ask("POST", "/api/submissions?filename=bot.py", GOOD_BOT, bearer(token)),
            contest.post_file(GOOD_BOT.encode(), contest.sign_in(token)),
        ):
            assert (answer.status, reason in answer.text) == (403, True)
    assert not entered(contest.config)


def test_one_missing_guard_is_enough_to_refuse_uploads(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "missing_guards", lambda: ["file access"])
    assert uploads.why_unsafe(Contest(tmp_path).config) == "its system lacks these guards: file access"


@pytest.mark.slow
def test_a_knockout_waits_until_submissions_close_and_then_shows_its_bracket(tmp_path):
    contest = Contest(tmp_path, ["builtin:random"], schedule="knockout", deals=1)
    assert "Set closes" in arena("serve", contest.path, "--port", 0, status=2).stderr
    version, config = contest.enter("ant"), contest.path.read_text()
    contest.path.write_text(f"closes = 2999-01-01T00:00:00Z\n{config}")
    with contest.serving():
        wait_for(lambda: "Play begins when submissions close" in contest.get("/").text)
    contest.path.write_text(f"closes = 2000-01-01T00:00:00Z\n{config}")
    with contest.serving():
        contest.wait_until_played(ant=version)
        page = contest.get("/").text
    assert "<h3>Final</h3>" in page and "wins the knockout" in page
