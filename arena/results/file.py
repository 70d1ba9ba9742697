"""The results file as a file: making, checking, locking, copying and moving it."""

import itertools
import json
import platform
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from arena.errors import BadFile, BadInput, CannotGoOn, RunInProgress
from arena.files import check_format, replacing, sqlite_uri
from arena.results.logs import begin_log, guarded
from arena.results.schema import APPLICATION_ID, FORMAT, SCHEMA, format_of, migrate
from arena.system.files import is_locked, lock_file, machine_id, move_into_place

_SQLITE_MAGIC = b"SQLite format 3\0"
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_BUSY_SECONDS = 30
_COMPANIONS = ("-wal", "-shm", "-journal")


def looks_like_sqlite(path: Path) -> bool:
    """Reads the file's start. If we have it open too, closing this descriptor drops SQLite's locks."""
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def create(path: Path, setup: str) -> None:
    """Makes a new results file, which appears whole or not at all."""
    path = path.resolve()
    draft = _beside(path, ".new")
    for leftover in (draft, _beside(draft, "-journal")):
        leftover.unlink(missing_ok=True)
    draft.touch(mode=0o600)  # It holds the seed, and every bot's source.
    with _reporting(path), closing(sqlite3.connect(draft)) as db:
        db.executescript(
            f"BEGIN; PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version={FORMAT};{SCHEMA}"
        )
        db.execute("INSERT INTO tournament (setup) VALUES (?)", (setup,))
        db.commit()
    _move_logs_aside(path)
    move_into_place(draft, path)


@contextmanager
def connect(
    path: Path, write: bool, warn: Callable[[str], None] | None = None
) -> Iterator[sqlite3.Connection]:
    """Opens the file. During a run its newest games are in a log beside it, and at rest there is none."""
    if not path.is_file():
        raise BadInput(f"{path}: there are no results yet. `arena tournament` makes them.")
    _refuse_other_machine(path)
    had_log = _beside(path, "-wal").exists()
    with _reporting(path), ExitStack() as cleanup:
        cleanup.enter_context(guarded(path, _lasting))
        db = _open(path, cleanup) if write else _open_to_read(path, cleanup)
        _check_format(db, path)
        if warn and _uses_log(db) and not had_log:
            warn(
                f"{path} seems to have been copied during a run, without {path.name}-wal, so its newest "
                "games may be missing. `arena backup` makes a whole copy."
            )
        if write:
            # The run's lock goes by name, but SQLite's own locks see through a hard link.
            if path.stat().st_nlink > 1 and not _make_one_file(db):
                raise CannotGoOn(f"{path} is a hard link to a file that another run is playing into")
            check_intact(db, path)
            begin_log(db)
        try:
            migrate(db, in_place=write)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise damaged(path, error) from None
        if not write:
            db.execute("PRAGMA query_only=ON")
        # A copy that lost its log stays as it is, so that its next reader is warned too.
        if write or (_uses_log(db) and had_log):
            cleanup.callback(_make_one_file, db)
        yield db


def back_up(db: sqlite3.Connection, target: Path) -> None:
    """Copies the file as it is at one moment, also while a run writes to it."""
    with replacing(target, mode=0o600) as draft, closing(sqlite3.connect(draft)) as copy:
        db.backup(copy)
        copy.execute("PRAGMA journal_mode=DELETE")
        _move_logs_aside(target)


def check_intact(db: sqlite3.Connection, path: Path) -> None:
    (verdict,) = db.execute("PRAGMA quick_check(1)").fetchone()
    if verdict != "ok":
        raise damaged(path, verdict.splitlines()[-1])


def damaged(path: Path, cause: object) -> BadFile:
    return BadFile(
        f"{path} is damaged, or is not a results file of arena ({cause}). It was left as it is; "
        "`arena tournament --fresh` moves it aside and starts again."
    )


@contextmanager
def run_lock(path: Path) -> Iterator[None]:
    """Makes this the one command that may write the results file, and notes which machine it is on."""
    with ExitStack() as held:
        try:
            held.enter_context(lock_file(_beside(path, ".lock")))
        except BlockingIOError:
            _refuse_other_machine(path)
            raise RunInProgress(
                f"another run is already playing into {path}. `arena results` shows how far it is. "
                "If that is `arena serve`, start it again to play by a config that you have changed."
            ) from None
        note = _machine_note(path)
        held.callback(note.unlink, missing_ok=True)
        note.unlink(missing_ok=True)  # One that a killed run left may be another user's.
        note.write_text(f"{machine_id()} {platform.node()}", encoding="utf-8")
        yield


def _machine_note(path: Path) -> Path:
    """Names the note of a run's machine. The dot keeps it out of a bot whose folder holds the results.

    It is not in the lock itself, because on an SMB share nobody else can read a locked file.
    """
    return path.resolve().with_name(f".{path.resolve().name}.machine")


def _refuse_other_machine(path: Path) -> None:
    """Raises RunInProgress if a run elsewhere has the file. Users of SQLite's log must share memory."""
    with suppress(FileNotFoundError, PermissionError):
        machine, _, name = _machine_note(path).read_text("utf-8", "replace").partition(" ")
        # If nobody holds the lock, the note is from a run that was killed.
        if name and machine != machine_id() and is_locked(_beside(path, ".lock")):
            raise RunInProgress(
                f"a run on another machine, {name}, is playing into {path}, and using it from here could "
                "damage it. Run this command there, or use a copy that `arena backup` has made there."
            )


def move_aside(path: Path) -> Path:
    """Gives the file and its logs a name such as `cup.db.old1`, and returns that."""
    return _move(path.resolve(), ("", *_COMPANIONS))


def _move_logs_aside(path: Path) -> None:
    """Clears the place for a new file. A log there may hold the newest games of a file that was moved."""
    _move(path, _COMPANIONS)


def _move(path: Path, suffixes: Iterable[str]) -> Path:
    names = (_beside(path, f".old{number}") for number in itertools.count(1))
    target = next(
        name for name in names if not any(_beside(name, suffix).exists() for suffix in ("", *_COMPANIONS))
    )
    for suffix in suffixes:
        with suppress(FileNotFoundError):
            _beside(path, suffix).rename(_beside(target, suffix))
    return target


def _lasting(db: sqlite3.Connection) -> list[Iterable[object]]:
    """Reads what no run takes back, in a file of any format: which contest it is, its bots and its games."""
    try:
        setup = json.loads(db.execute("SELECT setup FROM tournament").fetchone()[0])
        contest = [setup["seed"], setup["terms"]["variant"], setup["terms"]["seats"]]
    except (ValueError, TypeError, LookupError) as error:
        raise sqlite3.DatabaseError(error) from None
    return [
        map(str, contest),
        db.execute("SELECT version FROM snapshots ORDER BY rowid"),
        db.execute("SELECT id, seal FROM records ORDER BY id"),
    ]


def _beside(path: Path, suffix: str) -> Path:
    """Names a companion. For a link it is beside the file itself, where SQLite keeps its own too."""
    return Path(f"{path.resolve()}{suffix}")


def _open(path: Path, cleanup: ExitStack) -> sqlite3.Connection:
    # A reader too opens it for writing where it may, as only then can SQLite recover from a killed run.
    db = sqlite3.connect(sqlite_uri(path, "mode=rw"), uri=True, timeout=_BUSY_SECONDS)
    return cleanup.enter_context(closing(db))


def _open_to_read(path: Path, cleanup: ExitStack) -> sqlite3.Connection:
    """Opens the file, or a copy if SQLite must recover a killed run's in a read-only folder."""
    db = _open(path, cleanup)
    try:
        db.execute("PRAGMA schema_version")
        return db
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise
    copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory()), "results.db")
    for suffix in ("", "-wal", "-journal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(_beside(path, suffix), _beside(copy, suffix))
    return _open(copy, cleanup)


def _uses_log(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA journal_mode").fetchone()[0] == "wal")


def _make_one_file(db: sqlite3.Connection) -> bool:
    """Folds the log into the file. SQLite allows that only for the last connection, so each one tries."""
    with suppress(sqlite3.DatabaseError):
        db.rollback()
        db.executescript("PRAGMA query_only=OFF; PRAGMA busy_timeout=0; PRAGMA journal_mode=DELETE")
        db.execute(f"PRAGMA busy_timeout={1000 * _BUSY_SECONDS}")
        return not _uses_log(db)
    return False


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise BadFile(f"{path} is not a results file of arena. It was left as it is.")
    check_format(path, format_of(db), FORMAT)


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE_CODES:
            raise damaged(path, error) from None
        raise CannotGoOn(f"{path}: {error}. No bot is to blame, and what is stored is safe.") from None
