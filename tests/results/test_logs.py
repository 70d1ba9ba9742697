"""A killed run's log goes into its own file, and into no other."""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from arena.errors import BadInput
from arena.results.file import move_aside
from arena.results.logs import begin_log, guarded
from arena.results.store import open_store
from tests.results.test_file import without_roots_powers
from tests.support import ROOT, arena, export, games_stored, start_arena, wait_for, write_config

BOTS = ["builtin:random", "builtin:greedy"]
REFUSAL = "has another file's log beside it"
FROZEN = ROOT / "tests" / "frozen"
BACKUPS = [
    "backup.db",
    "at-rest.db",
    "live-backup.db",
    "earlier-run.db",
    "earlier-log.db",
    "other-contest.db",
    FROZEN / "format-1" / "ethiopian.db",
    FROZEN / "format-2" / "knockout.db",
]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def play_on(config, games):
    stored = games_stored(config)
    wait_for(lambda: games_stored(config) > stored + games)


def empty_the_log(results):
    """Does what SQLite does by itself whenever the log has grown to 4 MB."""
    with closing(sqlite3.connect(results, timeout=60)) as db:
        wait_for(lambda: db.execute("PRAGMA wal_checkpoint(RESTART)").fetchone()[0] == 0)


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """A folder with each kind of backup, and in `killed` what was left of the last run."""
    folder = tmp_path_factory.mktemp("past")
    config = write_config(folder / "killed", BOTS)
    results = config.with_suffix(".db")
    arena("tournament", config)
    arena("backup", config, folder / "backup.db")
    shutil.copy(results, folder / "at-rest.db")
    write_config(folder / "killed", BOTS, deals=1_000_000)
    other = write_config(folder / "other", BOTS, deals=1_000_000, seed=2)
    for run, copy in ((other, "other-contest.db"), (config, "earlier-run.db")):
        with start_arena("tournament", run, "--workers", 1) as command:
            play_on(run, 0)
            shutil.copy(run.with_suffix(".db"), folder / copy)
            command.send_signal(signal.SIGINT)
    with start_arena("tournament", config, "--workers", 1) as command:
        try:
            play_on(config, 0)
            arena("backup", config, folder / "live-backup.db")
            shutil.copy(results, folder / "earlier-log.db")
            play_on(config, 200)
            empty_the_log(results)
            play_on(config, 50)
        finally:
            command.kill()
    return folder


@pytest.fixture
def killed(past, tmp_path):
    return shutil.copytree(past / "killed", tmp_path / "killed") / "cup.db"


@pytest.fixture(scope="module")
def games_played(past, tmp_path_factory):
    """What SQLite itself finds in the killed run's file and log."""
    return games_stored(
        shutil.copytree(past / "killed", tmp_path_factory.mktemp("count") / "copy") / "cup.db"
    )


@pytest.mark.slow
@pytest.mark.parametrize("backup", BACKUPS, ids=lambda backup: str(backup).split("/")[-1])
@pytest.mark.parametrize("put", [shutil.move, shutil.copyfile], ids=["mv", "cp"])
def test_a_restored_file_never_gets_the_killed_runs_log(past, killed, tmp_path, backup, put):
    put(shutil.copyfile(past / backup, tmp_path / "copy.db"), killed)
    before = contents(killed.parent)
    assert REFUSAL in arena("results", killed, status=2).stderr
    assert contents(killed.parent) == before
    killed.with_name("cup.db-wal").rename(tmp_path / "log")
    assert export(killed) == export(shutil.copyfile(past / backup, tmp_path / "reference.db"))


@pytest.mark.parametrize("command", ["tournament", "verify", "export", "backup"])
def test_writers_refuse_it_as_readers_do(past, killed, tmp_path, command):
    shutil.copyfile(past / "earlier-log.db", killed)
    killed.with_name("cup.db.lock").unlink()
    killed.with_name(".cup.db.machine").unlink()
    before = contents(killed.parent)
    target = [tmp_path / "copy.db"] if command == "backup" else []
    assert REFUSAL in arena(command, killed.with_suffix(".toml"), *target, status=2).stderr
    assert contents(killed.parent) == before


def test_a_read_only_file_in_a_read_only_folder_is_read_with_its_own_log_only(past, killed, games_played):
    def read(status):
        for path in (*killed.parent.iterdir(), killed.parent):
            path.chmod(0o500)
        done = arena("export", killed, status=status, preexec_fn=without_roots_powers)
        for path in (*killed.parent.iterdir(), killed.parent):
            path.chmod(0o700)
        return done

    assert len(read(0).stdout.splitlines()) == games_played
    shutil.copyfile(past / "backup.db", killed)
    assert REFUSAL in read(2).stderr


def test_a_file_and_its_log_that_were_moved_together_keep_every_game(killed, tmp_path, games_played):
    for suffix in ("", "-wal"):
        killed.with_name(f"cup.db{suffix}").rename(tmp_path / f"moved.db{suffix}")
    with ThreadPoolExecutor() as threads:
        readers = [threads.submit(arena, "export", tmp_path / "moved.db") for _ in "abc"]
        assert [len(each.result().stdout.splitlines()) for each in readers] == [games_played] * 3
    arena("verify", tmp_path / "moved.db")


def test_readers_that_start_together_all_refuse(past, killed):
    shutil.copyfile(past / "earlier-log.db", killed)
    with ThreadPoolExecutor() as threads:
        readers = [threads.submit(arena, "results", killed, status=2) for _ in range(4)]
        assert all(REFUSAL in each.result().stderr for each in readers)


def test_a_backup_that_is_moved_in_during_a_run_is_refused(past, killed, tmp_path, background):
    with open_store(killed) as store:
        stored = store.count_stored()
    command = background("tournament", killed.with_suffix(".toml"), "--workers", 1)
    wait_for(lambda: games_stored(killed) > stored)
    command.send_signal(signal.SIGSTOP)  # Otherwise it too refuses the file, and ends with its log.
    shutil.copy(past / "backup.db", tmp_path / "copy.db").rename(killed)
    assert REFUSAL in arena("results", killed, status=2).stderr
    assert killed.read_bytes() == (past / "backup.db").read_bytes()


def test_the_manuals_way_to_restore_keeps_both_contests(past, killed, games_played):
    shutil.copy(past / "backup.db", killed.with_name("copy.db"))
    steps = "mkdir replaced && mv cup.db* replaced/ && cp copy.db cup.db"
    subprocess.run(steps, shell=True, check=True, cwd=killed.parent)
    arena("tournament", write_config(killed.parent, BOTS, deals=3))
    assert len(export(killed)) == 6
    assert len(export(killed.parent / "replaced" / "cup.db")) == games_played


@pytest.mark.parametrize("command", ["tournament", "backup"])
def test_a_new_file_moves_aside_the_log_that_lay_in_its_place(past, killed, tmp_path, games_played, command):
    killed.rename(tmp_path / "moved.db")
    if command == "tournament":
        arena("tournament", write_config(killed.parent, BOTS))
    else:
        arena("backup", past / "backup.db", killed)
    assert len(export(killed)) == 4
    assert move_aside(killed).name == "cup.db.old2", "the first name is the log's"
    killed.with_name("cup.db.old1-wal").rename(tmp_path / "moved.db-wal")
    assert len(export(tmp_path / "moved.db")) == games_played


def kill_during(path, script):
    program = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2])"
    subprocess.run([sys.executable, "-c", f"{program}; os._exit(0)", path, script], check=True)


@pytest.mark.parametrize("frozen", BACKUPS[-2:], ids=["format 1", "format 2"])
def test_an_older_file_gets_its_own_log(frozen, tmp_path):
    results = shutil.copyfile(frozen, tmp_path / "cup.db")
    kill_during(results, "PRAGMA journal_mode=WAL; UPDATE bots SET asked = 12345")
    with open_store(results) as store:
        assert {each.asked for each in store.bots.values()} == {12345}


def test_a_hot_journal_is_rolled_back_into_its_own_file_only(past, tmp_path):
    results = shutil.copy(past / "live-backup.db", tmp_path / "cup.db")
    games = export(results)
    kill_during(results, "PRAGMA cache_size=1; BEGIN; UPDATE records SET moves = zeroblob(9000)")
    own = results.read_bytes()
    for backup in BACKUPS[:2] + BACKUPS[-3:]:
        shutil.copyfile(past / backup, results)
        before = contents(tmp_path)
        assert "move cup.db-journal out" in arena("results", results, status=2).stderr
        assert contents(tmp_path) == before
    results.write_bytes(own)
    assert export(results) == games


@pytest.mark.parametrize("is_written", [False, True])
def test_a_run_that_was_killed_as_it_turned_its_log_on_keeps_its_games(past, tmp_path, is_written):
    results = shutil.copy(past / "at-rest.db", tmp_path / "cup.db")
    before = results.read_bytes()
    # The link keeps the journal that SQLite removes when the change is complete.
    journal = tmp_path / "cup.db-journal"
    journal.touch()
    (tmp_path / "kept").hardlink_to(journal)
    kill_during(results, "PRAGMA journal_mode=WAL")
    assert (tmp_path / "kept").rename(journal).stat().st_size
    own = results.read_bytes() if is_written else before
    shutil.copyfile(past / "backup.db", results)
    assert REFUSAL in arena("results", results, status=2).stderr
    results.write_bytes(own)
    assert len(export(results)) == 4 and results.read_bytes() == before


def notes(db):
    return [db.execute("SELECT * FROM notes ORDER BY id")]


def moments(folder, seed):
    """Writes some other SQLite file in several runs. Lists its bytes and its log's after each change."""
    rng, path, seen = random.Random(seed), folder / f"{seed}.db", []
    for _ in range(3):
        with closing(sqlite3.connect(path)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, text)")
            if not seen:
                db.executescript(f"INSERT INTO notes VALUES (NULL, {seed})")
            db.commit()
            begin_log(db)
            db.execute("PRAGMA synchronous=OFF")
            for step in range(4):
                with db:
                    for _ in range(rng.choice([1, 30])):
                        db.execute("INSERT INTO notes VALUES (NULL, ?)", [rng.randbytes(300)])
                seen.append((path.read_bytes(), (folder / f"{seed}.db-wal").read_bytes(), [*notes(db)[0]]))
                if step == 1:
                    db.execute("PRAGMA wal_checkpoint(RESTART)")
            db.execute("PRAGMA journal_mode=DELETE")
    return seen


def read_together(folder, file, log):
    path = folder / "pair.db"
    path.write_bytes(file)
    (folder / "pair.db-wal").write_bytes(log)
    try:
        with guarded(path, notes), closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA synchronous=OFF")
            return [*notes(db)[0]]
    except BadInput:
        return None


def test_of_every_file_and_every_log_only_those_that_belong_together_are_joined(tmp_path):
    ours, theirs = moments(tmp_path, 1), moments(tmp_path, 2)
    for index, (own_file, log, rows) in enumerate(ours):
        assert read_together(tmp_path, own_file, log) == rows
        # A copy from just before or after may differ from the log's own file only in what the log holds.
        near = {file for file, _, _ in ours[index // 4 * 4 : index + 2]}
        for file in {file for file, _, _ in ours + theirs}:
            assert read_together(tmp_path, file, log) in ([None, rows] if file in near else [None])


def test_a_file_that_was_killed_while_it_took_in_its_log_gets_the_rest(tmp_path):
    seen = moments(tmp_path, 1)
    for index in range(1, len(seen), 4):
        (before, log, rows), after = seen[index], seen[index + 1][0]
        for written in range(0, len(after) + 1, 4096):
            assert read_together(tmp_path, after[:written] + before[written:], log) == rows
