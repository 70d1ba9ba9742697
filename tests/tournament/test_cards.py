"""Which bots meet which cards, as bots join and change."""

import shutil
from collections import defaultdict

import pytest

from tests.support import FIRST_MOVE_BOT, ROOT, arena, export, write, write_config
from tests.web.site_support import GOOD_BOT, Contest

ANCHORS = ["random", "greedy"]


def cards(config):
    """For each bot, the first shuffle of each of its deals."""
    dealt = defaultdict(set)
    for game in export(config):
        for name in game["bots"]:
            dealt[name].add(tuple(game["shuffles"][0]))
    return dealt


def played(config, *flags):
    arena("tournament", config, *flags)
    return cards(config)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [None, 1])
def test_against_anchors_late_versions_get_new_cards_and_share_them_with_each_other(tmp_path, seed):
    contest = Contest(tmp_path, anchors=ANCHORS, seed=seed)
    for name in ("ant", "bee"):
        contest.enter(name)
    before = played(contest.path)
    assert before["ant"] == before["bee"] and len(before["ant"]) == 4
    contest.enter("ant", f"{GOOD_BOT}# edited")
    contest.enter("cy")
    after = played(contest.path)
    assert after["bee"] == before["bee"]
    assert after["ant"] == after["cy"] and len(after["ant"] - before["ant"]) == 4
    contest.enter("ant")
    assert "no games left" in arena("tournament", contest.path).stderr
    assert cards(contest.path)["ant"] == before["ant"]
    arena("verify", contest.path)


@pytest.mark.parametrize(("seed", "keeps_cards"), [(None, False), (1, True)])
@pytest.mark.parametrize("anchors", [ANCHORS, None])
@pytest.mark.slow
def test_only_a_bot_that_a_seeded_config_lists_keeps_its_cards(tmp_path, seed, keeps_cards, anchors):
    script = write(tmp_path / "mine.py", FIRST_MOVE_BOT)
    config = write_config(tmp_path, ["mine.py", "builtin:random"], seed=seed, anchors=anchors)
    before = played(config)["mine"]
    script.write_text(f"{script.read_text()}# edited")
    assert played(config)["mine"] & before == (before if keeps_cards else set())


@pytest.mark.parametrize("flags", [[], ["--fresh"]])
@pytest.mark.slow
def test_an_entry_in_a_seeded_contest_does_not_meet_its_cards_again(tmp_path, flags):
    contest = Contest(tmp_path, ["builtin:random"], seed=1)
    contest.enter("ant")
    before = played(contest.path)["ant"]
    contest.enter("ant", f"{GOOD_BOT}# edited")
    assert played(contest.path, *flags)["ant"].isdisjoint(before)


@pytest.mark.slow
def test_a_restored_backup_does_not_deal_a_new_version_the_cards_that_were_shown_since(tmp_path):
    contest = Contest(tmp_path, anchors=ANCHORS)
    contest.enter("ant")
    played(contest.path)
    backup = shutil.copy(contest.config.results, tmp_path / "backup.db")
    contest.enter("ant", f"{GOOD_BOT}# second")
    shown = played(contest.path)["ant"]
    shutil.copy(backup, contest.config.results)
    contest.enter("ant", f"{GOOD_BOT}# third")
    assert played(contest.path)["ant"].isdisjoint(shown)


def test_a_stored_contest_keeps_its_cards_and_a_new_entry_there_gets_others(tmp_path):
    config = shutil.copytree(ROOT / "tests/frozen/format-1", tmp_path / "old") / "ethiopian.toml"
    before = cards(config)
    arena("submit", "builtin:counter", "--name", "entered", "--to", config)
    after = played(config)
    assert after["entered"].isdisjoint(before["entered"])
    assert after["kit_bot"] - after["entered"] == before["kit_bot"] - before["entered"] != set()
