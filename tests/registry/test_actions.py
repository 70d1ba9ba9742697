"""Every action, by every entrance, in every format, before and after the close, and over a restart.

The terminal, the pages and the marks must then tell one story about each bot.
"""

import json
import re
from typing import NamedTuple

import pytest

from arena.errors import BadInput
from tests.support import arena, entered, wait_for, write
from tests.web.site_support import GOOD_BOT, Contest

FORMATS = {
    "round-robin": {},
    "anchors": {"anchors": ["random"], "deals": 2},
    "race": {"schedule": "race", "places": 1},
    "swiss": {"schedule": "swiss", "rounds": 2},
    "knockout": {"schedule": "knockout"},
}
CRASHES = "from arena_bot import run\nrun(lambda request: 1 / 0)"
OPEN, CLOSED, BEGUN = "open", "closed", "begun"
"""A Swiss or a knockout waits while it is open, and has begun once it is closed."""


def command(*words):
    return lambda cup, name: cup.command(
        *(word.format(cup=cup, name=name, first=cup.first.get(name)) for word in words)
    )


def form(action, **fields):
    return lambda cup, name: "Nothing was done" not in cup.organiser(action, name=name, **fields)


def upload(cup, name):
    try:
        return cup.submit(cup.tokens[name], f"{GOOD_BOT}# {name} anew")[0]
    except BadInput:
        return False


def go_back(cup, name):
    return (
        cup.ask("POST", f"/go-back?version={cup.first[name]}", "", cup.sign_in(cup.tokens[name])).status
        == 303
    )


def import_(cup, name):
    write(cup.folder / f"in/{name}.py", f"{GOOD_BOT}# {name}")
    return cup.command("import", cup.folder / "in", "--to", cup.path)


class Action(NamedTuple):
    bot: str
    take: object
    allowed: tuple[str, ...]
    """In the other situations it must be refused, and change nothing."""
    then: str | None = None
    """The bot's state afterwards, while play is paused, if that changes."""


ACTIONS = [
    Action(
        "submitted",
        command("submit", "builtin:greedy", "--name", "{name}", "--to", "{cup.path}"),
        (OPEN, CLOSED),
        "joining",
    ),
    Action("uploaded", upload, (OPEN,), "joining"),
    Action("imported", import_, (OPEN, CLOSED), "joining"),
    Action("dropped", command("withdraw", "{cup.path}", "{name}"), (OPEN, CLOSED), "withdrawn"),
    Action("barred", form("withdraw"), (OPEN, CLOSED), "withdrawn"),
    Action(
        "restored", command("entries", "{cup.path}", "--restore", "{name}@{first}"), (OPEN, CLOSED), "joining"
    ),
    Action("back", go_back, (OPEN,), "joining"),
    Action("renamed", command("rename", "{cup.path}", "{name}", "a new name"), (OPEN, CLOSED, BEGUN)),
    Action("crasher", form("retry"), (OPEN, CLOSED), "playing"),
    Action("uploaded", form("extend", until="2999-06-01 00:00"), (OPEN, CLOSED)),
]


class Cup(Contest):
    def __init__(self, folder, format_name, closes):
        rubric = {"rank": [{"top": 1, "points": 1}]}
        keys = {"deals": 1, "closes": closes, "grading": rubric, "limits": {"max_faults": 2}}
        super().__init__(folder, **keys | FORMATS[format_name])
        self.folder, self.first = folder, {}
        self.tokens = {name: self.token(name) for name in ("uploaded", "back", "barred")}
        for name in ("restored", "back"):
            self.first[name] = self.enter(name, f"{GOOD_BOT}# first")
        for name in ("restored", "back", "dropped", "barred", "renamed"):
            self.enter(name)
        self.enter("crasher", CRASHES)
        self.enter("dud", "raise SystemExit('no start')")

    def command(self, *words):
        status = arena(*words, status=None).returncode
        assert status in (0, 2)
        return status == 0

    def states(self):
        """As the organiser's page has them."""
        stamps = r'<b><bdi>([^<]+)</bdi></b>\s*<span class="stamp[^"]*">([^<]+)</span>'
        return {name: state for name, state in re.findall(stamps, self.organiser()) if name != "random"}

    def listed_on_front_page(self, words):
        found = re.search(rf'<p class="remark">{words}[^<]*:(.*?)</p>', self.get("/").text, re.DOTALL)
        return set(re.findall("<bdi>(.*?)</bdi>", found[1] if found else ""))

    def assert_one_story(self, expected):
        def named(*states):
            return {name for name, state in expected.items() if state in states}

        def rows(command):
            return json.loads(arena(command, self.path, "--format", "json").stdout)

        wait_for(lambda: self.states() == expected)
        lists = {
            "joining": "Joining",
            "left out": "Left out",
            "set aside": "Set aside",
            "withdrawn": "Withdrawn",
        }
        for state, words in lists.items():
            wait_for(lambda state=state, words=words: self.listed_on_front_page(words) == named(state))
        notices = {
            "joining": "about to start|waits for play",
            "left out": "left out",
            "set aside": "in a row",
            "withdrawn": "withdrawn",
        }
        for name in expected.keys() - named("not entered"):
            notice = re.search(
                r'id="state"[^>]*>([^<]*)', self.get(f"/bot?name={name.replace(' ', '+')}").text
            )
            assert re.search(notices[expected[name]], notice[1]) if notice else expected[name] == "playing"
        has_entry = expected.keys() - named("not entered", "withdrawn")
        assert {row["bot"]: row["status"] for row in rows("entries") if row["current"]} == {
            name: expected[name] for name in has_entry
        }
        if not self.config.results.exists():
            return
        standings, versions = rows("results"), entered(self.config)
        wait_for(lambda: self.get("/standings.json").json() == standings)
        seated = {row["bot"] for row in standings["standings"] if row["version"] == versions.get(row["bot"])}
        assert seated == named("playing", "set aside") and named("withdrawn").isdisjoint(self.standings())
        marks = {row["name"]: row for row in rows("grade")}
        assert marks.keys() == has_entry
        assert {name for name, mark in marks.items() if mark["version"] == versions[name]} == seated
        assert not any(marks[name]["final"] for name in named("joining", "left out"))


@pytest.mark.slow
@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize("format_name", FORMATS)
def test_every_action_does_what_it_says_or_is_refused(tmp_path, format_name, is_closed):
    cup = Cup(tmp_path, format_name, f"{2020 if is_closed else 2999}-01-01T00:00:00Z")
    has_stages = cup.config.format.has_stages
    situation = OPEN if not is_closed else BEGUN if has_stages else CLOSED
    waits = has_stages and not is_closed
    expected = dict.fromkeys(entered(cup.config), "joining" if waits else "playing") | {
        "uploaded": "not entered"
    }
    expected |= {} if waits else {"crasher": "set aside", "dud": "left out"}
    with cup.serving():
        cup.organiser = cup.as_organiser()
        wait_for(lambda: ("when submissions close" if waits else "All games played") in cup.get("/").text)
        cup.assert_one_story(expected)
        cup.organiser("pause")
        wait_for(lambda: "Paused by the organiser" in cup.get("/").text)
        for bot, take, allowed, then in ACTIONS:
            is_allowed = situation in allowed and not (waits and bot == "crasher")
            assert take(cup, bot) == is_allowed, bot
            if is_allowed and then:
                expected[bot] = then
        expected["a new name"] = expected.pop("renamed")
        cup.assert_one_story(expected)

    with cup.serving():
        cup.organiser = cup.as_organiser()
        cup.assert_one_story(expected)
        assert cup.registry.deadlines().is_open("uploaded") == (situation != BEGUN)
        assert ('id="retry-dud"' in cup.organiser()) == (situation != BEGUN and not waits)
        cup.organiser("resume")
        if waits:
            return
        wait_for(lambda: "All games played" in cup.get("/").text)
        expected = {name: "playing" if state == "joining" else state for name, state in expected.items()}
        cup.assert_one_story(expected | {"crasher": "set aside"})
    assert cup.command("tournament", cup.path, "--retry", "crasher") == (situation != BEGUN)
    arena("verify", cup.path)


@pytest.mark.slow
def test_a_withdrawn_entrant_is_told_so_and_can_go_back_to_a_version(tmp_path):
    cup = Contest(tmp_path, ["builtin:random"])
    token, version = cup.token("ant"), cup.enter("ant")
    cup.registry.withdraw("ant")
    with cup.serving():
        own = cup.sign_in(token)
        assert "withdrawn" in cup.get("/submit", own).text
        assert f"version={version}" in cup.get("/bot?name=ant", own).text
        assert cup.ask("POST", f"/go-back?version={version}", "", own).status == 303
        cup.wait_until_played(ant=version)


@pytest.mark.slow
def test_after_a_restart_during_a_pause_the_progress_is_that_of_the_stored_games(tmp_path):
    cup = Contest(tmp_path, ["builtin:random", "builtin:greedy"], deals=1_000_000)
    with cup.serving():
        wait_for(lambda: cup.get("/standings.json").json()["games"])
        cup.as_organiser()("pause")
    with cup.serving():
        most, played = re.search(r'<progress max="(\d+)" value="(\d+)"', cup.get("/").text).groups()
    assert 0 < int(played) < 1_000_000 < int(most)
