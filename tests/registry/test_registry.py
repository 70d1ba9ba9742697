"""Rules of the registry that the table of actions does not reach."""

import shutil
import zipfile
from datetime import UTC, datetime, timedelta

import pytest

from arena.config import load_config
from arena.errors import BadInput
from arena.registry.records import Upload
from arena.registry.registry import Registry
from arena.registry.tokens import holder_of
from arena.registry.uploads import RECENT_UPLOADS, read_uploads, save_upload
from tests.support import arena, entered, export, standings, write, write_config
from tests.web.site_support import GOOD_BOT, Contest

CLOSES, LATER = "2020-01-01T00:00:00Z", datetime(2999, 1, 1, tzinfo=UTC)


def test_configs_that_share_an_entries_folder_have_their_own_extensions_and_pause(tmp_path):
    cup = Contest(tmp_path, closes=CLOSES)
    league = Registry(
        load_config(write_config(tmp_path, [], "league.toml", entries="cup.entries", closes=CLOSES))
    )
    cup.enter("ant")
    cup.registry.extend("ant", LATER)
    with cup.registry.changing_state() as state:
        state.paused = True
    assert cup.registry.deadlines().is_open("ant") and league.find("ant")
    assert league.deadlines().is_closed() and not league.state().paused


@pytest.mark.slow
def test_a_rename_by_an_import_keeps_the_games_the_token_and_both_kinds_of_extension(tmp_path):
    contest = Contest(tmp_path, anchors=["random"], closes=CLOSES, extensions={"s02": "2999-01-01T00:00:00Z"})
    for name in ("s01", "s02"):
        write(tmp_path / f"in/{name}.py", f"{GOOD_BOT}# {name}")
    arena("import", tmp_path / "in", "--to", contest.path)
    token = contest.token("s01")
    contest.registry.extend("s01", LATER)
    arena("tournament", contest.path)
    before = standings(contest.path)
    roster = write(tmp_path / "class.csv", "id,nickname\ns01,zed\ns02,ant\n")
    arena("import", tmp_path / "in", "--to", contest.path, "--roster", roster)
    assert standings(contest.path)["zed"]["elo"] == before["s01"]["elo"]
    assert "no games left" in arena("tournament", contest.path).stderr
    arena("verify", contest.path)
    assert holder_of(contest.registry, token).entrant.name == "zed"
    assert [*map(contest.registry.deadlines().is_open, ["zed", "ant", "s01"])] == [True, True, False]


def test_a_rename_reaches_a_final_that_has_been_played(tmp_path):
    contest = Contest(tmp_path)
    final = write_config(
        tmp_path, [], "final.toml", schedule="knockout", qualifiers={"from": "cup.toml", "top": 2}
    )
    for name in ("ant", "bee"):
        contest.enter(name)
    for config in (contest.path, final):
        arena("tournament", config)
    arena("rename", contest.path, "ant", "zed")
    assert "no games left" in arena("tournament", final).stderr
    assert set(standings(final)) == {"bee", "zed"}
    arena("verify", final)


def test_an_anchor_keeps_its_name_and_its_place(tmp_path):
    contest = Contest(tmp_path, anchors=["ant"])
    contest.enter("ant")
    for action in (lambda: contest.registry.withdraw("ant"), lambda: contest.registry.rename("ant", "zed")):
        with pytest.raises(BadInput, match="is an anchor"):
            action()


def test_old_verdicts_go_unless_they_accepted_a_version(tmp_path):
    registry, began = Contest(tmp_path).registry, datetime.now(UTC)
    for number, state in enumerate(["rejected", *["accepted"] * (RECENT_UPLOADS + 1)]):
        received = began + timedelta(minutes=number)
        save_upload(registry, Upload(entrant="a", token="", sent_as="a.py", received=received, state=state))
    assert [each.state for each in read_uploads(registry)] == ["accepted"] * (RECENT_UPLOADS + 1)


def test_a_backup_of_a_whole_contest_is_restored_by_unpacking_it(tmp_path):
    contest = Contest(tmp_path / "live", ["builtin:random"])
    token, version = contest.token("ant"), contest.enter("ant")
    with contest.serving():
        contest.wait_until_played(ant=version)
        arena("backup", contest.path, tmp_path / "copy.zip")
    games = export(contest.path)
    assert "exists" in arena("backup", contest.path, tmp_path / "copy.zip", status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy.zip", "live"]
    shutil.rmtree(tmp_path / "live")
    zipfile.ZipFile(tmp_path / "copy.zip").extractall(tmp_path / "restored")
    config = load_config(tmp_path / "restored/cup.toml")
    assert entered(config) == {"ant": version} and holder_of(Registry(config), token)
    assert "no games left" in arena("tournament", config.path).stderr and export(config.path) == games
