"""Results files that were altered, damaged, or never ours."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support import arena, write_config

BOTS = ["builtin:random", "builtin:greedy"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    config = write_config(tmp_path_factory.mktemp("played"), BOTS, deals=4)
    arena("tournament", config)
    return config.with_suffix(".db")


@pytest.fixture
def results(original, tmp_path):
    return shutil.copy(original, tmp_path / "cup.db")


def alter(results, script):
    with closing(sqlite3.connect(results)) as db:
        db.executescript(script)


def test_verify_names_each_game_that_was_altered(results):
    def moves(game, value):
        return (
            f"UPDATE records SET moves = {value} WHERE id = (SELECT record FROM games WHERE game = {game});"
        )

    alter(
        results,
        "UPDATE games SET ranks = CASE ranks WHEN '12' THEN '21' ELSE '12' END WHERE game = 2;"
        "UPDATE games SET lineup = CASE lineup WHEN '01' THEN '10' ELSE '01' END WHERE game = 3;"
        "UPDATE games SET forfeits = '10' WHERE game = 4;"
        "DELETE FROM games WHERE game = 7;" + moves(5, "x'ff'") + moves(6, "x''"),
    )
    lines = arena("verify", results, status=1).stdout.splitlines()
    expected = ["ranks", "seats", "altered", "not legal", "stop before"]
    for game, (line, words) in enumerate(zip(lines, expected, strict=False), start=2):
        assert line.startswith(f"game {game}: ") and words in line
    assert lines[5:] == ["the file has 7 games, but 8 were stored", "Found 6 problems; 2 games passed."]


def test_verify_notices_that_the_last_game_was_removed(results):
    alter(results, "DELETE FROM games WHERE record = 8; DELETE FROM records WHERE id = 8")
    assert "some were removed" in arena("verify", results, status=1).stdout


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("my notes, " * 100), "is damaged, or is not a results file"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "is damaged"),
        (lambda path: alter(path, "PRAGMA application_id = 0"), "is not a results file of arena"),
        (lambda path: alter(path, "PRAGMA user_version = 999"), "comes from a newer arena"),
    ],
    ids=["text", "cut short", "foreign", "newer"],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_untouched(results, spoil, message):
    spoil(results)
    before = results.read_bytes()
    assert message in arena("tournament", write_config(results.parent, BOTS), status=2).stderr
    assert results.read_bytes() == before
