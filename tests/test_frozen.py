"""What a released arena wrote, and what was written for it, still works. Never change tests/frozen."""

import json
import shutil

import pytest

from tests.support import ROOT, arena

FROZEN = ROOT / "tests" / "frozen"


def holds(now, then):
    """Later releases may add keys."""
    if isinstance(then, dict):
        return all(holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_opens_whole(config, *flags):
    games = [json.loads(line) for line in config.with_suffix(".jsonl").read_text().splitlines()]
    table = json.loads(config.with_suffix(".json").read_text())
    assert holds([json.loads(line) for line in arena("export", config, *flags).stdout.splitlines()], games)
    assert holds(json.loads(arena("results", config, "--format", "json").stdout), table)
    return games


@pytest.fixture
def contest(tmp_path):
    return shutil.copytree(FROZEN / "format-1", tmp_path / "contest")


@pytest.mark.parametrize("name", ["eights", "ethiopian"])
def test_old_results_open_whole_and_old_bots_and_entries_play_on(contest, name):
    config = contest / f"{name}.toml"
    games = assert_opens_whole(config)
    config.write_text(config.read_text().replace("deals = 1", "deals = 2"))
    done = arena("tournament", config, "--format", "json")
    assert f"Playing {len(games)} games" in done.stderr
    rows = {row["bot"]: row for row in json.loads(done.stdout)["standings"]}
    assert rows["kit_bot"]["faults"] == rows["entered"]["faults"] == 0
    arena("verify", config)


def test_a_finished_knockout_of_format_2_opens_whole_and_stays_finished(tmp_path):
    config = shutil.copytree(FROZEN / "format-2", tmp_path / "contest") / "knockout.toml"
    assert_opens_whole(config)
    arena("tournament", config)
    assert_opens_whole(config)
    arena("verify", config)


@pytest.mark.slow
def test_results_of_format_3_get_logs_for_the_games_that_are_played_next(tmp_path):
    config = shutil.copytree(FROZEN / "contest-0.3", tmp_path / "contest") / "cup.toml"
    assert "logs are kept for the newest games" in arena("replay", config, 1).stdout
    config.write_text(config.read_text().replace("deals = 2", "deals = 3"))
    arena("tournament", config)
    games = [json.loads(line) for line in arena("export", config, "--logs").stdout.splitlines()]
    assert not games[0]["logs"] and games[-1]["logs"]


def test_results_of_format_4_open_whole_with_their_logs(tmp_path):
    config = shutil.copytree(FROZEN / "format-4", tmp_path / "contest") / "cup.toml"
    assert_opens_whole(config, "--logs")
    arena("verify", config)


def test_results_of_format_3_and_a_registry_of_format_1_open_whole(tmp_path):
    config = shutil.copytree(FROZEN / "contest-0.3", tmp_path / "contest") / "cup.toml"
    assert_opens_whole(config)
    marks = json.loads(arena("grade", config, "--format", "json").stdout)
    assert holds(marks, json.loads(config.with_name("grade.json").read_text()))
    arena("verify", config)
